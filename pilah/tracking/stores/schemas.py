"""The schema of an MLflow database: checking it, creating it and upgrading it.

MLflow's client migrates any older database that it opens, after which its owner's MLflow cannot
open it. So the schema is checked before a client is made.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pilah.errors import StoreRefusedError, quoted
from pilah.tracking.stores import internals
from pilah.tracking.stores.tables import add_default_experiment


def database_revision(uri: str) -> str | None:
    """The schema revision of the database at an SQLAlchemy address; None if it has none."""
    import sqlalchemy
    from alembic.migration import MigrationContext

    with sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect() as connection:
        return MigrationContext.configure(connection).get_current_revision()


def is_outdated(revision: str | None, where: object) -> bool:
    """Whether the installed MLflow would migrate this schema. Raises if it does not know it."""
    from mlflow import __version__

    scripts = internals.migration_scripts()
    if revision not in {script.revision for script in scripts.walk_revisions()}:
        raise StoreRefusedError(
            f"MLflow {__version__} does not know the schema of {where}: a newer MLflow or another "
            "program made it. Run `pip install --upgrade mlflow`, or point MLFLOW_TRACKING_URI "
            "at another store."
        )
    return revision != scripts.get_current_head()


def outdated_error(uri: str) -> StoreRefusedError:
    """The error for an outdated database that pilah did not create."""
    return StoreRefusedError(
        f"The database {uri} belongs to an older MLflow, which could not open it after an upgrade, "
        "so pilah has left it alone. Point MLFLOW_TRACKING_URI at another file or at an `mlflow "
        f"server` that serves this one, or back it up and run `mlflow db upgrade {quoted(uri)}`."
    )


def create(path: Path) -> None:
    """Make a SQLite file with MLflow's tables, and with the one that marks it as pilah's."""
    with _replacing(path) as tables:
        if (revision := internals.installed_revision()) in internals.TESTED_REVISIONS:
            tables.executescript(internals.creation_script(revision).read_text(encoding="utf-8"))
            add_default_experiment(tables, str(path.with_name("0")))
        else:
            internals.migrate(tables)
        tables.execute(internals.HOME_TABLE)


def upgrade(path: Path, revision: str | None) -> None:
    """Bring a SQLite file to the installed MLflow's schema, and keep a backup beside it."""
    with closing(sqlite3.connect(path)) as old:
        with _replacing(path.with_name(f"{path.name}.{revision}.backup")) as backup:
            old.backup(backup)
        with _replacing(path) as tables:
            old.backup(tables)
            old.close()  # Windows cannot replace an open file.
            internals.migrate(tables)


@contextmanager
def _replacing(path: Path) -> Iterator[sqlite3.Connection]:
    """An empty database that takes the place of `path` at once, so that a kill leaves no half."""
    draft = path.with_name(path.name + ".new")
    draft.unlink(missing_ok=True)
    with closing(sqlite3.connect(draft)) as tables:
        tables.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF")
        yield tables
        tables.commit()
    with draft.open("ab") as file:
        os.fsync(file.fileno())
    if path.exists():
        draft.chmod(path.stat().st_mode)
    draft.replace(path)
