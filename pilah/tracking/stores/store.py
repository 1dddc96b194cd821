"""An MLflow store at any address, reached through MLflow's client."""

from __future__ import annotations

import errno
import gc
import random
import re
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pilah.errors import PilahError, StoreRefusedError
from pilah.tracking.runs.entries import DIGEST, TRIAL, UID, RunData
from pilah.tracking.stores import schemas
from pilah.tracking.stores.settings import mlflow_settings

CHALLENGER = "challenger"
CHAMPION = "champion"

_DATABASES = re.compile(r"(sqlite|postgresql|mysql|mssql)(\+\w+)?:")
_STORAGE_LIBRARIES = ("mlflow", "sqlalchemy", "sqlite3", "alembic")
_CLAIM = "pilah.claim."
_CLAIM_SECONDS = 15


@dataclass(frozen=True)
class Run:
    """One of a study's runs: the parent if `trial` is None."""

    id: str
    experiment: str
    status: str
    trial: int | None
    digest: str | None


@dataclass(frozen=True)
class ModelVersion:
    """A model version as the registry holds it."""

    name: str
    version: int
    run_id: str
    source: str
    """Where its files are. For a copy, that is where the original's are."""
    created: int
    tags: Mapping[str, str]
    copied: bool = False
    """Whether it is a copy of another version, as "Promote model" in MLflow's pages makes."""

    def __str__(self) -> str:
        return f"{self.name}/{self.version}"


class Store:
    """What pilah asks of MLflow beyond single calls of `client`. Use it inside `guarded`."""

    def __init__(self, uri: str) -> None:
        self.uri = uri

    def __str__(self) -> str:
        return self.uri

    @cached_property
    def client(self) -> Any:
        with mlflow_settings(), collector_paused():
            from mlflow import MlflowClient

            self._prepare()
            return MlflowClient(self.uri, self.uri)

    def exists(self) -> bool:
        """Commands that only read ask this first, so that they create nothing."""
        return not _DATABASES.match(self.uri) or schemas.database_revision(self.uri) is not None

    def may_refuse(self) -> bool:
        """Whether only trying can tell if it will take a study."""
        return True

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Apply pilah's settings, and turn a failure of the disk or the store into one message."""
        try:
            with mlflow_settings():
                yield
        except Exception as error:
            library = type(error).__module__.partition(".")[0]
            if not isinstance(error, OSError) and library not in _STORAGE_LIBRARIES:
                raise
            # No cause is chained, because MLflow's messages quote the address with its password.
            if refusal := _refusal(error):
                raise StoreRefusedError(f"MLflow's store at {self} {refusal}") from None
            raise PilahError(f"MLflow's store at {self} failed: {_explained(error)}") from None

    def experiment(self, name: str) -> str:
        """The id of the experiment, which is created or restored if need be."""
        tags = {"mlflow.experimentKind": "custom_model_development"}
        with ignoring("RESOURCE_ALREADY_EXISTS"):
            return self.client.create_experiment(name, self._artifact_location(), tags)
        found = self.client.get_experiment_by_name(name)
        if found.lifecycle_stage != "active":
            self.client.restore_experiment(found.experiment_id)
        return found.experiment_id

    def search_runs(self, condition: str) -> list[Any]:
        """The matching runs of every experiment, oldest first."""
        ids = [found.experiment_id for found in pages(self.client.search_experiments)]
        order = ["attributes.start_time ASC"]
        return list(pages(self.client.search_runs, ids, condition, order_by=order)) if ids else []

    def runs(self, uid: str) -> list[Run]:
        """A study's runs, oldest first."""
        return [
            Run(
                run.info.run_id,
                run.info.experiment_id,
                run.info.status,
                trial_number(run.data.tags.get(TRIAL)),
                run.data.tags.get(DIGEST),
            )
            for run in self.search_runs(f"tags.`{UID}` = '{uid}'")
        ]

    def undelete(self, uid: str, trial: int | None) -> None:
        """Bring back a study's parent run and one trial's, if they were deleted in MLflow."""
        from mlflow.entities import ViewType

        missing = {None, trial} - {run.trial for run in self.runs(uid)}
        client, condition = self.client, f"tags.`{UID}` = '{uid}'"
        experiments = {e.experiment_id: e for e in pages(client.search_experiments, ViewType.ALL)}
        # MLflow lists the newest first.
        for run in list(pages(client.search_runs, [*experiments], condition, ViewType.ALL)):
            if (number := trial_number(run.data.tags.get(TRIAL))) in missing:
                missing.remove(number)
                home = experiments.pop(run.info.experiment_id, None)
                if home and home.lifecycle_stage != "active":
                    client.restore_experiment(home.experiment_id)
                client.restore_run(run.info.run_id)

    def add_run(self, experiment: str, entry: RunData) -> str:
        """Create a run. Until all of it is written, it is absent or RUNNING."""
        run_id = self.client.create_run(
            experiment, entry.started, entry.tags, entry.name
        ).info.run_id
        self.write(run_id, entry)
        self.client.set_terminated(run_id, entry.status, entry.finished)
        return run_id

    def write(self, run_id: str, entry: RunData) -> None:
        """Add an entry's settings, metrics and tags to a run. Doing so twice does no harm."""
        from mlflow.entities import Metric, Param, RunTag

        metrics = [
            Metric(name, value, entry.finished or entry.started, step)
            for name, values in entry.metrics.items()
            for step, value in enumerate(values)
        ]
        params = [Param(*pair) for pair in entry.params.items()]
        self.client.log_batch(run_id, metrics, params, [RunTag(*t) for t in entry.tags.items()])

    def attach(self, run_id: str, files: Mapping[str, bytes]) -> None:
        """Add files to a run, by their relative paths."""
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), files)
            self.client.log_artifacts(run_id, folder)

    def read(self, run_id: str, path: str) -> bytes:
        """One of a run's files. Raises FileNotFoundError if it is not there."""
        listed = self.client.list_artifacts(run_id, path.rpartition("/")[0] or None)
        if path not in [file.path for file in listed]:
            raise FileNotFoundError(path)
        with tempfile.TemporaryDirectory() as folder:
            return Path(self.client.download_artifacts(run_id, path, folder)).read_bytes()

    def version(self, name: str, which: int | str) -> ModelVersion | None:
        """A model's version, by number or by alias."""
        number = which if isinstance(which, int) else self.aliases(name).get(which)
        with ignoring("RESOURCE_DOES_NOT_EXIST"):
            if number:
                return self._stored(self.client.get_model_version(name, str(number)))
        return None

    def versions(self, name: str | None = None) -> list[ModelVersion]:
        """The versions of one model or of all, by name and then number."""
        # A model that was renamed in MLflow can hold a quote, which no filter could.
        condition = None if name is None or '"' in name else f'name = "{name}"'
        every = pages(self.client.search_model_versions, condition)
        found = [self._stored(version) for version in every if name in (None, version.name)]
        return sorted(found, key=lambda stored: (stored.name, stored.version))

    def aliases(self, name: str) -> dict[str, int]:
        with ignoring("RESOURCE_DOES_NOT_EXIST"):
            return {a: int(v) for a, v in self.client.get_registered_model(name).aliases.items()}
        return {}

    def model_tags(self, name: str) -> dict[str, str]:
        with ignoring("RESOURCE_DOES_NOT_EXIST"):
            return self.client.get_registered_model(name).tags
        return {}

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Keep other processes from moving a registered model's aliases. Hold it briefly.

        MLflow has no locks, so each process posts a claim and goes on only if it then sees no
        other. A claim that stays too long was left by a process that died.
        """
        first_seen: dict[str, float] = {}
        while True:
            claim = _CLAIM + uuid.uuid4().hex
            self.client.set_registered_model_tag(name, claim, "moving an alias")
            try:
                tags = self.client.get_registered_model(name).tags
                rivals = [tag for tag in tags if tag.startswith(_CLAIM) and tag != claim]
                if not rivals:
                    yield
                    return
            finally:
                self.client.delete_registered_model_tag(name, claim)
            for rival in rivals:
                now = time.monotonic()
                if now - first_seen.setdefault(rival, now) > _CLAIM_SECONDS:
                    self.client.delete_registered_model_tag(name, rival)
            time.sleep(random.SystemRandom().uniform(0.05, 0.4))

    def _artifact_location(self) -> str | None:
        return None

    def _prepare(self) -> None:
        """Make sure that a client can open the store without migrating it."""
        revision = schemas.database_revision(self.uri) if _DATABASES.match(self.uri) else None
        if revision is not None and schemas.is_outdated(revision, self):
            raise schemas.not_ours(self.uri)

    def _stored(self, found: Any) -> ModelVersion:
        name, source, copied = found.name, found.source, found.source.startswith("models:/")
        if copied:
            source = self.client.get_model_version_download_uri(name, found.version)
        number, created = int(found.version), found.creation_timestamp
        return ModelVersion(name, number, found.run_id, source, created, found.tags, copied)


def trial_number(tag: str | None) -> int | None:
    """The number in a run's trial tag. One that was edited into no number gives -1, no trial's."""
    return None if tag is None else int(tag) if tag.isdecimal() else -1


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def pages(search: Callable[..., Any], *args: Any, **options: Any) -> Iterator[Any]:
    """Every result of one of the client's searches."""
    page = search(*args, **options)
    yield from page
    while page.token:
        page = search(*args, **options, page_token=page.token)
        yield from page


@contextmanager
def ignoring(code: str) -> Iterator[None]:
    """Suppress MLflow's error of this code, and no other."""
    try:
        yield
    except Exception as error:
        if getattr(error, "error_code", None) != code:
            raise


@contextmanager
def collector_paused() -> Iterator[None]:
    """Importing MLflow makes no garbage, and looking for some takes a third of its time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _refusal(error: Exception) -> str | None:
    """What is wrong and its cure, if the failure is one that waiting will not mend."""
    text, code = str(error), getattr(error, "error_code", None)
    status = re.search(r"error code (40[13])\b|\b(40[13]) Client Error", text)
    if code in ("UNAUTHENTICATED", "CUSTOMER_UNAUTHORIZED") or (status and "401" in status[0]):
        return (
            "does not accept your credentials (401). Set MLFLOW_TRACKING_USERNAME and "
            "MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN."
        )
    if code == "PERMISSION_DENIED" or status:
        return (
            "denies you permission (403). If the experiment or the model is a teammate's, give "
            "--experiment or --model another name; or else ask the server's owner for access."
        )
    if "disk image is malformed" in text or "file is not a database" in text:
        return (
            "is damaged. Restore it from a backup. Or move it away, and rebuild it from the "
            "studies with `pilah register STUDY` and `pilah promote MODEL`."
        )
    if "readonly database" in text or getattr(error, "errno", None) in (errno.EACCES, errno.EROFS):
        return (
            f"cannot be written ({_explained(error).rstrip('.')}). Work in a copy that you may "
            "write to, or if the experiment is a teammate's, give --experiment another name."
        )
    return None


def _explained(error: Exception) -> str:
    text = str(error)
    if "No space left" in text or "disk is full" in text or "not enough space" in text:
        return "the disk is full. Free some space."
    if "Max retries exceeded" in text or "timeout exception" in text:
        return "the server does not answer. Start it, or correct MLFLOW_TRACKING_URI."
    return (text.strip().splitlines() or [type(error).__name__])[0].rstrip(".") + "."
