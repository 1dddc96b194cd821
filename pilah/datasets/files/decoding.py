"""Bytes to text."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer

from pilah.datasets.files import limits

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK = 1 << 18
_STRAY_BYTES = "pilah.stray_bytes"


def open_text(path: Path) -> TextIO:
    """Open a UTF-8, UTF-16 or Windows-1252 file, leaving its line endings as they are.

    A byte that UTF-8 does not allow is read as Windows-1252, and one that neither has is skipped.
    """
    # The library's own ranking can find valid UTF-8 "messier" than its garbled reading.
    matches = charset_normalizer.from_bytes(_sample(path), cp_isolation=_ENCODINGS, threshold=1e9)
    encoding = min((match.encoding for match in matches), key=_ENCODINGS.index, default="utf_8")
    errors = "strict" if encoding == "utf_16" else _STRAY_BYTES
    return path.open(encoding=encoding.replace("utf_8", "utf_8_sig"), errors=errors, newline="")


def lines_of(path: Path) -> Iterator[str]:
    """A text file's lines, with their endings, none of them longer than the limit."""
    longest = limits.LINE_LENGTH.most
    with open_text(path) as file:
        while line := file.readline(longest + 1):
            if len(line) > longest:
                limits.LINE_LENGTH.check(len(line), path.name)
            yield line


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "ignore"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_1252)


def _sample(path: Path) -> bytes:
    """The first whole lines that are not plain ASCII, so that no file is held in memory."""
    with path.open("rb") as file:
        while block := file.read(_BLOCK) + file.readline(_BLOCK):
            if not block.isascii():
                break
    return block + b" " * (len(block) % 2)  # a UTF-16 line is cut half way through its end
