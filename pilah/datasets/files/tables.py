"""A table as a file holds it, and the work of finding one in a grid of cells."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from pilah import cells
from pilah.cells.frames import named
from pilah.datasets.files import limits, orange
from pilah.datasets.files.headers import (
    Row,
    are_units,
    count_filled,
    first_data_row,
    header_position,
    whole_header,
)
from pilah.errors import InputError
from pilah.options import Reading
from pilah.records import Array

TOTAL = re.compile(
    r"(?:(?:grand |sub ?)?total|jumlah(?: total)?|(?P<mean>rata-rata|average)):?", re.IGNORECASE
)
"""What the first cell of a closing row of totals says."""

SEPARATOR, DECIMAL = "separator", "decimal"
"""The keys in `DataFrame.attrs` under which a chunk of a text file carries that file's dialect."""

DECLARED, VALUE_LABELS = "declared", "value labels"
"""The keys in `DataFrame.attrs` under which a file's rows carry these fields of its `Table`."""

_HEAD = 1000
_BLANK_LINE = re.compile(r"\s*(?:```\w*|\x1a)?\s*")
"""Spaces, a code fence that was copied with the table, or the mark that ends a DOS file."""


@dataclass(frozen=True)
class TableRequest:
    """What a format's reader is told: the user's options, and how many `rows` make a chunk."""

    reading: Reading = field(default_factory=Reading)
    wanted: tuple[str, ...] = ()
    """Columns that the caller needs, which tell the header from a title and data from notes."""
    rows: int = 20_000
    classes: tuple[str, ...] = ()
    """Those of the model that will predict, which tell a file for each class from a document."""


@dataclass(frozen=True, eq=False)
class Table:
    """The headers and rows of one file or sheet. The rows come in chunks, which are read once."""

    name: str
    columns: list[str]
    chunks: Iterable[pd.DataFrame]
    skipped: Counter[str] = field(default_factory=Counter)
    """Rows that are not data, by reason. Complete once the chunks have been read."""
    remarks: list[str] = field(default_factory=list)
    labels: tuple[str, ...] = ()
    """The label column, where the source knows it."""
    dialect: dict[str, str] = field(default_factory=dict)
    """A text file's SEPARATOR and DECIMAL mark."""
    declared: dict[str, str] = field(default_factory=dict)
    """What the file itself says that a column is: a role, or "meta" for a note on each row."""
    value_labels: dict[str, tuple[tuple[str, str], ...]] = field(default_factory=dict)
    first_row: int = 1
    """The number that a spreadsheet shows beside the row under the headers."""
    passed_over: list[int] = field(default_factory=list)
    """The numbers of later rows that are in no chunk. Complete once the chunks have been read."""

    def row_numbers(self, count: int) -> Array:
        """The number in the file of each of the `count` rows that the chunks held."""
        every = self.first_row + np.arange(count + len(self.passed_over))
        return every[~np.isin(every, self.passed_over)][:count]


def from_frame(name: str, frame: pd.DataFrame, label: str | None = None) -> Table:
    columns = named(list(frame.columns))
    return Table(name, columns, [frame.set_axis(columns, axis=1)], labels=(label,) if label else ())


def from_grid(name: str, grid: Iterable[Row], request: TableRequest, dtype: Any) -> Table | None:
    """The table in a grid, without titles, repeated headers and empty edges; None if blank."""
    rows = iter(grid)
    head = list(rows if isinstance(grid, list) else islice(rows, _HEAD))
    filled = [i for i, row in enumerate(head[:_HEAD]) if count_filled(row)]
    if not filled:
        return None
    top = start = filled[0]
    header: Row = []
    kinds: list[str] = []
    units = False
    if request.reading.header:
        top = filled[header_position([head[i] for i in filled], request.wanted)]
        header, height = whole_header(head[top : top + 3])
        start = top + height
        if described := orange.header_in(head[top : top + 3]):
            header, kinds, height = described
            start = top + height
        elif top and height == 1 and (data := first_data_row(head[:top], head[start:_HEAD])) < top:
            top = start = data  # The header is then skipped as one that comes again.
        elif units := are_units(head[start : start + 2]):
            start += 1
    width = max(map(len, head[top:]))
    limits.COLUMNS.check(count_filled(header or head[top]), name)
    kept = [
        i
        for i in range(width)
        if count_filled(header[i : i + 1])
        or any(count_filled(row[i : i + 1]) for row in islice(head, start, None))
    ]
    if dtype is cells.STRING and header:  # cells beyond a line of headers mean a row that slipped
        kept = [i for i in kept if i < len(header)]
    names = named((header + [""] * width)[:width]) if header else [*map(str, range(1, width + 1))]
    body = _Body(name, header, kept, start)
    body.skipped.update(title=filled.index(top), unit=units)
    columns = [names[i] for i in kept]
    chunks = chunked(
        body.rows(chain(islice(head, start, None), rows)), columns, request.rows, dtype
    )
    declared = {column: kind for column, kind in zip(names, kinds, strict=False) if kind}
    labels = tuple(column for column in columns if declared.get(column) == "label")
    table = Table(name, columns, chunks, body.skipped, labels=labels, declared=declared)
    return replace(table, first_row=start + 1, passed_over=body.passed_over)


class _Body:
    """Passes on the rows below a header, all of one width, and counts those that it holds back."""

    def __init__(self, name: str, header: Row, kept: list[int], start: int) -> None:
        self.name, self.kept, self.start = name, kept, start
        self.header = [cells.key(header[i]) for i in kept if i < len(header)]
        self.skipped: Counter[str] = Counter()
        self.passed_over: list[int] = []

    def rows(self, grid: Iterable[Row]) -> Iterator[Row]:
        width = len(self.kept)
        gaps = self.kept != list(range(width))
        first = next((i for i, name in enumerate(self.header) if name), 0)
        initial = self.header[first][:1] if self.header else ""
        initials = (initial, initial.upper(), "\ufeff", " ") if initial else ()
        empty = 0
        for number, row in enumerate(grid, self.start + 1):
            if len(row) < 2 and width > 1 and _BLANK_LINE.fullmatch(str(row[0]) if row else ""):
                self.skipped["empty"] += 1
                self.passed_over.append(number)
                continue
            quoted_blank = row == [""] and width == 1
            if gaps or len(row) != width:
                row = self._fitted(row, number)
            if row[0] == "" and row.count("") == width and not quoted_blank:
                empty += 1  # kept only if data follows, so that predictions line up with the file
            elif str(row[first]).startswith(initials) and self._repeats_header(row):
                self.skipped["repeated header"] += 1
                self.passed_over.append(number)
            else:
                if empty:
                    yield from [[""] * width] * empty
                    empty = 0
                yield row
        self.skipped["empty"] += empty

    def _repeats_header(self, row: Row) -> bool:
        pairs = zip(row, self.header, strict=False)
        return len(row) > 1 and all(len(str(c)) < 500 and cells.key(c) == h for c, h in pairs)

    def _fitted(self, row: Row, number: int) -> Row:
        fitted = [row[i] if i < len(row) else "" for i in self.kept]
        if len(row) - row.count("") > len(fitted) - fitted.count(""):
            if str(row[0]).startswith("#") and len(row) > len(fitted):
                return [" ".join(map(str, row))] + [""] * (len(fitted) - 1)
            if count_filled(row) > count_filled(fitted):
                raise InputError(
                    f"Row {number:,} of {self.name} has more cells than the header: "
                    f"{' | '.join(map(str, row))[:200]!r}. Put quotation marks around cells that "
                    "hold the separator, or name the separator with --separator."
                )
        return fitted


def chunked(
    rows: Iterator[Row], columns: list[str], size: int, dtype: Any
) -> Iterator[pd.DataFrame]:
    """Rows of one width as frames of `size` rows. With no `dtype`, pandas infers the types."""
    # One flat list, because a list for each row would keep the garbage collector busy.
    while flat := list(chain.from_iterable(islice(rows, size))):
        step = len(columns)
        yield pd.DataFrame(
            {
                name: pd.Series(
                    np.array(flat[i::step], object) if dtype else flat[i::step], dtype=dtype
                )
                for i, name in enumerate(columns)
            }
        )
