"""A search's progress on standard error: a live line in a terminal, plain lines in a log."""

import math
import time
from typing import TYPE_CHECKING, Self

from rich.live import Live
from rich.spinner import Spinner

from pilah.cli.data import show_dataset
from pilah.cli.output import err, note, plain
from pilah.records import StudyDefinition, Trial

if TYPE_CHECKING:
    from pilah.workflows.search.design import Design

_LOG_SECONDS = 15


class Progress:
    """The search listener that prints each new best trial and the current status.

    Use it as a context manager, so that the live line is removed when the search ends.
    """

    def __init__(self) -> None:
        self._best: Trial | None = None
        self._count, self._status, self._deadline = 0, "starting", math.inf
        self._logged = time.monotonic()
        self._spinner = Spinner("dots" if err.encoding.startswith("utf") else "line")
        self._live = Live(
            console=err,
            get_renderable=self._line,
            transient=True,
            refresh_per_second=5,
            redirect_stdout=False,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._live.stop()

    def study_designed(self, design: "Design") -> None:
        show_dataset(design.inputs.dataset)
        self._deadline = design.budget.started + design.budget.seconds

    def study_opened(self, study: StudyDefinition, trials: tuple[Trial, ...]) -> None:
        self._count = len(trials)
        scored = (trial for trial in trials if trial.score is not None)
        self._best = min(scored, key=lambda trial: trial.rank, default=None)
        folds = "one 80:20 split" if study.folds == 1 else f"{study.folds} folds"
        folds += f" x {study.repeats}" if study.repeats > 1 else ""
        folds += f" in order of {study.schema.order}" if study.schema.order else ""
        verb = f"Continuing after {len(trials)} trials:" if trials else "Study"
        note(f"\n{verb} {study.name} (space {study.space}, {study.metric} on {folds})", "bold")
        if err.is_terminal:
            self._live.start()

    def trial_finished(self, trial: Trial) -> None:
        self._count += 1
        if trial.score is not None and (self._best is None or trial.rank < self._best.rank):
            self._best = trial
            note(f"  trial {trial.number:<4} {trial.score:.4f}  {trial.name}")

    def status_changed(self, status: str) -> None:
        self._status = status
        if not err.is_terminal and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            note(f"  ({self._summary()})")

    def _line(self) -> Spinner:
        self._spinner.text = plain(self._summary())
        return self._spinner

    def _summary(self) -> str:
        parts = [self._status, f"{self._count} trials"]
        if self._best is not None:
            parts.append(f"best {self._best.score:.4f}")
        if self._deadline < math.inf:
            minutes, seconds = divmod(max(round(self._deadline - time.monotonic()), 0), 60)
            parts.append(f"{minutes}:{seconds:02} left")
        return ", ".join(parts)
