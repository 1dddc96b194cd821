"""Continuing a study: which one a request means, and what may have changed since it began."""

import re
from dataclasses import replace

import numpy as np

from pilah.errors import InputError
from pilah.evaluation.splits import Split
from pilah.evaluation.splitters.groups import with_twins_outside
from pilah.migration.studies import with_fingerprints
from pilah.records import FORMAT_VERSION, StudyDefinition
from pilah.search.editing import retire_others
from pilah.search.storage.artifacts import StudyInputs
from pilah.search.storage.studies import Storage
from pilah.search.storage.trials import TrialStore
from pilah.workflows.search.design import Design

_DIFFERENCES = {
    "data": "the rows or columns",
    "goal": "the metric or the floors",
    "words": "the word lists",
    "folds": "the folds or the holdout",
    "test": "the test file",
    "seed": "the seed",
}
_MOST_FLATTERING = 0.05
"""A study may continue if no more than this share of its holdout has twins among its other rows."""


def name_for(design: Design, storage: Storage) -> str:
    """The study to create or continue.

    An unnamed study is named after its fingerprints. If there is none of that name, the latest
    that differs only in what its space holds is continued.
    """
    asked, names = design.study, storage.names()
    if design.records.name is not None or asked.name in names:
        return asked.name
    unnamed = re.compile(re.escape(asked.name.rpartition("-")[0]) + "-[0-9a-f]{6}")
    stores = filter(None, map(storage.find, filter(unnamed.fullmatch, names)))
    for study in sorted((store.definition for store in stores), key=lambda one: -one.created):
        by_default = study.fingerprints.get("sampler") == asked.fingerprints["sampler"] == ""
        sampled_alike = by_default or study.sampler == asked.sampler
        if (study.space, study.counts) == (asked.space, asked.counts) and sampled_alike:
            stored = storage.artifacts(study).inputs()
            changed = _changed(with_fingerprints(study, stored or design.inputs), asked)
            if not changed and (stored is None or keeps_twins_apart(stored, design)):
                return study.name
    return asked.name


def check_same(stored: StudyDefinition, asked: StudyDefinition) -> None:
    """Refuse to continue a study with anything that would make its scores incomparable."""
    if changed := _changed(stored, asked):
        details = "".join(
            f" Its {name} was {getattr(stored, name)} and is now {getattr(asked, name)}."
            for name in (
                "data",
                "metric",
                "require",
                "folds",
                "repeats",
                "seed",
                "holdout",
                "split",
            )
            if getattr(stored, name) != getattr(asked, name)
        )
        used = (set(study.schema.inputs) for study in (stored, asked))
        if "data" in changed and (lost := sorted(set.difference(*used))):
            details += f" It used {', '.join(map(repr, lost))}; --keep restores a column."
        parts = " and ".join(f"{key} ({_DIFFERENCES[key]})" for key in changed)
        raise InputError(
            f"The study {stored.name} cannot continue with other {parts}.{details} "
            f"Choose another --name, or run it as it began: {stored.command}"
        )


def keeps_twins_apart(stored: StudyInputs, design: Design) -> bool:
    """Whether splits that were made earlier suit the twins that are known now."""
    data = design.inputs.dataset

    def flattering(holdout: Split) -> int:
        held = ~np.isin(np.arange(len(data)), holdout.train)
        return int(with_twins_outside(data, held)[holdout.valid].sum())

    old, new = stored.splits.holdout, design.inputs.splits.holdout
    return flattering(old) - flattering(new) <= _MOST_FLATTERING * len(old.valid)


def with_edited_space(store: TrialStore, design: Design, storage: Storage) -> TrialStore:
    """Give the study the design's space and sampler, and retire the trials that lie outside it."""
    asked = design.study
    taken = ("schema", "space", "space_yaml", "sampler", "fingerprints", "command", "table")
    edited = replace(
        store.definition,
        **{name: getattr(asked, name) for name in taken},
        retired=retire_others(store, design.space, design.candidates, asked.sampler == "grid"),
        edited_at=len(store),
        format=FORMAT_VERSION,
    )
    return storage.redefine(edited)


def _changed(stored: StudyDefinition, asked: StudyDefinition) -> list[str]:
    return [key for key in _DIFFERENCES if stored.fingerprints[key] != asked.fingerprints[key]]
