"""An MLflow store in a SQLite file, which can be moved or copied together with its files."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock

from pilah.migration.registry import is_only_visited
from pilah.tracking.stores import internals, schemas
from pilah.tracking.stores.entities import ModelVersion, Run, RunData
from pilah.tracking.stores.settings import mlflow_settings
from pilah.tracking.stores.store import Store, collector_paused, write_files


class LocalStore(Store):
    """A store in a SQLite file, with the runs' files in the folder `mlartifacts` beside it.

    Writing a trial and finding a model go straight to the tables, which saves tens of milliseconds
    a trial and the import of MLflow. On a schema that those queries have not been tested on,
    MLflow's client does everything.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.folder = self.path.with_name("mlartifacts")
        self.artifacts = self.folder.as_uri()
        self._tables = internals.Tables(self.path, self.artifacts)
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

    def runs(self, uid: str) -> list[Run]:
        return self._tables.runs(uid) if self._is_tested() else super().runs(uid)

    def add_run(self, experiment: str, data: RunData) -> str:
        add = self._tables.add_run if self._is_tested() else super().add_run
        return add(experiment, data)

    def attach(self, run_id: str, files: Mapping[str, bytes]) -> None:
        # MLflow's client remembers a run's folder by its id, which a copy of the store shares.
        if folder := self._folder_of(run_id):
            write_files(folder, files)
        else:
            super().attach(run_id, files)

    def discard(self, run_id: str, path: str) -> None:
        if folder := self._folder_of(run_id):
            shutil.rmtree(folder / path, ignore_errors=True)
        else:
            super().discard(run_id, path)

    def read(self, run_id: str, path: str) -> bytes:
        folder = self._folder_of(run_id)
        return (folder / path).read_bytes() if folder else super().read(run_id, path)

    def versions(self, name: str | None = None) -> list[ModelVersion]:
        return self._tables.versions(name) if self._is_tested() else super().versions(name)

    def aliases(self, name: str) -> dict[str, int]:
        return self._tables.aliases(name) if self._is_tested() else super().aliases(name)

    def model_tags(self, name: str) -> dict[str, str]:
        return self._tables.model_tags(name) if self._is_tested() else super().model_tags(name)

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        self.client  # noqa: B018  (opening it takes the same lock)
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

    def _is_tested(self) -> bool:
        if self._revision is None and self.exists():
            self._revision = self._tables.revision()
        return self._revision in internals.TESTED_REVISIONS

    def _folder_of(self, run_id: str) -> Path | None:
        """The folder of a run's files. None if its experiment keeps them somewhere else."""
        location = self._tables.artifact_uri(run_id) if self._is_tested() else None
        location = location or self.client.get_run(run_id).info.artifact_uri
        # A read-only copy still names the folder that it was copied from.
        for home in (self.artifacts, *self._tables.homes()):
            if location.startswith(home + "/"):
                return self.folder / location.removeprefix(home + "/")
        return None

    def _artifact_location(self) -> str:
        return f"{self.artifacts}/{uuid.uuid4().hex[:8]}"

    def _lock(self) -> FileLock:
        return FileLock(self.path.with_name(self.path.name + ".lock"))
