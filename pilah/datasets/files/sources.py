"""From what the user names (a file, a folder, a dataset or a DataFrame) to tables."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd
from pyarrow import ArrowException

from pilah import cells
from pilah.datasets.files import archives, folders, limits
from pilah.datasets.files.tables import Table, TableRequest, from_frame
from pilah.datasets.formats import FORMATS
from pilah.datasets.named import NAMED, read_named
from pilah.errors import InputError, unknown

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
"""The path of a file or a folder, the name of a dataset, or a DataFrame."""

Sources: TypeAlias = Source | Sequence[Source]
"""One `Source`, or several with the same columns, which are read as one."""

_DATASETS = [name for name, dataset in NAMED.items() if dataset.label]
_MANY_TEXTS = 20
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".arff", ".sav", ".dta")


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
    if isinstance(source, pd.DataFrame):
        return "data"
    path = Path(source).absolute()
    return Path(path.stem).stem if path.suffix.lower() in archives.SUFFIXES else path.stem


def tables_of(source: Source, request: TableRequest, whole: bool) -> list[Table]:
    """One or more tables. `whole` says that the caller will hold all their rows at once."""
    if isinstance(source, pd.DataFrame):
        return [replace(from_frame("the DataFrame", source), first_row=0)]
    path = Path(source).expanduser()
    with readable(source):
        if not path.exists():
            if source in _DATASETS:
                table = from_frame(path.name, read_named(path.name), NAMED[path.name].label)
                return [replace(table, first_row=2)]
            raise _absent(path)
        if path.is_dir():
            return [folders.read(path, str(path), request)]
        if whole:
            limits.FILE_BYTES.check(path.stat().st_size, path.name)
        return (_archive if archives.is_archive(path) else _file)(path, request)


def tables_of_all(sources: list[Source], request: TableRequest) -> list[tuple[Source, Table]]:
    """Each source's tables, to be held at once. Several .txt files may each hold one class."""
    paths = [Path(s).expanduser() for s in sources if not isinstance(s, pd.DataFrame)]
    texts = [path for path in paths if path.suffix.lower() == ".txt" and path.is_file()]
    if len(texts) == len(sources) > 1 and request.wanted in ((), ("label",)):
        with readable(sources[0]):
            if (all if request.wanted else any)(map(folders.holds_sentences, texts)):
                return [(sources[0], folders.by_class(texts, texts[0].name))]
    return [(s, table) for s in sources for table in tables_of(s, request, whole=True)]


@contextmanager
def readable(source: Source) -> Iterator[None]:
    """Turn the failures of reading this source into messages."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{source} is not text in one of UTF-8, UTF-16 and Windows-1252. Save it again as "
            "CSV UTF-8."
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


def _file(path: Path, request: TableRequest) -> list[Table]:
    """The tables in a file that is not compressed."""
    with path.open("rb") as file:
        start = file.read(1000)
    if folders.holds_bare_texts(path, request.wanted):
        return [folders.bare_texts(path, request)]
    tables = next(f for f in FORMATS if f.recognises(path, start)).read(path, request)
    if not tables:
        raise InputError(f"{path.name} is empty. It needs a row of headers, and then the data.")
    return tables


def _archive(path: Path, request: TableRequest) -> list[Table]:
    """The tables in a compressed file. It stays unpacked for as long as any of them is in use."""
    scratch = archives.Scratch()
    files = archives.unpack(path, scratch.path)
    if sheet := request.reading.sheet:
        key = cells.key(sheet)
        names = {file: ("/".join(file.parts[-2:]), file.name, file.stem) for file in files}
        if chosen := [file for file in files if key in map(cells.key, names[file])]:
            files, request = chosen, replace(request, reading=replace(request.reading, sheet=None))
        elif files[1:]:
            raise unknown("file", sheet, (file.name for file in files))
    texts = [file for file in files if file.suffix.lower() == ".txt"]
    if not files[1:]:
        tables = _file(files[0], request)
    elif _are_the_data(texts, files, request):
        tables = [folders.read(Path(os.path.commonpath(texts)), path.name, request)]
    else:
        tables = _several(path, files, request)
    return [replace(table, chunks=scratch.kept_for(table.chunks)) for table in tables]


def _are_the_data(texts: list[Path], files: list[Path], request: TableRequest) -> bool:
    """Whether an archive's .txt files are its texts, and not tables or word lists."""
    tables = [file for file in files if file.suffix.lower() in _TABLE_SUFFIXES]
    if 2 * len(texts) <= len(files) or (tables and len(texts) < _MANY_TEXTS):
        return False
    return not _holding_data([*texts[:3], *tables[:3]], request)


def _several(archive: Path, files: list[Path], request: TableRequest) -> list[Table]:
    """The tables of those files in an archive that hold the data, if they have the same columns."""
    found = _holding_data(files, request)
    tables = [table for own in found.values() for table in own]
    if len({frozenset(map(cells.key, table.columns)) for table in tables}) != 1:
        cure = "Choose one with --sheet" + ", or check --label" * (not found)
        raise InputError(
            f"{archive.name} holds several files that are not one table with the columns needed: "
            f"{_names(found or files)}. {cure}."
        )
    others = [file for file in files if file not in found]
    remark = f"Read {_names(found)} of {archive.name}"
    remark += f", and not {_names(others)}" * bool(others) + ". Choose one file with --sheet."
    return [replace(tables[0], remarks=[remark, *tables[0].remarks]), *tables[1:]]


def _holding_data(files: list[Path], request: TableRequest) -> dict[Path, list[Table]]:
    """The files that have the wanted columns, or if none are wanted a label of their own."""
    wanted, found = set(map(cells.key, request.wanted)), {}
    for file in files:
        if folders.holds_bare_texts(file, request.wanted):
            continue
        try:
            tables = _file(file, request)
        except InputError:
            if file.suffix.lower() in _TABLE_SUFFIXES:
                raise
            continue  # A codebook, a picture or a script may lie beside the data.
        if wanted <= set(map(cells.key, tables[0].columns)) and (wanted or tables[0].labels):
            found[file] = tables
    return found


def _names(files: Iterable[Path]) -> str:
    names = [repr(file.name) for file in files]
    return ", ".join(names[:10]) + f" and {len(names) - 10:,} more" * (len(names) > 10)
