"""Texts in .txt files: a subfolder for each class, a file for each class, or just texts."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from pilah import cells
from pilah.datasets.files import limits
from pilah.datasets.files.decoding import lines_of, open_text
from pilah.datasets.files.tables import Table, TableRequest, chunked, from_frame
from pilah.errors import InputError

ABOUT_THE_DATA = re.compile(r"(?:read_?me|licen[cs]e|baca_?saya)(?:\.\w+)?", re.IGNORECASE)
"""The names of files that come with data and hold none."""

_OTHER_FORMAT = re.compile(r'__label__|^@relation\s|^\[?\s*\{\s*"|\0', re.IGNORECASE)
_SEPARATED = re.compile(r"[\t|]|[,;][^\s,]")
_NUMBERED = re.compile(r"\w[ _-]?\d")
_MANY_LINES = 10


def read(folder: Path, name: str, wanted: Sequence[str]) -> Table:
    """A folder's texts, labelled by their subfolders, or by their files if it has no subfolders."""
    found = {
        path: parts
        for path in sorted(folder.rglob("*"), key=lambda path: path.parts)
        if path.suffix.lower() == ".txt"
        and not any(map(is_hidden, parts := path.relative_to(folder).parts))
    }
    if not found:
        raise InputError(
            f"The folder {name} has no .txt files. Give it one, or a subfolder of them, for each "
            "class, or name the files to read."
        )
    limits.FILE_BYTES.check(sum(path.stat().st_size for path in found), name)
    if all(len(parts) == 1 for parts in found.values()):
        files = [path for path in found if not ABOUT_THE_DATA.fullmatch(path.name)]
        if _are_classes(files, wanted):
            return by_class(files, name)
    rows = []
    for path, parts in found.items():
        with open_text(path) as file:
            rows.append(("/".join(parts), file.read(), parts[0] if parts[1:] else ""))
    return from_frame(name, pd.DataFrame(rows, columns=["file", "text", "label"]), "label")


def by_class(files: Sequence[Path], name: str) -> Table:
    """A text for each line of these files, labelled with the name of its file."""
    limits.FILE_BYTES.check(sum(path.stat().st_size for path in files), name)
    rows = [(text, path.stem) for path in files for text in _texts(path)]
    return from_frame(name, pd.DataFrame(rows, columns=["text", "label"]), "label")


def holds_bare_texts(path: Path, wanted: Sequence[str]) -> bool:
    """Whether only the column `text` is wanted, and this .txt file has sentences and no header."""
    asked = [cells.key(name) for name in wanted] == ["text"]
    return asked and path.suffix.lower() == ".txt" and holds_sentences(path)


def bare_texts(path: Path, request: TableRequest) -> Table:
    """A text for each line of a file, as fastText and a file for each class have new rows."""
    rows = ([text] for text in _texts(path))
    return Table(path.name, ["text"], chunked(rows, ["text"], request.rows, "str"))


def holds_sentences(path: Path) -> bool:
    """Whether a file's first lines are texts, and not a header with rows or some other format."""
    lines = list(islice(_texts(path), 50))
    if not lines or " " not in lines[0] or any(map(_OTHER_FORMAT.search, lines)):
        return False
    headed = any("text" in map(cells.key, re.split("[,;|\t]", line)) for line in lines)
    return not headed and 2 * sum(bool(_SEPARATED.search(line)) for line in lines) < len(lines)


def is_hidden(name: str) -> bool:
    return name.startswith((".", "__"))


def _texts(path: Path) -> Iterator[str]:
    return filter(None, map(str.strip, lines_of(path)))


def _are_classes(files: list[Path], wanted: Sequence[str]) -> bool:
    """Whether each file is a class with a text on each line, rather than one text to predict for.

    A caller that needs labels can only mean classes. Otherwise, documents give themselves away by
    numbered names, few lines, or blank lines between their paragraphs.
    """
    numbered = any(_NUMBERED.search(path.stem) for path in files)
    needs_labels = "text" not in map(cells.key, wanted)
    if not 1 < len(files) <= limits.CLASSES.most or (numbered and not needs_labels):
        return False
    filled = [bool(line.strip()) for path in files for line in lines_of(path)]
    if needs_labels:
        return sum(filled) >= 2 * len(files)
    return sum(filled) >= max(_MANY_LINES * len(files), 0.9 * len(filled))
