"""A study's trials in Optuna's storage, which is the truth about them."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

import optuna
from optuna.distributions import BaseDistribution
from optuna.storages import BaseStorage
from optuna.trial import FrozenTrial, TrialState
from pydantic import TypeAdapter

from pilah.records import Look, SearchCall, Setting, StudyDefinition, Trial

_TRIAL = TypeAdapter(Trial)
_LOOKS = TypeAdapter(tuple[Look, ...])
_SEARCHES = TypeAdapter(tuple[SearchCall, ...])
_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


class TrialStore:
    """One study's trials in an Optuna storage. Only the holder of the study's lock may write."""

    def __init__(self, storage: BaseStorage, study_id: int, definition: StudyDefinition) -> None:
        self.definition = definition
        self._storage, self._id = storage, study_id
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
        self, params: Mapping[str, Setting], choices: Mapping[str, tuple[BaseDistribution, Setting]]
    ) -> int:
        """Record in one write that a candidate is running, and return its trial's number."""
        return self._create(
            optuna.trial.create_trial(
                state=TrialState.RUNNING,
                params={name: value for name, (_, value) in choices.items()},
                distributions={name: domain for name, (domain, _) in choices.items()},
                user_attrs={"settings": dict(params)},
            )
        )

    def finish(self, trial: Trial) -> None:
        """Record a begun trial's result, or in one write a whole trial with the next number."""
        record = _TRIAL.dump_python(trial, mode="json")
        if trial.number in self._ids:
            self._storage.set_trial_user_attr(self._ids[trial.number], "trial", record)
            self._close(trial)
        else:
            state, attrs = _STATES[trial.state], {"trial": record}
            self._create(
                optuna.trial.create_trial(state=state, value=trial.score, user_attrs=attrs)
            )
        self.trials[trial.number] = trial

    def _create(self, template: FrozenTrial) -> int:
        template.datetime_start = datetime.now()
        number, self._count = self._count, self._count + 1
        self._ids[number] = self._storage.create_new_trial(self._id, template)
        return number

    def _close(self, trial: Trial) -> None:
        values = None if trial.score is None else [trial.score]
        self._storage.set_trial_state_values(self._ids[trial.number], _STATES[trial.state], values)
