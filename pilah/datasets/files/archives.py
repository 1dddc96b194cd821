"""Unpacking zip, gzip, bzip2 and xz files, to no more bytes than a plain file may have."""

import bz2
import gzip
import lzma
import re
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from pilah.datasets.files import limits
from pilah.datasets.files.folders import ABOUT_THE_DATA, is_hidden
from pilah.errors import InputError

SUFFIXES = (".zip", ".gz", ".bz2", ".xz")

_STREAMS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_WORKBOOK_PART = re.compile(r"xl/.+\.(?:xml|bin)|content\.xml|\[Content_Types\]\.xml")

T = TypeVar("T")


class Scratch:
    """A temporary folder that is removed when nothing refers to this object any more."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="pilah-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)

    def kept_for(self, items: Iterable[T]) -> Iterator[T]:
        """The same items. The folder stays until they have been read or are thrown away."""
        yield from items


def is_archive(path: Path) -> bool:
    """Whether the file is compressed. A workbook is a zip file too, but does not count."""
    if _opener(path) is not zipfile.ZipFile:
        return _opener(path) is not None
    try:
        with zipfile.ZipFile(path) as archive:
            return not any(map(_WORKBOOK_PART.fullmatch, archive.namelist()))
    except zipfile.BadZipFile:
        return False  # It may as well have been a workbook, whose reader says that it is damaged.


def unpack(path: Path, folder: Path) -> list[Path]:
    """Unpack an archive into an empty folder, and list those of its files that may hold data."""
    try:
        (_unzip if _opener(path) is zipfile.ZipFile else _decompress)(path, folder)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError) as error:
        raise InputError(
            f"{path.name} is damaged or has a password, so it cannot be unpacked. Download it "
            "again, or unpack it yourself."
        ) from error
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    if not files:
        raise InputError(f"{path.name} holds no data. Check that it is the right file.")
    if inner := next(filter(is_archive, files), None):
        raise InputError(f"{path.name} holds another archive, {inner.name}. Unpack it first.")
    return files


def _opener(path: Path) -> Any:
    with path.open("rb") as file:
        start = file.read(10)
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return zipfile.ZipFile
    return next((opener for mark, opener in _STREAMS.items() if re.match(mark, start)), None)


def _unzip(path: Path, folder: Path) -> None:
    """zipfile keeps each member inside the folder, and to the size that the archive states."""
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():  # PowerShell writes the folders with backslashes.
            member.filename = member.filename.replace("\\", "/")
        members = [member for member in archive.infolist() if _may_hold_data(member.filename)]
        limits.PACKED_FILES.check(len(members), path.name)
        limits.FILE_BYTES.check(sum(m.file_size for m in members), f"Unpacked, {path.name}")
        archive.extractall(folder, members)


def _decompress(path: Path, folder: Path) -> None:
    with _opener(path)(path) as stream:
        # Such a file states no size that can be trusted. Seeking measures it, and stores nothing.
        limits.FILE_BYTES.check(stream.seek(limits.FILE_BYTES.most + 1), f"Unpacked, {path.name}")
        stream.seek(0)
        name = path.stem if path.suffix.lower() in SUFFIXES else path.name
        with (folder / name).open("wb") as file:
            shutil.copyfileobj(stream, file)


def _may_hold_data(member: str) -> bool:
    path = PurePosixPath(member)
    hidden = any(is_hidden(part) for part in path.parts)
    return not (hidden or member.endswith("/") or ABOUT_THE_DATA.fullmatch(path.name))
