"""Direct queries on the tables of an MLflow SQLite file, which spare importing MLflow.

They hold for the schema revisions in `internals.TESTED_REVISIONS`. tests/tracking runs the same
tests against them and against a real server, so that the two cannot come to differ.
"""

import json
import os
import sqlite3
import time
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pilah.tracking.stores.entities import (
    BEST,
    DIGEST,
    ORDER,
    RUN_NAME,
    TRIAL,
    UID,
    ModelVersion,
    Run,
    RunData,
)

_BUSY_SECONDS = 30
_LOCATIONS = (("experiments", "artifact_location"), ("runs", "artifact_uri"))
_OF_A_RUN = ("params", "tags", "metrics", "latest_metrics", "runs")
_NEWER_METRIC = """
    INSERT INTO latest_metrics (run_uuid, key, step, timestamp, value, is_nan)
    VALUES (?, ?, ?, ?, ?, 0) ON CONFLICT (key, run_uuid) DO UPDATE
    SET step = excluded.step, timestamp = excluded.timestamp, value = excluded.value, is_nan = 0
    WHERE (excluded.step, excluded.timestamp, excluded.value) > (step, timestamp, value)"""


@dataclass(frozen=True)
class Tables:
    """An MLflow SQLite file. Methods named as in `Store` answer as those do.

    MLflow records absolute paths and cannot change them. So each query first points them at
    `artifacts`, if the database is pilah's own and has been moved or copied.
    """

    path: Path
    artifacts: str
    """The URI of the folder in which the runs' files are now."""

    def revision(self) -> str | None:
        """The revision of the schema, or None if Alembic has never run here."""
        query = "SELECT max(version_num) FROM alembic_version"
        return self._rows(query)[0][0] if self._has("alembic_version") else None

    def has_home(self) -> bool:
        return self._has("pilah_home")

    def homes(self) -> list[str]:
        """Where the runs' files were when the database was last written to."""
        with self._transaction() as tables:
            return _homes(tables) or []

    def artifact_locations(self) -> list[str]:
        """Where each experiment but MLflow's default one keeps its files."""
        query = "SELECT artifact_location FROM experiments WHERE experiment_id != 0"
        return [location for (location,) in self._rows(query) if location is not None]

    def artifact_uri(self, run_id: str) -> str | None:
        return self._rows("SELECT max(artifact_uri) FROM runs WHERE run_uuid = ?", run_id)[0][0]

    def active_experiment(self, name: str, location: str, tags: Mapping[str, str]) -> str | None:
        """The id of the experiment, which is created if need be. None if it has been deleted."""
        now = _now()
        row = {"name": name, "artifact_location": location, "lifecycle_stage": "active"}
        row_times = {"creation_time": now, "last_update_time": now}
        with self._transaction() as tables:
            made = _insert(tables, "experiments", row | row_times, "OR IGNORE")
            for key, value in tags.items() if made.rowcount else ():
                tag = {"experiment_id": made.lastrowid, "key": key, "value": value}
                _insert(tables, "experiment_tags", tag)
            query = """
                SELECT CAST(max(experiment_id) AS TEXT) FROM experiments
                WHERE workspace = 'default' AND name = ? AND lifecycle_stage = 'active'"""
            return tables.execute(query, (name,)).fetchone()[0]

    def tag_experiment(self, experiment: str, key: str, value: str) -> None:
        self._replace("experiment_tags", experiment_id=experiment, key=key, value=value)

    def untag_experiment(self, experiment: str, key: str) -> None:
        self._rows("DELETE FROM experiment_tags WHERE experiment_id=? AND key=?", experiment, key)

    def runs(self, uid: str, deleted_too: bool = False) -> list[Run]:
        query = """
            SELECT run_uuid, CAST(experiment_id AS TEXT), status,
                (SELECT json_group_object(key, value) FROM tags
                    WHERE run_uuid = r.run_uuid AND key IN (?, ?, ?, ?, ?)),
                lifecycle_stage = 'active', artifact_uri
            FROM runs r JOIN tags t USING (run_uuid)
            WHERE t.key = ? AND t.value = ? AND (? OR lifecycle_stage = 'active')
            ORDER BY start_time"""
        rows = self._rows(query, TRIAL, DIGEST, ORDER, BEST, RUN_NAME, UID, uid, deleted_too)
        return [
            Run(run, experiment, status, json.loads(tags), bool(active), location)
            for run, experiment, status, tags, active, location in rows
        ]

    def add_run(self, experiment: str, data: RunData) -> str:
        run_id = uuid.uuid4().hex
        with self._transaction() as tables:
            query = "SELECT artifact_location FROM experiments WHERE experiment_id = ?"
            [(location,)] = tables.execute(query, (experiment,))
            run = {
                "run_uuid": run_id,
                "experiment_id": experiment,
                "name": data.name,
                "status": data.status,
                "start_time": data.started,
                "end_time": None if data.status == "RUNNING" else data.finished,
                # Shorter than MLflow's own, for programs that Windows holds to 260 characters.
                "artifact_uri": f"{location}/{run_id[:12]}",
                "lifecycle_stage": "active",
                "user_id": "unknown",
                "source_type": "UNKNOWN",
            }
            _insert(tables, "runs", run)
            _insert(tables, "tags", {"run_uuid": run_id, "key": RUN_NAME, "value": data.name})
            _write(tables, run_id, data)
        return run_id

    def write(self, run_id: str, data: RunData) -> None:
        with self._transaction() as tables:
            _write(tables, run_id, data)

    def set_status(self, run_id: str, status: str, finished: int | None = None) -> None:
        end = None if status == "RUNNING" else finished or _now()
        query = "UPDATE runs SET status = ?, end_time = coalesce(?, end_time) WHERE run_uuid = ?"
        self._rows(query, status, end, run_id)

    def untag_run(self, run_id: str, key: str) -> None:
        self._rows("DELETE FROM tags WHERE run_uuid = ? AND key = ?", run_id, key)

    def purge_runs(self, run_ids: Collection[str]) -> None:
        """Remove the runs' rows, as `mlflow gc` does."""
        with self._transaction() as tables:
            for table in _OF_A_RUN:
                query = f"DELETE FROM {table} WHERE run_uuid = ?"
                tables.executemany(query, [(run_id,) for run_id in run_ids])

    def vacuum(self) -> None:
        """Give the space of deleted rows back to the disk."""
        self._rows("VACUUM")

    def versions(self, name: str | None = None) -> list[ModelVersion]:
        query = """
            SELECT name, version, run_id, coalesce(storage_location, source), creation_time,
                (SELECT json_group_object(key, value) FROM model_version_tags
                    WHERE name = v.name AND version = v.version), source LIKE 'models:/%',
                coalesce(description, '')
            FROM model_versions v WHERE name = coalesce(?, name)
                AND current_stage != 'Deleted_Internal' ORDER BY name, version"""
        return [
            ModelVersion(model, number, run, source, created, json.loads(tags), bool(copied), about)
            for model, number, run, source, created, tags, copied, about in self._rows(query, name)
        ]

    def create_model(self, name: str) -> None:
        now = _now()
        with self._transaction() as tables:
            model = {"name": name, "creation_time": now, "last_updated_time": now}
            _insert(tables, "registered_models", model, "OR IGNORE")

    def add_version(
        self, name: str, run_id: str, source: str, tags: Mapping[str, str], description: str
    ) -> int:
        now = _now()
        with self._transaction() as tables:
            query = "UPDATE registered_models SET last_updated_time = ? WHERE name = ?"
            tables.execute(query, (now, name))
            query = "SELECT coalesce(max(version), 0) + 1 FROM model_versions WHERE name = ?"
            [(number,)] = tables.execute(query, (name,))
            which = {"name": name, "version": number}
            version = {
                **{"creation_time": now, "last_updated_time": now, "description": description},
                **{"source": source, "storage_location": source, "run_id": run_id},
                **{"current_stage": "None", "status": "READY"},
            }
            _insert(tables, "model_versions", which | version)
            for key, value in tags.items():
                _insert(tables, "model_version_tags", which | {"key": key, "value": value})
        return number

    def aliases(self, name: str) -> dict[str, int]:
        query = "SELECT alias, version FROM registered_model_aliases WHERE name = ?"
        return dict(self._rows(query, name))

    def set_alias(self, name: str, alias: str, number: int) -> None:
        self._replace("registered_model_aliases", name=name, alias=alias, version=number)

    def model_tags(self, name: str) -> dict[str, str]:
        return dict(self._rows("SELECT key, value FROM registered_model_tags WHERE name = ?", name))

    def tag_model(self, name: str, key: str, value: str) -> None:
        self._replace("registered_model_tags", name=name, key=key, value=value)

    def tag_version(self, name: str, number: int, key: str, value: str) -> None:
        self._replace("model_version_tags", name=name, version=number, key=key, value=value)

    def untag_version(self, name: str, number: int, key: str) -> None:
        query = "DELETE FROM model_version_tags WHERE name = ? AND version = ? AND key = ?"
        self._rows(query, name, number, key)

    def describe_version(self, name: str, number: int, description: str) -> None:
        query = """
            UPDATE model_versions SET description = ?, last_updated_time = ?
            WHERE name = ? AND version = ?"""
        self._rows(query, description, _now(), name, number)

    def _has(self, table: str) -> bool:
        return bool(self._rows("SELECT 1 FROM sqlite_master WHERE name = ?", table))

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._transaction() as tables:
            return tables.execute(query, values).fetchall()

    def _replace(self, table: str, **row: object) -> None:
        with self._transaction() as tables:
            _insert(tables, table, row, "OR REPLACE")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, _BUSY_SECONDS)) as tables, tables:
            tables.execute("PRAGMA foreign_keys = ON")
            moved = _homes(tables) not in (None, [self.artifacts])
            if moved and os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK):
                self._follow_move(tables)
            yield tables

    def _follow_move(self, tables: sqlite3.Connection) -> None:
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


def add_default_experiment(tables: sqlite3.Connection, location: str) -> None:
    """Add the experiment that MLflow's client would add to a new database on opening it."""
    row = {"experiment_id": 0, "name": "Default", "artifact_location": location}
    times = dict.fromkeys(("creation_time", "last_update_time"), _now())
    _insert(tables, "experiments", row | times | {"lifecycle_stage": "active"})


def _write(tables: sqlite3.Connection, run_id: str, data: RunData) -> None:
    for statement, values in (
        ("IGNORE INTO params", data.params),
        ("REPLACE INTO tags", data.tags),
    ):
        query = f"INSERT OR {statement} (run_uuid, key, value) VALUES (?, ?, ?)"
        tables.executemany(query, [(run_id, *pair) for pair in values.items()])
    if RUN_NAME in data.tags:
        tables.execute("UPDATE runs SET name = ? WHERE run_uuid = ?", (data.tags[RUN_NAME], run_id))
    metrics = [
        (run_id, name, step, data.finished or data.started, value)
        for name, values in data.metrics.items()
        for step, value in enumerate(values)
    ]
    query = "INSERT OR IGNORE INTO metrics (run_uuid, key, step, timestamp, value)"
    tables.executemany(f"{query} VALUES (?, ?, ?, ?, ?)", metrics)
    tables.executemany(_NEWER_METRIC, metrics)


def _insert(
    tables: sqlite3.Connection, table: str, row: Mapping[str, object], on_conflict: str = ""
) -> sqlite3.Cursor:
    columns, slots = ", ".join(row), ", ".join("?" * len(row))
    query = f"INSERT {on_conflict} INTO {table} ({columns}) VALUES ({slots})"
    return tables.execute(query, tuple(row.values()))


def _homes(tables: sqlite3.Connection) -> list[str] | None:
    """The contents of HOME_TABLE, or None if the database has no such table."""
    if not tables.execute("SELECT 1 FROM sqlite_master WHERE name = 'pilah_home'").fetchall():
        return None
    return [home for (home,) in tables.execute("SELECT * FROM pilah_home")]


def _now() -> int:
    return round(time.time() * 1000)
