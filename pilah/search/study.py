"""A study as it is stored: what it is, what it was given, and its trials so far."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

from pilah.errors import InputError
from pilah.evaluation.goal import Goal, ValidationScores
from pilah.evaluation.splits import folds_within
from pilah.records import Dataset, Listener, Predictions, Trial
from pilah.search.storage.artifacts import ArtifactStore, FinalFit, StudyInputs
from pilah.search.storage.studies import Storage
from pilah.search.storage.trials import TrialStore
from pilah.spaces.assembly import assemble
from pilah.spaces.own.parts import OwnParts
from pilah.spaces.own.steps import own_names
from pilah.spaces.steps import Candidate

if TYPE_CHECKING:
    from pilah.models.model import Model


class Study:
    """A study's definition, rows, splits and trials. It fits nothing; an `Objective` does that."""

    def __init__(
        self,
        store: TrialStore,
        artifacts: ArtifactStore,
        inputs: StudyInputs,
        listeners: Sequence[Listener] = (),
    ) -> None:
        self.store, self.artifacts, self._listeners = store, artifacts, listeners
        self.definition, self.trials = store.definition, store.trials
        self.dataset, self.splits, self.test = inputs.dataset, inputs.splits, inputs.test
        goal = Goal.of(self.definition.metric, self.definition.require, self.definition.schema)
        self.goal = goal.for_groups(self.splits.group_ids)
        self.truth = self.dataset.targets[self.splits.rows]
        """The classes of the rows whose out-of-fold predictions are scored."""
        self.scored_folds = self.goal.metric.joined_folds(self.truth, self.splits.fold_slices)
        """The slices of those predictions that give a trial its fold scores."""
        self.models: dict[int, Model] = {}
        """The final models that are in memory, by trial."""
        self.lists = inputs.lists
        self._own: dict[object, OwnParts] = {None: OwnParts()}

    @classmethod
    def open(
        cls, name: str, storage: Storage, writable: bool = False, listeners: Sequence[Listener] = ()
    ) -> Self:
        """Open a stored study. Unless it is `writable`, nothing done with it changes the store."""
        store = storage.open(name)
        artifacts = storage.artifacts(store.definition, writable)
        if (inputs := artifacts.inputs()) is None:
            raise InputError(
                f"The rows of the study {store.definition.name} are not in {artifacts.path}. "
                f"Go to the folder where it ran, or continue it here: {store.definition.command}"
            )
        return cls(store, artifacts, inputs, listeners)

    @cached_property
    def held_out(self) -> Dataset | None:
        """The rows that judge a winner: the test file's, or the holdout."""
        rows = self.splits.holdout.valid
        return self.dataset[rows] if self.test is None and len(rows) else self.test

    def ranked(self) -> list[Trial]:
        """The finished trials that its space holds, best first."""
        return [trial for trial in self.store.ranked() if not trial.retired]

    def trial(self, number: int) -> Trial:
        """A complete trial. Raises InputError for any other number."""
        trial, name = self.trials.get(number), self.definition.name
        if trial is None or trial.state != "complete":
            state = "does not exist" if trial is None else f"is {trial.state}"
            raise InputError(
                f"Trial {number} of {name} {state}. "
                f"Choose a complete one from `pilah trials {name}`."
            )
        return trial

    def complete(self) -> list[Trial]:
        """The complete trials, best first. Raises InputError if there is none."""
        if trials := [trial for trial in self.ranked() if trial.state == "complete"]:
            return trials
        name, command = self.definition.name, self.definition.command
        raise InputError(f"{name} has no complete trial. Continue it: {command}")

    def candidate(self, number: int) -> Candidate:
        settings = self.trials[number].settings
        if (digest := settings.get("objects")) not in self._own:
            self._own[digest] = OwnParts(self.artifacts.objects(str(digest)))
        return assemble(settings, self.definition.schema, self.lists, self._own[digest])

    def keep(self, own: OwnParts) -> None:
        """Store a space's Python objects, so that another process can fit its trials again."""
        if own.objects:
            self._own[own.digest] = own
            self.artifacts.save_objects(own.digest, own.objects)

    def score(self, predictions: Predictions) -> ValidationScores:
        """How a trial's out-of-fold predictions meet the study's goal."""
        folds = folds_within(self.splits.fold_slices, len(predictions))
        repeats = math.ceil(len(folds) / self.definition.folds)
        return self.goal.score(self.truth[: len(predictions)], predictions, folds, repeats)

    def final(self) -> FinalFit | None:
        """The winner's final fit, if the last search got that far."""
        ranked = self.ranked()
        return self.artifacts.final(ranked[0].number) if ranked else None

    def model(self, final: FinalFit) -> Model:
        """The model of a final fit. Foreign types are trusted only if its space brought some."""
        from pilah.migration.models import loads, needed_trust

        number = final.verdict.trial
        if number not in self.models:
            members = self.trials[number].members or (number,)
            own = any(own_names(self.trials[member].settings) for member in members)
            trust = needed_trust(final.model) if own else []
            self.models[number] = loads(final.model, trust, partial(self.artifacts.weights, number))
        return self.models[number]

    def record(self, trial: Trial) -> None:
        """Store a finished trial, and then tell the listeners."""
        self.store.finish(trial)
        for listener in self._listeners:
            listener.trial_finished(trial)

    def announce(self, status: str) -> None:
        for listener in self._listeners:
            listener.status_changed(status)
