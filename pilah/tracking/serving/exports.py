"""An exported model's folder: writing it without harming other files, and reading it back."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from pilah.errors import InputError, PilahError
from pilah.records import FORMAT_VERSION
from pilah.tracking.stores.store import write_files

if TYPE_CHECKING:
    from pilah.models.model import Model

_RECORD = "export.json"


@dataclass(frozen=True)
class ExportRecord:
    """The contents of `export.json`, which marks a folder as an export. It holds no row."""

    model: str
    version: int
    metric: str | None
    largest: list[int] | None
    """The commonest class code of each label in training, if the version still had that."""
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each file that pilah wrote, by relative path."""
    format: int = FORMAT_VERSION


def is_export(folder: Path) -> bool:
    with suppress(OSError, ValueError):
        return (folder / _RECORD).is_file()
    return False


def read_record(folder: Path) -> ExportRecord:
    """Raises InputError unless the folder is an export that this pilah can read."""
    try:
        stored = json.loads((folder / _RECORD).read_bytes())
        record = ExportRecord(**{one.name: stored[one.name] for one in fields(ExportRecord)})
        is_newer, _ = record.format > FORMAT_VERSION, dict(record.files)
    except (OSError, KeyError, TypeError, ValueError):
        raise InputError(
            f"{folder} is not a folder that `pilah export` wrote: its {_RECORD} is missing or "
            "damaged. Give the folder that holds that file, or a name from `pilah models`."
        ) from None
    if is_newer:
        raise InputError(f"A newer pilah exported {folder}. Upgrade pilah to use it.")
    return record


def load(folder: Path, trust: Sequence[str]) -> Model:
    """The folder's model. The folder's code is run only for trusted types that Python lacks."""
    from pilah.models.persistence import loads, own_modules, untrusted_types

    saved = _data_file(folder, "model.zip")
    own = untrusted_types(saved)
    modules = own_modules(saved) if own and set(own) <= set(trust) else []
    if not all(name in sys.modules or find_spec(name.partition(".")[0]) for name in modules):
        # It stays there, because such a module may import another only when it predicts.
        sys.path.append(str(folder.resolve() / "code"))
    return loads(saved, trust, partial(_data_file, folder))


def _data_file(folder: Path, name: str) -> bytes:
    try:
        return (folder / "data" / name).read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename}: {error.strerror}. Copy the whole folder again."
        ) from None


def check_target(folder: Path) -> dict[str, str]:
    """The files of the export that is in the folder now. Raises if it holds something else."""
    if is_export(folder):
        return read_record(folder).files
    with _write_faults(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(
                f"{folder} is neither empty nor an earlier export, so pilah has left it alone. "
                f"Give a new folder, such as {folder / 'model' if folder.is_dir() else 'model'}."
            )
    return {}


def write(folder: Path, files: Mapping[str, bytes | Path], record: ExportRecord) -> None:
    """Make the folder an export of these files. A new folder appears whole or not at all.

    Of an earlier export, only the files that are still as pilah wrote them are replaced or removed.
    """
    earlier, target = check_target(folder), folder.resolve()
    # An existing folder may be a mount, into which nothing can be moved from outside.
    draft = (target if target.exists() else target.parent) / f".{uuid.uuid4().hex[:12]}"
    try:
        with _write_faults(folder):
            write_files(draft, files)
            record = replace(record, files={name: _digest(draft / name) for name in sorted(files)})
            (draft / _RECORD).write_text(json.dumps(asdict(record), indent=1), encoding="utf-8")
            if target.exists():
                _replace_files(target, draft, earlier, record.files)
            else:
                draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _replace_files(
    target: Path, draft: Path, earlier: Mapping[str, str], new: Mapping[str, str]
) -> None:
    def is_pilahs(name: str) -> bool:
        path = target / name
        inside = path.resolve().is_relative_to(target) and path.is_file()
        return inside and _digest(path) in (earlier.get(name), new.get(name))

    if theirs := [name for name in new if os.path.lexists(target / name) and not is_pilahs(name)]:
        raise InputError(
            f"Exporting would overwrite what was changed in {target} since the last export: "
            f"{', '.join(theirs)}. Move that away, or give another folder."
        )
    for name in filter(is_pilahs, earlier.keys() - new.keys()):
        (target / name).unlink()
    for name in (*new, _RECORD):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(target / name)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _write_faults(folder: Path) -> Iterator[None]:
    try:
        yield
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}. Give another folder.") from None
    except OSError as error:
        raise PilahError(f"Could not write {folder}: {error.strerror or error}.") from None
