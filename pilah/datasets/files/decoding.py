"""Bytes to text."""

from pathlib import Path
from typing import TextIO

import charset_normalizer

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK = 1 << 18


def open_text(path: Path) -> TextIO:
    """Open a UTF-8, UTF-16 or Windows-1252 file, leaving its line endings as they are."""
    # The library's own ranking can find valid UTF-8 "messier" than its garbled reading.
    matches = charset_normalizer.from_bytes(_sample(path), cp_isolation=_ENCODINGS, threshold=1e9)
    encoding = min((match.encoding for match in matches), key=_ENCODINGS.index, default="utf_8")
    return path.open(encoding="utf_8_sig" if encoding == "utf_8" else encoding, newline="")


def _sample(path: Path) -> bytes:
    """The first whole lines that are not plain ASCII, so that no file is held in memory."""
    with path.open("rb") as file:
        while block := file.read(_BLOCK) + file.readline(_BLOCK):
            if not block.isascii():
                break
    return block + b" " * (len(block) % 2)  # a UTF-16 line is cut half way through its end
