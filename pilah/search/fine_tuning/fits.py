"""Running one fine-tuned trial's fits on a worker, with checkpoints and within the time."""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from pilah.errors import PilahError
from pilah.execution.scheduler import Job
from pilah.execution.tasks import (
    ContinueFineTuning,
    Failure,
    FineTuned,
    KeptFit,
    ModelCosts,
    PlannedFit,
    SplitResult,
    StartFineTuning,
    Task,
)
from pilah.models.head import log_softmax
from pilah.records import Array, Trial
from pilah.search.fine_tuning.plan import Pace, Plan, most_epochs
from pilah.search.objective import Objective
from pilah.spaces.steps import Candidate

CHECKPOINT_SECONDS = 60.0

_FEWEST_ROWS = 16
"""A fit from the pretrained weights sees so many rows, even if that overruns the time."""
_PROBED_ROWS = 160
"""About so many rows are predicted to learn which of several columns a model relies on."""
_EXTRA_EPOCHS = 1.5
"""Where time is left, final fits may have this many times the epochs of a trial cut short."""


_Seconds: TypeAlias = Callable[[], float]
"""Tells how many are left."""


def no_limit() -> float:
    return math.inf


class OutOfTimeError(Exception):
    """A fit was given up, because too little of it could be done in time."""


class Fits:
    """The fits of one fine-tuned trial. Each has all the cores, so no other job may be running."""

    def __init__(self, objective: Objective, number: int, candidate: Candidate) -> None:
        self._objective, self._study, self._number = objective, objective.study, number
        self._scheduler, self._candidate = objective.scheduler, candidate
        self.plan = Plan.of(self._study)
        self.most_epochs = most_epochs(self._study, candidate.params)
        self.costs: ModelCosts | None = None
        self.pace: Pace | None = None
        self._worker: int | None = None

    def finals(self, trial: Trial, splits: Collection[str]) -> dict[str, SplitResult]:
        """The results of a complete trial's final fits on these splits, by the split's name."""
        assert trial.epochs is not None
        epochs = min(self.most_epochs, _EXTRA_EPOCHS * trial.epochs)
        left = self._objective.budget.left
        return {
            fit.name: self.run(fit, epochs, left) for fit in self.plan.final if fit.name in splits
        }

    def run(
        self, fit: PlannedFit, epochs: float, seconds: _Seconds, fewest_epochs: float = 0.0
    ) -> SplitResult:
        """The result of a fit, which is carried out and stored unless that has been done.

        It has fewer `epochs` if that lets it and the later fits end within the `seconds` that are
        left. Raises OutOfTimeError if those are below `fewest_epochs`, and PilahError if it fails.
        """
        kept = self.kept(fit)
        if kept and kept.scores is not None and len(fit.valid):
            return SplitResult(kept.scores, kept.seconds, {}, {}, {}, {}, ())
        return self._train(fit, epochs, seconds, fewest_epochs)

    def repeat_first(self, epochs: float, seconds: _Seconds) -> SplitResult | None:
        """Run the first fit again with its rows in another order, and average the weights.

        The mean predicts better than either and is no slower. It takes the first fit's place,
        unless its loss on the validation rows is higher, as after a fit that went astray.
        """
        first, store = self.plan.validating[0], self._study.artifacts.fits
        before = self.kept(first)
        assert before is not None
        assert before.scores is not None
        again = replace(first, name=f"{first.name}+{before.averaged}", repeat=before.averaged)
        result, truth = self.run(again, epochs, seconds), self._study.dataset.targets[first.valid]
        mean = self.kept(again, weights=True)
        gained = mean and mean.weights and _loss(result.scores, truth) < _loss(before.scores, truth)
        if mean and gained:
            spent, count = before.seconds + mean.seconds, before.averaged + 1
            mean = replace(mean, rows_seen=before.rows_seen, seconds=spent, averaged=count)
            store.save(self._number, first.name, mean)
            result = replace(result, fit_seconds=spent)
        store.drop_weights(self._number, again.name)
        return result if gained else None

    def kept(self, fit: PlannedFit, weights: bool = False) -> KeptFit | None:
        """What is stored of the fit: its result, or its latest checkpoint."""
        return self._study.artifacts.fits.read(self._number, fit.name, weights)

    def measure(self, seconds: _Seconds = no_limit) -> ModelCosts:
        """Learn the encoder's costs, and its pace if an earlier command has begun to train it."""
        first = self.plan.validating[0]
        if self.costs is None and (failure := self._load(first, None, seconds)):
            raise PilahError(failure.reason)
        if self.pace is None and (kept := self.kept(first)):
            self._note_pace(kept.seconds / kept.averaged / kept.rows_seen)
        assert self.costs is not None
        return self.costs

    def _train(
        self, fit: PlannedFit, epochs: float, seconds: _Seconds, fewest: float = 0.0
    ) -> SplitResult:
        """Carry out a fit or the rest of it. If its worker dies, it gets a second try."""
        result = self._attempt(fit, epochs, seconds, fewest)
        if isinstance(result, Failure) and result.lost:
            result = self._attempt(fit, epochs, seconds, fewest)
        if isinstance(result, Failure):
            raise PilahError(result.reason)
        return result

    def _attempt(
        self, fit: PlannedFit, most: float, seconds: _Seconds, fewest: float
    ) -> SplitResult | Failure:
        start = self._start_of(fit, most)
        if failure := self._load(fit, start, seconds if fewest else no_limit):
            return failure
        seen, epochs, saved = start.rows_seen if start else 0, most, self._scheduler.clock()
        del start  # Its weights are bulky.
        while True:
            if self.pace is not None:
                epochs = min(most, self._affordable(fit, self.pace, seen, seconds()))
                if epochs < fewest:
                    raise OutOfTimeError
                fewest = 0.0  # Once begun in earnest, a fit is finished.
            rows = max(round(fit.rows_for(epochs)), 0 if fit.after else _FEWEST_ROWS)
            due = self._scheduler.clock() - saved >= CHECKPOINT_SECONDS
            answer = self._ask(ContinueFineTuning(rows, due))
            if isinstance(answer, Failure):
                return answer
            if answer.kept is not None:
                self._keep(fit, answer.kept)
                saved = self._scheduler.clock()
            self._note_pace(answer.row_seconds)
            if answer.result is not None:
                return answer.result
            seen = answer.rows_seen
            self._announce(fit, answer, epochs)

    def _affordable(self, fit: PlannedFit, pace: Pace, seen: int, seconds: float) -> float:
        """The epochs that --time and --fold-timeout allow a fit that has seen so many rows."""
        in_time = pace.epochs([fit, *self.plan.after(fit)], seconds + seen * pace.row_seconds)
        return min(in_time, pace.epochs([fit], self._scheduler.longest))

    def _start_of(self, fit: PlannedFit, epochs: float) -> KeptFit | None:
        """Its checkpoint, or else the fit that it continues, which is made again if it is lost."""
        if (own := self.kept(fit, weights=True)) and own.weights:
            return own
        if (before := self.plan.before(fit)) is None:
            return None
        kept = self.kept(before, weights=True)
        if kept is None or not kept.weights or kept.scores is None:
            self._train(before, epochs, no_limit)
            kept = self.kept(before, weights=True)
        assert kept is not None
        return replace(kept, rows_seen=0, seconds=0.0, scores=None)

    def _load(self, fit: PlannedFit, start: KeptFit | None, seconds: _Seconds) -> Failure | None:
        step, threads = self._candidate.classifier, self._scheduler.executor.size
        self._study.announce(f"loading {step.settings['model']}")
        earlier = self.kept(self.plan.validating[0], weights=True) if fit.repeat else None
        mean = earlier.weights if earlier else b""
        answer = self._ask(
            StartFineTuning(step, fit, start, threads, not self.costs, mean), seconds
        )
        if isinstance(answer, Failure):
            return answer
        self.costs = self.costs or answer
        return None

    def _ask(self, task: Task, seconds: _Seconds = no_limit) -> Any:
        """The task's result, from the worker that had the last one."""
        answers: list[Any] = []
        self._scheduler.add(job := Job(task, answers.append, self._number, worker=self._worker))
        while not answers:
            if seconds() <= 0:
                self._scheduler.drop(self._number, grace=0)
                raise OutOfTimeError
            self._scheduler.work()
        self._worker = job.worker
        return answers[0]

    def _keep(self, fit: PlannedFit, kept: KeptFit) -> None:
        """Store a checkpoint or a result. A fit that has been continued needs no weights."""
        store = self._study.artifacts.fits
        needed = kept.scores is None or fit not in self.plan.further
        store.save(self._number, fit.name, kept if needed else replace(kept, weights=b""))
        if fit.after and kept.scores is not None:
            store.drop_weights(self._number, fit.after)

    def _note_pace(self, row_seconds: float | None) -> None:
        if row_seconds is not None and self.costs is not None:
            study = self._study
            probed = len(study.test or ()) + _PROBED_ROWS * (len(study.dataset.schema.columns) > 1)
            self.pace = Pace(row_seconds, sum(self.costs.step_bytes.values()), probed)

    def _announce(self, fit: PlannedFit, progress: FineTuned, epochs: float) -> None:
        names = {fold.name: f"fold {i}" for i, fold in enumerate(self._study.splits.folds, 1)}
        names |= {"holdout": "the searched rows", "all": "all rows"}
        rows = "fold 1 again" if fit.repeat else names.get(fit.name, "the earliest rows")
        if progress.rows_predicted:
            doing = f"predicting ({progress.rows_predicted / len(fit.valid):.0%})"
        else:
            share = min(progress.rows_seen / max(fit.rows_for(epochs), 1), 1)
            doing = f"{share:.0%}" + ("" if fit.after else f" of {epochs:.1f} epochs")
        self._study.announce(f"fine-tuning on {rows}: {doing}")


def _loss(scores: Array, truth: Array) -> float:
    """The log loss of raw scores."""
    return -float(np.take_along_axis(log_softmax(scores), truth[:, :, None], axis=2).mean())
