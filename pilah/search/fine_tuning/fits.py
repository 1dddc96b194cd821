"""Running one fine-tuned trial's fits on a worker, with checkpoints and within the time."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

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
from pilah.records import Setting, Trial
from pilah.search.fine_tuning.plan import Pace, chain_of, most_epochs
from pilah.search.objective import Objective
from pilah.search.study import Study
from pilah.spaces.steps import Candidate

CHECKPOINT_SECONDS = 60.0

_FEWEST_ROWS = 16
"""A fit from the pretrained weights sees so many rows, even if that overruns the time."""
_PROBED_ROWS = 160
"""About so many rows are predicted to learn which of several columns a model relies on."""
_EXTRA_EPOCHS = 1.5
"""Where time is left, final fits may have this many times the epochs of a trial cut short."""


class OutOfTimeError(Exception):
    """A fit was given up, because too little of it could be done in time."""


class Fits:
    """The fits of one fine-tuned trial. Each has all the cores, so no other job may be running."""

    def __init__(self, objective: Objective, number: int, candidate: Candidate) -> None:
        self._objective, self._study, self._number = objective, objective.study, number
        self._scheduler, self._candidate = objective.scheduler, candidate
        self.chain = chain_of(self._study.splits)
        self.most_epochs = self.most_epochs_of(self._study, candidate.params)
        self.costs: ModelCosts | None = None
        self.pace: Pace | None = None
        self._worker: int | None = None

    @staticmethod
    def most_epochs_of(study: Study, params: Mapping[str, Setting]) -> float:
        """The epochs that a trial with these settings gets if there is time."""
        by_size = most_epochs(len(study.splits.folds[0].train), study.truth.shape[1])
        return float(params.get("fine-tune.epochs") or by_size)

    def finals(self, trial: Trial) -> list[SplitResult]:
        """The results of the fit on all rows and of any on the holdout, in that order."""
        assert trial.epochs is not None
        done = [self.kept(fit) is not None for fit in self.chain]
        first = max((i for i, fit in enumerate(self.chain) if self._has_weights(fit)), default=0)
        results = {}
        for place, fit in enumerate(self.chain):
            if place < first and done[place]:
                continue
            if fit.after is None:  # The kept fit is lost, and a shorter one would be another model.
                results[fit.name] = self.run(fit, trial.epochs)
            else:
                epochs = min(self.most_epochs, _EXTRA_EPOCHS * trial.epochs)
                left = self._objective.budget.left
                results[fit.name] = self.run(fit, epochs, left, self.chain[place + 1 :])
        whole = results[self.chain[-1].name]
        judged = (self.kept(fit) for fit in self.chain if fit.name == "holdout")
        scores = (kept.scores for kept in judged if kept and kept.scores is not None)
        return [whole, *(replace(whole, scores=own) for own in scores)]

    def kept(self, fit: PlannedFit, weights: bool = False) -> KeptFit | None:
        """What is stored of the fit: its result, or its latest checkpoint."""
        return self._study.artifacts.fits.read(self._number, fit.name, weights)

    def run(
        self,
        fit: PlannedFit,
        epochs: float,
        seconds: Callable[[], float] = lambda: math.inf,
        later: Sequence[PlannedFit] = (),
        fewest_epochs: float = 0.0,
    ) -> SplitResult:
        """Carry out a fit or the rest of it, and store it. A worker that dies gets a second try.

        It has fewer `epochs` if that lets it and the `later` fits end within the `seconds` that are
        left. Raises OutOfTimeError if those are below `fewest_epochs`, and PilahError if it fails.
        """
        kept = self.kept(fit)
        if kept and kept.scores is not None and len(fit.valid) and self._is_continuable(fit):
            return SplitResult(kept.scores, kept.seconds, {}, {}, {}, {}, ())
        result = self._attempt(fit, epochs, seconds, later, fewest_epochs)
        if isinstance(result, Failure) and result.lost:
            result = self._attempt(fit, epochs, seconds, later, fewest_epochs)
        if isinstance(result, Failure):
            raise PilahError(result.reason)
        return result

    def measure(self, seconds: Callable[[], float] = lambda: math.inf) -> ModelCosts:
        """Learn the encoder's costs, and its pace if an earlier command has begun to train it."""
        if self.costs is None and isinstance(
            answer := self._start(self.chain[0], seconds), Failure
        ):
            raise PilahError(answer.reason)
        if self.pace is None and (kept := self.kept(self.chain[0])):
            self._note_pace(kept.seconds / kept.rows_seen)
        assert self.costs is not None
        return self.costs

    def _attempt(
        self,
        fit: PlannedFit,
        most: float,
        seconds: Callable[[], float],
        later: Sequence[PlannedFit],
        fewest: float,
    ) -> SplitResult | Failure:
        clock = self._scheduler.clock
        answer = self._start(fit, seconds if fewest else lambda: math.inf)
        kept = self.kept(fit)
        saved, seen, epochs, committed = clock(), kept.rows_seen if kept else 0, most, False
        while not isinstance(answer, Failure):
            if isinstance(answer, FineTuned):
                if answer.kept is not None:
                    self._keep(fit, answer.kept)
                    saved = clock()
                self._note_pace(answer.row_seconds)
                if answer.result is not None:
                    return answer.result
                seen = answer.rows_seen
                self._announce(fit, answer, epochs)
            if self.pace is not None:
                in_time = self.pace.epochs([fit, *later], seconds() + seen * self.pace.row_seconds)
                epochs = min(most, in_time, self.pace.epochs([fit], self._scheduler.longest))
                if epochs < fewest and not committed:
                    raise OutOfTimeError
                committed = True
            rows = max(round(fit.rows_for(epochs)), 0 if fit.after else _FEWEST_ROWS)
            due = clock() - saved >= CHECKPOINT_SECONDS
            answer = self._ask(ContinueFineTuning(rows, due), self._worker)
        return answer

    def _start(self, fit: PlannedFit, seconds: Callable[[], float]) -> ModelCosts | Failure:
        start = self.kept(fit, weights=True)
        if start is None or not start.weights:
            before = (self.kept(one, weights=True) for one in self.chain if one.name == fit.after)
            start = next(before, None)
            start = start and replace(start, rows_seen=0, seconds=0.0, scores=None)
        self._study.announce(f"loading {self._candidate.classifier.settings['model']}")
        task = StartFineTuning(
            self._candidate.classifier, fit, start, self._scheduler.executor.size, not self.costs
        )
        answer = self._ask(task, self._worker, seconds)
        if not isinstance(answer, Failure):
            self.costs = self.costs or answer
        return answer

    def _ask(
        self, task: Task, worker: int | None, seconds: Callable[[], float] = lambda: math.inf
    ) -> Any:
        answers: list[Any] = []
        self._scheduler.add(job := Job(task, answers.append, self._number, worker=worker))
        while not answers:
            if seconds() <= 0:
                self._scheduler.drop(self._number, grace=0)
                raise OutOfTimeError
            self._scheduler.work()
        self._worker = job.worker
        return answers[0]

    def _keep(self, fit: PlannedFit, kept: KeptFit) -> None:
        """Store a checkpoint or a result. Only the latest fit of the chain needs its weights."""
        store, in_chain = self._study.artifacts.fits, any(f.name == fit.name for f in self.chain)
        needed = in_chain or kept.scores is None
        store.save(self._number, fit.name, kept if needed else replace(kept, weights=b""))
        if fit.after and kept.scores is not None:
            store.drop_weights(self._number, fit.after)

    def _has_weights(self, fit: PlannedFit) -> bool:
        return self._study.artifacts.fits.has_weights(self._number, fit.name)

    def _is_continuable(self, fit: PlannedFit) -> bool:
        """Whether its weights are there if the next fit needs them."""
        names = [one.name for one in self.chain]
        rest = self.chain[names.index(fit.name) :] if fit.name in names else []
        return not rest or any(map(self._has_weights, rest))

    def _note_pace(self, row_seconds: float | None) -> None:
        if row_seconds is not None and self.costs is not None:
            study = self._study
            probed = len(study.test or ()) + _PROBED_ROWS * (len(study.dataset.schema.columns) > 1)
            self.pace = Pace(row_seconds, sum(self.costs.step_bytes.values()), probed)

    def _announce(self, fit: PlannedFit, progress: FineTuned, epochs: float) -> None:
        folds = {fold.name: f"fold {i}" for i, fold in enumerate(self._study.splits.folds, 1)}
        rows = folds.get(fit.name, "all rows" if fit.name == "all" else "the searched rows")
        if progress.rows_predicted:
            doing = f"predicting ({progress.rows_predicted / len(fit.valid):.0%})"
        else:
            share = min(progress.rows_seen / max(fit.rows_for(epochs), 1), 1)
            doing = f"{share:.0%}" + ("" if fit.after else f" of {epochs:.1f} epochs")
        self._study.announce(f"fine-tuning on {rows}: {doing}")
