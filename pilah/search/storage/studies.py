"""Finding, creating and locking studies."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import optuna
from filelock import FileLock, Timeout
from optuna.storages import BaseStorage, InMemoryStorage
from optuna.trial import FrozenTrial
from pydantic import TypeAdapter

from pilah.errors import InputError, unknown, without_passwords
from pilah.records import FORMAT_VERSION, StudyDefinition
from pilah.search.storage import SOURCES_FILE, STUDIES, journal
from pilah.search.storage.trials import TrialStore

if TYPE_CHECKING:  # It imports pandas, which listing studies and trials does not need.
    from pilah.search.storage.artifacts import ArtifactStore

_STUDY = TypeAdapter(StudyDefinition)
_JOURNAL = "optuna.log"
_ARRAY_SUFFIXES = (".npz", ".partial")
"""Those of the files that an ArtifactStore writes. No other file in its folder is deleted."""
_LOCK = re.compile(r"[0-9a-f]{8}\.lock")
_OF_A_STUDY = re.compile(rf"[0-9a-f]{{8}}|{_JOURNAL}")


class Storage:
    """Where studies are kept: a database if one is named, or else a journal file for each."""

    def __init__(self, url: str | None) -> None:
        self._url = url or os.environ.get("PILAH_STORAGE") or None
        self._database = None
        if self._url is not None:
            from pilah.search.storage.database import Database

            self._database = Database(self._url)

    def names(self) -> list[str]:
        if self._database is not None:
            studies = self._database.storage.get_all_studies()
            return sorted(study.study_name for study in studies if "study" in study.user_attrs)
        return sorted(file.parent.name for file in STUDIES.glob(f"*/{_JOURNAL}"))

    def find(self, name: str) -> TrialStore | None:
        name = self._as_stored(name)
        if self._database is None and name not in self.names():
            return None
        storage = self._storage(name)
        try:
            study_id = storage.get_study_id_from_name(name)
        except KeyError:
            return None
        record = storage.get_study_user_attrs(study_id).get("study")
        if record is None:
            return None
        if record["format"] > FORMAT_VERSION:
            raise InputError(f"A newer pilah stored the study {name}. Upgrade pilah to open it.")
        return TrialStore(
            storage, study_id, _STUDY.validate_python(record), partial(self._amend, name)
        )

    def artifacts(self, study: StudyDefinition, writable: bool = False) -> ArtifactStore:
        """The study's folder. It is on this machine, wherever the trials are."""
        from pilah.search.storage.artifacts import ArtifactStore

        return ArtifactStore(study, _folder_of(study), writable)

    def open(self, name: str) -> TrialStore:
        if (store := self.find(name)) is None:
            raise unknown("study", name, self.names())
        return store

    def create(self, study: StudyDefinition) -> TrialStore:
        storage = self._storage(study.name)
        made = optuna.create_study(
            storage=storage, study_name=study.name, direction="maximize", load_if_exists=True
        )
        if made.get_trials(deepcopy=False):
            raise InputError(f"{study.name} is another program's study. Choose another --name.")
        return self.redefine(study)

    def redefine(self, study: StudyDefinition) -> TrialStore:
        """Store this definition for the study of its name, and open that."""
        storage, record = self._storage(study.name), _STUDY.dump_python(study, mode="json")
        storage.set_study_user_attr(storage.get_study_id_from_name(study.name), "study", record)
        return self.open(study.name)

    def size(self, study: StudyDefinition) -> int:
        """The bytes that the study takes in this project's folder."""
        return sum(map(_size, self._files(study)))

    def delete(self, study: StudyDefinition) -> tuple[int, list[Path]]:
        """Remove a study that the caller has locked. The trials go last, so it can be repeated.

        Returns the bytes freed, and the files in the study's folder that pilah did not write.
        """
        folder, freed = STUDIES / study.name, self.size(study)
        for file in self._files(study):
            file.unlink(missing_ok=True)
        freed += self._database.delete_study(study.name) if self._database else 0
        own = _folder_of(study)
        _remove_if_empty(*sorted(own.rglob("*"), reverse=True), own)
        # The folder is shared with any study of this name in another storage.
        others = [p for p in folder.iterdir() if p != own and _OF_A_STUDY.fullmatch(p.name)]
        if others:
            return freed, [path for path in own.rglob("*") if not path.is_dir()]
        (folder / SOURCES_FILE).unlink(missing_ok=True)
        left = (path for path in folder.rglob("*") if not path.is_dir())
        return freed, sorted(path for path in left if not _LOCK.fullmatch(path.name))

    def remove_folder(self, name: str) -> None:
        """Once a deleted study's lock is released, remove that and the folder if it is empty."""
        with suppress(OSError), FileLock(lock := self._lock_file(name), timeout=0):
            lock.unlink()  # Windows refuses, but there releasing the lock removes it.
        _remove_if_empty(STUDIES / name)

    @contextmanager
    def locked(self, name: str, cure: str = "choose another --name") -> Iterator[None]:
        """Keep other searches off the study. The lock dies with this process.

        Optuna's messages are about its own view of the search, so it is quiet meanwhile.
        """
        check_name(name := self._as_stored(name))
        with ExitStack() as locks:
            self._lock(name, locks, cure)
            locks.callback(optuna.logging.set_verbosity, optuna.logging.get_verbosity())
            optuna.logging.set_verbosity(optuna.logging.ERROR)
            yield

    def _lock(self, name: str, locks: ExitStack, cure: str) -> None:
        (STUDIES / name).mkdir(parents=True, exist_ok=True)
        try:
            locks.enter_context(FileLock(self._lock_file(name), timeout=0))
            if self._database is not None:
                locks.enter_context(self._database.locked(name))
        except (Timeout, BlockingIOError):
            raise InputError(
                f"The study {name} is running in another process. Wait for it to end, or {cure}."
            ) from None
        journal.drop_torn_line(STUDIES / name / _JOURNAL)

    def _lock_file(self, name: str) -> Path:
        which = hashlib.sha256(without_passwords(self._url or "").encode()).hexdigest()[:8]
        return STUDIES / name / f"{which}.lock"

    def _files(self, study: StudyDefinition) -> list[Path]:
        log = STUDIES / study.name / _JOURNAL
        own = [] if self._database else [journal.draft_of(log), log]
        arrays = (path for path in _folder_of(study).rglob("*") if path.suffix in _ARRAY_SUFFIXES)
        return [*(path for path in arrays if not path.is_dir()), *own]

    def _as_stored(self, name: str) -> str:
        """Names that differ only in case are one study, as their folders are on most laptops."""
        return next((known for known in self.names() if known.casefold() == name.casefold()), name)

    def _storage(self, name: str) -> BaseStorage:
        if self._database is not None:
            return self._database.storage
        return journal.opened(STUDIES / name / _JOURNAL)

    def _amend(self, name: str, trials: Mapping[int, FrozenTrial]) -> BaseStorage:
        if self._database is not None:
            return self._database.amend(trials)
        return journal.amend(STUDIES / name / _JOURNAL, trials)


class MemoryStorage(Storage):
    """Keeps studies in this process only, and writes nothing to disk."""

    def __init__(self) -> None:
        self._database, self._memory = None, InMemoryStorage()
        self._artifacts: dict[str, ArtifactStore] = {}

    def names(self) -> list[str]:
        return sorted(study.study_name for study in self._memory.get_all_studies())

    def artifacts(self, study: StudyDefinition, writable: bool = False) -> ArtifactStore:
        from pilah.search.storage.artifacts import ArtifactStore

        return self._artifacts.setdefault(study.uid, ArtifactStore(study, None, False))

    def _lock(self, name: str, locks: ExitStack, cure: str) -> None:
        """No other process can reach these studies."""

    def _storage(self, name: str) -> BaseStorage:
        return self._memory

    def _amend(self, name: str, trials: Mapping[int, FrozenTrial]) -> BaseStorage:
        """No other program can open these studies."""
        return self._memory


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w([\w. +-]{0,98}\w)?", name):
        raise InputError(
            f"{name!r} cannot name a study. Use up to 100 letters, digits, spaces and . _ + -, "
            "beginning and ending with a letter or digit."
        )


def _folder_of(study: StudyDefinition) -> Path:
    return STUDIES / study.name / study.uid[:8]


def _size(path: Path) -> int:
    with suppress(FileNotFoundError):  # A running search removes scores.
        return path.lstat().st_size
    return 0


def _remove_if_empty(*folders: Path) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
