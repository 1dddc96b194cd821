"""The file formats. To add one, write a module like these, and list it in FORMATS or WRITERS."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import pandas as pd

from pilah.datasets.files.tables import Table, TableRequest
from pilah.datasets.formats import arff, delimited, fasttext, jsonl, parquet, surveys, workbook


class Format(Protocol):
    """A module that reads one kind of file, which it knows by content and never by extension."""

    def recognises(self, path: Path, start: bytes) -> bool:
        """Whether the file, which begins with these bytes, is in this format."""

    def read(self, path: Path, request: TableRequest) -> list[Table]:
        """The tables that the file's data is in."""


class Writer(Protocol):
    """A module that writes one kind of file."""

    SUFFIXES: tuple[str, ...]
    """The extensions that ask for it."""

    def write(self, chunks: Iterable[pd.DataFrame], path: Path) -> None:
        """Write one or more chunks with the same columns, holding one at a time."""


FORMATS: tuple[Format, ...] = (workbook, parquet, surveys, jsonl, arff, fasttext, delimited)
"""In the order in which they are asked. The last takes any file."""

WRITERS: tuple[Writer, ...] = (workbook, parquet, jsonl, delimited)
