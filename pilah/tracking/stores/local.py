"""An MLflow store in a SQLite file, which can be moved or copied together with its files."""

from __future__ import annotations

import os
import shutil
import sqlite3
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property, wraps
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

from pilah.migration.registry import is_only_visited
from pilah.tracking.stores import internals, schemas
from pilah.tracking.stores.entities import Run
from pilah.tracking.stores.settings import mlflow_settings
from pilah.tracking.stores.store import EXPERIMENT_TAGS, Store, collector_paused, write_files
from pilah.tracking.stores.tables import Tables

_Method = TypeVar("_Method", bound=Callable[..., Any])


def _direct(method: _Method, writes: bool = True) -> _Method:
    """A method of `Store`, which its namesake in `Tables` stands in for where that is safe."""

    @wraps(method)
    def either(store: LocalStore, *args: Any, **options: Any) -> Any:
        if store._writes_directly() if writes else store._is_tested():
            return getattr(store._tables, method.__name__)(*args, **options)
        return method(store, *args, **options)

    return cast(_Method, either)


class LocalStore(Store):
    """A store in a SQLite file, with the runs' files in the folder `mlartifacts` beside it.

    What everyday commands read and write goes straight to the tables, which saves tens of
    milliseconds a trial and the seconds that MLflow takes to import. On a schema that those queries
    have not been tested on, MLflow's client does everything.
    """

    runs = _direct(Store.runs, writes=False)
    versions = _direct(Store.versions, writes=False)
    aliases = _direct(Store.aliases, writes=False)
    model_tags = _direct(Store.model_tags, writes=False)
    tag_experiment = _direct(Store.tag_experiment)
    untag_experiment = _direct(Store.untag_experiment)
    add_run = _direct(Store.add_run)
    write = _direct(Store.write)
    set_status = _direct(Store.set_status)
    untag_run = _direct(Store.untag_run)
    create_model = _direct(Store.create_model)
    add_version = _direct(Store.add_version)
    set_alias = _direct(Store.set_alias)
    tag_model = _direct(Store.tag_model)
    tag_version = _direct(Store.tag_version)
    untag_version = _direct(Store.untag_version)
    describe_version = _direct(Store.describe_version)

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.folder = self.path.with_name("mlartifacts")
        self.artifacts = self.folder.as_uri()
        self._tables = Tables(self.path, self.artifacts)
        self._revision: str | None = None
        if os.name == "nt" and not self.folder.drive.startswith("\\"):
            # This prefix lifts Windows' limit of 260 characters on a path.
            self.folder = Path(f"\\\\?\\{self.folder}")

    def __str__(self) -> str:
        return str(self.path)

    @property
    def uri(self) -> str:  # type: ignore[override]
        from sqlalchemy import URL

        return URL.create("sqlite", database=str(self.path)).render_as_string()

    @cached_property
    def client(self) -> Any:
        with mlflow_settings(), collector_paused():
            # Imported first, so that processes which start together do not queue up for it.
            import_module("mlflow.store.tracking.sqlalchemy_store")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # The first client to open a store also writes to it, so that is under the lock too.
            writes = self.is_own() and os.access(self.path.parent, os.W_OK)
            with self._lock() if writes else nullcontext():
                return super().client

    def needs_client(self) -> bool:
        # A newer MLflow than the store's must see it, in order to upgrade or to refuse it.
        installed = internals.installed_revision()
        current = not self.exists() or (self._is_tested() and self._revision == installed)
        return not (current and installed in internals.TESTED_REVISIONS)

    def open(self) -> None:
        if not self.exists() and not self.needs_client():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock():
                if not self.exists():
                    schemas.create(self.path)
        if self.needs_client():
            super().open()

    def exists(self) -> bool:
        return self.path.exists() and self.path.stat().st_size > 0

    def may_refuse(self) -> bool:
        return self.exists() and not (self.is_own() and self._is_tested())

    def is_own(self) -> bool:
        """Whether pilah created the database, or is about to."""
        if not self.exists():
            return True
        tables = self._tables
        return tables.has_home() and not is_only_visited(self.path, tables.artifact_locations())

    def experiment(self, name: str) -> str:
        found = None
        if self._writes_directly():
            found = self._tables.active_experiment(name, self._artifact_location(), EXPERIMENT_TAGS)
        return found or super().experiment(name)

    def purge_runs(self, runs: Sequence[Run]) -> int:
        if not self._writes_directly():
            return super().purge_runs(runs)
        before = self.path.stat().st_size
        self._tables.purge_runs([run.id for run in runs])
        if self.is_own():
            # It needs free disk and a moment alone. Failing that, later runs reuse the space.
            with suppress(sqlite3.OperationalError):
                self._tables.vacuum()
        return max(before - self.path.stat().st_size, 0)

    def folder_of(self, run_id: str) -> Path | None:
        location = self._tables.artifact_uri(run_id) if self._is_tested() else None
        location = location or self.client.get_run(run_id).info.artifact_uri
        # A read-only copy still names the folder that it was copied from.
        for home in (self.artifacts, *self._tables.homes()):
            if location.startswith(home + "/"):
                return self.folder / location.removeprefix(home + "/")
        return None

    def attach(self, run_id: str, files: Mapping[str, bytes]) -> None:
        # MLflow's client remembers a run's folder by its id, which a copy of the store shares.
        if folder := self.folder_of(run_id):
            write_files(folder, files)
        else:
            super().attach(run_id, files)

    def discard(self, run_id: str, path: str) -> None:
        if (folder := self.folder_of(run_id)) is None:
            super().discard(run_id, path)
            return
        if (target := folder / path).is_dir() and not target.is_symlink():
            shutil.rmtree(target)
        else:
            target.unlink(missing_ok=True)
        # The experiment's folder stays, since a running study may be about to write there.
        for parent in target.relative_to(self.folder).parents[:-2]:
            with suppress(OSError):
                (self.folder / parent).rmdir()

    def read(self, run_id: str, path: str) -> bytes:
        folder = self.folder_of(run_id)
        return (folder / path).read_bytes() if folder else super().read(run_id, path)

    @contextmanager
    def local_copy(self, run_id: str, path: str) -> Iterator[Path]:
        folder = self.folder_of(run_id)
        with nullcontext(folder / path) if folder else super().local_copy(run_id, path) as found:
            yield found

    def may_have_files(self, run: Run) -> bool:
        within = run.location.removeprefix(self.artifacts + "/")
        return within == run.location or (self.folder / within).exists()

    def files(self, run_id: str, folder: str = "") -> dict[str, int]:
        if (root := self.folder_of(run_id)) is None:
            return super().files(run_id, folder)
        found = (path for path in (root / folder).rglob("*") if not path.is_dir())
        return {path.relative_to(root).as_posix(): path.lstat().st_size for path in found}

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        self.open()  # It may take the same lock.
        with self._lock():
            yield

    def _check_schema(self) -> None:
        """Create the database, or upgrade it if it is pilah's own and MLflow has moved on."""
        if not self.exists():
            schemas.create(self.path)
        elif schemas.is_outdated(revision := self._tables.revision(), self):
            if not self.is_own():
                raise schemas.outdated_error(self.uri)
            schemas.upgrade(self.path, revision)
        self._revision = self._tables.revision()

    def _writes_directly(self) -> bool:
        self.open()
        return not self.needs_client()

    def _is_tested(self) -> bool:
        if self._revision is None and self.exists():
            self._revision = self._tables.revision()
        return self._revision in internals.TESTED_REVISIONS

    def _artifact_location(self) -> str:
        return f"{self.artifacts}/{uuid.uuid4().hex[:8]}"

    def _lock(self) -> AbstractContextManager[object]:
        from filelock import FileLock

        return FileLock(self.path.with_name(self.path.name + ".lock"))
