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


def read(folder: Path, name: str, request: TableRequest) -> Table:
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
        if _are_classes(files, request):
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
    return Table(path.name, ["text"], chunked(rows, ["text"], request.rows, cells.STRING))


def holds_sentences(path: Path) -> bool:
    """Whether a file's first lines are texts, and not a header with rows or some other format."""
    lines = list(islice(_texts(path), 50))
    if not lines or " " not in lines[0] or any(map(_OTHER_FORMAT.search, lines)):
        return False
    names = re.split("[,;|\t]", lines[0])
    headed = "text" in map(cells.key, names) and all(len(name.split()) < 3 for name in names)
    return not headed and 2 * sum(bool(_SEPARATED.search(line)) for line in lines) < len(lines)


def is_hidden(name: str) -> bool:
    return name.startswith((".", "__"))


def _texts(path: Path) -> Iterator[str]:
    return filter(None, map(str.strip, lines_of(path)))


def _are_classes(files: list[Path], request: TableRequest) -> bool:
    """Whether each file is a class with a text on each line, and not one text to predict for."""
    if "text" in map(cells.key, request.wanted):
        stems = {cells.label_key(path.stem) for path in files}
        return bool(stems) and stems <= set(map(cells.label_key, request.classes))
    lines = (text for path in files for text in _texts(path))
    return 1 < len(files) <= limits.CLASSES.most and sum(1 for _ in lines) >= 2 * len(files)
