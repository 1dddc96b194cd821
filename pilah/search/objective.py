"""Cross-validation as the objective of a search: the folds' tasks and their predictions."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pilah.ensembles.partial import stacked
from pilah.ensembles.selection import best_encoder, shortlist
from pilah.errors import PilahError
from pilah.execution.inline import Inline
from pilah.execution.scheduler import Scheduler
from pilah.execution.tasks import (
    Failure,
    FitHead,
    FitSplit,
    SplitResult,
    Task,
    Workload,
)
from pilah.records import Array, Predictions, Setting
from pilah.search.budget import Budget
from pilah.search.embedding import embed
from pilah.search.study import Study
from pilah.spaces.steps import Candidate, Step

KEPT_SCORES = 36
_KEPT_BYTES = 100_000_000


class Objective:
    """Fits a study's candidates on its splits, through a scheduler, and gives their predictions.

    Without a scheduler it works in this process. Predictions that the study still keeps are read,
    and the others are computed again.
    """

    def __init__(
        self, study: Study, scheduler: Scheduler | None = None, budget: Budget | None = None
    ) -> None:
        self.budget = budget or Budget()
        self.study, self.scheduler = study, scheduler or Scheduler(Inline())
        self.n_rows, self.n_scores = len(study.dataset), len(study.scored_folds)
        self.shared_seconds: dict[str, float] = {}
        """What each step that runs once for all splits took, by the step's key."""
        self._slowest: dict[str, float] = {}
        self._runners: dict[str, set[str]] = defaultdict(set)
        self._precomputed: set[str] = set()
        self._has_guessed = False
        self._early: dict[str, dict[int, Any]] = {}
        """By candidate, where the result arrives of a fit on all rows that was started early."""
        stored = study.artifacts.path is not None
        dataset = replace(study.dataset, traces=None)  # They are bulky, and no task reads them.
        self.scheduler.executor.share(Workload(study.definition, dataset, study.splits, stored))

    def shared_cost(self, candidate: Candidate) -> float:
        """The seconds that its shared steps which have not run yet should take.

        Each is taken to be as slow as the slowest of its kind so far.
        """
        steps = (s for s in candidate.classifier.walk() if s.key not in self.shared_seconds)
        return sum(self._slowest.get(step.maker, 0.0) for step in steps)

    def has_run_everywhere(self, step: Step) -> bool:
        """Whether every worker has run this shared step, and so probably still has its output."""
        return len(self._runners[step.key]) >= self.scheduler.executor.size

    def note_shared(self, candidate: Candidate, result: SplitResult) -> None:
        """Learn how long the candidate's shared steps took, and where they ran."""
        seconds = result.shared
        self.shared_seconds |= seconds
        for step in (s for s in candidate.classifier.walk() if s.key in seconds):
            self._slowest[step.maker] = max(self._slowest.get(step.maker, 0), seconds[step.key])
            self._runners[step.key].add(result.runner)

    def start(self, tasks: Sequence[Task], what: str) -> Callable[[], list[Any]]:
        """Start tasks that the study cannot do without. Call the result to wait for theirs."""
        slots = [self._submitted(task) for task in tasks]

        def collect() -> list[Any]:
            while True:
                results = [slot[0] for slot in slots if slot]
                if failure := next((r for r in results if isinstance(r, Failure)), None):
                    raise PilahError(f"Failed while {what}. {failure.reason}")
                if len(results) == len(tasks):
                    return results
                self.study.announce(f"{what} ({len(results) / len(tasks):.0%})")
                self.scheduler.work()

        return collect

    def fit_leader_early(self) -> None:
        """Start fitting the best trial so far on all rows, as it will probably win. Only once."""
        if self._has_guessed or not (ranked := self.study.ranked()) or ranked[0].score is None:
            return
        leader, self._has_guessed = ranked[0], True
        if (
            not leader.members
            and leader.epochs is None
            and self.study.artifacts.final(leader.number) is None
        ):
            self.prepare(candidate := self.study.candidate(leader.number))
            task = FitSplit(candidate, self.study.splits.everything.name)
            self._early[candidate.key] = self.scheduler.submit([task])

    def prepare(self, candidate: Candidate, seconds: float = math.inf) -> bool:
        """Give the workers the outputs of the candidate's costly steps, such as embeddings.

        Returns False, as soon as that is clear, if computing one would take over `seconds`.
        """
        for step in candidate.classifier.walk():
            if step.costly and step.key not in self._precomputed:
                output = self.study.artifacts.precomputed(step.key)
                if not (output := output or embed(step, self.study, self.scheduler, seconds)):
                    return False
                self.scheduler.executor.share(output)
                self._precomputed.add(step.key)
        return True

    def head_task(
        self, params: Mapping[str, Setting], members: Sequence[int], scored: bool = True
    ) -> FitHead:
        """The task that fits a head on these trials' out-of-fold scores."""
        rows = len(self.study.splits.predicted_rows)
        scores = stacked([self.raw_scores(number) for number in members], rows)
        columns = tuple(self.study.candidate(number).columns for number in members)
        return FitHead(params, scores, columns, scored)

    def predictions(self, number: int, probabilities: bool = False) -> Predictions:
        """A complete trial's out-of-fold predictions, for the rows in `splits.rows`.

        A trial with a fine-tuned encoder may have them for the first folds only.
        """
        trial, artifacts = self.study.trial(number), self.study.artifacts
        if (predicted := artifacts.predicted(number)) is not None:
            if not probabilities:
                return Predictions(predicted)
            if trial.members and (stored := artifacts.scores(number)) is not None:
                return Predictions(predicted, stored.astype(np.float64))
        task = self.head_task(trial.params, trial.members or [number])
        return self.start([task], f"calibrating trial {number}")()[0][1]

    def trim_scores(self) -> None:
        """Keep the bulky scores only for the leading trials, and for possible ensemble members.

        Fine-tuned encoders keep theirs, which cost too much to compute again. Only the best keeps
        its fit, unless a leading ensemble holds another.
        """
        ranked = self.study.ranked()
        each = 4 * self.study.truth.size * self.study.definition.schema.n_classes
        kept = ranked[: np.clip(_KEPT_BYTES // each, 1, KEPT_SCORES)] + shortlist(ranked, np.inf)
        trials, artifacts = self.study.trials, self.study.artifacts
        encoders = {number for number, trial in trials.items() if trial.epochs is not None}
        artifacts.keep_scores({n for t in kept for n in (t.number, *t.members)} | encoders)
        used = {n for t in best_encoder(ranked) + ranked[:1] for n in (t.number, *t.members)}
        artifacts.fits.forget(trials.keys() - used)

    def raw_scores(self, number: int) -> Array:
        """A complete candidate's out-of-fold scores, as (rows, labels, classes)."""
        study = self.study
        if (scores := study.artifacts.scores(number)) is None:
            if study.trials[number].epochs is not None:
                raise PilahError(
                    f"The predictions of trial {number} are no longer in {study.artifacts.path}. "
                    "Search again under another --name."
                )
            self.prepare(candidate := study.candidate(number))
            tasks = [FitSplit(candidate, s.name) for s in study.splits.folds + study.splits.inner]
            results = self.start(tasks, f"recomputing trial {number}")()
            scores = np.concatenate([result.scores for result in results])
            study.artifacts.save_trial(number, scores[: len(study.truth)].argmax(axis=2), scores)
        return scores

    def _submitted(self, task: Task) -> dict[int, Any]:
        """Where the task's result will arrive, under the key 0."""
        if isinstance(task, FitSplit) and task.split == self.study.splits.everything.name:
            early = self._early.pop(task.candidate.key, None)
            if early is not None and not isinstance(early.get(0), Failure):
                return early
        return self.scheduler.submit([task])
