"""An Optuna database that several machines may share."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy
from filelock import FileLock
from optuna.distributions import distribution_to_json
from optuna.exceptions import StorageInternalError
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from pilah.errors import InputError, PilahError

_CONNECT_SECONDS = 10
_PARAMS = sqlalchemy.table(
    "trial_params",
    *map(sqlalchemy.column, ("trial_id", "param_name", "param_value", "distribution_json")),
)
_SYSTEM_ATTRS = sqlalchemy.table(
    "trial_system_attributes", *map(sqlalchemy.column, ("trial_id", "key", "value_json"))
)


class Database:
    """Optuna's storage at a `--storage` address, with locks that other machines respect."""

    def __init__(self, url: str) -> None:
        try:
            self._url = sqlalchemy.make_url(url)
            self._postgres = self._url.get_backend_name() == "postgresql"
            if self._url.drivername == "postgresql":
                self._url = self._url.set(drivername="postgresql+psycopg")
            wait = {"connect_timeout": _CONNECT_SECONDS} if self._postgres else {}
            self._engine = sqlalchemy.create_engine(
                self._url, connect_args=wait, poolclass=sqlalchemy.NullPool
            )
        except (ArgumentError, ValueError):
            raise InputError(
                "--storage is not a database address. "
                "Write it as postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE."
            ) from None
        except ImportError as error:
            raise InputError(
                f'--storage needs a driver ({error}). For PostgreSQL, run pip install ".[cluster]" '
                "in pilah's folder."
            ) from None
        try:
            with self._creation_lock():
                # Optuna would add its tables even to a database whose schema it then refuses.
                has_schema = sqlalchemy.inspect(self._engine).has_table("alembic_version")
                self.storage = RDBStorage(
                    self._url.render_as_string(hide_password=False),
                    engine_kwargs={"connect_args": wait, "pool_pre_ping": True},
                    skip_table_creation=has_schema,
                )
        except RuntimeError as error:
            raise PilahError(f"The storage {url} is another Optuna release's. {error}") from None
        except StorageInternalError:
            raise PilahError(
                f"Could not open the storage {url}: it is not Optuna's. Give --storage a database "
                "of its own."
            ) from None
        except SQLAlchemyError as error:
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise PilahError(
                f"Could not open the storage {url}: {cause}. Check the address and that it is up."
            ) from None

    @contextmanager
    def locked(self, name: str, wait: bool = False) -> Iterator[None]:
        """Hold PostgreSQL's lock of this name, which other machines see. Raises BlockingIOError."""
        if not self._postgres:
            yield
            return
        key = int.from_bytes(hashlib.sha256(f"pilah {name}".encode()).digest()[:7])
        take = sqlalchemy.func.pg_advisory_lock if wait else sqlalchemy.func.pg_try_advisory_lock
        connection = self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        try:
            if connection.scalar(sqlalchemy.select(take(key))) is False:
                raise BlockingIOError
            yield
        finally:
            with suppress(SQLAlchemyError):
                connection.scalar(sqlalchemy.select(sqlalchemy.func.pg_advisory_unlock(key)))
            connection.invalidate()

    def amend(self, trials: Mapping[int, FrozenTrial]) -> RDBStorage:
        """Give the trials with these ids other params and constraints, which Optuna refuses."""
        with self._engine.begin() as connection:
            for trial_id, trial in trials.items():
                params = [
                    (
                        trial_id,
                        name,
                        d.to_internal_repr(trial.params[name]),
                        distribution_to_json(d),
                    )
                    for name, d in trial.distributions.items()
                ]
                attrs = [(trial_id, key, json.dumps(v)) for key, v in trial.system_attrs.items()]
                for table, rows in ((_PARAMS, params), (_SYSTEM_ATTRS, attrs)):
                    connection.execute(table.delete().where(table.c.trial_id == trial_id))
                    if rows:
                        connection.execute(table.insert().values(rows))
        return self.storage

    def delete_study(self, name: str) -> int:
        """Remove a study, and return the bytes that a SQLite file gives back to the disk."""
        self.storage.delete_study(self.storage.get_study_id_from_name(name))
        if self._url.get_backend_name() != "sqlite":
            return 0
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        with self._engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            before = connection.exec_driver_sql(size).scalar_one()
            with suppress(SQLAlchemyError):  # Failing that, later trials reuse the space.
                connection.exec_driver_sql("VACUUM")
            return before - connection.exec_driver_sql(size).scalar_one()

    @contextmanager
    def _creation_lock(self) -> Iterator[None]:
        """Processes that create Optuna's tables at the same moment trip over each other."""
        if self._url.get_backend_name() == "sqlite" and self._url.database:
            with FileLock(Path(f"{self._url.database}.lock")):
                yield
        else:
            with self.locked("", wait=True):
                yield
