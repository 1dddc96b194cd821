"""Putting a model into MLflow's registry.

A version's files are written first, to a folder of their own; then the version, with all its
tags at once; then the alias. Wherever a kill falls, no alias or version points at half a model.
"""

from __future__ import annotations

import json
import re
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

from pilah.errors import InputError, PilahError
from pilah.fingerprints import digest
from pilah.records import (
    FORMAT_VERSION,
    Evidence,
    HoldoutResult,
    Schema,
    StudyDefinition,
    Trial,
    Version,
)
from pilah.tracking.registry import version_files, version_tags
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.entities import CHALLENGER, FORMAT, STUDY, TRIAL, UID, ModelVersion
from pilah.tracking.stores.store import Store

if TYPE_CHECKING:
    from pilah.models.model import Model

TASK = "pilah.task"
SOURCE = "pilah.source"

_LONGEST_NAME = 200
_RESERVED = re.compile(r'[/\\:@"\x00-\x1f]')


def check_name(name: str) -> None:
    """Raise InputError unless a model can be registered, and later referred to, by this name."""
    if (
        _RESERVED.search(name)
        or name != name.strip()
        or name.startswith((".", "-"))
        or not 0 < len(name) <= _LONGEST_NAME
    ):
        raise InputError(
            f"{name!r} cannot name a model. Give --model a name of 1 to {_LONGEST_NAME} characters "
            'that holds none of / \\ : @ " and starts with no dot, dash or space.'
        )


def check_writable(name: str) -> None:
    """Raise StoreRefusedError if the model exists and the store would refuse it a new version."""
    with opened_store() as store:
        if store.versions(name):
            with store.locked(name):
                pass


def task_of(schema: Schema) -> str:
    """A hash of the names of the labels and columns, which models of one task have in common."""
    return digest([sorted(schema.labels), sorted(column.name for column in schema.columns)])


def source_of(study: StudyDefinition) -> str | None:
    """A hash of the path of the study's data, which tells two files of one name apart."""
    is_file = study.sources and not study.command.startswith("pilah search DATAFRAME")
    return digest(study.sources[0]) if is_file else None


def registered(
    name: str, study: StudyDefinition, trial: Trial, chosen: bool = False
) -> Version | None:
    """The undamaged version that this trial has already, if any, which becomes the challenger.

    It takes the alias from a later version only if the user has `chosen` the trial.
    """
    with opened_store() as store:
        version = _version_of(store, name, study, trial)
        if version and version_files.is_whole(store, version):
            return _set_challenger(store, name, version.number, chosen)
    return None


def register(
    name: str,
    study: StudyDefinition,
    trial: Trial,
    model: Model,
    saved: bytes,
    evidence: Evidence,
    result: HoldoutResult,
) -> Version:
    """Add a version of the model `name`, and make it the challenger.

    `saved` is the model serialised. The trial's run must be in MLflow already. If the trial has a
    version, that version's files are written again and it keeps its number.
    """
    check_name(name)
    with opened_store() as store:
        from pilah.tracking.registry.evidence import packed
        from pilah.tracking.serving.card import facts_in
        from pilah.tracking.serving.packaging import model_files

        tags = _tags(study, trial, result)
        run_id = next((run.id for run in store.runs(study.uid) if run.trial == trial.number), None)
        folder = f"version-{uuid.uuid4().hex[:8]}"
        if existing := _version_of(store, name, study, trial):
            run_id, folder = existing.run_id, version_files.folder_of(existing) or folder
        if run_id is None:
            raise PilahError(
                f"Trial {trial.number} has not reached MLflow. Run the study's command again."
            )
        packaged = model_files(model, saved, run_id, facts_in(tags))
        files = {f"model/{path}": data for path, data in packaged.items()}
        files[version_files.TAGS] = json.dumps(tags).encode()
        files[version_files.EVIDENCE] = packed(evidence)
        if existing:  # An earlier release's modules would be found before the new ones.
            store.discard(run_id, f"{folder}/model/code")
        store.attach(run_id, {f"{folder}/{path}": data for path, data in files.items()})
        if existing:
            return _set_challenger(store, name, existing.number, chosen=True)
        store.create_model(name)
        stored = version_tags.folded(tags), version_tags.evidence_sentence(tags)
        with store.locked(name):
            source = f"runs:/{run_id}/{folder}/model"
            number = store.add_version(name, run_id, source, *stored)
        return _set_challenger(store, name, number)


def model_file(version: Version) -> Path | None:
    """Where the version's model is on this disk. None if a server or another store has it."""
    with opened_store() as store:
        found = store.version(version.name, version.version)
        if found and (folder := store.folder_of(found.run_id)):
            folder = Path(str(folder).removeprefix("\\\\?\\"))  # Windows' prefix for long paths
            return folder / f"{version_files.folder_of(found)}/{version_files.MODEL}"
    return None


def _version_of(
    store: Store, name: str, study: StudyDefinition, trial: Trial
) -> ModelVersion | None:
    for version in reversed(store.versions(name)):
        tags = version_files.as_registered(store, version).tags
        if (tags.get(UID), tags.get(TRIAL)) == (study.uid, str(trial.number)):
            return version
    return None


def _set_challenger(store: Store, name: str, number: int, chosen: bool = False) -> Version:
    with store.locked(name):
        if chosen or store.aliases(name).get(CHALLENGER, 0) < number:
            store.set_alias(name, CHALLENGER, number)
    return Version(name, number)


def _tags(study: StudyDefinition, trial: Trial, result: HoldoutResult) -> dict[str, str]:
    tags = {
        FORMAT: FORMAT_VERSION,
        STUDY: study.name,
        UID: study.uid,
        TRIAL: trial.number,
        "pilah.candidate": trial.name,
        "pilah.metric": study.metric,
        "pilah.require": json.dumps(study.require),
        TASK: task_of(study.schema),
        SOURCE: source_of(study),
        "pilah.validation": trial.score,
        "pilah.holdout": result.holdout and result.holdout.score,
        "pilah.holdout_low": result.holdout and result.holdout.low,
        "pilah.holdout_high": result.holdout and result.holdout.high,
        "pilah.holdout_rows": result.holdout and result.rows,
        "pilah.scored_on": result.source,
        "pilah.baseline": result.baseline,
        **{f"pilah.{name}": cost for name, cost in result.costs.items()},
    }
    return {name: str(value) for name, value in tags.items() if value is not None}
