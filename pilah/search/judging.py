"""Judging any of a study's trials as its winner is judged: on the holdout, or the test file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pilah.errors import PilahError
from pilah.execution.tasks import Failure, FitSplit
from pilah.models.head import Head
from pilah.records import Predictions, Trial
from pilah.search.final_fit import FitResults, Members
from pilah.search.holdout import holdout_result
from pilah.search.objective import Objective
from pilah.search.storage.artifacts import JudgedTrial
from pilah.search.study import Study
from pilah.spaces.steps import Candidate

_Slot = dict[int, Any]
"""Where the scheduler puts a task's result, under the key 0."""


@dataclass(frozen=True, eq=False)
class _Started:
    """A trial whose tasks are in the scheduler's hands."""

    trial: Trial
    members: Members
    fits: dict[Candidate, _Slot]
    head: _Slot | None
    """None if the trial is left uncalibrated."""

    @property
    def done(self) -> bool:
        return all(self.fits.values()) and (self.head is None or bool(self.head))


def judge_trials(
    objective: Objective, trials: Sequence[Trial], probabilities: bool
) -> Iterator[tuple[int, JudgedTrial | str]]:
    """Each trial's number with its result, or with why it has none, in the order that they end.

    Ensembles share the fits of their members. Unless `probabilities` are wanted, a trial whose
    out-of-fold scores are no longer kept gets none: calibrating it would take a fit for each fold,
    and changes no prediction.
    """
    study, waiting = objective.study, []
    fits: dict[str, _Slot] = {}
    for trial in trials:
        try:
            waiting.append(_start(objective, trial, fits, probabilities))
        except PilahError as error:
            yield trial.number, str(error)
    del fits  # A fit on all rows is bulky, and is now freed with the last trial that needs it.
    while waiting:
        study.announce(f"fitting trials: {len(trials) - len(waiting)} of {len(trials)} done")
        objective.scheduler.work()
        idle = all(one.done for one in waiting)
        for one in [one for one in waiting if one.done]:
            if idle or not any(candidate.fine_tuned for candidate in one.members.candidates):
                waiting.remove(one)
                yield one.trial.number, _finish(objective, one)


def _judged_split(study: Study) -> str:
    """A test file judges the fit on all rows, and the holdout the fit on the others."""
    return (study.splits.holdout if study.test is None else study.splits.everything).name


def _start(
    objective: Objective, trial: Trial, fits: dict[str, _Slot], probabilities: bool
) -> _Started:
    """Submit the trial's tasks, other than the `fits` that an earlier trial has submitted."""
    study, submit = objective.study, objective.scheduler.submit
    members, head = Members.of(study, trial), None
    study.announce(f"starting trial {trial.number}")
    if probabilities or trial.members or study.artifacts.scores(trial.number) is not None:
        head = submit([objective.head_task(trial.params, members.numbers, scored=False)])
    ordinary = [candidate for candidate in members.candidates if not candidate.fine_tuned]
    for candidate in ordinary:
        if candidate.key not in fits:
            objective.prepare(candidate)
            fits[candidate.key] = submit([FitSplit(candidate, _judged_split(study))])
    return _Started(trial, members, {c: fits[c.key] for c in ordinary}, head)


def _finish(objective: Objective, started: _Started) -> JudgedTrial | str:
    study, members, split = objective.study, started.members, _judged_split(objective.study)
    for slot in filter(None, (*started.fits.values(), started.head)):
        if isinstance(slot[0], Failure):
            return slot[0].reason
    results: FitResults = {(c, split): slot[0] for c, slot in started.fits.items()}
    heads = started.head[0][0].heads if started.head else _uncalibrated(study)
    try:
        results |= members.fine_tune(objective, [split])
        if study.test is None:
            predictions = members.holdout_predictions(results, heads)
        else:
            predictions = members.model(results, heads).predict_with_proba(study.test.features)
    except PilahError as error:
        return str(error)
    except Exception as error:  # A user's own estimator may raise anything on a test file's rows.
        return f"{type(error).__name__}: {error}"
    if started.head is None:
        predictions = Predictions(predictions.predicted)
    return JudgedTrial(holdout_result(study, started.trial, predictions), predictions)


def _uncalibrated(study: Study) -> list[Head]:
    """For each label, the head that passes one candidate's scores on as they are."""
    schema = study.definition.schema
    biases = (np.zeros(len(schema.classes_of(label))) for label in range(len(schema.labels)))
    return [Head(np.ones(1), np.ones(1), zeros, zeros) for zeros in biases]
