"""An MLflow store in a SQLite file: created whole, movable, and quick on the paths that repeat.

Writing a trial and finding a model to predict with go straight to the tables, which saves tens
of milliseconds a trial and the import of MLflow. One contract suite holds both ways equal, and on
a schema that it has not been run against everything goes through MLflow's client.
"""

from __future__ import annotations

import os
import sqlite3
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock

from pilah.records import STORE
from pilah.tracking.runs.entries import DIGEST, TRIAL, UID, RunData
from pilah.tracking.stores import schemas
from pilah.tracking.stores.settings import mlflow_settings
from pilah.tracking.stores.store import (
    ModelVersion,
    Run,
    Store,
    collector_paused,
    trial_number,
    write_files,
)

TESTED_REVISIONS = frozenset({"a8f7c2d654e9"})
"""The revisions of MLflow's schema on which the direct ways have passed tests/tracking."""

_BUSY_SECONDS = 30
_LOCATIONS = (("experiments", "artifact_location"), ("runs", "artifact_uri"))
_HOME_TABLE = "CREATE TABLE pilah_home (artifacts TEXT PRIMARY KEY)"
"""Only a store that pilah created has this table. It says where the store's files last were."""


class LocalStore(Store):
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.folder = self.path.with_name("mlartifacts")
        self.artifacts = self.folder.as_uri()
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
        with self._tables() as tables:
            if not _has_table(tables, "pilah_home"):
                return False
            # The first release gave its table to any database that it opened, so away from the
            # usual place one that holds other people's experiments is taken to be theirs.
            query = (
                "SELECT 1 FROM experiments WHERE experiment_id != 0 "
                "AND instr(artifact_location, '/mlartifacts/') = 0"
            )
            usual = self.path.parent.name == STORE.name and self.path.name == "mlflow.db"
            return usual or not tables.execute(query).fetchone()

    def runs(self, uid: str) -> list[Run]:
        if not self._is_tested():
            return super().runs(uid)
        query = """
            SELECT run_uuid, CAST(experiment_id AS TEXT), status,
                (SELECT value FROM tags WHERE run_uuid = r.run_uuid AND key = ?),
                (SELECT value FROM tags WHERE run_uuid = r.run_uuid AND key = ?)
            FROM runs r JOIN tags t USING (run_uuid)
            WHERE t.key = ? AND t.value = ? AND lifecycle_stage = 'active' ORDER BY start_time"""
        with self._tables() as tables:
            rows = tables.execute(query, (TRIAL, DIGEST, UID, uid))
            return [
                Run(run_id, experiment, status, trial_number(trial), digest)
                for run_id, experiment, status, trial, digest in rows
            ]

    def add_run(self, experiment: str, entry: RunData) -> str:
        if not self._is_tested():
            return super().add_run(experiment, entry)
        run_id = uuid.uuid4().hex
        tags = {**entry.tags, "mlflow.runName": entry.name}
        metrics = [
            {"key": name, "value": value, "step": step, "timestamp": entry.finished, "is_nan": 0}
            for name, values in entry.metrics.items()
            for step, value in enumerate(values)
        ]
        with self._tables() as tables:
            query = "SELECT artifact_location FROM experiments WHERE experiment_id = ?"
            [(location,)] = tables.execute(query, (experiment,))
            run = {
                "experiment_id": experiment,
                "name": entry.name,
                "status": entry.status,
                "start_time": entry.started,
                "end_time": entry.finished,
                # Shorter than MLflow's own, for programs that Windows holds to 260 characters.
                "artifact_uri": f"{location}/{run_id[:12]}",
                "lifecycle_stage": "active",
                "user_id": "unknown",
                "source_type": "UNKNOWN",
            }
            contents: dict[str, list[Any]] = {
                "runs": [run],
                "params": [{"key": k, "value": v} for k, v in entry.params.items()],
                "tags": [{"key": k, "value": v} for k, v in tags.items()],
                "metrics": metrics,
                "latest_metrics": list({row["key"]: row for row in metrics}.values()),
            }
            for table, rows in contents.items():
                if rows:
                    columns, slots = ", ".join(rows[0]), ", ?" * len(rows[0])
                    tables.executemany(
                        f"INSERT INTO {table} (run_uuid, {columns}) VALUES (?{slots})",
                        [(run_id, *row.values()) for row in rows],
                    )
        return run_id

    def attach(self, run_id: str, files: Mapping[str, bytes]) -> None:
        # MLflow's client remembers a run's folder by its id, which a copy of the store shares.
        if folder := self._folder_of(run_id):
            write_files(folder, files)
        else:
            super().attach(run_id, files)

    def read(self, run_id: str, path: str) -> bytes:
        folder = self._folder_of(run_id)
        return (folder / path).read_bytes() if folder else super().read(run_id, path)

    def version(self, name: str, which: int | str) -> ModelVersion | None:
        if not self._is_tested():
            return super().version(name, which)
        number = which if isinstance(which, int) else self.aliases(name).get(which)
        return next(iter(self._versions("name = ? AND version = ?", name, number)), None)

    def versions(self, name: str | None = None) -> list[ModelVersion]:
        if not self._is_tested():
            return super().versions(name)
        return self._versions("name = coalesce(?, name)", name)

    def aliases(self, name: str) -> dict[str, int]:
        if not self._is_tested():
            return super().aliases(name)
        with self._tables() as tables:
            query = "SELECT alias, version FROM registered_model_aliases WHERE name = ?"
            return dict(tables.execute(query, (name,)))

    def model_tags(self, name: str) -> dict[str, str]:
        if not self._is_tested():
            return super().model_tags(name)
        with self._tables() as tables:
            query = "SELECT key, value FROM registered_model_tags WHERE name = ?"
            return dict(tables.execute(query, (name,)))

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        self.client  # noqa: B018  (opening it takes the same lock)
        with self._lock():
            yield

    def _prepare(self) -> None:
        if not self.exists():
            schemas.create(self.path, _HOME_TABLE)
        elif schemas.is_outdated(revision := self._read_revision(), self):
            if not self.is_own():
                raise schemas.not_ours(self.uri)
            schemas.upgrade(self.path, revision)
        self._revision = self._read_revision()

    def _read_revision(self) -> str | None:
        with self._tables() as tables:
            if not _has_table(tables, "alembic_version"):
                return None
            return tables.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0]

    def _is_tested(self) -> bool:
        if self._revision is None and self.exists():
            self._revision = self._read_revision()
        return self._revision in TESTED_REVISIONS

    def _versions(self, condition: str, *values: object) -> list[ModelVersion]:
        query = f"""
            SELECT name, version, run_id, coalesce(storage_location, source), creation_time,
                source LIKE 'models:/%'
            FROM model_versions WHERE {condition} AND current_stage != 'Deleted_Internal'
            ORDER BY name, version"""
        tags = "SELECT key, value FROM model_version_tags WHERE name = ? AND version = ?"
        with self._tables() as tables:
            rows = tables.execute(query, values)
            return [
                ModelVersion(
                    name, n, run, source, at, dict(tables.execute(tags, (name, n))), bool(copy)
                )
                for name, n, run, source, at, copy in rows
            ]

    def _folder_of(self, run_id: str) -> Path | None:
        """None if the run is in an experiment that someone set up to keep its files elsewhere."""
        location = None if self._is_tested() else self.client.get_run(run_id).info.artifact_uri
        with self._tables() as tables:
            query = "SELECT artifact_uri FROM runs WHERE run_uuid = ?"
            location = location or (tables.execute(query, (run_id,)).fetchone() or [""])[0]
            # A read-only copy still names the folder that it was copied from.
            homes = [self.artifacts, *(_homes(tables) or ())]
        for home in homes:
            if location.startswith(home + "/"):
                return self.folder / location.removeprefix(home + "/")
        return None

    def _artifact_location(self) -> str:
        return f"{self.artifacts}/{uuid.uuid4().hex[:8]}"

    def _lock(self) -> FileLock:
        return FileLock(self.path.with_name(self.path.name + ".lock"))

    @contextmanager
    def _tables(self) -> Iterator[sqlite3.Connection]:
        """One transaction on MLflow's tables."""
        with closing(sqlite3.connect(self.path, timeout=_BUSY_SECONDS)) as tables, tables:
            if _homes(tables) not in (None, [self.artifacts]):
                self._follow_move(tables)
            yield tables

    def _follow_move(self, tables: sqlite3.Connection) -> None:
        """MLflow keeps absolute paths, so point them here if the folder was moved or copied.

        Its client has no way to do this, so it is done directly on any revision of the schema.
        """
        if not all(os.access(path, os.W_OK) for path in (self.path, self.path.parent)):
            return
        tables.execute("BEGIN IMMEDIATE")
        for old in _homes(tables) or ():
            for table, column in _LOCATIONS:
                tables.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE instr({column}, :old || '/') = 1",
                    {"old": old, "new": self.artifacts},
                )
        tables.execute("DELETE FROM pilah_home")
        tables.execute("INSERT INTO pilah_home VALUES (?)", (self.artifacts,))
        tables.commit()


def _has_table(tables: sqlite3.Connection, name: str) -> bool:
    return bool(tables.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)).fetchall())


def _homes(tables: sqlite3.Connection) -> list[str] | None:
    """Where the store's files last were. None if the database is someone else's."""
    if not _has_table(tables, "pilah_home"):
        return None
    return [home for (home,) in tables.execute("SELECT * FROM pilah_home")]
