"""A search's progress as one output of a notebook's cell, which is replaced as the search goes."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from pilah.records import StudyDefinition, Trial
from pilah.reports.displays.history import history
from pilah.reports.displays.kernel import Output
from pilah.reports.displays.studies import leaders_table
from pilah.reports.displays.view import View
from pilah.reports.progress.state import Progress, clock, opening
from pilah.reports.summaries import Note
from pilah.reports.summaries.dataset import finding_notes, headline
from pilah.reports.summaries.search import all_notes

if TYPE_CHECKING:
    from pilah.workflows.search.conduct import SearchResult
    from pilah.workflows.search.design import Design

_UPDATE_SECONDS = 0.5
_SHOWN_TRIALS = 5


class NotebookProgress(Progress):
    """Shows the status, the leading trials and the scores so far, and in the end a few lines.

    It needs no widgets, and so works alike in Jupyter, Colab and VS Code.
    """

    def __init__(self) -> None:
        super().__init__()
        self._title, self._name, self._metric = "Search", "", "score"
        self._about_data: list[Note] = []
        self._ending: list[Note] = []
        self._output, self._updated = Output(self._view()), time.monotonic()

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if kind is None:
            done = f"{len(self.trials)} trials, done in {clock(time.monotonic() - self.started)}"
            self._output.update(View(f"{self._name}: {done}", self._ending or self._about_data))
        else:
            stopped = [Note(f"Stopped after {len(self.trials)} trials.", "doubt")]
            view = replace(self._view(), notes=stopped, progress=None)
            self._output.update(view if self._name else View(""))  # Bad input: no study began.

    def study_designed(self, design: Design) -> None:
        super().study_designed(design)
        dataset = design.inputs.dataset
        self._about_data = [Note(headline(dataset)), *finding_notes(dataset.findings)]
        self._update()

    def study_opened(self, study: StudyDefinition, trials: tuple[Trial, ...]) -> None:
        super().study_opened(study, trials)
        self._title, self._name = opening(study, len(trials)), study.name
        self._metric = study.metric
        self._update()

    def trial_finished(self, trial: Trial) -> None:
        super().trial_finished(trial)
        self._update_if_due()

    def status_changed(self, status: str) -> None:
        changed = status != self.status
        super().status_changed(status)
        # What follows a new status may be long, and tell of nothing meanwhile.
        if changed:
            self._update()
        else:
            self._update_if_due()

    def search_ended(self, result: SearchResult) -> None:
        self._ending = all_notes(result)

    def _update_if_due(self) -> None:
        if time.monotonic() - self._updated >= _UPDATE_SECONDS:
            self._update()

    def _update(self) -> None:
        self._output.update(self._view())
        self._updated = time.monotonic()

    def _view(self) -> View:
        ranked = sorted(self.trials.values(), key=lambda trial: trial.rank)
        return View(
            self._title,
            self._about_data,
            [leaders_table(ranked, self._metric, _SHOWN_TRIALS)] if ranked else [],
            history=history(ranked, self._metric),
            progress=(self.share_done(), self.summary()),
        )
