"""An MLflow store at any address, reached through MLflow's client."""

from __future__ import annotations

import errno
import gc
import random
import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from pilah.errors import PilahError, StoreRefusedError
from pilah.tracking.stores import schemas
from pilah.tracking.stores.entities import UID, ModelVersion, Run, RunData
from pilah.tracking.stores.internals import delete_artifacts
from pilah.tracking.stores.settings import mlflow_settings

_DATABASES = re.compile(r"(sqlite|postgresql|mysql|mssql)(\+\w+)?:")
_STORAGE_LIBRARIES = ("mlflow", "sqlalchemy", "sqlite3", "alembic")
EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}
_CLAIM = "pilah.claim."
_CLAIM_SECONDS = 15


class Store:
    """An MLflow tracking store and its model registry, at any address that MLflow accepts.

    Its methods are the operations that pilah needs, made of calls of `client`, an MlflowClient. Get
    one from `opened_store`, which turns MLflow's failures into PilahError.
    """

    def __init__(self, uri: str) -> None:
        self.uri = uri

    def __str__(self) -> str:
        return self.uri

    @cached_property
    def client(self) -> Any:
        with mlflow_settings(), collector_paused():
            from mlflow import MlflowClient

            self._check_schema()
            return MlflowClient(self.uri, self.uri)

    def needs_client(self) -> bool:
        """Whether writing a study or a version goes through `client`, and so imports MLflow."""
        return True

    def open(self) -> None:
        """Create the store if need be, and make sure that its schema can be written to."""
        self.client  # noqa: B018

    def exists(self) -> bool:
        """Whether there is a store yet. Opening `client` would create one."""
        return not _DATABASES.match(self.uri) or schemas.database_revision(self.uri) is not None

    def may_refuse(self) -> bool:
        """Whether it might reject a study's runs, for want of permission or an unknown schema."""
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
            if refusal := _permanent_failure(error):
                raise StoreRefusedError(f"MLflow's store at {self} {refusal}") from None
            raise PilahError(f"MLflow's store at {self} failed: {_explained(error)}") from None

    def experiment(self, name: str) -> str:
        """The id of the experiment, which is created or restored if need be."""
        with ignoring("RESOURCE_ALREADY_EXISTS"):
            return self.client.create_experiment(name, self._artifact_location(), EXPERIMENT_TAGS)
        found = self.client.get_experiment_by_name(name)
        if found.lifecycle_stage != "active":
            self.client.restore_experiment(found.experiment_id)
        return found.experiment_id

    def tag_experiment(self, experiment: str, key: str, value: str) -> None:
        self.client.set_experiment_tag(experiment, key, value)

    def untag_experiment(self, experiment: str, key: str) -> None:
        with ignoring("RESOURCE_DOES_NOT_EXIST"):
            self.client.delete_experiment_tag(experiment, key)

    def search_runs(self, condition: str, deleted_too: bool = False) -> list[Any]:
        """The matching runs of every experiment, oldest first."""
        from mlflow.entities import ViewType

        client, view = self.client, ViewType.ALL if deleted_too else ViewType.ACTIVE_ONLY
        ids = [found.experiment_id for found in pages(client.search_experiments, view)]
        order = ["attributes.start_time ASC"]
        return list(pages(client.search_runs, ids, condition, view, order_by=order)) if ids else []

    def runs(self, uid: str, deleted_too: bool = False) -> list[Run]:
        """The runs of the study with this uid, oldest first."""
        found = self.search_runs(f"tags.`{UID}` = '{uid}'", deleted_too) if self.exists() else []
        return [
            Run(
                i.run_id,
                i.experiment_id,
                i.status,
                tags,
                i.lifecycle_stage == "active",
                i.artifact_uri,
            )
            for i, tags in ((run.info, run.data.tags) for run in found)
        ]

    def restored_runs(self, uid: str, trial: int | None = None) -> list[Run]:
        """A study's runs, after restoring its parent run and one trial's if they were deleted."""
        runs = self.runs(uid)
        missing = {None, trial} - {run.trial for run in runs}
        if not missing:
            return runs
        for run in reversed(self.runs(uid, deleted_too=True)):
            if run.trial in missing:
                missing.remove(run.trial)
                if self.client.get_experiment(run.experiment).lifecycle_stage != "active":
                    self.client.restore_experiment(run.experiment)
                self.client.restore_run(run.id)
        return self.runs(uid)

    def add_run(self, experiment: str, data: RunData) -> str:
        """Create a run. Until all of it is written, it is absent or RUNNING."""
        info = self.client.create_run(experiment, data.started, data.tags, data.name).info
        self.write(info.run_id, data)
        self.set_status(info.run_id, data.status, data.finished)
        return info.run_id

    def set_status(self, run_id: str, status: str, finished: int | None = None) -> None:
        """Mark a run as RUNNING, or as having ended, by default now."""
        if status == "RUNNING":
            self.client.update_run(run_id, status)
        else:
            self.client.set_terminated(run_id, status, finished)

    def untag_run(self, run_id: str, key: str) -> None:
        with ignoring("RESOURCE_DOES_NOT_EXIST"):
            self.client.delete_tag(run_id, key)

    def purge_runs(self, runs: Sequence[Run]) -> int:
        """Delete runs, and return the bytes freed. A server frees none before `mlflow gc`."""
        for run in runs:
            if run.active:
                self.client.delete_run(run.id)
        return 0

    def write(self, run_id: str, data: RunData) -> None:
        """Add params, metrics and tags to a run. Doing so twice does no harm."""
        from mlflow.entities import Metric, Param, RunTag

        metrics = [
            Metric(name, value, data.finished or data.started, step)
            for name, values in data.metrics.items()
            for step, value in enumerate(values)
        ]
        params = [Param(*pair) for pair in data.params.items()]
        self.client.log_batch(run_id, metrics, params, [RunTag(*t) for t in data.tags.items()])

    def folder_of(self, run_id: str) -> Path | None:
        """The folder of a run's files, if that lies beside the store on this disk."""
        return None

    def attach(self, run_id: str, files: Mapping[str, bytes]) -> None:
        """Add files to a run, by their relative paths."""
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), files)
            self.client.log_artifacts(run_id, folder)

    def discard(self, run_id: str, path: str) -> None:
        """Remove a file or a folder among a run's files, if it is there."""
        if self._has_file(run_id, path):
            delete_artifacts(self.client, run_id, path)

    def read(self, run_id: str, path: str) -> bytes:
        """One of a run's files. Raises FileNotFoundError if it is not there."""
        if not self._has_file(run_id, path):
            raise FileNotFoundError(path)
        with self.local_copy(run_id, path) as file:
            return file.read_bytes()

    @contextmanager
    def local_copy(self, run_id: str, path: str) -> Iterator[Path]:
        """A file or folder among a run's files, on this machine while the block lasts."""
        with tempfile.TemporaryDirectory() as folder:
            yield Path(self.client.download_artifacts(run_id, path, folder))

    def may_have_files(self, run: Run) -> bool:
        """False only if it is known, without a query, that the run has no file."""
        return True

    def files(self, run_id: str, folder: str = "") -> dict[str, int]:
        """The size in bytes of each of a run's files, or of those in one folder, by path."""
        sizes: dict[str, int] = {}
        for found in self.client.list_artifacts(run_id, folder or None):
            sizes |= (
                self.files(run_id, found.path) if found.is_dir else {found.path: found.file_size}
            )
        return sizes

    def version(self, name: str, which: int | str) -> ModelVersion | None:
        """A model's version, by number or by alias."""
        versions = self.versions(name)
        number = self.aliases(name).get(which) if versions and isinstance(which, str) else which
        return next((version for version in versions if version.number == number), None)

    def versions(self, name: str | None = None) -> list[ModelVersion]:
        """The versions of one model or of all, by name and then number."""
        # A model that was renamed in MLflow can hold a quote, which no filter could.
        condition = None if name is None or '"' in name else f'name = "{name}"'
        every = pages(self.client.search_model_versions, condition) if self.exists() else []
        found = [self._model_version(version) for version in every if name in (None, version.name)]
        return sorted(found, key=lambda version: (version.name, version.number))

    def create_model(self, name: str) -> None:
        """Create a registered model, unless it exists."""
        with ignoring("RESOURCE_ALREADY_EXISTS"):
            self.client.create_registered_model(name)

    def add_version(
        self, name: str, run_id: str, source: str, tags: Mapping[str, str], description: str
    ) -> int:
        """Create a model's next version with all its tags at once, and return its number."""
        made = self.client.create_model_version(name, source, run_id, tags, description=description)
        return int(made.version)

    def set_alias(self, name: str, alias: str, number: int) -> None:
        self.client.set_registered_model_alias(name, alias, str(number))

    def tag_model(self, name: str, key: str, value: str) -> None:
        self.client.set_registered_model_tag(name, key, value)

    def tag_version(self, name: str, number: int, key: str, value: str) -> None:
        self.client.set_model_version_tag(name, str(number), key, value)

    def untag_version(self, name: str, number: int, key: str) -> None:
        self.client.delete_model_version_tag(name, str(number), key)

    def describe_version(self, name: str, number: int, description: str) -> None:
        self.client.update_model_version(name, str(number), description)

    def aliases(self, name: str) -> dict[str, int]:
        """The version number that each of a model's aliases points at."""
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
                others = [tag for tag in tags if tag.startswith(_CLAIM) and tag != claim]
                if not others:
                    yield
                    return
            finally:
                self.client.delete_registered_model_tag(name, claim)
            for other in others:
                now = time.monotonic()
                if now - first_seen.setdefault(other, now) > _CLAIM_SECONDS:
                    self.client.delete_registered_model_tag(name, other)
            time.sleep(random.SystemRandom().uniform(0.05, 0.4))

    def _has_file(self, run_id: str, path: str) -> bool:
        listed = self.client.list_artifacts(run_id, path.rpartition("/")[0] or None)
        return path in [file.path for file in listed]

    def _artifact_location(self) -> str | None:
        return None

    def _check_schema(self) -> None:
        """Make sure that a client can open the store without migrating it."""
        revision = schemas.database_revision(self.uri) if _DATABASES.match(self.uri) else None
        if revision is not None and schemas.is_outdated(revision, self):
            raise schemas.outdated_error(self.uri)

    def _model_version(self, found: Any) -> ModelVersion:
        name, source, copied = found.name, found.source, found.source.startswith("models:/")
        if copied:
            source = self.client.get_model_version_download_uri(name, found.version)
        number, created = int(found.version), found.creation_timestamp
        about = found.description or ""
        return ModelVersion(name, number, found.run_id, source, created, found.tags, copied, about)


def write_files(folder: Path, files: Mapping[str, bytes | Path]) -> None:
    """Write each file at its relative path. One that is given as a path is copied from there."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copyfile(content, folder / name)
        else:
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
    """Pause the garbage collector, which otherwise takes a third of MLflow's import time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _permanent_failure(error: Exception) -> str | None:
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
