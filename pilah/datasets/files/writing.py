"""Writing tables."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from uuid import uuid4

import pandas as pd

from pilah.datasets.formats import WRITERS
from pilah.datasets.formats.delimited import write_csv
from pilah.errors import InputError, PilahError

__all__ = ["beside", "write_csv", "write_file", "write_table"]


def write_table(chunks: Iterable[pd.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write chunks with the same columns as one table, in the format that the extension names.

    The file appears whole or not at all, and no cell of it runs as a formula in a spreadsheet.
    """
    target = Path(path).expanduser()
    formats = {suffix: form for form in WRITERS for suffix in form.SUFFIXES}
    if target.suffix.lower() not in formats:
        raise InputError(
            f"Cannot write {target.name}. End its name in one of {', '.join(formats)}."
        )
    rest = iter(chunks)
    first = next(rest, pd.DataFrame())
    with drafted(target) as draft:
        formats[target.suffix.lower()].write(chain([first], rest), draft)


def beside(rows: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """A user's rows with more columns. One of theirs that clashes gets the prefix `input_`."""
    taken = {*rows.columns, *added.columns}
    renamed = {}
    for name in added.columns.intersection(rows.columns):
        renamed[name] = name
        while renamed[name] in taken:
            renamed[name] = f"input_{renamed[name]}"
    both = pd.concat([rows.rename(columns=renamed), added], axis=1)
    both.attrs = rows.attrs
    return both


def write_file(content: bytes, path: Path) -> None:
    with drafted(path) as draft:
        draft.write_bytes(content)


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """A path to write to, which becomes the target if all goes well and vanishes otherwise."""
    draft = target.with_name(f".{uuid4().hex}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except (PermissionError, IsADirectoryError, NotADirectoryError, FileExistsError) as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror}. Close it if it is open in another program, "
            "or write somewhere else."
        ) from error
    except OSError as error:
        raise PilahError(f"Could not write {target}: {error.strerror or error}.") from error
