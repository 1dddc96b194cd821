"""A study from its definition to its registered winner."""

from __future__ import annotations

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from filelock import FileLock

from pilah.displayed import Displayed
from pilah.errors import PilahError, storage_fault
from pilah.execution.executor import Executor
from pilah.records import (
    STORE,
    Array,
    HoldoutResult,
    Interval,
    Listener,
    StudyDefinition,
    Trial,
    Version,
    Yardstick,
)
from pilah.reports.tables.leaderboard import leaderboard
from pilah.search.objective import Objective
from pilah.search.storage.studies import Storage
from pilah.tracking.registry import registration
from pilah.tracking.runs.looks import log_looks
from pilah.tracking.runs.sync import log_result, restore_runs, run_ids
from pilah.tracking.runs.tracker import Tracker
from pilah.workflows.outputs import protect_sources
from pilah.workflows.registry.looked_rows import chosen_after_look
from pilah.workflows.search.design import Design
from pilah.workflows.search.hint import semantic_hint
from pilah.workflows.search.model_names import default_name
from pilah.workflows.search.optimizing import open_study, optimize
from pilah.workflows.search.request import command_line
from pilah.workflows.search.yardstick import measure, own_budget

if TYPE_CHECKING:
    from pandas import DataFrame

    from pilah.search.storage.artifacts import FinalFit

_CLOSING_SECONDS = 1.3
_CLOSING_SECONDS_PER_ROW = 2.5e-6
_NEEDED_AT_THE_END = (
    "pilah.tracking.serving.packaging",
    "pilah.tracking.registry.evidence",
    "pilah.reports.plots.winner",
)


@dataclass(frozen=True, eq=False, repr=False)
class SearchResult(Displayed):
    """Where a study stands after a search."""

    study: StudyDefinition
    trials: tuple[Trial, ...]
    """All of them, best first."""
    verdict: HoldoutResult
    model: Version | None
    fresh: bool
    """Whether this search registered that version, or found it there."""
    remark: str | None = None
    plots: dict[str, bytes] = field(default_factory=dict)
    """PNG files by name: the winner's confusion matrix and ROC curves, on the judged rows."""
    folds: tuple[tuple[Array, Array], ...] = ()
    """Each fold's training and validation rows, by position in the data, as a `cv` gives them."""
    against: Yardstick | None = None
    """The winner beside `auto`'s best on the same folds, if the space asks for that."""

    @property
    def best(self) -> Trial:
        return self.trials[0]

    @property
    def holdout(self) -> Interval | None:
        return self.verdict.holdout

    @property
    def leaderboard(self) -> DataFrame:
        """The trials as a flat table, with a column for each metric and each setting."""
        return leaderboard(self.trials)


def conduct(design: Design, executor: Executor, listeners: Sequence[Listener]) -> SearchResult:
    """Run the search with MLflow listening, and register its winner."""
    records, asked = design.records, design.study
    if records.register:
        registration.check_name(asked.model)
    tracker = Tracker(records.experiment or asked.data, design.tags, _NEEDED_AT_THE_END)
    closing = _CLOSING_SECONDS + _CLOSING_SECONDS_PER_ROW * len(design.inputs.dataset)
    budget = replace(design.budget, closing=lambda: closing + tracker.backlog_seconds())
    storage = Storage(records.storage)
    with storage_faults(), open_study(design, storage, [tracker, *listeners]) as study, tracker:
        protect_sources(replace(asked, name=study.definition.name))
        if tracker.check_access() and records.register:
            name = records.model or default_name(asked.model, asked, study.dataset)
            registration.check_writable(name)
        design = replace(design, budget=budget)
        own_share = replace(design, budget=own_budget(study, design))
        objective, remark = optimize(study, own_share, executor)

        ranked = study.store.ranked()
        tracker.finish_importing()
        final = _final(objective, ranked[0])
        if design.space.own.objects:
            study.model(final)  # So that this process trusts it, even if another one fitted it.
        study.announce("writing to MLflow")
        tracker.conclude(final.verdict, plots := _plots(objective, final))
        against, unmeasured = measure(objective, design)
        executor.close()
        tracker.flush()
        version, fresh = None, False
        if records.register:
            named = records.model is not None
            version, fresh = register_trial(objective, asked.model, ranked[0], named=named)
        ids = run_ids(study.definition)
    trials = tuple(replace(_with_values(t, design), run_id=ids.get(t.number)) for t in ranked)
    hint = semantic_hint(design.space, study.dataset, ranked)
    looked, outscored = chosen_after_look(study), _outscored(study.definition, ranked)
    remarks = remark, unmeasured, looked, outscored, _renamed(asked, version), hint
    rows = design.inputs.dataset.positions
    assert rows is not None
    folds = tuple((rows[fold.train], rows[fold.valid]) for fold in study.splits.folds)
    remark = " ".join(filter(None, remarks)) or None
    return SearchResult(
        study.definition, trials, final.verdict, version, fresh, remark, plots, folds, against
    )


def register_trial(
    objective: Objective, name: str, trial: Trial, chosen: bool = False, *, named: bool = True
) -> tuple[Version, bool]:
    """The trial's version of the model, and whether it had to be made.

    Unless the user `named` the model, a name that other data has taken is passed over.
    """
    from pilah.search.holdout import evidence_of

    study, final = objective.study, _final(objective, trial)
    definition, winner = study.definition, study.final() if chosen else final
    with nullcontext() if named else FileLock(STORE / "names.lock"):
        name = name if named else default_name(name, definition, study.dataset)
        ranked = study.store.ranked()
        restore_runs(definition, ranked, winner.verdict if winner else None, trial.number)
        if chosen:  # A search has just done so for its winner.
            log_result(definition, final.verdict, lambda: _plots(objective, final))
        if (version := registration.registered(name, definition, trial, chosen)) is not None:
            return version, False
        study.announce("registering the model")
        made = study.model(final), final.model, evidence_of(study, final), final.verdict
        version = registration.register(name, definition, trial, *made)
        log_looks(definition, study.store.looks())
    if copy := registration.model_file(version):
        study.artifacts.rely_on_copy(final, copy)
    return version, True


@contextmanager
def storage_faults() -> Iterator[None]:
    """Turn a full disk or a lost database into a message."""
    try:
        yield
    except Exception as error:
        if (cause := storage_fault(error)) is None:
            raise
        denied = getattr(error, "errno", None) in (errno.EACCES, errno.EROFS)
        cure = "Go to a folder that you may write to" if denied else "Free some space"
        raise PilahError(
            f"Could not store the study: {cause}. No finished trial is lost. "
            f"{cure} or restore the storage, then run the same command to continue."
        ) from error


def _final(objective: Objective, trial: Trial) -> FinalFit:
    from pilah.search.final_fit import fit_final

    study = objective.study
    try:
        final = study.artifacts.final(trial.number)
        return final if final and final.model else fit_final(objective, trial)
    except PilahError as error:
        other = command_line("register", study.definition.name, "--trial", "N")
        raise PilahError(f"{error} Every trial is kept. To use another one: {other}") from error


def _with_values(trial: Trial, design: Design) -> Trial:
    """The trial with the objects that the user gave, such as tuples, in place of their names."""
    if trial.retired or not trial.recipe:
        return trial
    values = {key: design.space.own.value(value) for key, value in trial.params.items()}
    return replace(trial, params=values)


def _outscored(study: StudyDefinition, ranked: Sequence[Trial]) -> str | None:
    """A remark if a trial that the space no longer holds scored above the winner."""
    best = next((trial for trial in ranked if trial.retired), None)
    if best is None or best.score is None or best.score <= (ranked[0].score or 0):
        return None
    command = command_line("register", study.name, "--trial", str(best.number))
    return (
        f"Trial {best.number} scored {best.score:.4f}, but is no longer in the space. "
        f"To use it all the same: {command}"
    )


def _renamed(study: StudyDefinition, version: Version | None) -> str | None:
    if version is None or version.name == study.model:
        return None
    command = command_line("register", study.name, "--model", study.model)
    return (
        f"The model {study.model} was made from other data or for another label, so this one is "
        f"{version.name}. If it is meant to replace that one: {command}"
    )


def _plots(objective: Objective, final: FinalFit) -> dict[str, bytes]:
    """A trial's plots on the rows that judged it."""
    from pilah.reports.plots.winner import winner_plots

    study, held = objective.study, objective.study.held_out
    if held is None or final.predictions is None:
        validated = objective.predictions(final.verdict.trial, True)
        return winner_plots(study.truth[: len(validated)], validated, study.definition.schema)
    return winner_plots(held.targets, final.predictions.among(held.schema.n_classes), held.schema)
