"""One study's runs, kept in line with its trials. Every step may safely be done again."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pilah.records import HoldoutResult, StudyDefinition, Trial
from pilah.tracking.runs import views
from pilah.tracking.runs.entries import (
    DIGEST,
    ORDER,
    WITHHELD,
    RunData,
    study_entry,
    trial_entry,
    verdict_entry,
)
from pilah.tracking.stores.store import Run, Store

_ORDERED = "pilah.ordered"
"""Marks a parent run whose children all have the tag that the saved view sorts by."""


class RunSync:
    """Opening it finds or creates the study's parent run, and marks that as running."""

    def __init__(
        self, store: Store, study: StudyDefinition, experiment: str, tags: Mapping[str, str]
    ) -> None:
        self.store, self.study, self.tags = store, study, tags
        client = store.client
        self._found = store.runs(study.uid)
        self.run_ids: dict[int, str] = {}
        entry = study_entry(study, tags)
        parent = next((run for run in self._found if run.trial is None), None)
        self._new_parent = parent is None
        if parent:
            self.experiment, self.parent = parent.experiment, parent.id
            client.update_run(self.parent, "RUNNING")
        else:
            self.experiment = store.experiment(experiment)
            run = client.create_run(self.experiment, entry.started, entry.tags, entry.name)
            self.parent = run.info.run_id
            # Restoring a deleted experiment brings its runs back.
            self._found = store.runs(study.uid)
        store.write(self.parent, entry)
        store.attach(self.parent, {"space.yaml": study.space_yaml.encode()})

    def reconcile(self, trials: Sequence[Trial]) -> None:
        """Finish the half-written runs of these trials, and delete the study's other runs."""
        numbered = {trial.number: trial for trial in trials}
        ordered = _ORDERED in self.store.client.get_run(self.parent).data.tags
        for run in self._found:
            if run.trial in numbered and run.trial not in self.run_ids:
                self._adopt(run, numbered[run.trial], ordered)
            elif run.id != self.parent:
                self._discard(run)
        self.store.write(self.parent, RunData(tags={_ORDERED: "true"}))
        views.save(self.store, self.experiment, self.study, trials)

    def add(self, trial: Trial) -> None:
        if trial.number not in self.run_ids:
            self.run_ids[trial.number] = self.store.add_run(self.experiment, self._entry(trial))

    def conclude(
        self, verdict: HoldoutResult, files: Mapping[str, bytes], trials: Sequence[Trial]
    ) -> None:
        entry = verdict_entry(verdict, round(time.time() * 1000))
        self.store.write(self.parent, entry)
        if winner := self.run_ids.get(verdict.trial):
            reason = {name: text for name, text in entry.tags.items() if name == WITHHELD}
            self.store.write(winner, replace(entry, tags=reason))
            self.store.attach(winner, files)
        views.save(self.store, self.experiment, self.study, trials)

    def close(self, status: str, trials: Sequence[Trial]) -> None:
        self.store.client.set_terminated(self.parent, status)
        views.save(self.store, self.experiment, self.study, trials)

    def _entry(self, trial: Trial) -> RunData:
        return trial_entry(self.study, trial, self.parent, self.tags)

    def _adopt(self, run: Run, trial: Trial, ordered: bool) -> None:
        entry = self._entry(trial)
        if run.digest != entry.tags[DIGEST]:
            self._discard(run)
            return
        if run.status == "RUNNING" or self._new_parent:
            self.store.write(run.id, entry)
            self.store.client.set_terminated(run.id, entry.status, entry.finished)
        elif not ordered:
            self.store.write(run.id, RunData(tags={ORDER: entry.tags[ORDER]}))
        self.run_ids[trial.number] = run.id

    def _discard(self, run: Run) -> None:
        if run.status == "RUNNING":
            self.store.client.set_terminated(run.id, "KILLED")
        self.store.client.delete_run(run.id)
