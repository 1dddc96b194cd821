"""A study's trials in Optuna's storage, which is the truth about them."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import TypeAlias

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.storages import BaseStorage
from optuna.trial import FrozenTrial, TrialState
from pydantic import TypeAdapter

from pilah.records import Look, SearchCall, Setting, StudyDefinition, Trial

Choices: TypeAlias = Mapping[str, tuple[BaseDistribution, Setting]]
"""A candidate's settings in Optuna's terms, each under a path that ends in the setting's name."""

Amend: TypeAlias = Callable[[Mapping[int, FrozenTrial]], BaseStorage]
"""Replaces the params and constraints of trials, by id, and gives the storage to go on with."""

_OUTRANKED = "constraints:outranked"
"""The attribute of a constraint. Optuna's `best_trial` passes over a trial for which it is 1."""
_TRIAL = TypeAdapter(Trial)
_LOOKS = TypeAdapter(tuple[Look, ...])
_SEARCHES = TypeAdapter(tuple[SearchCall, ...])
_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


class TrialStore:
    """One study's trials in an Optuna storage. Only the holder of the study's lock may write."""

    def __init__(
        self, storage: BaseStorage, study_id: int, definition: StudyDefinition, amend: Amend
    ) -> None:
        self.definition = definition
        self._storage, self._id, self._amend = storage, study_id, amend
        self._stored = storage.get_all_trials(study_id, deepcopy=False)
        lookup = storage.get_trial_id_from_study_id_trial_number
        self._ids = {
            s.number: lookup(study_id, s.number) for s in self._stored if not s.state.is_finished()
        }
        """The storage's own ids of the trials that are running."""
        self._count = len(self._stored)
        self.trials: dict[int, Trial] = {
            stored.number: _TRIAL.validate_python(stored.user_attrs["trial"])
            for stored in self._stored
            if "trial" in stored.user_attrs
        }
        """The finished ones, by number."""
        for number in definition.retired:
            trial = self.trials[number]
            shortfall = "is no longer in the space" if trial.score is not None else None
            self.trials[number] = replace(trial, retired=True, shortfall=shortfall)

    def __len__(self) -> int:
        """How many trials were ever begun, which is the next one's number."""
        return self._count

    def ranked(self) -> list[Trial]:
        return sorted(self.trials.values(), key=lambda trial: trial.rank)

    def looks(self) -> tuple[Look, ...]:
        """When other trials than the winner were scored on the holdout, oldest first."""
        return _LOOKS.validate_python(self._storage.get_study_user_attrs(self._id).get("looks", ()))

    def add_look(self, look: Look) -> None:
        record = _LOOKS.dump_python((*self.looks(), look), mode="json")
        self._storage.set_study_user_attr(self._id, "looks", record)

    def searches(self) -> tuple[SearchCall, ...]:
        """The searches that added trials and ran to their end, oldest first."""
        stored = self._storage.get_study_user_attrs(self._id).get("searches", ())
        return _SEARCHES.validate_python(stored)

    def add_search(self, call: SearchCall) -> None:
        record = _SEARCHES.dump_python((*self.searches(), call), mode="json")
        self._storage.set_study_user_attr(self._id, "searches", record)

    def recover(self) -> dict[int, dict[str, Setting]]:
        """Close trials whose results were written, and give the settings of those that were not."""
        open_trials = [stored for stored in self._stored if not stored.state.is_finished()]
        for stored in open_trials:
            if stored.number in self.trials:
                self._close(self.trials[stored.number])
        return {
            s.number: s.user_attrs["settings"] for s in open_trials if s.number not in self.trials
        }

    def begin(
        self, settings: Mapping[str, Setting], params: Mapping[str, Setting], choices: Choices
    ) -> int:
        """Record that a candidate is running, and return its trial's number."""
        attrs = {"settings": dict(settings)}
        template = optuna.trial.create_trial(state=TrialState.RUNNING, user_attrs=attrs)
        return self._create(template, params, choices)

    def finish(self, trial: Trial) -> None:
        """Record a begun trial's result, or in one write a whole trial with the next number."""
        record = _TRIAL.dump_python(trial, mode="json")
        if trial.number in self._ids:
            self._storage.set_trial_user_attr(self._ids[trial.number], "trial", record)
            self._close(trial)
        else:
            state, attrs = _STATES[trial.state], {"trial": record}
            template = optuna.trial.create_trial(state=state, value=trial.score, user_attrs=attrs)
            self._create(template, trial.params, {})
        self.trials[trial.number] = trial

    def align_with_ranking(self) -> None:
        """Make Optuna's `best_trial` the winner, and give any trial that lacks them its params.

        Optuna takes the highest value, whereas the ranking also heeds floors, ties and edits of the
        space. Values stay the true scores, and a trial that Optuna might prefer to the winner is
        marked as violating a constraint.
        """
        winner, changed = min(self.trials.values(), key=lambda t: t.rank, default=None), {}
        for stored in self._storage.get_all_trials(self._id, deepcopy=False):
            if winner is None or (trial := self.trials.get(stored.number)) is None:
                continue
            rival = trial.score is not None and trial.score >= (winner.score or 0.0)
            outranked = float(rival and trial is not winner)
            if (stored.params, stored.system_attrs.get(_OUTRANKED)) != (trial.params, outranked):
                choices = {
                    name: (stored.distributions[name], v) for name, v in stored.params.items()
                }
                trial_id = self._storage.get_trial_id_from_study_id_trial_number(
                    self._id, trial.number
                )
                changed[trial_id] = _described(stored, trial.params, choices, outranked)
        if changed:
            self._storage = self._amend(changed)

    def _create(
        self, template: FrozenTrial, params: Mapping[str, Setting], choices: Choices
    ) -> int:
        template.datetime_start = datetime.now()
        number, self._count = self._count, self._count + 1
        described = _described(template, params, choices, outranked=0.0)
        try:
            self._ids[number] = self._storage.create_new_trial(self._id, described)
        except ValueError:  # A database wants one distribution for each name, in all pipelines.
            self._ids[number] = self._storage.create_new_trial(self._id, template)
            self._storage = self._amend({self._ids[number]: described})
        return number

    def _close(self, trial: Trial) -> None:
        values = None if trial.score is None else [trial.score]
        self._storage.set_trial_state_values(self._ids[trial.number], _STATES[trial.state], values)


def _described(
    trial: FrozenTrial, params: Mapping[str, Setting], choices: Choices, outranked: float
) -> FrozenTrial:
    """A copy of Optuna's trial with these params, under the names that pilah shows."""
    drawn = {path.rpartition("/")[2]: choice for path, choice in choices.items()}
    trial = copy.copy(trial)
    trial.params = dict(params)
    trial.distributions = {name: _distribution(v, drawn.get(name)) for name, v in params.items()}
    trial.system_attrs = {**trial.system_attrs, _OUTRANKED: outranked}
    return trial


def _distribution(
    value: Setting, choice: tuple[BaseDistribution, Setting] | None
) -> BaseDistribution:
    """The distribution that a value was drawn from, or else one that holds only that value."""
    if choice and choice[1] == value:
        distribution = choice[0]
        if distribution.to_external_repr(distribution.to_internal_repr(value)) == value:
            return distribution
    if type(value) is int:
        return IntDistribution(value, value)
    if type(value) is float and math.isfinite(value):
        return FloatDistribution(value, value)
    return CategoricalDistribution([value])
