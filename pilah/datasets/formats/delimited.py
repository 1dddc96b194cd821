"""CSV and its relatives."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import pandas as pd

from pilah import cells
from pilah.cells import quantities
from pilah.datasets.files import limits
from pilah.datasets.files.decoding import lines_of
from pilah.datasets.files.headers import looks_like_header
from pilah.datasets.files.tables import DECIMAL, SEPARATOR, Table, TableRequest, from_grid
from pilah.errors import InputError

SUFFIXES: tuple[str, ...] = (".csv", ".tsv", ".txt")

_SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "none": "\x1f"}
_HINT = re.compile(r'"?sep=(.)"?\s*')
_NO_TABLE = re.compile(
    r"\s*<(!doctype|html|table|\?xml|head|meta|style)|%PDF-|.PNG\r|.*[\0-\7]", re.IGNORECASE
)
_SAMPLE_LINES = 300
_OPENING_ROWS = 20_000
# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[-=+@\t\r]")
_HARMLESS = re.compile(r"[-+]+|[-+][\d.,]+(?:[eE][-+]?\d+)?%?")


def recognises(path: Path, start: bytes) -> bool:
    return True


def read(path: Path, request: TableRequest) -> list[Table]:
    lines = lines_of(path)
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and _NO_TABLE.match(sample[0]):
        raise InputError(
            f"{path.name} is a web page or another kind of file, and not a table. Open it in a "
            "spreadsheet and save it as .xlsx or CSV."
        )
    hint = _HINT.fullmatch(sample[0]) if sample else None
    sample = sample[1:] if hint else sample
    if request.reading.separator:
        separator = _SEPARATORS[request.reading.separator]
    else:
        separator = hint[1] if hint else _separator(sample, request)
    table = from_grid(path.name, _rows(chain(sample, lines), separator), request, cells.STRING)
    dialect = {SEPARATOR: separator, DECIMAL: _decimal_mark(sample, separator, request)}
    return [replace(table, dialect=dialect)] if table else []


def write(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    first = next(rest := iter(chunks))
    separator, mark = first.attrs.get(SEPARATOR, ","), first.attrs.get(DECIMAL, ".")
    if path.suffix.lower() != ".csv":
        separator = "\t"
    elif separator not in (";", "|"):
        separator = ";" if (separator, mark) == ("\t", ",") else ","
    rows = _inert_rows(chain([first], rest), "." if separator == "," else mark)
    opening = list(islice(rows, _OPENING_ROWS))
    # Without a byte order mark Excel garbles emoji; with one, some scripts misread the header.
    plain = all(map(str.isascii, chain.from_iterable(opening)))
    with path.open("w", encoding="utf-8" if plain else "utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(chain(opening, rows))


def write_csv(chunks: Iterable[pd.DataFrame], stream: TextIO) -> None:
    """Write CSV to a stream that has an encoding and line endings of its own."""
    csv.writer(stream, lineterminator="\n").writerows(_inert_rows(chunks))


def _inert_rows(chunks: Iterable[pd.DataFrame], mark: str = ".") -> Iterator[tuple[str, ...]]:
    for i, chunk in enumerate(chunks):
        if i == 0:
            yield tuple(_inert(cells.spelled(name)) for name in chunk.columns)
        yield from zip(*(_inert_cells(values, mark) for _, values in chunk.items()), strict=True)


def _inert_cells(values: pd.Series, decimal_mark: str) -> list[str]:
    codes, found = cells.distinct(values)
    spellings = [_inert(cells.spelled(cell)) for cell in found]
    if values.dtype.kind == "f" and decimal_mark != ".":
        spellings = [spelling.replace(".", decimal_mark) for spelling in spellings]
    return [spellings[code] for code in codes.tolist()]


def _inert(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def _separator(sample: list[str], request: TableRequest) -> str:
    """The separator that splits the most lines, and splits them most evenly."""
    wanted = {cells.key(name) for name in request.wanted}
    best, chosen = 0.0, _SEPARATORS["none"]
    if sample and wanted == {cells.key(sample[0])}:
        return chosen
    for separator in list(_SEPARATORS.values())[:-1]:
        rows = [row for row in _rows(iter(sample), separator) if row]
        top = next((i for i, row in enumerate(rows) if len(row) > 1), len(rows))
        widths = Counter(len(row) for row in rows[top:] if len(row) > 1)
        if not widths:
            continue
        even = max(widths.values()) / (len(rows) - top)
        score = (max(widths.values()) + widths.total()) / len(rows)
        if any(wanted and wanted <= set(map(cells.key, row)) for row in rows[:50] if row[1:]):
            score += 2
        elif top and not _stands_below_title(rows[top:], even):
            continue  # one column of texts or decimal commas, some of which hold the separator
        if score > best:
            best, chosen = score, separator
    return chosen


def _decimal_mark(sample: list[str], separator: str, request: TableRequest) -> str:
    """The one that the user names or the cells show. Else a comma if semicolons separate them."""
    found = {cell for row in _rows(iter(sample), separator) for cell in row}
    short = [cell for cell in found if len(cell) <= quantities.LONGEST]
    shown = quantities.clues(short, quantities.QUESTIONS["decimal"])
    shown = {request.reading.decimal} if request.reading.decimal else shown
    return "," if shown == {"comma"} or (not shown and separator == ";") else "."


def _stands_below_title(rows: list[list[str]], even: float) -> bool:
    header = next((row for row in rows[:50] if len(row) > 1 and looks_like_header(row)), None)
    if header is None or even < 0.8 or len(rows) < 3:
        return False
    return not any(cell.startswith(" ") or len(cell) > 100 for cell in header)


def _rows(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    """Split lines into cells. A quotation mark that quotes no cell is part of the text."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_LENGTH.most))
    again: deque[str] = deque()
    while line := again.popleft() if again else next(lines, ""):
        row = _quoted(line, lines, again, separator) if '"' in line else None
        if row is None:
            line = line.rstrip("\r\n")
            row = line.split(separator) if line else []
        if "'" in line or '"' in line:
            row = [c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in row]
        yield row


def _quoted(line: str, lines: Iterator[str], again: deque[str], separator: str) -> list[str] | None:
    """The record that starts on this line. If there is none, the lines read go back in `again`."""
    taken: list[str] = []

    def following() -> Iterator[str]:
        yield line
        while more := again.popleft() if again else next(lines, ""):
            taken.append(more)
            yield more

    padded = f'{separator} "' in line and f'{separator} ""' not in line
    for escape in (None, "\\") if '\\"' in line else (None,):
        records = csv.reader(
            following(),
            delimiter=separator,
            escapechar=escape,
            skipinitialspace=padded,
            strict=True,
        )
        try:
            row = next(records)
        except csv.Error:
            pass
        else:
            # Texts seldom hold tabs, so lines that each have a row's worth of them are rows.
            tabs = {text.count("\t") for text in (line, *taken)} if taken else None
            if not (separator == "\t" and row[1:] and tabs == {len(row) - 1}):
                return row
        again.extendleft(reversed(taken))
        taken.clear()
    return None
