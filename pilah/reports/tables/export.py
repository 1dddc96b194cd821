"""Writing tables, pages and plots to files."""

from pathlib import Path

import pandas as pd

from pilah.datasets.files.writing import write_file, write_table
from pilah.errors import InputError
from pilah.reports.tables.sheet import Sheet
from pilah.reports.templating import render

_TEMPLATES = {".md": "sheet.md", ".tex": "sheet.tex"}
_SPREADSHEETS = (".xlsx", ".csv", ".tsv")


def check_sheet_path(path: Path) -> None:
    if path.suffix.lower() not in (known := (*_SPREADSHEETS, *_TEMPLATES)):
        raise InputError(f"Cannot write {path.name}. End its name in one of {', '.join(known)}.")


def write_sheet(sheet: Sheet, path: Path) -> None:
    """Write the table in the format that the extension names."""
    check_sheet_path(path)
    if template := _TEMPLATES.get(path.suffix.lower()):
        write_file(render(template, sheet=sheet).encode(), path)
    else:
        write_table([pd.DataFrame(sheet.rows, columns=sheet.headers, dtype=object)], path)
