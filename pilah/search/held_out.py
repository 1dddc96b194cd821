"""A trial's models for rows that they were not fitted on, made again in memory.

The stored model has been fitted on all rows, the holdout included, so only a `--test` file is new
to it. Nothing here is saved.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pilah.evaluation.splits import Split
from pilah.execution.tasks import FitSplit
from pilah.inspection.importances import HeldOut
from pilah.models.model import FittedStep
from pilah.records import Trial
from pilah.search.final_fit import Members
from pilah.search.objective import Objective
from pilah.search.study import Study
from pilah.text.stems.stemming import saving_stems

_ENOUGH_ROWS, _ENOUGH_GROUPS = 1_500, 30


def can_refit(study: Study, trial: Trial) -> bool:
    """False if it has a fine-tuned encoder, whose fits take minutes and are not kept."""
    weights = dict(zip(trial.members, trial.weights, strict=True)) or {trial.number: 1.0}
    return all(study.trials[number].epochs is None for number in weights if weights[number])


def held_out_parts(study: Study, trial: Trial) -> list[HeldOut]:
    """The test file or the holdout, and then as many folds as it takes to have enough rows.

    So a large study needs one fit at most, and a small one a few small fits. The list is empty if
    the trial cannot be fitted again and has no test file.
    """
    parts, splits = [], study.splits
    if study.test is not None and (final := study.artifacts.final(trial.number)):
        # A test file may hold classes that the model never saw.
        sizes = [len(study.dataset.schema.classes_of(i)) for i in range(study.truth.shape[1])]
        known = np.flatnonzero((study.test.targets < sizes).all(axis=1))
        if final.model and len(known) and not final.verdict.withheld:
            parts.append(HeldOut(study.model(final), study.test[known]))
    if not can_refit(study, trial):
        return parts
    rows = groups = sum(len(part.rows) for part in parts)
    chosen = []
    for split in (splits.holdout, *reversed(splits.folds[: study.definition.folds])):
        if len(split.valid) and (rows < _ENOUGH_ROWS or groups < _ENOUGH_GROUPS):
            chosen.append(split)
            rows += len(split.valid)
            groups += len(np.unique(splits.group_ids[split.valid]))
    with saving_stems(False):
        return [*parts, *(_refitted(study, trial, chosen) if chosen else ())]


def _refitted(study: Study, trial: Trial, splits: Sequence[Split]) -> Iterator[HeldOut]:
    objective, members = Objective(study), Members.of(study, trial)
    doing = f"fitting trial {trial.number} again"
    for candidate in members.candidates:
        objective.prepare(candidate)
    head = objective.head_task(trial.params, members.numbers, scored=False)
    [(fit, _)] = objective.start([head], doing)()
    embedders = _stored_embedders(study, members)
    for split in splits:
        tasks = {
            (c, split.name): FitSplit(c, split.name, keep_steps=True) for c in members.candidates
        }
        results = dict(zip(tasks, objective.start(list(tasks.values()), doing)(), strict=True))
        model = members.model(results, fit.heads, split.name)
        model = replace(model, steps=tuple(embedders.get(step.key, step) for step in model.steps))
        yield HeldOut(model, study.dataset[split.valid])


def _stored_embedders(study: Study, members: Members) -> dict[str, FittedStep]:
    """By key, the members' embedding steps that the winner holds, so that none is downloaded."""
    keys = {step.key for c in members.candidates for step in c.classifier.walk() if step.costly}
    if not keys or not (final := study.final()) or not final.model:
        return {}
    return {step.key: step for step in study.model(final).steps if step.key in keys}
