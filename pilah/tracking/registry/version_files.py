"""The folder of a registered version: its model, its evidence and the tags it was given.

MLflow's pages can copy a version and edit its tags, but cannot change these files.
"""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from zipfile import is_zipfile

from pilah.errors import InputError, PilahError, quoted
from pilah.migration.models import version_file, weight_names
from pilah.records import FORMAT_VERSION
from pilah.tracking.registry.version_tags import facts_of
from pilah.tracking.stores.entities import FORMAT, STUDY, TRIAL, ModelVersion
from pilah.tracking.stores.store import Store

MODEL = "model/data/model.zip"
EVIDENCE = "evidence.npz"
TAGS = "tags.json"


def folder_of(version: ModelVersion) -> str | None:
    """The version's folder among its run's files. None if pilah did not make the model."""
    found = re.search(r"/(version-[0-9a-f]{8})/model/?$", version.source)
    return found[1] if found and version.run_id else None


def read(store: Store, version: ModelVersion, path: str) -> bytes:
    """One of the version's files. Raises PilahError, with the cure, if it cannot be used."""
    if (folder := folder_of(version)) is None:
        raise InputError(f"pilah did not register {version}. Load it with MLflow itself.")
    if (number := version.tags.get(FORMAT, "")).isdecimal() and int(number) > FORMAT_VERSION:
        raise InputError(f"A newer pilah registered {version}. Upgrade pilah to use it.")
    try:
        content = version_file(store, version.run_id, f"{folder}/{path}")
    except FileNotFoundError:
        raise damaged(version, "missing") from None
    if path in (MODEL, EVIDENCE) and not is_zipfile(io.BytesIO(content)):
        raise damaged(version)
    return content


def read_weights(store: Store, version: ModelVersion, name: str) -> bytes:
    """One of the safetensors files beside the version's model."""
    return read(store, version, f"model/data/{name}")


@contextmanager
def data_files(store: Store, version: ModelVersion) -> Iterator[dict[str, Path]]:
    """Where on this machine each file of the model's data is, by its path in the model's folder."""
    with store.local_copy(version.run_id, f"{folder_of(version)}/model/data") as data:
        files = (path for path in data.rglob("*") if path.is_file())
        yield {f"data/{path.relative_to(data).as_posix()}": path for path in files}


def megabytes(store: Store, version: ModelVersion) -> float | None:
    """The size of the version's files. None if they are not pilah's, or are out of reach."""
    with suppress(Exception):
        if folder := folder_of(version):
            return round(sum(store.files(version.run_id, folder).values()) / 1e6, 2)
    return None


def is_whole(store: Store, version: ModelVersion) -> bool:
    """Whether the version's model, weights and evidence are all present and undamaged."""
    from pilah.models.encoders.stored import Weights

    with suppress(_DamagedError):
        saved, _ = (read(store, version, path) for path in (MODEL, EVIDENCE))
        return all(Weights(read_weights(store, version, n)).name == n for n in weight_names(saved))
    return False


def as_registered(store: Store, version: ModelVersion) -> ModelVersion:
    """The version with pilah's tags as they were written, undoing any edits made in MLflow."""
    version = replace(version, tags=facts_of(version))
    # The file may be absent, or on storage that this user cannot reach. The tags then stand.
    with suppress(Exception):
        return replace(version, tags={**version.tags, **json.loads(read(store, version, TAGS))})
    return version


def damaged(version: ModelVersion, how: str = "damaged") -> PilahError:
    study, trial = version.tags.get(STUDY, "STUDY"), version.tags.get(TRIAL, "N")
    return _DamagedError(
        f"The files of {version} are {how}. To write them again from its study, run "
        f"`pilah register {quoted(study)} --trial {quoted(trial)} --model {quoted(version.name)}` "
        "where that ran."
    )


class _DamagedError(PilahError):
    """A version's model or evidence is missing, or is not the file that was written."""
