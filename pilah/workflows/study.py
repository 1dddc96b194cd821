"""A study from its definition to its registered winner."""

from __future__ import annotations

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from filelock import FileLock

from pilah.errors import PilahError
from pilah.records import STORE, Interval, Listener, Study, Trial, Verdict, Version
from pilah.search.coordinator import Coordinator
from pilah.search.crew import Crew
from pilah.search.executor import Executor
from pilah.search.history import Archive, History, check_name
from pilah.search.lab import Lab
from pilah.text.sastrawi_release import check_sastrawi
from pilah.tracking import registry
from pilah.tracking.runs import Tracker, restore_runs, run_ids
from pilah.workflows.design import Design, check_same
from pilah.workflows.model_names import default_name
from pilah.workflows.outputs import protect_sources
from pilah.workflows.request import command_line

if TYPE_CHECKING:
    from pilah.search.folder import Final

_CLOSING_SECONDS = 1.3
_CLOSING_SECONDS_PER_ROW = 2.5e-6
_EXAMPLE_ROWS = 3
_NEEDED_AT_THE_END = ("pilah.tracking.packaging", "pilah.tracking.evidence", "pilah.reports.plots")


@dataclass(frozen=True, eq=False)
class Outcome:
    """Where a study stands after a search."""

    study: Study
    trials: tuple[Trial, ...]
    """All of them, best first."""
    verdict: Verdict
    model: Version | None
    fresh: bool
    """Whether this search registered that version, or found it there."""
    remark: str | None = None

    @property
    def best(self) -> Trial:
        return self.trials[0]

    @property
    def holdout(self) -> Interval | None:
        return self.verdict.holdout

    def __repr__(self) -> str:
        return f"Outcome({self.study.name!r}, {self.best.name!r}, {self.holdout}, {self.model})"


def conduct(design: Design, executor: Executor, listeners: Sequence[Listener]) -> Outcome:
    records, name = design.records, design.study.name
    check_name(name)
    if records.register:
        registry.check_name(design.study.model)
    if design.study.schema.names("text") and design.study.schema.language != "en":
        check_sastrawi()  # Otherwise every trial that stems would fail by itself.
    tracker = Tracker(records.experiment or design.study.data, design.tags, _NEEDED_AT_THE_END)
    archive = Archive(records.storage)
    with storage_faults(), archive.locked(name):
        history = _opened(archive, design.study)
        protect_sources(replace(design.study, name=history.study.name))
        listeners = [tracker, *listeners]
        lab = Lab(history, design.inputs, Crew(executor, design.fold_seconds), listeners)
        lab.folder.save_inputs(design.inputs)
        closing = _CLOSING_SECONDS + _CLOSING_SECONDS_PER_ROW * len(lab.dataset)
        budget = replace(design.budget, closing=lambda: closing + tracker.backlog_seconds())
        coordinator = Coordinator(lab, design.space, design.candidates, budget)
        with tracker:
            for listener in listeners:
                listener.study_opened(history.study, tuple(history.trials.values()))
            if tracker.check_access() and records.register:
                registry.check_writable(
                    records.model or default_name(design.study.model, design.study, lab.dataset)
                )
            remark = coordinator.run()
            outcome = _conclude(lab, tracker, design)
            remarks = filter(None, (remark, _renamed(design.study, outcome.model)))
            return replace(outcome, remark=" ".join(remarks) or None)


def register_trial(
    lab: Lab, name: str, trial: Trial, chosen: bool = False, *, named: bool = True
) -> tuple[Version, bool]:
    """The trial's version of the model, and whether it had to be made.

    Unless the user `named` the model, a name that other data has taken is passed over.
    """
    if named:
        return _register(lab, name, trial, chosen)
    _final(lab, trial)  # Fitted first, so that the lock is held briefly.
    with FileLock(STORE / "names.lock"):
        return _register(lab, default_name(name, lab.study, lab.dataset), trial, chosen)


def _register(lab: Lab, name: str, trial: Trial, chosen: bool) -> tuple[Version, bool]:
    from pilah.search.verdicts import evidence_of

    if (version := registry.registered(name, lab.study, trial, chosen)) is not None:
        return version, False
    final = _final(lab, trial)
    lab.announce("registering the model")
    winner = lab.final()
    restore_runs(lab.study, lab.history.ranked(), winner.verdict if winner else None, trial.number)
    model = lab.model(final)
    example = lab.dataset.features.head(_EXAMPLE_ROWS)
    evidence = evidence_of(lab, final)
    return registry.register(name, lab.study, trial, model, evidence, example, final.verdict), True


@contextmanager
def storage_faults() -> Iterator[None]:
    """Turn a full disk or a lost database into a message."""
    try:
        yield
    except Exception as error:
        from_database = type(error).__module__.startswith(("sqlalchemy.", "optuna.exceptions"))
        if not (isinstance(error, OSError) or from_database):
            raise
        cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
        denied = getattr(error, "errno", None) in (errno.EACCES, errno.EROFS)
        cure = "Go to a folder that you may write to" if denied else "Free some space"
        raise PilahError(
            f"Could not store the study: {cause}. No finished trial is lost. "
            f"{cure} or restore the storage, then run the same command to continue."
        ) from error


def _opened(archive: Archive, study: Study) -> History:
    history = archive.find(study.name)
    if history is None:
        return archive.create(study)
    check_same(history.study, study)
    return history


def _final(lab: Lab, trial: Trial) -> Final:
    from pilah.search.finishing import fit_final

    try:
        return lab.folder.final(trial.number) or fit_final(lab, trial)
    except PilahError as error:
        other = command_line("register", lab.study.name, "--trial", "N")
        raise PilahError(f"{error} Every trial is kept. To use another one: {other}") from error


def _conclude(lab: Lab, tracker: Tracker, design: Design) -> Outcome:
    ranked = lab.history.ranked()
    tracker.finish_importing()
    final = _final(lab, ranked[0])
    lab.announce("writing to MLflow")
    tracker.conclude(final.verdict, _plots(lab, final))
    lab.crew.executor.close()
    tracker.flush()
    version, fresh = None, False
    if design.records.register:
        named = design.records.model is not None
        version, fresh = register_trial(lab, design.study.model, ranked[0], named=named)
    ids = run_ids(lab.study)
    trials = tuple(replace(trial, run_id=ids.get(trial.number)) for trial in ranked)
    return Outcome(lab.study, trials, final.verdict, version, fresh)


def _renamed(study: Study, version: Version | None) -> str | None:
    if version is None or version.name == study.model:
        return None
    command = command_line("register", study.name, "--model", study.model)
    return (
        f"The model {study.model} was made from other data or for another label, so this one is "
        f"{version.name}. If it is meant to replace that one: {command}"
    )


def _plots(lab: Lab, final: Final) -> dict[str, bytes]:
    """The winner's plots on the rows that judged it."""
    from pilah.reports.plots import winner_plots
    from pilah.search.verdicts import held_out

    held = held_out(lab)
    if held is None or final.predictions is None:
        return winner_plots(lab.truth, lab.validation(final.verdict.trial, True), lab.study.schema)
    return winner_plots(
        held.targets, final.predictions.among(len(held.schema.classes)), held.schema
    )
