"""From what the user names (a file, a folder, a dataset or a DataFrame) to tables."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import pandas as pd
from pyarrow import ArrowException

from pilah.datasets.files import limits
from pilah.datasets.files.decoding import open_text
from pilah.datasets.files.tables import Table, TableRequest, from_frame
from pilah.datasets.formats import FORMATS
from pilah.datasets.named import NAMED, read_named
from pilah.errors import InputError, unknown

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Sources: TypeAlias = Source | Sequence[Source]

_DATASETS = [name for name, dataset in NAMED.items() if dataset.label]


def listed(sources: Sources) -> list[Source]:
    if isinstance(sources, str | os.PathLike | pd.DataFrame):
        return [sources]
    given = list(sources) if isinstance(sources, list | tuple) else []
    if not given or not all(isinstance(s, str | os.PathLike | pd.DataFrame) for s in given):
        raise InputError(
            "Give the data as a path, a dataset's name, a DataFrame or a list of them."
        )
    return given


def name_of(source: Source) -> str:
    """What studies and models of this source are called by default."""
    return "data" if isinstance(source, pd.DataFrame) else Path(source).absolute().stem


def tables_of(source: Source, request: TableRequest, whole: bool) -> list[Table]:
    """One or more tables. `whole` says that the caller will hold all their rows at once."""
    if isinstance(source, pd.DataFrame):
        return [from_frame("the DataFrame", source)]
    path = Path(source).expanduser()
    with readable(source):
        if not path.exists():
            if source in _DATASETS:
                return [from_frame(path.name, read_named(path.name), NAMED[path.name].label)]
            raise _absent(path)
        if path.is_dir():
            return [_folder(path)]
        if whole:
            limits.FILE_BYTES.check(path.stat().st_size, path.name)
        with path.open("rb") as file:
            start = file.read(1000)
        tables = next(f for f in FORMATS if f.recognises(path, start)).read(path, request)
    if not tables:
        raise InputError(f"{path.name} is empty. It needs a row of headers, and then the data.")
    return tables


@contextmanager
def readable(source: Source) -> Iterator[None]:
    """Turn the failures of reading this source into messages."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{source} is not text in one of UTF-8, UTF-16 and Windows-1252. Unpack it if it is "
            "compressed, or save it again as CSV UTF-8."
        ) from error
    except (OSError, ArrowException) as error:
        raise InputError(
            f"Cannot read {source}: {getattr(error, 'strerror', None) or error}. Check that it is "
            "whole, and not open in another program."
        ) from error


def _absent(path: Path) -> InputError:
    nearby = sorted(p.name for p in path.parent.glob("*.*") if not p.name.startswith("."))
    if not path.suffix and path.parent == Path():
        return unknown("file or dataset", path, _DATASETS + nearby)
    return unknown("file", path, (path.with_name(name) for name in nearby))


def _folder(folder: Path) -> Table:
    """Texts in .txt files, each labelled with the subfolder that it is in."""
    rows, size = [], 0
    for path in sorted(folder.rglob("*"), key=lambda path: path.parts):
        parts = path.relative_to(folder).parts
        if path.suffix.lower() != ".txt" or any(part.startswith((".", "__")) for part in parts):
            continue
        size += path.stat().st_size
        limits.FILE_BYTES.check(size, str(folder))
        with readable(path), open_text(path) as file:
            rows.append(("/".join(parts), file.read(), parts[0] if parts[1:] else ""))
    if not rows:
        raise InputError(
            f"The folder {folder} has no .txt files. Give it one subfolder of them for each class, "
            "or name the files to read."
        )
    return from_frame(str(folder), pd.DataFrame(rows, columns=["file", "text", "label"]), "label")
