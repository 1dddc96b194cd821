"""Writing tables to files."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from pilah.datasets.files.tables import DECIMAL, SEPARATOR
from pilah.datasets.files.writing import drafted, write_file, write_table
from pilah.errors import InputError
from pilah.reports.languages import _, with_marks
from pilah.reports.tables.sheet import Sheet
from pilah.reports.templating import render

_TEMPLATES = {".md": "sheet.md", ".tex": "sheet.tex"}
ONE_TABLE = (".csv", ".tsv")
"""The formats that hold a single table."""
_DECIMAL = re.compile(r"-?\d+\.\d+")
_WIDEST_COLUMN = 60
_MOST_FLOATS = 16
"""LaTeX fails once many more tables than this are waiting for a place on a page."""


def check_sheet_path(path: Path, others: Sequence[str] = ()) -> None:
    """Raise InputError unless the extension is that of a table, or one of these `others`."""
    if path.suffix.lower() not in (known := (".xlsx", *ONE_TABLE, *_TEMPLATES, *others)):
        raise InputError(f"Cannot write {path.name}. End its name in one of {', '.join(known)}.")


def write_sheet(sheet: Sheet, path: Path) -> None:
    """Write the table in the format that the extension names."""
    check_sheet_path(path)
    if template := _TEMPLATES.get(path.suffix.lower()):
        write_file(render(template, sheet=sheet).encode(), path)
        return
    table = pd.DataFrame(sheet.rows, columns=sheet.headers, dtype=object)
    if path.suffix.lower() in ONE_TABLE and with_marks(".") == ",":
        # This is the CSV that Excel reads where the decimal mark is a comma.
        table = pd.DataFrame(map(_with_marks, sheet.rows), columns=sheet.headers, dtype=object)
        table.attrs = {SEPARATOR: ";", DECIMAL: ","}
    write_table([table], path)


def write_sheets(parts: Mapping[str, Sequence[Sheet]], path: Path) -> None:
    """Write tables and their captions to one .xlsx, .md or .tex file.

    A workbook gets a worksheet of each name, in which the tables stand one under another.
    """
    parts = {name: [*map(_with_legend, sheets)] for name, sheets in parts.items()}
    if template := _TEMPLATES.get(path.suffix.lower()):
        texts = [render(template, sheet=sheet) for sheets in parts.values() for sheet in sheets]
        if template == "sheet.tex":
            for place in range(_MOST_FLOATS, len(texts), _MOST_FLOATS):
                texts[place] = f"\\clearpage\n{texts[place]}"
        write_file("\n".join(texts).encode(), path)
    else:
        _write_workbook(parts, path)


def files_for(names: Iterable[str], path: Path) -> list[Path]:
    """The files that `write_named` writes for tables with these names."""
    if path.suffix.lower() not in ONE_TABLE:
        return [path]
    return [path.with_stem(f"{path.stem}-{name}") for name in names]


def write_named(sheets: Mapping[str, Sheet], path: Path) -> None:
    """Write all the tables to one file, or if its format holds one table, each to PATH-NAME."""
    if path.suffix.lower() not in ONE_TABLE:
        write_sheets({name: [sheet] for name, sheet in sheets.items()}, path)
        return
    for sheet, own in zip(sheets.values(), files_for(sheets, path), strict=True):
        write_sheet(sheet, own)


def _with_marks(row: Sequence[object]) -> list[object]:
    return [with_marks(str(cell)) if isinstance(cell, float) else cell for cell in row]


def _with_legend(sheet: Sheet) -> Sheet:
    legend = _("Bold: {legend}", legend=sheet.legend)
    return replace(sheet, caption=f"{sheet.caption} {legend}") if sheet.best else sheet


def _write_workbook(parts: Mapping[str, Sequence[Sheet]], path: Path) -> None:
    import xlsxwriter

    with drafted(path) as draft, draft.open("wb") as file, xlsxwriter.Workbook(file) as book:
        style_of = cache(lambda bold, form: book.add_format({"bold": bold, "num_format": form}))
        for name, sheets in parts.items():
            worksheet, top = book.add_worksheet(name), 0
            for sheet in sheets:
                for i, row in enumerate((sheet.headers, *sheet.rows)):
                    for j, cell in enumerate(row):
                        if i and j in sheet.figures and _DECIMAL.fullmatch(with_marks(str(cell))):
                            cell = float(with_marks(str(cell)))  # It swaps the marks back.
                        bold = not i or (i - 1, j) in sheet.best
                        form = "0.0000" if isinstance(cell, float) else "General"
                        style = style_of(bold, form)
                        if isinstance(cell, str):
                            worksheet.write_string(top + i, j, cell, style)
                        elif cell is not None:
                            worksheet.write_number(top + i, j, cell, style)
                worksheet.write_string(top + len(sheet.rows) + 1, 0, sheet.caption)
                top += len(sheet.rows) + 3
            rows = [row for sheet in sheets for row in (sheet.headers, *sheet.rows)]
            for j, column in enumerate(zip_longest(*rows, fillvalue="")):
                worksheet.set_column(
                    j, j, min(max(len(str(c)) for c in column) + 2, _WIDEST_COLUMN)
                )
