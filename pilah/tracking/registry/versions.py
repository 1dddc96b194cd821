"""Finding a registered version and reading it, without running anything stored with it."""

from __future__ import annotations

import io
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING
from zipfile import BadZipFile

from pilah.errors import InputError, PilahError, quoted, unknown
from pilah.records import Evidence
from pilah.tracking.registry import champions, version_files
from pilah.tracking.stores.entities import CHALLENGER, CHAMPION, ModelVersion
from pilah.tracking.stores.store import Store

if TYPE_CHECKING:
    from pilah.models.model import Model

_REFERENCE = re.compile(r"(?:models:/)?(?P<name>.*?)(?:@(?P<alias>[^@/]*)|/v?(?P<number>\d{1,9}))?")


def parse_reference(reference: str) -> tuple[str, int | str | None]:
    """The name, and the alias or number if any, in `name`, `name@alias` or `name/3`."""
    parts = _REFERENCE.fullmatch(reference.replace("\n", " "))
    assert parts is not None
    return parts["name"], int(parts["number"]) if parts["number"] else parts["alias"]


def resolve(store: Store, reference: str) -> ModelVersion:
    """The version that `name`, `name@alias` or `name/3` refers to. A name means its champion."""
    return find(store, *parse_reference(reference))


def find(store: Store, name: str, which: int | str | None = None) -> ModelVersion:
    """A version by number or alias, or else the champion. Raises InputError if there is none."""
    which = CHAMPION if which is None else which
    if version := store.version(name, which):
        return version_files.as_registered(store, version)
    every = versions_of(store, name)
    if isinstance(which, int):
        raise unknown(f"{name} version", which, [version.number for version in every])
    latest = quoted(str(every[-1]))
    if which == CHALLENGER:
        raise InputError(f"{name} has no challenger. Name a version, such as {latest}.")
    if which != CHAMPION:
        raise unknown(f"{name} alias", which, store.aliases(name))
    history = champions.champion_history(store, name, every)
    if history.previous is not None:
        raise InputError(
            f"{name} has no champion, because it or its alias was deleted in MLflow. "
            f"Run `pilah rollback {quoted(name)}` to restore version {history.previous}."
        )
    challenged = CHALLENGER in store.aliases(name)
    raise InputError(
        f"{name} has no champion{'' if history.stack else ' yet'}. "
        f"Run `pilah promote {quoted(name) if challenged else latest}`, "
        f"or use {quoted(f'{name}@{CHALLENGER}') if challenged else latest}."
    )


def versions_of(store: Store, name: str) -> list[ModelVersion]:
    """A model's versions, oldest first. Raises InputError if there is no such model."""
    every = store.versions()
    if not every:
        raise InputError(
            f"There is no model {name!r}, nor any other, in {store}. "
            "Run `pilah search` first, or go to the folder where it ran. If `pilah studies` lists "
            "its study, `pilah register STUDY` registers the winner again."
        )
    if own := [version for version in every if version.name == name]:
        return own
    raise unknown("model", name, dict.fromkeys(version.name for version in every))


def load(store: Store, version: ModelVersion, trust: Sequence[str] = ()) -> Model:
    from pilah.migration.models import loads

    trusted = [trust] if isinstance(trust, str) else trust
    saved = version_files.read(store, version, version_files.MODEL)
    return loads(saved, trusted, lambda name: version_files.read_weights(store, version, name))


def evidence_of(store: Store, version: ModelVersion) -> Evidence:
    from pilah.tracking.registry.evidence import unpacked

    with _evidence_file(store, version) as data:
        return unpacked(data)


def training_summary(store: Store, version: ModelVersion) -> Evidence | None:
    """The evidence without its rows and traces, which are slow to read. None if it is lost."""
    import numpy as np

    # It holds real rows, so someone may well have removed it.
    with suppress(PilahError), _evidence_file(store, version) as data:
        arrays = np.load(io.BytesIO(data), allow_pickle=False)
        return Evidence(arrays["seen_twins"], arrays["seen_groups"], arrays["largest"])
    return None


def goal_of(version: ModelVersion) -> tuple[str, tuple[str, ...]]:
    """The metric and the floors of the study that a version came from."""
    try:
        return version.tags["pilah.metric"], tuple(json.loads(version.tags["pilah.require"]))
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"The tags that hold the metric and the floors of {version} were changed in MLflow. "
            "Delete the version there, and run `pilah register STUDY` to register it again."
        ) from None


@contextmanager
def _evidence_file(store: Store, version: ModelVersion) -> Iterator[bytes]:
    data = version_files.read(store, version, version_files.EVIDENCE)
    try:
        yield data
    except (BadZipFile, EOFError, KeyError, ValueError, zlib.error) as error:
        raise version_files.damaged(version) from error
