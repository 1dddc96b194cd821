"""Refusing a small workbook that would expand enormously, before the parser allocates for it.

The parser fills the whole rectangle around a sheet's cells, and copies a string into every cell
that uses it. When it runs out of memory it ends the process, so this cannot be left to it.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from pilah.datasets.files import limits

_FILLED_CELL = re.compile(rb""" r=["']([A-Z]{1,3})(\d+)["'][^>/]*>""")
_SHARED_STRING = re.compile(rb""" t=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d+)""")
_OPEN_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(\s[^>]*|/)?>")
_REPEATS = re.compile(rb"""-repeated=["'](\d+)""")


def check_expansion(path: Path) -> None:
    with ZipFile(path) as archive:
        limits.UNPACKED_BYTES.check(sum(part.file_size for part in archive.infolist()), path.name)
        sizes = _open_document if "content.xml" in archive.namelist() else _excel
        for area, copied in sizes(archive):
            limits.SHEET_CELLS.check(area, path.name)
            limits.UNPACKED_BYTES.check(copied, path.name)


def _excel(archive: ZipFile) -> Iterator[tuple[int, int]]:
    """Running totals of the cells that the sheets span and of the bytes of their strings."""
    parts = archive.namelist()
    shared = b"".join(archive.read(p) for p in parts if p.lower().endswith("sharedstrings.xml"))
    lengths = np.array([len(item) for item in re.split(rb"</(?:\w+:)?si>", shared)])
    area = copied = 0
    for part in (p for p in parts if "sheet" in p.lower() and p.endswith(".xml")):
        height = width = 0
        for block in _blocks(archive, part):
            letters, rows = zip((b"A", b"0"), *_FILLED_CELL.findall(block), strict=True)
            height = max(height, *map(int, set(rows)))
            width = max(width, *map(_column_number, set(letters)))
            used = np.array(_SHARED_STRING.findall(block), dtype=bytes).astype(float)
            copied += int(lengths[used[used < len(lengths)].astype(int)].sum())
            yield area + height * width, copied
        area += height * width


def _open_document(archive: ZipFile) -> Iterator[tuple[int, int]]:
    """Likewise for OpenDocument, in which a row or a cell can stand for any number of copies."""
    area = copied = height = width = row = rows = column = 0
    for block in _blocks(archive, "content.xml"):
        for tag in _OPEN_TAG.finditer(block):
            kind, attributes = tag[1], tag[2] or b""
            copies = int(repeats[1]) if (repeats := _REPEATS.search(attributes)) else 1
            if kind == b"table":
                area, height, width, row = area + height * width, 0, 0, 0
            elif kind == b"table-row":
                row, rows, column = row + copies, copies, 0
            else:
                column += copies
                if b"value" in attributes:
                    height, width = row, max(width, column)
                    if rows * copies > 1:
                        end = block.find(b"</table:", tag.end()) % len(block)
                        copied += rows * copies * (end - tag.end())
        yield area + height * width, copied


def _blocks(archive: ZipFile, part: str) -> Iterator[bytes]:
    """A part in blocks that end before a closing tag, so that no opening tag is cut in two."""
    rest = b""
    with archive.open(part) as stream:
        while block := stream.read(1 << 22):
            whole, mark, after = (rest + block).rpartition(b"</")
            yield whole if whole else mark + after
            rest = mark + after if whole else b""
    yield rest


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**i for i, letter in enumerate(reversed(letters)))
