"""A search's progress on standard error: a live line in a terminal, plain lines in a log."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from rich.live import Live
from rich.spinner import Spinner

from pilah.records import StudyDefinition, Trial
from pilah.reports.console import STYLES, err, note, plain
from pilah.reports.progress.state import Progress, opening
from pilah.reports.summaries.dataset import brief, headline
from pilah.reports.summaries.search import all_notes

if TYPE_CHECKING:
    from pilah.workflows.search.conduct import SearchResult
    from pilah.workflows.search.design import Design

_LOG_SECONDS = 15


class TerminalProgress(Progress):
    """Prints what was read, each new best trial, and the current status."""

    def __init__(self) -> None:
        super().__init__()
        self._logged = time.monotonic()
        self._spinner = Spinner("dots" if err.encoding.startswith("utf") else "line")
        self._live = Live(
            console=err,
            get_renderable=self._line,
            transient=True,
            refresh_per_second=5,
            redirect_stdout=False,
        )

    def __exit__(self, *exception: object) -> None:
        self._live.stop()

    def study_designed(self, design: Design) -> None:
        super().study_designed(design)
        dataset = design.inputs.dataset
        note(headline(dataset), "bold")
        for role in ("text", "number", "category", "label", "ignored"):
            if names := [name for name, own in dataset.roles.items() if own == role]:
                note(f"  {role:<9}{brief(names)}")
        schema = dataset.schema
        each = {"": dataset.counts}
        if schema.multioutput:
            each = {f"{name}: ": dataset.only(i).counts for i, name in enumerate(schema.labels)}
        for line, (label, counts) in enumerate(each.items()):
            ranked = sorted(counts.items(), key=lambda item: -item[1])
            shown = brief([f"{name} {count:,}" for name, count in ranked])
            note(f"  {'' if line else 'classes':<9}{label}{shown}")
        for finding in dataset.findings:
            note(f"  {'!' if finding.doubt else '-'} {finding.message}", "yellow" * finding.doubt)

    def study_opened(self, study: StudyDefinition, trials: tuple[Trial, ...]) -> None:
        super().study_opened(study, trials)
        note(f"\n{opening(study, len(trials))}", "bold")
        if err.is_terminal:
            self._live.start()

    def trial_finished(self, trial: Trial) -> None:
        super().trial_finished(trial)
        if trial is self.best:
            note(f"  trial {trial.number:<4} {trial.score:.4f}  {trial.name}")

    def status_changed(self, status: str) -> None:
        super().status_changed(status)
        if not err.is_terminal and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            note(f"  ({self.summary()})")

    def search_ended(self, result: SearchResult) -> None:
        note(f"Winner: trial {result.best.number}, {result.best.name}")
        for text, tone in all_notes(result):
            note(text, STYLES[tone])

    def _line(self) -> Spinner:
        self._spinner.text = plain(self.summary())
        return self._spinner
