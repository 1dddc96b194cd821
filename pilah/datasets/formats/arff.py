"""Weka's ARFF, dense and sparse.

The parser is liac-arff, in the copy that scikit-learn keeps: the package itself has no wheel, and
SciPy's parser reads neither strings nor sparse rows.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from pilah.cells.frames import named
from pilah.datasets.files import limits
from pilah.datasets.files.decoding import lines_of
from pilah.datasets.files.headers import Row
from pilah.datasets.files.tables import Table, TableRequest, chunked
from pilah.errors import InputError
from pilah.models.sklearn_private import arff_parser

_ATTRIBUTE = re.compile(
    r"""@attribute\s+('(?:\\.|[^'\\])*'|"[^"]*"|[^\s{]+)\s*(\{.*\}|\w+)""", re.IGNORECASE
)
_WEIGHT = re.compile(r",\s*\{[\d.]+\}$")
_TYPES = {"integer": "numeric", "real": "numeric", "date": "string"}
_CELLS_AT_ONCE = 5_000_000


def recognises(path: Path, start: bytes) -> bool:
    first = next(_statements(path), (0, ""))[1] if b"%" in start or b"@" in start else ""
    return bool(re.match(r"@relation\s", first, re.IGNORECASE))


def read(path: Path, request: TableRequest) -> list[Table]:
    """As in Weka, the label is the last attribute, unless another is called class."""
    attributes, count = [], 0
    for _, line in _statements(path):
        if attribute := _ATTRIBUTE.match(line):
            attributes.append((attribute[1].strip("'\"").replace("\\", ""), attribute[2].lower()))
        count += not line.startswith("@")
    limits.TABLE_CELLS.check(count * len(attributes), path.name)
    columns = named([name for name, _ in attributes])
    declared = {
        column: "category" if kind[0] == "{" else "text" if kind == "string" else "number"
        for column, (_, kind) in zip(columns, attributes, strict=True)
    }
    last = [c for c in columns if c.strip("@").lower() == "class"][-1:] or columns[-1:]
    labels = tuple(column for column in last if declared[column] == "category")
    size = min(request.rows, _CELLS_AT_ONCE // max(len(columns), 1) + 1)
    chunks = chunked(_rows(path), columns, size, None)
    return [Table(path.name, columns, chunks, labels=labels, declared=declared)]


def _rows(path: Path) -> Iterator[Row]:
    arff, number, line = arff_parser(), 0, ""

    def simplified() -> Iterator[str]:
        """The lines, without what Weka allows and the parser does not, such as dates and tabs."""
        nonlocal number, line
        for number, line in _statements(path):
            if attribute := _ATTRIBUTE.match(line):
                yield f"@attribute a{number} {_TYPES.get(attribute[2].lower(), attribute[2])}"
            else:
                yield (
                    "@relation r" if line.lower().startswith("@relation") else _WEIGHT.sub("", line)
                )

    try:
        yield from arff.load(simplified(), return_type=arff.DENSE_GEN)["data"]
    except (arff.ArffException, ValueError, IndexError) as error:
        raise InputError(
            f"Line {number:,} of {path.name} is not ARFF, or does not fit the attributes that the "
            f"file declares: {line[:200]!r}. Correct it, or save the file again in Weka."
        ) from error


def _statements(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are neither blank nor comments, each with its number."""
    lines = enumerate(map(str.strip, lines_of(path)), 1)
    return ((number, line) for number, line in lines if line and line[0] != "%")
