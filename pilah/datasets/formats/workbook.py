"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, datetime, time
from math import isfinite
from pathlib import Path
from typing import Any

import pandas as pd

from pilah import cells
from pilah.datasets.files.headers import Row
from pilah.datasets.files.tables import DECIMAL, Table, TableRequest, from_grid
from pilah.datasets.formats.expansion import check_expansion
from pilah.errors import InputError, unknown

SUFFIXES: tuple[str, ...] = (".xlsx",)

_ROWS, _CHARACTERS, _DIGITS = 1_048_576, 32_767, 15  # all that Excel can hold
_CLEARLY_LARGER = 5
_DATE_WIDTH, _FIRST_YEAR = 19, 1900
_CODE = r"(?:0\d+|\+\d+|\d{16,})"
"""In brackets, because the `fullmatch` of pandas 2 anchors only the first and last alternative."""
"""A postcode, a telephone number or an identity number, which would lose digits as a number."""


def recognises(path: Path, start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read(path: Path, request: TableRequest) -> list[Table]:
    """The sheet asked for; or else the one that holds the data, and any with the same columns."""
    grids = _grids(path, request.reading.sheet)
    found = {
        sheet: table
        for sheet, grid in grids.items()
        if (table := from_grid(f"sheet {sheet!r} of {path.name}", grid, request, object))
    }
    keys = {sheet: set(map(cells.key, table.columns)) for sheet, table in found.items()}
    wanted = set(map(cells.key, request.wanted))
    likely = [sheet for sheet in found if wanted <= keys[sheet]] or list(found)
    if not likely:
        return []
    largest = max(likely, key=lambda sheet: len(grids[sheet]) * len(keys[sheet]))
    others = [sheet for sheet in found if keys[sheet] != keys[largest]]
    for sheet in others:
        rival = sheet in likely and wanted <= keys[sheet] and len(grids[sheet]) > 2
        size = len(grids[sheet]) * len(keys[sheet]) * _CLEARLY_LARGER
        if rival and size > len(grids[largest]) * len(keys[largest]):
            raise InputError(
                f"{path.name} has different tables on the sheets {largest!r} and {sheet!r}. "
                "Choose one with --sheet."
            )
    chosen = [sheet for sheet in found if sheet not in others]
    remark = f"Read {', '.join(map(repr, chosen))} of {path.name}"
    if others:
        remark += f", and not {', '.join(map(repr, others))}"
    remarks = [f"{remark}. Choose one sheet with --sheet."] if len(found) > 1 else []
    return [replace(found[chosen[0]], remarks=remarks), *(found[s] for s in chosen[1:])]


def write(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    import xlsxwriter

    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        styles = {
            kind: book.add_format({"num_format": style})
            for kind, style in {
                date: "yyyy-mm-dd",
                datetime: "yyyy-mm-dd hh:mm:ss",
                time: "hh:mm:ss",
            }.items()
        }
        for number, row in enumerate(_all_rows(chunks)):
            for column, cell in enumerate(row):
                if isinstance(cell, bool):
                    refused = sheet.write_boolean(number, column, cell)
                elif isinstance(cell, int | float) and isfinite(cell) and abs(cell) < 10**_DIGITS:
                    refused = sheet.write_number(number, column, cell)
                elif not isinstance(cell, str) and (kind := _date_kind(cell)):
                    refused = sheet.write_datetime(number, column, cell, styles[kind])
                    sheet.set_column(column, column, _DATE_WIDTH)  # A narrow one shows ####.
                else:
                    text = cells.spelled(cell)
                    refused = text and sheet.write_string(number, column, text)
                if refused:
                    raise InputError(
                        f"Row {number + 1:,} does not fit in a workbook, which holds {_ROWS:,} "
                        f"rows and {_CHARACTERS:,} characters in a cell. Write CSV or Parquet."
                    )


def _all_rows(chunks: Iterable[pd.DataFrame]) -> Iterator[Iterable[Any]]:
    for i, chunk in enumerate(chunks):
        if i == 0:
            yield map(cells.spelled, chunk.columns)
        mark = chunk.attrs.get(DECIMAL)
        yield from zip(*(_typed_cells(values, mark) for _, values in chunk.items()), strict=True)


def _typed_cells(values: pd.Series, decimal_mark: str | None) -> list[Any]:
    """A column's cells. Those of a text file become numbers and dates where they plainly are."""
    if decimal_mark is None or values.dtype != cells.STRING or values.str.fullmatch(_CODE).any():
        return values.tolist()
    plain = re.compile(rf"-?(?:0|[1-9][0-9]*)(?:{re.escape(decimal_mark)}[0-9]+)?")

    def typed(cell: str) -> Any:
        if plain.fullmatch(cell):
            return float(cell.replace(",", "."))
        try:
            return date.fromisoformat(cell) if len(cell) == 10 and cell[4] == cell[7] else cell
        except ValueError:
            return cell

    codes, found = cells.distinct(values)
    converted = [typed(cell) for cell in found]
    return [converted[code] for code in codes.tolist()]


def _date_kind(cell: Any) -> type | None:
    """Whether a cell is a date, a date with a time, or a time, that a workbook can hold."""
    if not isinstance(cell, date | time) or cell is pd.NaT or getattr(cell, "tzinfo", None):
        return None
    if isinstance(cell, time):
        return time
    if cell.year < _FIRST_YEAR:
        return None
    return datetime if isinstance(cell, datetime) and cell.time() != time() else date


def _grids(path: Path, sheet: str | None) -> dict[str, list[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            check_expansion(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = [
            entry.name
            for entry in book.sheets_metadata
            if entry.typ == SheetTypeEnum.WorkSheet and entry.visible == SheetVisibleEnum.Visible
        ]
        if sheet is not None:
            names = [name for name in book.sheet_names if cells.key(name) == cells.key(sheet)]
            if not names:
                raise unknown("sheet", sheet, book.sheet_names)
        return {name: _rows(book, name) for name in names}
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"{path.name} is damaged, has a password, or is an archive and not a workbook "
            f"({error}). Unpack it, or save it again without a password."
        ) from error


def _rows(book: Any, name: str) -> list[Row]:
    rows = book.get_sheet_by_name(name, load_merged_cells=False).iter_rows()
    return [[int(c) if type(c) is float and c.is_integer() else c for c in row] for row in rows]
