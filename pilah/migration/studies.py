"""Studies of format 1: their rows, their splits and their fingerprints."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pilah.records import Array, StudyDefinition

if TYPE_CHECKING:
    from pilah.search.storage.artifacts import StudyInputs
    from pilah.search.storage.studies import Storage
    from pilah.workflows.search.design import Design


def dataset_arrays(stored: dict[str, Array], name: str = "holdout") -> dict[str, Array]:
    """The arrays of a stored dataset. Studies and versions described them in two ways."""
    if "about" in stored:
        schema, roles, fingerprint = json.loads(stored["about"].tobytes())
    elif "schema" in stored:
        schema, roles, fingerprint = json.loads(stored["schema"].tobytes()), {}, ""
    else:
        return stored
    about = json.dumps([name, schema, roles, [], fingerprint]).encode()
    return stored | {"dataset": np.frombuffer(about, np.uint8)}


def split_arrays(stored: dict[str, Array], n_folds: int) -> dict[str, Any]:
    """The arrays of a study's splits. They were kept as the part that each row was dealt to."""
    if "parts" not in stored:
        return stored
    from pilah.evaluation.splitters.shuffled import splits_from_parts

    splits = splits_from_parts(stored["parts"], stored["blocks"], n_folds, stored["units"])
    return splits.to_arrays() | {"lists": stored["lists"]}


def with_fingerprints(study: StudyDefinition, inputs: StudyInputs) -> StudyDefinition:
    """The definition with fingerprints that compare with a new one's. They were hashes of `repr`.

    The source code of a user's own component is taken as it is now, since only its hash was kept.
    """
    if study.format > 1:
        return study
    from pilah.datasets.audit.twins import fingerprint
    from pilah.spaces.parsing import parse_space
    from pilah.workflows.search.design import fingerprints_of

    rows = replace(inputs.dataset, fingerprint=fingerprint(inputs.dataset))
    space = parse_space(study.space, study.space_yaml)
    found = fingerprints_of(study, replace(inputs, dataset=rows), space)
    return replace(study, fingerprints=found)


def earlier_name(storage: Storage, design: Design) -> str | None:
    """The study that the same command began, if it was named after its old fingerprints."""
    from pilah.workflows.search.design import keeps_twins_apart

    asked, names = design.study, storage.names()
    stem = asked.name.rpartition("-")[0]
    for name in [] if asked.name in names else names:
        store = storage.find(name) if name.rpartition("-")[0] == stem else None
        if store and store.definition.format == 1 and store.definition.counts == asked.counts:
            stored = storage.artifacts(store.definition).inputs()
            found = stored and with_fingerprints(store.definition, stored).fingerprints
            if stored and found == asked.fingerprints and keeps_twins_apart(stored, design):
                return name
    return None
