"""The file formats. To add one, write a module like these and list it in FORMATS."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import pandas as pd

from pilah.datasets.files.tables import Table, TableRequest
from pilah.datasets.formats import delimited, jsonl, parquet, workbook


class Format(Protocol):
    SUFFIXES: tuple[str, ...]
    """The extensions that ask for it in writing. Reading goes by content, never by extension."""

    def recognises(self, path: Path, start: bytes) -> bool:
        """Whether the file, which begins with these bytes, is in this format."""

    def read(self, path: Path, request: TableRequest) -> list[Table]:
        """The tables that the file's data is in."""

    def write(self, chunks: Iterable[pd.DataFrame], path: Path) -> None:
        """Write one or more chunks with the same columns, holding one at a time."""


FORMATS: tuple[Format, ...] = (workbook, parquet, jsonl, delimited)
"""In the order in which they are asked. The last takes any file."""
