"""JSON Lines, and JSON files that hold a list of records."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from math import isfinite
from pathlib import Path
from typing import Any

import pandas as pd

from pilah import cells
from pilah.cells.frames import named
from pilah.datasets.files import limits
from pilah.datasets.files.decoding import open_text
from pilah.datasets.files.tables import Table, TableRequest
from pilah.errors import InputError

SUFFIXES: tuple[str, ...] = (".jsonl", ".ndjson")

_START = re.compile(
    rb'(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(?:(?:```|#|//).*\n\s*)*(?:\[\s*)?\{\s*"'
)
"""A comment or a code fence above the records is no JSON, and the error should say just that."""


def recognises(path: Path, start: bytes) -> bool:
    return bool(_START.match(start.replace(b"\0", b"")))


def read(path: Path, request: TableRequest) -> list[Table]:
    keys: dict[str, None] = {}
    blank: list[int] = []
    for record in _records(path, blank):  # a key may first appear on the last line
        keys.update(dict.fromkeys(record))
        limits.COLUMNS.check(len(keys), path.name)
    columns = named(list(keys))

    def chunks() -> Iterator[pd.DataFrame]:
        records = _records(path, [])
        while batch := list(islice(records, request.rows)):
            rows = [[_flat(record.get(key)) for key in keys] for record in batch]
            yield pd.DataFrame(rows, columns=pd.Index(columns, dtype=object), dtype=object)

    return [Table(path.name, columns, chunks(), passed_over=blank)]


def write(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for chunk in chunks:
            names = [str(name) for name in chunk.columns]
            for row in zip(*(values.tolist() for _, values in chunk.items()), strict=True):
                record = dict(zip(names, map(_jsonable, row), strict=True))
                file.write(json.dumps(record, ensure_ascii=False) + "\n")


def _records(path: Path, blank: list[int]) -> Iterator[dict[str, Any]]:
    """The file's records. The numbers of its empty lines are added to `blank`."""
    with open_text(path) as file:
        whole = file.read(1000).lstrip().startswith("[")
        file.seek(0)
        for number, line in enumerate([file.read()] if whole else file, 1):
            if not line.strip():
                blank.append(number)
                continue
            try:
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise _malformed(path, getattr(error, "lineno", 1) if whole else number) from error
            for record in value if whole else [value]:
                if not isinstance(record, dict):
                    raise _malformed(path, number)
                yield record


def _malformed(path: Path, line: int) -> InputError:
    return InputError(
        f"Line {line:,} of {path.name} is not a JSON record. Write one whole object on each line, "
        "or one list of objects."
    )


def _flat(value: Any) -> Any:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    return cells.spelled(value) if isinstance(value, str) else value


def _jsonable(cell: Any) -> Any:
    if isinstance(cell, int) or (isinstance(cell, float) and isfinite(cell)):
        return cell
    return cells.spelled(cell) if isinstance(cell, str) else cells.spelled(cell) or None
