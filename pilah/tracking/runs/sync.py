"""Keeping a study's MLflow runs in line with its trials. Every step is safe to repeat."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from pilah.errors import PilahError
from pilah.records import HoldoutResult, StudyDefinition, Trial
from pilah.tracking.runs import views
from pilah.tracking.runs.removal import PLOT
from pilah.tracking.runs.run_data import holdout_data, parent_data, trial_data
from pilah.tracking.runs.standings import Standings
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.entities import BEST, DIGEST, WITHHELD, Run, RunData
from pilah.tracking.stores.store import Store, ignoring


class RunSync:
    """Writes one study to MLflow: a parent run, with a child run for each trial.

    Constructing it finds or creates the parent run and marks that as running until `close`.
    `trials` are those that the study has so far.
    """

    def __init__(
        self,
        store: Store,
        study: StudyDefinition,
        experiment: str,
        tags: Mapping[str, str],
        trials: Sequence[Trial],
    ) -> None:
        self._standings = Standings(store, study, trials)
        self.store, self.study, self.tags = store, study, tags
        self._existing = store.runs(study.uid)
        self.run_ids: dict[int, str] = {}
        data = parent_data(study, tags)
        parent = next((run for run in self._existing if run.trial is None), None)
        self._new_parent = parent is None
        if parent:
            self.experiment, self.parent = parent.experiment, parent.id
            store.set_status(self.parent, "RUNNING")
            store.write(self.parent, replace(data, params={}))
            # MLflow refuses another value for a param, such as the name of an edited space.
            with ignoring("INVALID_PARAMETER_VALUE"):
                store.write(self.parent, RunData(params=data.params))
        else:
            self.experiment = store.experiment(experiment)
            self.parent = store.add_run(self.experiment, data)
            # Restoring a deleted experiment brings its runs back.
            self._existing = store.runs(study.uid)
        store.attach(self.parent, {"space.yaml": study.space_yaml.encode()})

    def reconcile(self, trials: Sequence[Trial]) -> None:
        """Finish the half-written runs of these trials, and delete the study's other runs."""
        numbered = {trial.number: trial for trial in trials}
        for run in self._existing:
            if run.trial in numbered and run.trial not in self.run_ids:
                self._repair(run, numbered[run.trial])
            elif run.id != self.parent:
                self._delete(run)
        self.store.write(self.parent, RunData(tags={views.OPENED: str(_now())}))
        self.save_view(trials)

    def add(self, trial: Trial) -> None:
        if trial.number not in self.run_ids:
            self.run_ids[trial.number] = self._standings.add(
                self.experiment, trial, self._data(trial)
            )

    def conclude(
        self, result: HoldoutResult, files: Mapping[str, bytes], trials: Sequence[Trial]
    ) -> None:
        """Log the winner's holdout result on its run and the parent's, and attach `files`."""
        self.store.write(self.parent, holdout_data(self.study, result, _now()))
        if winner := self.run_ids.get(result.trial):
            _write_result(self.store, winner, self.study, result, files)
        self.save_view(trials)

    def close(self, status: str, trials: Sequence[Trial], finished: int | None = None) -> None:
        self.store.set_status(self.parent, status, finished)
        self.save_view(trials)

    def save_view(self, trials: Sequence[Trial]) -> None:
        views.save(self.store, self.experiment, self.study, trials)

    def keep(self, run: Run, trial: Trial) -> None:
        """Take an existing run as the trial's own."""
        self._standings.mend(run, trial)
        self.run_ids[trial.number] = run.id

    def _data(self, trial: Trial) -> RunData:
        return trial_data(self.study, trial, self.parent, self.tags)

    def _repair(self, run: Run, trial: Trial) -> None:
        """Complete a trial's existing run, or delete it if it holds other params or state."""
        data = self._data(trial)
        if run.tags.get(DIGEST) != data.tags[DIGEST]:
            self._delete(run)
            return
        if run.status == "RUNNING" or self._new_parent:
            self.store.write(run.id, data)
            self.store.set_status(run.id, data.status, data.finished)
        self.keep(run, trial)

    def _delete(self, run: Run) -> None:
        if run.status == "RUNNING":
            self.store.set_status(run.id, "KILLED")
        self.store.client.delete_run(run.id)


def run_ids(study: StudyDefinition) -> dict[int, str]:
    """Each trial's run, by trial number. A trial that has not reached MLflow is left out."""
    with opened_store() as store:
        return {run.trial: run.id for run in store.runs(study.uid) if run.trial is not None}


def restore_runs(
    study: StudyDefinition,
    trials: Sequence[Trial],
    result: HoldoutResult | None,
    needed: int | None = None,
) -> None:
    """Give a study its parent run and the run of the trial `needed`, if MLflow has lost either.

    Runs that were deleted in MLflow's pages are brought back. If they are gone for good, every
    trial without a run is written again. A leaderboard of an earlier release is brought up to date.
    No run is removed, for the study may be running.
    """
    numbered = {trial.number: trial for trial in trials}
    with opened_store() as store:
        runs = store.restored_runs(study.uid, needed)
        known = [(run, numbered[run.trial]) for run in runs if run.trial in numbered]
        if not {None, needed} <= {run.trial for run in runs}:
            sync = RunSync(store, study, study.data, {}, trials)
            for run, trial in known:
                sync.keep(run, trial)
            for trial in trials:
                sync.add(trial)
            if result is not None:
                sync.conclude(result, {}, trials)
            sync.close("FINISHED", trials, views.last_trial_time(study, trials))
        # A winner that is not among these trials was found meanwhile, by a search that still runs.
        elif all(run.trial in numbered for run in runs if run.tags.get(BEST) == "true"):
            standings = Standings(store, study, trials)
            for run, trial in known:
                standings.mend(run, trial)
            views.save(store, runs[0].experiment, study, trials)


def log_result(
    study: StudyDefinition, result: HoldoutResult, plots: Callable[[], Mapping[str, bytes]]
) -> None:
    """Give a trial's run its holdout result and its plots, unless it has plots already."""
    with opened_store() as store:
        for run in store.runs(study.uid):
            if run.trial == result.trial and not any(map(PLOT.fullmatch, store.files(run.id))):
                _write_result(store, run.id, study, result, plots())


def log_report(study: StudyDefinition, html: str, name: str = "report.html") -> None:
    """Attach the report to the study's parent run."""
    with opened_store() as store:
        parent = next((run for run in store.restored_runs(study.uid) if run.trial is None), None)
        if parent is None:
            raise PilahError(
                f"MLflow's store at {store} has no run for the study {study.name}. "
                "Run the study's command again to write it."
            )
        store.attach(parent.id, {name: html.encode()})


def _write_result(
    store: Store,
    run_id: str,
    study: StudyDefinition,
    result: HoldoutResult,
    files: Mapping[str, bytes],
) -> None:
    data = holdout_data(study, result, _now())
    reason = {name: text for name, text in data.tags.items() if name == WITHHELD}
    store.write(run_id, replace(data, tags=reason))
    store.attach(run_id, files)


def _now() -> int:
    return round(time.time() * 1000)
