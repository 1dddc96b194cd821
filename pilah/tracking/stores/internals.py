"""Everything that relies on MLflow's internals: its private functions, its tables and its UI app.

This is the module to check when MLflow is upgraded. tests/tracking runs the same tests against
`Tables` and against a real server, so that the two cannot come to differ.
"""

import json
import os
import sqlite3
import uuid
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pilah.tracking.stores.entities import DIGEST, ORDER, TRIAL, UID, ModelVersion, Run, RunData

TESTED_REVISIONS = frozenset({"a8f7c2d654e9"})
"""The revisions of MLflow's schema on which the queries of `Tables` have passed tests/tracking."""

_BUSY_SECONDS = 30
_LOCATIONS = (("experiments", "artifact_location"), ("runs", "artifact_uri"))
HOME_TABLE = "CREATE TABLE pilah_home (artifacts TEXT PRIMARY KEY)"
"""Only a store that pilah created has this table. It says where the store's files last were."""
# On a first visit the UI opens a chat panel, which pushes the settings off a laptop's screen.
_NO_CHAT_PANEL = (
    "<head><script>"
    "localStorage.setItem('mlflow.assistant.fab.autoOpenedOnFirstLoad_v1', 'true')"
    "</script>"
)


def migration_scripts() -> Any:
    """Alembic's ScriptDirectory of the installed MLflow's schema revisions."""
    from alembic.script import ScriptDirectory
    from mlflow.store.db.utils import _get_alembic_config

    return ScriptDirectory.from_config(_get_alembic_config(""))


def delete_artifacts(client: Any, run_id: str, path: str) -> None:
    """Delete some of a run's files, for which MLflow's client has no method."""
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    files = client.get_run(run_id).info.artifact_uri
    get_artifact_repository(files, client.tracking_uri).delete_artifacts(path)


def migrate(tables: sqlite3.Connection) -> None:
    """Create or upgrade MLflow's tables through this connection, whatever its settings."""
    import sqlalchemy
    from mlflow.store.db.utils import _initialize_tables

    _initialize_tables(
        sqlalchemy.create_engine(
            "sqlite://", creator=lambda: tables, poolclass=sqlalchemy.StaticPool
        )
    )


def ui_app(uri: str) -> Any:
    """The ASGI app of MLflow's UI for a store. `mlflow ui` would start processes of its own."""
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    from mlflow import server
    from mlflow.server import constants

    # These are how `mlflow ui` tells its own workers which store to show.
    os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = uri
    os.environ[constants.REGISTRY_STORE_URI_ENV_VAR] = uri
    os.environ["MLFLOW_TRACKING_URI"] = uri

    with warnings.catch_warnings(action="ignore"):
        from mlflow.server.fastapi_app import app
    front_page = Path(server.app.static_folder or "", "index.html").read_text(encoding="utf-8")
    server.app.view_functions["serve"] = lambda: front_page.replace("<head>", _NO_CHAT_PANEL, 1)
    return app


@dataclass(frozen=True)
class Tables:
    """Direct queries on an MLflow SQLite file. Methods named as in `Store` answer as those do.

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

    def runs(self, uid: str) -> list[Run]:
        query = """
            SELECT run_uuid, CAST(experiment_id AS TEXT), status,
                (SELECT json_group_object(key, value) FROM tags
                    WHERE run_uuid = r.run_uuid AND key IN (?, ?, ?))
            FROM runs r JOIN tags t USING (run_uuid)
            WHERE t.key = ? AND t.value = ? AND lifecycle_stage = 'active' ORDER BY start_time"""
        rows = self._rows(query, TRIAL, DIGEST, ORDER, UID, uid)
        return [Run(run, exp, status, json.loads(tags)) for run, exp, status, tags in rows]

    def add_run(self, experiment: str, data: RunData) -> str:
        run_id = uuid.uuid4().hex
        tags = {**data.tags, "mlflow.runName": data.name}
        metrics = [
            {"key": name, "value": value, "step": step, "timestamp": data.finished, "is_nan": 0}
            for name, values in data.metrics.items()
            for step, value in enumerate(values)
        ]
        with self._transaction() as tables:
            query = "SELECT artifact_location FROM experiments WHERE experiment_id = ?"
            [(location,)] = tables.execute(query, (experiment,))
            run = {
                "experiment_id": experiment,
                "name": data.name,
                "status": data.status,
                "start_time": data.started,
                "end_time": data.finished,
                # Shorter than MLflow's own, for programs that Windows holds to 260 characters.
                "artifact_uri": f"{location}/{run_id[:12]}",
                "lifecycle_stage": "active",
                "user_id": "unknown",
                "source_type": "UNKNOWN",
            }
            contents: dict[str, list[Any]] = {
                "runs": [run],
                "params": [{"key": k, "value": v} for k, v in data.params.items()],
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

    def versions(self, name: str | None) -> list[ModelVersion]:
        query = """
            SELECT name, version, run_id, coalesce(storage_location, source), creation_time,
                (SELECT json_group_object(key, value) FROM model_version_tags
                    WHERE name = v.name AND version = v.version), source LIKE 'models:/%'
            FROM model_versions v WHERE name = coalesce(?, name)
                AND current_stage != 'Deleted_Internal' ORDER BY name, version"""
        return [
            ModelVersion(model, number, run, source, created, json.loads(tags), bool(copied))
            for model, number, run, source, created, tags, copied in self._rows(query, name)
        ]

    def aliases(self, name: str) -> dict[str, int]:
        query = "SELECT alias, version FROM registered_model_aliases WHERE name = ?"
        return dict(self._rows(query, name))

    def model_tags(self, name: str) -> dict[str, str]:
        return dict(self._rows("SELECT key, value FROM registered_model_tags WHERE name = ?", name))

    def _has(self, table: str) -> bool:
        return bool(self._rows("SELECT 1 FROM sqlite_master WHERE name = ?", table))

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._transaction() as tables:
            return tables.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=_BUSY_SECONDS)) as tables, tables:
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


def _homes(tables: sqlite3.Connection) -> list[str] | None:
    """The contents of HOME_TABLE, or None if the database has no such table."""
    if not tables.execute("SELECT 1 FROM sqlite_master WHERE name = 'pilah_home'").fetchall():
        return None
    return [home for (home,) in tables.execute("SELECT * FROM pilah_home")]
