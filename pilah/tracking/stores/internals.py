"""What relies on MLflow's internals: its private functions, its migrations and its UI app.

This module, front_page.js and `tables` are the ones to check when MLflow is upgraded.
"""

import os
import re
import sqlite3
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

TESTED_REVISIONS = frozenset({"a8f7c2d654e9"})
"""The revisions of MLflow's schema on which the queries of `Tables` have passed tests/tracking."""

_REVISION = re.compile(rb"^(down_)?revision\b[^=\n]*=(.*)", re.MULTILINE)
HOME_TABLE = "CREATE TABLE pilah_home (artifacts TEXT PRIMARY KEY)"
"""Only a store that pilah created has this table. It says where the store's files last were."""
_FIRST_SCRIPT = Path(__file__).with_name("front_page.js")


@cache
def installed_revision() -> str | None:
    """The installed MLflow's newest schema revision, found without importing MLflow.

    None if its migration scripts are not as expected.
    """
    package = Path(getattr(find_spec("mlflow"), "origin", None) or "").parent
    named: dict[bytes, set[bytes]] = {b"": set(), b"down_": set()}
    for script in (package / "store" / "db_migrations" / "versions").glob("*.py"):
        for kind, value in _REVISION.findall(script.read_bytes()):
            named[kind].update(re.findall(rb"[\"'](\w+)[\"']", value))
    newest = named[b""] - named[b"down_"]
    return newest.pop().decode() if len(newest) == 1 else None


def creation_script(revision: str | None) -> Path:
    """The SQL that makes an empty database of a tested revision, far faster than migrating."""
    return Path(__file__).with_name("revisions") / f"{revision}.sql"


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
    script = f"<head><script>{_FIRST_SCRIPT.read_text(encoding='utf-8')}</script>"
    server.app.view_functions["serve"] = lambda: front_page.replace("<head>", script, 1)
    return app
