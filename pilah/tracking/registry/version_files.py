"""The folder of a registered version: its model, its evidence and the tags it was given.

MLflow's pages can copy a version and edit its tags, but cannot change these files.
"""

import io
import json
import re
from contextlib import suppress
from dataclasses import replace
from zipfile import is_zipfile

from pilah.errors import InputError, PilahError, quoted
from pilah.migration.models import version_file
from pilah.records import FORMAT_VERSION
from pilah.tracking.runs.entries import STUDY, TRIAL
from pilah.tracking.stores.store import ModelVersion, Store

MODEL = "model/data/model.zip"
EVIDENCE = "evidence.npz"
TAGS = "tags.json"

_FORMAT = "pilah.format"


def folder_of(stored: ModelVersion) -> str | None:
    """The version's folder among its run's files. None if pilah did not make the model."""
    found = re.search(r"/(version-[0-9a-f]{8})/model/?$", stored.source)
    return found[1] if found and stored.run_id else None


def read(store: Store, stored: ModelVersion, path: str) -> bytes:
    if (folder := folder_of(stored)) is None:
        raise InputError(f"pilah did not register {stored}. Load it with MLflow itself.")
    if (number := stored.tags.get(_FORMAT, "")).isdecimal() and int(number) > FORMAT_VERSION:
        raise InputError(f"A newer pilah registered {stored}. Upgrade pilah to use it.")
    try:
        content = version_file(store, stored.run_id, f"{folder}/{path}")
    except FileNotFoundError:
        raise damaged(stored, "missing") from None
    if path in (MODEL, EVIDENCE) and not is_zipfile(io.BytesIO(content)):
        raise damaged(stored)
    return content


def is_whole(store: Store, stored: ModelVersion) -> bool:
    with suppress(_DamagedError):
        return all(read(store, stored, path) for path in (MODEL, EVIDENCE))
    return False


def as_registered(store: Store, stored: ModelVersion) -> ModelVersion:
    """The version with pilah's tags as they were at first, whatever has been done to them since."""
    # The file may be absent, or on storage that this user cannot reach. The tags then stand.
    with suppress(Exception):
        return replace(stored, tags={**stored.tags, **json.loads(read(store, stored, TAGS))})
    return stored


def damaged(stored: ModelVersion, how: str = "damaged") -> PilahError:
    study, trial = stored.tags.get(STUDY, "STUDY"), stored.tags.get(TRIAL, "N")
    return _DamagedError(
        f"The files of {stored} are {how}. To write them again from its study, run `pilah register "
        f"{quoted(study)} --trial {quoted(trial)} --model {quoted(stored.name)}` where that ran."
    )


class _DamagedError(PilahError):
    pass
