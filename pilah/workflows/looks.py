"""Scoring any of a study's trials on its holdout, and recording that the user has seen that."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from pilah.datasets.audit.findings import withheld_because
from pilah.errors import InputError, PilahError, storage_fault
from pilah.execution.executor import Executor
from pilah.execution.inline import Inline
from pilah.execution.scheduler import Scheduler
from pilah.records import Look, Trial
from pilah.reports.progress.status import StatusLine
from pilah.search.objective import Objective
from pilah.search.storage.artifacts import JudgedTrial
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.tracking.registry.champions import now
from pilah.tracking.runs.looks import log_looks
from pilah.workflows.registry import looked_rows

_WORKERS_PAY_SECONDS = 3.0
"""Fits that should take less run in this process, since workers take about as long to start."""


@dataclass(frozen=True, eq=False)
class HoldoutScores:
    """What `look_at_holdout` gives. Trials are named by their numbers."""

    judged: dict[int, JudgedTrial]
    """Each trial's `verdict`, as a winner has one, and its `predictions` for `Study.held_out`."""
    failures: dict[int, str]
    """Why each of the other trials could not be scored."""
    looks: tuple[Look, ...]
    """All the study's looks, this one included."""
    warnings: tuple[str, ...] = ()


def look_at_holdout(
    study: Study, numbers: Sequence[int], storage: Storage, probabilities: bool = True
) -> HoldoutScores:
    """Score complete trials on the holdout or the `--test` rows, fitted on the searched rows alone.

    A trial that has a final fit, as the winner does, gets that fit's very score. The others are
    fitted on all cores, with progress on standard error, and their predictions are kept, so that
    a second look fits and writes nothing. No final fit is made or changed. Unless the winner is
    the only trial, the look is recorded before this returns, and so before a score can be shown.

    A verdict's `holdout` is None, and its `metrics` are validation's, if the study's metric is
    undefined on these rows. Without `probabilities` some predictions may lack them, which saves
    fits. A test file may have classes of its own, for which `Predictions.among` makes room.

    Raises PilahError if no rows can judge the study, if the look cannot be recorded, or if none of
    the trials can be scored.
    """
    check_judgeable(study)
    trials, name = [study.trial(number) for number in dict.fromkeys(numbers)], study.definition.name
    probabilities |= study.goal.needs_probabilities
    judged = _kept(study, trials, probabilities)
    recorded = _new_look(study, list(judged)) is None and looked_rows.are_kept(study)
    if len(judged) == len(trials) and recorded:
        return HoldoutScores(judged, {}, study.store.looks())
    with _recording(name), storage.locked(name, cure="stop it first"), StatusLine(name) as status:
        # It is opened for reading, so that an encoder's fit here replaces none that a winner needs.
        study = Study.open(name, storage, listeners=[status])
        missing = [trial for trial in trials if trial.number not in judged]
        failures = _fit_and_keep(study, missing, storage, probabilities)
        if not (judged := _kept(study, trials, probabilities)):
            number = trials[0].number
            raise PilahError(f"Trial {number} of {name} cannot be scored. {failures[number]}")
        if look := _new_look(study, list(judged)):
            study.store.add_look(look)
        if not looked_rows.are_kept(study):
            looked_rows.keep(study, storage)
        scores = HoldoutScores(judged, failures, study.store.looks())
    try:
        log_looks(study.definition, scores.looks)
    except PilahError as error:
        warning = f"The look at the holdout of {name} is recorded, but not in MLflow. {error}"
        return replace(scores, warnings=(warning,))
    return scores


def check_judgeable(study: Study) -> None:
    """Raise InputError unless the study has a holdout or test rows that can be trusted."""
    name = study.definition.name
    if study.held_out is None:
        raise InputError(
            f"{name} kept no holdout, so it has validation scores only. Search again under another "
            "--name, with --holdout 0.2 or --test FILE."
        )
    if reason := withheld_because(study.test or study.dataset):
        raise InputError(f"No holdout score of {name} can be trusted. {reason}")


def _kept(study: Study, trials: Sequence[Trial], probabilities: bool) -> dict[int, JudgedTrial]:
    stored = ((trial.number, study.artifacts.judged(trial.number)) for trial in trials)
    return {
        number: judged
        for number, judged in stored
        if judged and (judged.predictions.probabilities is not None or not probabilities)
    }


def _new_look(study: Study, numbers: Sequence[int]) -> Look | None:
    """The look to record, unless these trials' scores are the headline or have been seen before."""
    winner = study.complete()[0].number
    seen = {winner, *(number for look in study.store.looks() for number in look.trials)}
    return None if seen.issuperset(numbers) else Look(now(), tuple(sorted(numbers)), winner)


def _fit_and_keep(
    study: Study, trials: Sequence[Trial], storage: Storage, probabilities: bool
) -> dict[int, str]:
    """Store these trials' holdout predictions. Returns why, for each trial that gave none."""
    from pilah.search.judging import judge_trials

    failures, folder = {}, storage.artifacts(study.definition, writable=True)
    with closing(_executor(study, trials)) as executor:
        objective = Objective(study, Scheduler(executor))
        for number, result in judge_trials(objective, trials, probabilities):
            if isinstance(result, str):
                failures[number] = result
            else:
                folder.save_judged(result)
    return failures


def _executor(study: Study, trials: Sequence[Trial]) -> Executor:
    from pilah.execution.local import LocalPool

    members = [study.trials[n] for n in {n for t in trials for n in t.members or [t.number]}]
    seconds = sum(member.fit_seconds / len(member.fold_scores) for member in members)
    slow = len(members) > 1 and seconds > _WORKERS_PAY_SECONDS
    return LocalPool(None) if slow or any(member.epochs for member in members) else Inline()


@contextmanager
def _recording(name: str) -> Iterator[None]:
    """Turn a read-only folder, a full disk or a database's refusal into a message."""
    try:
        yield
    except Exception as error:
        if (cause := storage_fault(error)) is None:
            raise
        raise PilahError(
            f"Could not write to the study {name}: {cause}. Other trials' holdout scores "
            "are shown only once the look is recorded there. Use a copy that you may write to."
        ) from error
