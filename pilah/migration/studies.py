"""Studies of earlier formats: their rows, their splits and their fingerprints."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pilah import fingerprints
from pilah.records import Array, StudyDefinition

if TYPE_CHECKING:
    from pilah.search.storage.artifacts import StudyInputs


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
    """The definition with fingerprints that compare with a new one's.

    Format 2 had none for the word lists alone. Format 1 had hashes of `repr`, so the source code
    of a user's own component is taken as it is now.
    """
    if study.format > 1:
        words = {"words": fingerprints.fingerprint(inputs.lists, study.schema.language)}
        return replace(study, fingerprints=words | study.fingerprints)
    from pilah.datasets.audit.twins import fingerprint
    from pilah.spaces.parsing import parse_space
    from pilah.workflows.search.design import fingerprints_of

    rows = replace(inputs.dataset, fingerprint=fingerprint(inputs.dataset))
    space = parse_space(study.space, study.space_yaml)
    found = fingerprints_of(study, replace(inputs, dataset=rows), space)
    return replace(study, fingerprints=found)
