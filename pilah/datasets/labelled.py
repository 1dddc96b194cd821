"""The rows of some files that have a label, and an account of those that do not."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pilah import cells
from pilah.datasets.audit import findings as audit
from pilah.datasets.columns import classes, features
from pilah.datasets.files.headers import looks_like_header
from pilah.datasets.files.reading import FileContents
from pilah.datasets.files.tables import TOTAL
from pilah.errors import InputError
from pilah.options import Reading
from pilah.records import Array, Column, Finding


@dataclass(frozen=True, eq=False)
class Labelled:
    contents: FileContents
    kept: Array
    """Which of the contents' rows these are."""
    raw: pd.DataFrame
    coded: classes.Coded
    findings: tuple[Finding, ...]

    @cached_property
    def cells(self) -> features.Cells:
        return features.Cells(self.raw, self._typed)

    def without(self, rows: Array) -> Self:
        """These rows, less those at the given positions."""
        left, kept = np.delete(np.arange(len(self.raw)), rows), self.kept.copy()
        kept[np.flatnonzero(self.kept)[rows]] = False
        coded = replace(self.coded, targets=self.coded.targets[left])
        return replace(self, kept=kept, raw=self.raw.iloc[left].reset_index(drop=True), coded=coded)

    def _typed(self, columns: Sequence[Column]) -> pd.DataFrame:
        parts = self.contents.parts
        masks = np.split(self.kept, np.cumsum([len(part) for part in parts]))
        frames = [cells.typed(part[m], columns) for part, m in zip(parts, masks, strict=False)]
        return pd.concat(frames, ignore_index=True)


def label_columns(raw: pd.DataFrame, names: Sequence[str], reading: Reading) -> list[str]:
    """The headers that these names mean, or an error that says why the file has none such."""
    headers = list(raw.columns)
    if not names:
        raise InputError(f"Name the column to predict with --label: {', '.join(headers[:40])}.")
    try:
        return features.resolve(names, headers)
    except InputError:
        repeated = any((cells.texts(raw[name].head(1000)) == name).any() for name in headers[:50])
        if any(cells.key(names[0]) in map(cells.key, re.split("[,;|]", h)) for h in headers):
            raise InputError(
                f"The headers are not split into columns: {headers[0][:80]!r}. Split them with "
                "Text to Columns in a spreadsheet and save again, or give --separator."
            ) from None
        if not (headers and reading.header) or (looks_like_header(headers) and not repeated):
            raise
    shown = " | ".join(name[:40] for name in headers[:8])
    raise InputError(
        f"There is no column {names[0]!r}, and the first row looks like data and not a header: "
        f"{shown}. Add a header row, or name columns by position: "
        f"--no-header --label {len(headers)}."
    )


def labelled(
    contents: FileContents,
    raw: pd.DataFrame,
    labels: list[str],
    merges: classes.Merges,
    known: Sequence[str] = (),
) -> Labelled:
    def code(frame: pd.DataFrame) -> classes.Coded:
        if labels[1:]:
            return classes.several_labels(frame[labels], known)
        return classes.one_label(frame[labels[0]], merges, known)

    if raw.empty:
        raise InputError(
            f"{contents.name} has a header but no rows. Check that it was saved whole."
        )
    coded = code(raw)
    unlabelled = (coded.targets == classes.UNLABELLED).any(axis=1)
    empty, notes = np.zeros(len(raw), bool), np.zeros(len(raw), bool)
    suspects = np.flatnonzero(unlabelled | (coded.targets == 0).all(axis=1) * bool(labels[1:]))
    empty[suspects] = _filled(raw.iloc[suspects]) == 0
    notes[_notes(contents, raw, coded.targets[:, 0])] = True
    kept = ~(unlabelled | empty | notes)
    if not kept.any():
        raise InputError(
            f"No row of {contents.name} has a label in {labels[0]!r}. Label some first."
        )
    counts = contents.skipped.copy()
    counts.update(
        {
            "unlabelled": int((unlabelled & ~empty).sum()),
            "empty": int(empty.sum()),
            "note or total": int((notes & ~unlabelled & ~empty).sum()),
        }
    )
    if not kept.all():
        raw = raw[kept].reset_index(drop=True)
        coded = code(raw)
    remarks = (Finding("sheets", remark) for remark in contents.remarks)
    findings = (*remarks, *audit.set_aside(counts), *coded.findings)
    return Labelled(contents, kept, raw, coded, findings)


def _filled(frame: pd.DataFrame) -> Array:
    return np.sum([cells.texts(values) != "" for _, values in frame.items()], axis=0)


def _notes(contents: FileContents, raw: pd.DataFrame, codes: Array) -> list[int]:
    """Rows whose label no other row has, and which are a lone remark or a closing total."""
    once = np.flatnonzero(np.bincount(codes + 1)[codes + 1] == 1)[-100:]
    if not len(once) or raw.shape[1] < 2:
        return []
    ends = np.cumsum([len(part) for part in contents.parts])
    found = []
    for i, row in zip(once.tolist(), raw.iloc[once].to_numpy(object).tolist(), strict=True):
        filled = [cell for cell in map(cells.spelled, row) if cell.strip()]
        closing = ((ends > i) & (ends <= i + 5)).any()
        remark = len(filled) == 1 and cells.spelled(row[0]) == filled[0]
        if remark or (closing and any(TOTAL.fullmatch(cell.strip()) for cell in filled[:1])):
            found.append(i)
    return found
