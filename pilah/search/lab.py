"""A stored study opened for work. Predictions that its folder lacks are computed again."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pilah.errors import InputError, PilahError
from pilah.evaluation.aim import Aim, Scores
from pilah.records import Array, Listener, Predictions, Setting, Trial
from pilah.search.crew import Crew
from pilah.search.folder import Final, Folder, Inputs
from pilah.search.history import Archive, History
from pilah.search.inline import Inline
from pilah.search.tasks import ComputePiece, Failure, FitHead, FitSplit, Precomputed, Task, Workload
from pilah.spaces.assembly import assemble
from pilah.spaces.components import SLOTS
from pilah.spaces.custom import is_custom
from pilah.spaces.steps import Candidate, Step

if TYPE_CHECKING:
    from pilah.models.model import Model

_PIECE_ROWS = 256


class Lab:
    def __init__(
        self, history: History, inputs: Inputs, crew: Crew, listeners: Sequence[Listener] = ()
    ) -> None:
        self.history, self.study, self.inputs, self.crew = history, history.study, inputs, crew
        self.dataset, self.plan = inputs.dataset, inputs.plan
        self.folder = Folder(history.folder, history.study)
        self.aim = Aim.of(self.study.metric, self.study.require, self.study.schema)
        self.truth = self.dataset.targets[self.plan.rows]
        """The classes of the rows that `validation` predicts."""
        self.scored_folds = self.aim.metric.joined_folds(self.truth, self.plan.fold_slices)
        """The slices of those rows that give a trial its fold scores."""
        self.models: dict[int, Model] = {}
        self.shared_seconds: dict[str, float] = {}
        """What each step that runs once for all splits took, by key."""
        self._listeners = listeners
        self._precomputed: set[str] = set()
        crew.executor.share(Workload(self.study, self.dataset, self.plan))

    @classmethod
    def open(cls, name: str, storage: str | None = None) -> Self:
        """Open a study for reading, with this process as its only worker."""
        history = Archive(storage).open(name)
        return cls(history, Folder(history.folder, history.study).inputs(), Crew(Inline()))

    def trial(self, number: int) -> Trial:
        """A complete trial. Raises InputError for any other number."""
        trial = self.history.trials.get(number)
        if trial is None or trial.state != "complete":
            state = "does not exist" if trial is None else f"is {trial.state}"
            raise InputError(
                f"Trial {number} of {self.study.name} {state}. "
                f"Choose a complete one from `pilah trials {self.study.name}`."
            )
        return trial

    def final(self) -> Final | None:
        """The winner's final fit, if the last search got that far."""
        ranked = self.history.ranked()
        return self.folder.final(ranked[0].number) if ranked else None

    def model(self, final: Final) -> Model:
        """The model of a final fit. Foreign types are trusted only if its space brought some."""
        from pilah.models import saving

        number = final.verdict.trial
        if number not in self.models:
            members = self.history.trials[number].members or (number,)
            params = [self.history.trials[member].params for member in members]
            own = any(is_custom(str(one.get(slot))) for one in params for slot in SLOTS)
            trust = saving.foreign_types(final.model) if own else []
            self.models[number] = saving.loads(final.model, trust)
        return self.models[number]

    def candidate(self, number: int) -> Candidate:
        return assemble(self.history.trials[number].params, self.study.schema, self.inputs.lists)

    def score(self, predictions: Predictions) -> Scores:
        """How a trial's out-of-fold predictions meet the study's goal."""
        return self.aim.score(self.truth, predictions, self.plan.fold_slices, self.study.repeats)

    def record(self, trial: Trial) -> None:
        self.history.finish(trial)
        for listener in self._listeners:
            listener.trial_finished(trial)

    def announce(self, status: str) -> None:
        for listener in self._listeners:
            listener.status_changed(status)

    def start(self, tasks: Sequence[Task], what: str) -> Callable[[], list[Any]]:
        """Start tasks that the study cannot do without. Call the result to wait for theirs."""
        results = self.crew.submit(tasks)

        def collect() -> list[Any]:
            while len(results) < len(tasks):
                self.announce(f"{what} ({len(results) / len(tasks):.0%})")
                self.crew.work()
                if failure := next((r for r in results.values() if isinstance(r, Failure)), None):
                    raise PilahError(f"Failed while {what}. {failure.reason}")
            return [results[index] for index in range(len(tasks))]

        return collect

    def prepare(self, candidate: Candidate) -> None:
        """Give the workers the outputs of the candidate's costly steps."""
        for step in candidate.classifier.walk():
            if step.costly and step.key not in self._precomputed:
                self.crew.executor.share(self.folder.precomputed(step.key) or self._compute(step))
                self._precomputed.add(step.key)

    def raw_scores(self, number: int) -> Array:
        """A candidate's out-of-fold scores, inner folds included."""
        scores = self.folder.scores(number)
        if scores is None:
            self.prepare(candidate := self.candidate(number))
            tasks = [FitSplit(candidate, split.name) for split in self.plan.folds + self.plan.inner]
            results = self.start(tasks, f"recomputing trial {number}")()
            scores = np.concatenate([result.scores for result in results])
            self.folder.save_trial(number, scores[: len(self.truth)].argmax(axis=2), scores)
        return scores

    def head_task(
        self, params: Mapping[str, Setting], members: Sequence[int], scored: bool = True
    ) -> FitHead:
        scores = np.array([self.raw_scores(number) for number in members])
        return FitHead(params, scores, tuple(self.candidate(n).columns for n in members), scored)

    def validation(self, number: int, probabilities: bool = False) -> Predictions:
        """A complete trial's out-of-fold predictions, for the rows in `plan.rows`."""
        trial, predicted = self.trial(number), self.folder.predicted(number)
        if predicted is not None and not probabilities:
            return Predictions(predicted)
        if predicted is not None and trial.members:
            stored = self.folder.scores(number)
            if stored is not None:
                return Predictions(predicted, stored.astype(np.float64))
        task = self.head_task(trial.params, trial.members or [number])
        return self.start([task], f"calibrating trial {number}")()[0][1]

    def _compute(self, step: Step) -> Precomputed:
        # Texts of like length go together, because an encoder pads each batch to its longest.
        names = list(next(step.walk()).settings["names"])
        order = np.argsort(sum(self.dataset.features[n].str.len().to_numpy() for n in names))[::-1]
        pieces = np.array_split(order, -(-len(order) // _PIECE_ROWS))
        results = self.start([ComputePiece(step, rows) for rows in pieces], "embedding texts")()
        rows = np.concatenate([rows for rows, _ in results])[np.argsort(order)]
        computed = Precomputed(step.key, rows, sum(seconds for _, seconds in results))
        self.folder.save_precomputed(computed)
        return computed
