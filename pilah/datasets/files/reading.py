"""Raw cells under good headers, whole or in chunks.

Cells stay as the user wrote them. What only the whole file can tell, such as whether 1.250 is more
than a thousand, goes with each frame in its `attrs`, where `cells.typed` finds it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pilah import cells
from pilah.cells import quantities
from pilah.datasets.files import limits
from pilah.datasets.files.headers import unnamed
from pilah.datasets.files.sources import (
    Source,
    Sources,
    listed,
    name_of,
    readable,
    tables_of,
    tables_of_all,
)
from pilah.datasets.files.tables import DECLARED, VALUE_LABELS, Table, TableRequest
from pilah.errors import InputError
from pilah.options import Reading
from pilah.records import Array


@dataclass(frozen=True, eq=False)
class FileContents:
    """All the rows of some files, with what their readers learned on the way."""

    name: str
    parts: list[pd.DataFrame]
    """A frame for each file or sheet, because each has a notation of its own."""
    skipped: Counter[str]
    remarks: list[str]
    tables: list[Table]
    """Where each part came from."""

    @property
    def first(self) -> Table:
        """The table that says what the file declares about its columns."""
        return self.tables[0]

    def row_numbers(self) -> Array:
        """Each row's number in its own file or sheet."""
        pairs = zip(self.tables, self.parts, strict=True)
        return np.concatenate([table.row_numbers(len(part)) for table, part in pairs])

    def row_tables(self) -> Array | None:
        """Each row's file or sheet, if there are several. Those of one name are numbered."""
        names = [table.name for table in self.tables]
        names = [f"{n} ({i})" if names.count(n) > 1 else n for i, n in enumerate(names, 1)]
        return np.array(names, object).repeat([*map(len, self.parts)]) if names[1:] else None

    def joined(self) -> pd.DataFrame:
        frame = pd.concat(self.parts, ignore_index=True)
        notations: dict[str, str] = {}
        for part in self.parts:
            for column, answer in part.attrs.get(cells.NOTATION, {}).items():
                agreed = notations.setdefault(column, answer) == answer
                notations[column] = answer if agreed else quantities.UNSETTLED
        frame = _noted(frame, notations)
        if self.first.declared or self.first.value_labels:
            frame.attrs[DECLARED] = _ByColumn(self.first.declared)
            frame.attrs[VALUE_LABELS] = _ByColumn(self.first.value_labels)
        return frame


def read_table(sources: Sources, sheet: str | Reading | None = None) -> pd.DataFrame:
    """All the rows of sources with the same columns. `sheet` is a name, or a whole `Reading`."""
    return read_contents(sources, sheet).joined()


def read_chunks(
    source: Source,
    sheet: str | Reading | None = None,
    rows: int = 20_000,
    wanted: Sequence[str] = (),
    classes: Sequence[str] = (),
) -> Iterator[pd.DataFrame]:
    """Every row in order, at most `rows` at a time. There is always one chunk, perhaps empty.

    Text, JSON Lines and Parquet files are streamed. Workbooks are parsed whole. `wanted` names
    columns that are expected, which helps to find the header and the sheet. A chunk carries its
    file's dialect, in which `write_table` writes it again.
    """
    request = TableRequest(_reading(sheet), tuple(wanted), rows, tuple(classes))
    tables = tables_of(source, request, whole=False)
    for i, table in enumerate(tables):
        notations: dict[str, str] = {}
        for frame in _checked(source, table, tables[0]):
            if not notations and _asks(frame):
                again = tables_of(source, request, whole=False)[i]
                notations = _notations(_checked(source, again, tables[0]), request.reading)
            for start in range(0, max(len(frame), 1), rows):
                chunk = _noted(frame.iloc[start : start + rows].reset_index(drop=True), notations)
                chunk.attrs |= table.dialect
                yield chunk


def read_contents(
    sources: Sources, sheet: str | Reading | None, wanted: Sequence[str] = ()
) -> FileContents:
    """As `read_table`, with an account of the rows that were skipped."""
    request = TableRequest(_reading(sheet), tuple(wanted), rows=50_000)
    given = listed(sources)
    tables = tables_of_all(given, request)
    first, parts = tables[0][1], []
    for source, table in tables:
        frame = pd.concat(_checked(source, table, first), ignore_index=True)
        parts.append(_noted(frame, _notations([frame], request.reading) if _asks(frame) else {}))
    skipped = sum((table.skipped for _, table in tables), Counter[str]())
    remarks = [remark for _, table in tables for remark in table.remarks]
    return FileContents(name_of(given[0]), parts, skipped, remarks, [table for _, table in tables])


def _reading(sheet: str | Reading | None) -> Reading:
    return sheet if isinstance(sheet, Reading) else replace(Reading(), sheet=sheet)


def _checked(source: Source, table: Table, first: Table) -> Iterator[pd.DataFrame]:
    """The table's chunks, within the limits, under the first table's headers. At least one."""
    limits.COLUMNS.check(len(table.columns), table.name)
    own = {cells.key(name): name for name in table.columns}
    names = {cells.key(name): name for name in first.columns}
    if odd := [
        n for k, n in (own | names).items() if (k in own) != (k in names) and not unnamed(n)
    ]:
        raise InputError(
            f"{first.name} and {table.name} have different columns: only one has "
            f"{', '.join(map(repr, odd[:10]))}. Files that are read together need the same headers."
        )
    frame = None
    with readable(source):
        for frame in table.chunks:
            listed = cells.strings_by_position(frame)
            for place, name in enumerate(frame.columns):
                if place in listed:
                    longest = max(map(len, listed[place]), default=0)
                else:
                    longest = _strings(frame.iloc[:, place]).str.len().max()
                limits.CELL_LENGTH.check(longest, f"Column {name!r} of {table.name}")
            if table.columns != first.columns:
                renamed = frame.rename(columns={own[k]: names[k] for k in own if k in names})
                frame = renamed.reindex(columns=first.columns, fill_value="")
            yield frame
    if frame is None:
        yield pd.DataFrame(columns=first.columns, dtype=cells.STRING)


def _strings(values: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.StringDtype):
        return values
    kept = [] if values.dtype.kind != "O" else [c for c in values.tolist() if isinstance(c, str)]
    return pd.Series([*map(cells.spelled, kept)], dtype=cells.STRING)


def _clues(frame: pd.DataFrame, wanted: Iterable[str]) -> Iterator[tuple[str, set[str]]]:
    listed = cells.strings_by_position(frame)
    for place, name in enumerate(frame.columns):
        found = listed.get(place) or cells.distinct(_strings(frame.iloc[:, place]))[1]
        short = [cell for cell in found if len(cell) <= quantities.LONGEST]
        yield name, quantities.clues(short, wanted)


def _asks(frame: pd.DataFrame) -> bool:
    """Whether any cell can be read in two ways."""
    return any(found for _, found in _clues(frame, quantities.QUESTIONS))


def _notations(chunks: Iterable[pd.DataFrame], reading: Reading) -> dict[str, str]:
    """Each ambiguous column's decimal mark or date order: the user's, or what the file shows."""
    shown: dict[str, set[str]] = defaultdict(set)
    for chunk in chunks:
        for name, found in _clues(chunk, quantities.CLUES):
            shown[name] |= found
    everywhere = set().union(*shown.values())
    return {
        name: getattr(reading, question) or quantities.settled(question, found, everywhere)
        for name, found in shown.items()
        for question in quantities.QUESTIONS
        if question in found
    }


class _ByColumn(dict[str, Any]):
    """A fact about each column, kept in a frame's `attrs`.

    pandas deep-copies `attrs` each time that a column is taken, which is slow for a wide table.
    This dictionary is never changed, so it can stand for its own copy.
    """

    def __deepcopy__(self, memo: object) -> "_ByColumn":
        return self


def _noted(frame: pd.DataFrame, notations: dict[str, str]) -> pd.DataFrame:
    """The frame with these notations in its `attrs`. Any that it has from an earlier read stay."""
    if notations:
        known = {name: a for name, a in frame.attrs.get(cells.NOTATION, {}).items() if a}
        frame.attrs = {cells.NOTATION: _ByColumn(notations | known)}
    return frame
