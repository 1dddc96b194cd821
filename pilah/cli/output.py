"""Printing. Users' text is never read as markup, and its control codes never reach a terminal."""

import dataclasses
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console, JustifyMethod
from rich.padding import Padding
from rich.text import Text

from pilah.reports import wording
from pilah.reports.console import err as err
from pilah.reports.console import note as note
from pilah.reports.console import plain
from pilah.reports.summaries import spelled_interval as spelled_interval

_GAP = 2
_PROSE = 30
"""The least width at which a wrapped text still reads well."""

out = Console(markup=False, highlight=False, emoji=False)


def say(message: object = "", style: str = "") -> None:
    """Print a result for a person to read."""
    out.print(plain(message, style), soft_wrap=True)


def show_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, with numbers to the right and decimals to four places.

    In a narrow terminal, long texts that find no room beside the numbers go beneath their row.
    """
    rows = list(rows)
    columns = [
        _TableColumn(
            [plain(header), *(plain(wording.cell(row[i])) for row in rows)],
            any(isinstance(row[i], int | float) for row in rows),
        )
        for i, header in enumerate(headers)
    ]
    # A pipe has no width, and folded cells would defeat grep.
    width = out.width if out.is_terminal else sys.maxsize
    beneath: list[_TableColumn] = []
    for long in [column for column in reversed(columns) if column.width > _PROSE]:
        if columns[1:] and sum(min(c.width, _PROSE) + _GAP for c in columns) - _GAP > width:
            columns.remove(long)
            beneath.insert(0, long)
    widths = _fitted(columns, width)
    for i in range(len(rows) + 1):
        cells = [column.wrapped(i, size) for column, size in zip(columns, widths, strict=True)]
        for parts in zip_longest(*cells, fillvalue=Text()):
            padded = (set_cell_size(p.plain, size) for p, size in zip(parts, widths, strict=True))
            say((" " * _GAP).join(padded).rstrip(), "" if i else "bold")
        if not i:
            say(("-" if out.options.ascii_only else "─") * (sum(widths) + _GAP * len(widths[1:])))
        for text in (column.cells[i] for column in beneath if i and column.cells[i]):
            out.print(Padding(text, (0, 0, 0, min(widths[0] + _GAP, 8)), expand=False))


@dataclasses.dataclass(frozen=True, eq=False)
class _TableColumn:
    """One column of a table in the terminal. Numeric columns are aligned to the right."""

    cells: list[Text]
    """The header, and then the rows."""
    numeric: bool

    def wrapped(self, row: int, width: int) -> Iterable[Text]:
        justify: JustifyMethod = "right" if self.numeric else "left"
        return self.cells[row].wrap(out, width, justify=justify, overflow="fold")

    @property
    def width(self) -> int:
        return max(1, *(cell.cell_len for cell in self.cells))

    @property
    def longest_word(self) -> int:
        return max((cell_len(w) for cell in self.cells for w in cell.plain.split()), default=1)


def _fitted(columns: Sequence[_TableColumn], room: int) -> list[int]:
    """Narrow the widest columns until all fit, and break a word only as a last resort."""
    widths = [min(column.width, room) for column in columns]
    words = [column.longest_word for column in columns]
    while sum(widths) + _GAP * len(widths[1:]) > room and max(widths) > 2:
        widths[max(range(len(widths)), key=lambda i: (widths[i] > words[i], widths[i]))] -= 1
    return widths


def show_json(value: object) -> None:
    """Print the one JSON value of a `--json` command. Records become objects."""
    sys.stdout.write(json.dumps(value, default=_jsonable, indent=2, allow_nan=False) + "\n")


def show_records(records: Sequence[Mapping[str, object]], as_json: bool) -> None:
    """Print one or more records as JSON, or as a table with their keys for headers."""
    if as_json:
        show_json(records)
    else:
        show_table([key.capitalize() for key in records[0]], [[*r.values()] for r in records])


def _jsonable(value: Any) -> object:
    if dataclasses.is_dataclass(value):
        return {f.name: getattr(value, f.name) for f in dataclasses.fields(value)}
    return value.tolist() if hasattr(value, "tolist") else str(value)
