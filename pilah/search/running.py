"""A trial while its folds are being fitted, and the record that it ends as."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from pilah.ensembles.costs import with_costs
from pilah.ensembles.partial import stacked
from pilah.evaluation.splits import folds_within
from pilah.execution.scheduler import Job
from pilah.execution.tasks import Failure, FitSplit, MeasureModel, ModelCosts, SplitResult, Task
from pilah.records import Array, Predictions, State, Trial
from pilah.search.objective import Objective
from pilah.search.study import Study
from pilah.spaces.steps import Candidate

_SHARED_AGAIN = 0.4
"""After several folds, most workers have a shared step cached, and it costs only this share."""
_STORING_ENCODER = 10.0
"""The seconds that it takes to make an encoder's weights part of a model, and to register it."""
_LEADING = 5


def scored(trial: Trial, study: Study, predictions: Predictions) -> Trial:
    """The trial with the scores of these predictions. Raises ValueError if it can have none."""
    scores = study.score(predictions)
    if len(predictions) < len(study.truth):
        folds = len(folds_within(study.splits.fold_slices, len(predictions)))
        name = f"{trial.name}, on {folds} of {len(study.splits.folds)} folds"
        trial = replace(
            trial, name=name, partial=True, handicap=_handicap(study, len(scores.folds))
        )
    return replace(
        trial,
        score=float(np.mean(scores.folds)),
        std=None if trial.partial and not scores.folds[1:] else float(np.std(scores.folds)),
        fold_scores=scores.folds,
        metrics=scores.metrics,
        shortfall=scores.shortfall,
        narrow=scores.narrow,
    )


def predictions_from(scores: Array, study: Study) -> Predictions:
    """One candidate's predictions, from its raw out-of-fold scores."""
    if not study.goal.needs_probabilities:
        return Predictions(scores[: len(study.truth)].argmax(axis=2))
    from pilah.ensembles.fitting import OutOfFoldScores, cross_fit

    truth = study.dataset.targets[study.splits.predicted_rows]
    padded = stacked([scores], len(truth))
    own = OutOfFoldScores(padded, np.zeros((1, len(truth)), bool), truth)
    return cross_fit({}, own, study.splits, study.goal, study.definition.seed)


def _handicap(study: Study, folds: int) -> float:
    """How much less the leading trials score on their first folds than on all of them.

    It is worked out once, so that trials of the same folds rank by their scores alone.
    """
    complete = [trial for trial in study.ranked() if trial.score is not None]
    if alike := [trial for trial in complete if len(trial.fold_scores) == folds]:
        return alike[0].handicap
    whole = [t.fold_scores for t in complete if len(t.fold_scores) == len(study.scored_folds)]
    leading = np.array(whole[:_LEADING])
    return float(leading.mean() - leading[:, :folds].mean()) if whole else 0.0


class RunningTrial:
    """One candidate's cross-validation. It shows the search loop only scores and costs.

    `thresholds` are the mean scores that it needs after each fold in order not to be pruned. They
    are fixed at the start, so that the order in which other trials finish changes nothing.
    """

    def __init__(
        self,
        objective: Objective,
        number: int,
        candidate: Candidate,
        thresholds: tuple[float, ...] = (),
    ) -> None:
        self.number, self.candidate = number, candidate
        self.stopped: Trial | None = None
        """Its record, once it has failed or been pruned."""
        self._objective, self._study, self._thresholds = objective, objective.study, thresholds
        self._scheduler, self._started = objective.scheduler, time.time()
        self._splits = self._study.splits.folds + self._study.splits.inner
        self._tasks: list[Task] = [FitSplit(candidate, split.name) for split in self._splits]
        self._tasks += [MeasureModel(candidate)] if self._study.goal.bounds else []
        self._costs: ModelCosts | None = None
        self._queued = 0
        self._results: dict[int, SplitResult] = {}
        self._fold_scores: list[float] = []

    def queue(self, report: Callable[[Self], None], first_only: bool = False) -> None:
        """Queue the first split, or all that are not queued yet. `report` is called after each."""
        self._objective.prepare(self.candidate)
        for position in range(self._queued, 1 if first_only else len(self._tasks)):
            done = partial(self._take, report, position)
            self._scheduler.add(Job(self._tasks[position], done, self.number, position))
            self._queued += 1

    @property
    def finished(self) -> bool:
        return len(self._results) + bool(self._costs) == len(self._tasks)

    @property
    def seconds_left(self) -> float:
        """How long its splits that have not started should take, on all workers."""
        waiting = len(self._tasks) - len(self._results) - bool(self._costs)
        waiting -= len(self._scheduler.ages(self.number))
        rounds = math.ceil(waiting / self._scheduler.executor.size)
        return rounds * self._seconds(len(self._splits[0].train), len(self._splits[0].valid))

    @property
    def refit_seconds(self) -> float:
        """How long its final fits should take on one worker, without their shared steps."""
        holdout, test = self._study.splits.holdout, self._study.test
        seconds = self._seconds(len(self._study.dataset), 0 if test is None else len(test))
        if len(holdout.valid):
            seconds += self._seconds(len(holdout.train), len(holdout.valid))
        return seconds

    @property
    def refit_shared(self) -> dict[str, float]:
        """How long each shared step should take in its final fits, by the step's key."""
        known, seconds = self._objective.shared_seconds, {}
        for step in self.candidate.classifier.walk():
            if step.costly:
                seconds[step.key] = _STORING_ENCODER
            elif step.key in known:
                cached = len(self._splits) > 1 or self._objective.has_run_everywhere(step)
                seconds[step.key] = (_SHARED_AGAIN if cached else 1.0) * known[step.key]
        return seconds

    def ended(self, state: State, reason: str | None = None) -> Trial:
        results = list(self._results.values())
        shared = max((result.shared_seconds for result in results), default=0.0)
        return Trial(
            self.number,
            state,
            self.candidate.name,
            self.candidate.params,
            fold_scores=tuple(self._fold_scores),
            fit_seconds=shared + sum(result.fit_seconds for result in results),
            reason=reason,
            recipe=self.candidate.recipe,
            started=self._started,
            finished=time.time(),
        )

    def completed(self) -> Trial:
        """Score the trial and store its predictions, which must be done before it is recorded."""
        study = self._study
        scores = np.concatenate([self._results[i].scores for i in range(len(self._splits))])
        predictions = predictions_from(scores, study)
        try:
            trial = scored(self.ended("complete"), study, predictions)
        except ValueError as error:
            return self.ended("failed", str(error))
        study.artifacts.save_trial(self.number, predictions.predicted, scores)
        costs = self._costs or ModelCosts(self._mean_step_seconds(), {})
        return replace(
            with_costs(trial, costs.step_seconds, costs.step_bytes, study.goal.bounds),
            refit_seconds=self.refit_seconds,
            refit_shared=self.refit_shared,
            resampled=self._results[0].resampled,
        )

    def _mean_step_seconds(self) -> dict[str, float]:
        each = [result.step_seconds for result in self._results.values()]
        return {key: float(np.mean([seconds[key] for seconds in each])) for key in each[0]}

    def _take(
        self,
        report: Callable[[Self], None],
        position: int,
        result: SplitResult | ModelCosts | Failure,
    ) -> None:
        if isinstance(result, Failure):
            self.stopped = self.ended("failed", result.reason)
        elif isinstance(result, ModelCosts):
            self._costs = result
        else:
            self._results[position] = result
            self._objective.note_shared(self.candidate, result)
            if reason := self._below_threshold():
                self.stopped = self.ended("pruned", reason)
        report(self)

    def _below_threshold(self) -> str | None:
        """Score the folds that are done, in order. Returns the reason if they prune the trial."""
        study = self._study
        while (fold := len(self._fold_scores)) < len(self._thresholds):
            rows, slices = study.scored_folds[fold], enumerate(study.splits.fold_slices)
            parts = [i for i, part in slices if rows.start <= part.start < rows.stop]
            if not all(i in self._results for i in parts):
                break
            predicted = np.concatenate([self._results[i].scores for i in parts]).argmax(axis=2)
            self._fold_scores.append(study.goal.metric(study.truth[rows], Predictions(predicted)))
            if (mean := np.mean(self._fold_scores)) < (needed := self._thresholds[fold]):
                return f"{mean:.3f} after fold {fold + 1}, where {needed:.3f} was needed."
        return None

    def _seconds(self, train: int, valid: int) -> float:
        """How long a fit on so many rows, and predictions for so many, should take."""
        results = self._results.values()
        growth = (train / len(self._splits[0].train)) ** self.candidate.growth
        fitting = growth * np.mean([result.fit_seconds for result in results])
        shared_row = max(r.shared_seconds for r in results) / len(self._study.dataset)
        own_row = float(np.mean([r.row_seconds for r in results])) - shared_row
        return float(fitting + valid * max(own_row, 0))
