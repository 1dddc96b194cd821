"""fastText's format: a text on each line, with its labels as words such as `__label__good`."""

import re
from collections.abc import Iterator
from pathlib import Path

from pilah import cells
from pilah.cells.frames import named
from pilah.datasets.files import limits
from pilah.datasets.files.decoding import lines_of
from pilah.datasets.files.tables import Table, TableRequest, chunked
from pilah.datasets.formats import delimited

_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)(?:\s*,)?")


def recognises(path: Path, start: bytes) -> bool:
    return b"__label__" in start.replace(b"\0", b"") and bool(next(_examples(path))[1])


def read(path: Path, request: TableRequest) -> list[Table]:
    """Texts and a column `label`, or a yes-or-no column for each label if any line has several."""
    if not request.reading.header and any(map(str.isdecimal, request.wanted)):
        return delimited.read(path, request)  # The user names its columns by position.
    found: set[str] = set()
    several = False
    for _, own in _examples(path):
        found |= own
        several |= len(own) > 1
        limits.CLASSES.check(len(found), path.name)
    labels = sorted(found)

    def row(text: str, own: set[str]) -> list[str]:
        if several:
            return [text, *(str(int(label in own)) if own else "" for label in labels)]
        return [text, next(iter(own), "")]

    columns = named(["text", *(labels if several else ["label"])])
    chunks = chunked(
        (row(*example) for example in _examples(path)), columns, request.rows, cells.STRING
    )
    return [Table(path.name, columns, chunks, labels=tuple(columns[1:]))]


def _examples(path: Path) -> Iterator[tuple[str, set[str]]]:
    for line in filter(str.strip, lines_of(path)):
        if quoted := re.fullmatch(r'"(.*__label__.*)"', line.strip()):  # As a CSV writer leaves it.
            line = quoted[1].replace('""', '"')
        yield _LABEL.sub("", line).strip(), set(_LABEL.findall(line))
