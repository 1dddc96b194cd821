"""The final fits of a trial: on the searched rows to be judged, then on all rows to be used."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np

from pilah.errors import InputError
from pilah.evaluation.bounds import SIZE, SPEED, costs_of
from pilah.execution.tasks import FitSplit, SplitResult, Task
from pilah.records import Predictions, Trial
from pilah.search.fine_tuning.fits import Fits
from pilah.search.holdout import holdout_result
from pilah.search.objective import Objective
from pilah.search.storage.artifacts import FinalFit
from pilah.search.study import Study
from pilah.spaces.own.parts import OBJECT
from pilah.spaces.own.steps import own_names
from pilah.spaces.steps import Candidate

if TYPE_CHECKING:
    from pilah.models.head import Head
    from pilah.models.model import Model

FitResults: TypeAlias = dict[tuple[Candidate, str], SplitResult]
"""By the candidate and the name of the split that it was fitted on."""


@dataclass(frozen=True, eq=False)
class Members:
    """The candidates that make up a trial: its own, or an ensemble's members that carry weight."""

    study: Study
    numbers: tuple[int, ...]
    """The trials whose scores its head is fitted on."""
    used: list[int]
    """Each candidate's position among those."""
    candidates: list[Candidate]
    """The slowest first."""

    @classmethod
    def of(cls, study: Study, trial: Trial) -> Self:
        numbers = trial.members or (trial.number,)
        used = [i for i in range(len(numbers)) if not trial.weights or trial.weights[i]]
        used.sort(key=lambda i: -study.trials[numbers[i]].refit_seconds)
        candidates = [study.candidate(numbers[i]) for i in used]
        for index, candidate in zip(used, candidates, strict=True):
            _check_unedited(study.trials[numbers[index]], candidate)
        return cls(study, numbers, used, candidates)

    def fine_tune(self, objective: Objective, splits: Collection[str]) -> FitResults:
        """Fit those that are fine-tuned encoders on these splits. No other job may be running."""
        results: FitResults = {}
        for index, candidate in zip(self.used, self.candidates, strict=True):
            if candidate.fine_tuned:
                trial = self.study.trials[self.numbers[index]]
                own = Fits(objective, trial.number, candidate).finals(trial, splits)
                results |= {(candidate, split): result for split, result in own.items()}
        return results

    def model(self, results: FitResults, heads: Sequence[Head], split: str | None = None) -> Model:
        """The model that their fits on a split make, under the trial's heads. Default: all rows."""
        from pilah.models.compaction import compacted
        from pilah.models.model import Member, Model

        fitted = {
            c: results[c, split or self.study.splits.everything.name] for c in self.candidates
        }
        steps = {key: step for result in fitted.values() for key, step in result.steps.items()}
        members = tuple(Member(c.name, c.columns, fitted[c].classifiers) for c in self.candidates)
        own = tuple(head.among(self.used) for head in heads)
        return Model(self.study.definition.schema, compacted(steps.values()), members, own)

    def holdout_predictions(self, results: FitResults, heads: Sequence[Head]) -> Predictions:
        """What their fits on the searched rows predict for the holdout, under the trial's heads."""
        from pilah.models.features.columns import blank_rows
        from pilah.models.head import predict_labels

        held, split = self.study.held_out, self.study.splits.holdout.name
        assert held is not None
        blank = np.array([blank_rows(held.features, c.columns) for c in self.candidates])
        scores = np.array([results[c, split].scores for c in self.candidates])
        return predict_labels([head.among(self.used) for head in heads], scores, blank)


def fit_final(objective: Objective, trial: Trial) -> FinalFit:
    """Fit the trial's members and head, judge them on the holdout, and store the result."""
    study = objective.study
    members = Members.of(study, trial)
    candidates = members.candidates
    splits = [study.splits.everything] + (
        [study.splits.holdout] if len(study.splits.holdout.valid) else []
    )
    for candidate in candidates:
        objective.prepare(candidate)
    threads = min(objective.scheduler.executor.size, os.cpu_count() or 1) if len(splits) == 1 else 1
    afresh = [(c, split.name) for c in candidates if not c.fine_tuned for split in splits]
    tasks: list[Task] = [FitSplit(candidate, split, threads) for candidate, split in afresh]
    tasks.append(objective.head_task(trial.params, members.numbers, scored=False))
    collect = objective.start(tasks, "fitting the winner")
    # These imports take a second, which passes while the workers fit.
    from pilah.models import persistence
    from pilah.models.checks.profile import profile_of
    from pilah.models.checks.reliance import SAMPLE_ROWS, reliance_of

    *collected, (fit, _) = collect()
    results = dict(zip(afresh, collected, strict=True))
    results |= members.fine_tune(objective, [split.name for split in splits])

    model = members.model(results, fit.heads)
    costly = any(c.fine_tuned or s.costly for c in candidates for s in c.classifier.walk())
    reliance = reliance_of(model, study.dataset, SAMPLE_ROWS // 4 if costly else SAMPLE_ROWS)
    validated = objective.predictions(trial.number).predicted[: len(np.unique(study.splits.rows))]
    model = replace(model, profile=profile_of(study.dataset, validated, reliance))

    predictions, held = None, study.held_out
    if study.test is not None:
        predictions = model.predict_with_proba(study.test.features)
    elif held is not None:
        predictions = members.holdout_predictions(results, fit.heads)
    saved = persistence.dumps(model)
    costs = {SIZE: persistence.size_of(model, saved) / 1e6}
    if any(bound.name == SPEED for bound in study.goal.bounds):
        from pilah.evaluation.costs import row_seconds

        # Its steps are the very records that were saved.
        costs |= costs_of(row_seconds(model, study.dataset.features), {})
    verdict = replace(holdout_result(study, trial, predictions), costs=costs)
    final = FinalFit(verdict, predictions, saved)
    study.artifacts.save_final(final, persistence.weight_files(model))
    study.models[trial.number] = model
    return final


def _check_unedited(trial: Trial, candidate: Candidate) -> None:
    """Refuse a trial whose code, which the study does not keep, is no longer what was scored."""
    imported = not any(name.startswith(OBJECT) for name in own_names(trial.settings))
    if trial.recipe and imported and trial.recipe["code"] != candidate.recipe["code"]:
        raise InputError(f"The code of trial {trial.number} has been edited since it was scored.")
