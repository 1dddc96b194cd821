"""The file that keeps stems between runs.

Processes only ever append, a line at a time, and each line carries a checksum. So they need no
lock, and a line torn by a kill or a full disk is merely skipped.
"""

import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

_MOST_BYTES = 2_000_000
"""Some 100,000 words. Reading many more would cost a small run more than it saves."""


def cache_folder() -> Path:
    """PILAH_CACHE, or else pilah's folder in the user's cache."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("PILAH_CACHE") or user_cache_path("pilah"))


def read_stems(path: Path) -> dict[str, str]:
    """Every sound pair of word and stem in the file; none if it cannot be read."""
    stems: dict[str, str] = {}
    with suppress(OSError):
        for line in path.read_bytes().split(b"\n"):
            checksum, _, pairs = line.partition(b" ")
            if checksum == _checksum(pairs):
                words = pairs.decode().split()
                stems.update(zip(words[::2], words[1::2], strict=True))
    return stems


def append_stems(path: Path, stems: Mapping[str, str]) -> None:
    """Add to the file, unless it is full or cannot be written."""
    pairs = " ".join(map(" ".join, stems.items())).encode()
    with suppress(OSError):
        # The words come from the user's texts, so they are nobody else's to read.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with path.open("ab", buffering=0) as file:
            if file.tell() < _MOST_BYTES:
                file.write(b"\n%b %b\n" % (_checksum(pairs), pairs))


def _checksum(pairs: bytes) -> bytes:
    return b"%08x" % zlib.crc32(pairs)
