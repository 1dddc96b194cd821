"""The name that a winner is registered under when the user gives none.

That is the stem of the data's file. But every DataFrame is called `data` and many files are called
`train`, so a name that other data has taken is passed over for `data-2`, `data-3` and so on.
"""

from contextlib import suppress
from itertools import count

import numpy as np
from pandas.util import hash_pandas_object

from pilah import cells
from pilah.errors import PilahError
from pilah.migration.registry import read_same_data
from pilah.records import Dataset, Evidence, Schema, StudyDefinition
from pilah.tracking.registry import registration, version_files, versions
from pilah.tracking.registry.version_tags import facts_of
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.entities import UID, ModelVersion
from pilah.tracking.stores.store import Store

_VERSIONS_COMPARED = 5
_LEAST_COLUMNS = 0.75
_LEAST_OVERLAP = 0.2
"""The share of the smaller dataset's rows that the other must hold for them to be one dataset."""


def default_name(stem: str, study: StudyDefinition, dataset: Dataset) -> str:
    """The first of `stem`, `stem-2` and so on that is free, or is a model of the same task."""
    with opened_store() as store:
        for name in (stem if n == 1 else f"{stem}-{n}" for n in count(1)):
            found = store.versions(name)
            if not found or any(facts_of(version).get(UID) == study.uid for version in found):
                break
            latest = reversed(found[-_VERSIONS_COMPARED:])
            if any(_same_task(store, version, study, dataset) for version in latest):
                break
    return name


def _same_task(
    store: Store, version: ModelVersion, study: StudyDefinition, dataset: Dataset
) -> bool:
    """Whether a version predicts the same label, from some of the same rows or the same file."""
    version = version_files.as_registered(store, version)
    evidence = schema = None
    with suppress(PilahError):  # Its files may be missing, or hold classes that are not trusted.
        evidence = versions.evidence_of(store, version)
        schema = (evidence.holdout or versions.load(store, version)).schema
    if schema is None:
        same_task = version.tags.get(registration.TASK) == registration.task_of(study.schema)
    else:
        same_task = _keys(schema.labels) == _keys(dataset.schema.labels)
    if not same_task:
        return False
    if evidence is not None and _overlap(evidence, dataset) >= _LEAST_OVERLAP:
        return True
    return (schema is None or _alike(schema, dataset)) and _same_file(store, version, study)


def _alike(schema: Schema, dataset: Dataset) -> bool:
    """Whether the data has a column and a class in common with what a model was trained on."""
    theirs, ours = (
        {cells.label_key(name) for name in (*one.classes, *_merged_away(one))}
        for one in (schema, dataset.schema)
    )
    return bool(theirs & ours and _keys(schema.inputs) & _keys(tuple(dataset.roles)))


def _merged_away(schema: Schema) -> list[str]:
    every = (schema.merges, *schema.label_merges)
    return [old for merges in every for _, joined in merges for old in joined]


def _overlap(evidence: Evidence, dataset: Dataset) -> float:
    """About what share of the smaller of the two datasets is in the other."""
    seen, twins = np.unique(evidence.seen_twins), np.unique(dataset.twins)
    share = np.isin(seen, twins).sum() / max(min(len(seen), len(twins)), 1)
    if (holdout := evidence.holdout) is None:
        return share
    # A twin hash changes with the columns that a study reads, so compare the rows on those of both.
    # A few columns, such as sex and age, have the same values in any table.
    common = [name for name in holdout.features if name in dataset.features]
    narrower = min(holdout.features.shape[1], dataset.features.shape[1])
    if len(common) >= _LEAST_COLUMNS * narrower or set(common) & set(holdout.schema.names("text")):
        theirs, ours = (
            np.unique(hash_pandas_object(rows.features[common], index=False))
            for rows in (holdout, dataset)
        )
        sampled = min(1.0, len(twins) / max(len(seen), 1))
        share = max(share, np.isin(theirs, ours).mean() / sampled)
    return share


def _same_file(store: Store, version: ModelVersion, study: StudyDefinition) -> bool:
    if registration.SOURCE in version.tags:
        return version.tags[registration.SOURCE] == registration.source_of(study)
    command = store.client.get_run(version.run_id).data.tags.get("pilah.command", "")
    return read_same_data(command, study.command)


def _keys(names: tuple[str, ...]) -> set[str]:
    return set(map(cells.key, names))
