"""The rows of some files that have a label, and an account of those that do not."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pilah import cells
from pilah.cells import quantities
from pilah.datasets.audit import findings as audit
from pilah.datasets.columns import classes, features, labels
from pilah.datasets.files.headers import looks_like_header
from pilah.datasets.files.reading import FileContents
from pilah.datasets.files.tables import TOTAL
from pilah.errors import InputError
from pilah.options import Reading
from pilah.records import Array, Column, Finding, Schema


@dataclass(frozen=True, eq=False)
class Labelled:
    """The labelled rows of some files: their raw cells, their class codes, and what was skipped."""

    contents: FileContents
    kept: Array
    """Which of the contents' rows these are."""
    raw: pd.DataFrame
    coded: classes.Coded
    findings: tuple[Finding, ...]
    unescape: bool = True
    """Whether escapes in texts are decoded. False for a model that was trained without that."""

    @cached_property
    def cells(self) -> features.Cells:
        return features.Cells(self.raw, self._typed)

    def without(self, rows: Array) -> Self:
        """These rows, less those at the given positions."""
        left, kept = np.delete(np.arange(len(self.raw)), rows), self.kept.copy()
        kept[np.flatnonzero(self.kept)[rows]] = False
        coded = replace(self.coded, targets=self.coded.targets[left])
        return replace(self, kept=kept, raw=self.raw.iloc[left].reset_index(drop=True), coded=coded)

    def as_read(self, columns: Sequence[Column]) -> tuple[Column, ...]:
        """The columns, with each text saying whether its escapes are decoded in these rows."""
        return tuple(replace(c, unescape=self.unescape and c.role == "text") for c in columns)

    def _typed(self, columns: Sequence[Column]) -> pd.DataFrame:
        parts, columns = self.contents.parts, self.as_read(columns)
        masks = np.split(self.kept, np.cumsum([len(part) for part in parts]))
        frames = [cells.typed(part[m], columns) for part, m in zip(parts, masks, strict=False)]
        return pd.concat(frames, ignore_index=True)


def label_columns(raw: pd.DataFrame, names: Sequence[str], reading: Reading) -> list[str]:
    """The headers that these names mean, or an error that says why the file has none such."""
    headers = list(raw.columns)
    if not names:
        raise InputError(f"Name the column to predict with --label: {', '.join(headers[:40])}.")
    positions = all(name.isdecimal() and 0 < int(name) <= len(headers) for name in names)
    try:
        if not (positions and reading.header and _holds_data(headers)):
            return features.resolve(names, headers)
    except InputError:
        repeated = any((cells.texts(raw[name].head(1000)) == name).any() for name in headers[:50])
        joined = {cells.key(part) for header in headers for part in re.split("[,;|]", header)}
        if joined.difference(map(cells.key, headers)).intersection(map(cells.key, names)):
            raise InputError(
                f"The headers are not split into columns: {headers[0][:80]!r}. Split them with "
                "Text to Columns in a spreadsheet and save again, or give --separator."
            ) from None
        headed = looks_like_header(headers) and not repeated and not positions
        if headed or not (headers and reading.header):
            raise
    flags = " ".join(f"--label {name}" for name in (names if positions else [len(headers)]))
    shown = " | ".join(name[:40] for name in headers[:8])
    raise InputError(
        f"There is no column {names[0]!r}, and the first row looks like data and not a header: "
        f"{shown}. Add a header row, or name columns by position: --no-header {flags}."
    )


def _holds_data(headers: list[str]) -> bool:
    """Whether there are numbers among the headers, other than a count such as 1, 2, 3."""
    numbers = [name for name in headers if quantities.is_quantity(name)]
    counted = all(map(str.isdecimal, numbers)) and (np.diff([*map(int, numbers)]) > 0).all()
    return not counted


def labelled(
    contents: FileContents, raw: pd.DataFrame, names: list[str], schema: Schema
) -> Labelled:
    """The rows that have all of the schema's labels, whose headers here are `names`."""
    if raw.empty:
        raise InputError(
            f"{contents.name} has a header but no rows. Check that it was saved whole."
        )
    coded = labels.coded(raw[names], schema)
    unlabelled = (coded.targets == classes.UNLABELLED).any(axis=1)
    empty, notes = np.zeros(len(raw), bool), np.zeros(len(raw), bool)
    suspects = np.flatnonzero(unlabelled | _could_be_empty(coded))
    if len(suspects):
        empty[suspects] = _filled(raw.iloc[suspects]) == 0
    notes[_notes(contents, raw, coded.targets[:, 0])] = True
    kept = ~(unlabelled | empty | notes)
    if not kept.any():
        emptiest = names[(coded.targets == classes.UNLABELLED).sum(axis=0).argmax()]
        raise InputError(
            f"No row of {contents.name} has a label in {emptiest!r}. Label some first."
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
        coded = labels.coded(raw[names], schema)
    remarks = (Finding("sheets", remark) for remark in contents.remarks)
    findings = (*remarks, *audit.set_aside(counts), *coded.findings)
    return Labelled(contents, kept, raw, coded, findings)


def _could_be_empty(coded: classes.Coded) -> Array:
    """The rows in which each of several labels has the class that an empty cell may stand for."""
    blanks = [own.index(labels.BLANK) if labels.BLANK in own else 0 for own in coded.label_classes]
    return (coded.targets == (blanks or 0)).all(axis=1) & (coded.targets.shape[1] > 1)


def _filled(frame: pd.DataFrame) -> Array:
    return np.sum([cells.texts(values).array != "" for _, values in frame.items()], axis=0)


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
