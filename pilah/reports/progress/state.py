"""How far a search has come."""

from __future__ import annotations

import math
import time
from typing import TYPE_CHECKING, Self

from pilah.records import StudyDefinition, Trial

if TYPE_CHECKING:
    from pilah.workflows.search.conduct import SearchResult
    from pilah.workflows.search.design import Design


class Progress:
    """The search listener that keeps count, and shows nothing. A subclass shows what it keeps.

    Use it as a context manager, so that a live display ends when the search does.
    """

    def __init__(self) -> None:
        self.trials: dict[int, Trial] = {}
        self.best: Trial | None = None
        self.status = "reading the data"
        self.started = time.monotonic()
        self._seconds = self._most_trials = math.inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        pass

    def study_designed(self, design: Design) -> None:
        budget = design.budget
        self.started, self._seconds, self._most_trials = (
            budget.started,
            budget.seconds,
            budget.trials,
        )
        self.status = "starting"

    def study_opened(self, study: StudyDefinition, trials: tuple[Trial, ...]) -> None:
        self.trials = {trial.number: trial for trial in trials}
        scored = (trial for trial in trials if trial.score is not None)
        self.best = min(scored, key=lambda trial: trial.rank, default=None)

    def trial_finished(self, trial: Trial) -> None:
        self.trials[trial.number] = trial
        if trial.score is not None and (self.best is None or trial.rank < self.best.rank):
            self.best = trial

    def status_changed(self, status: str) -> None:
        self.status = status

    def search_ended(self, result: SearchResult) -> None:
        """Called by a function that returns the result, and so may leave it unseen."""

    def share_done(self) -> float | None:
        """The share of the time or the trials that is spent; None if neither has a limit."""
        if min(self._seconds, self._most_trials) == math.inf:
            return None
        spent = (time.monotonic() - self.started) / self._seconds
        return min(max(spent, len(self.trials) / self._most_trials), 1.0)

    def summary(self) -> str:
        parts = [self.status, f"{len(self.trials)} trial{'s' * (len(self.trials) != 1)}"]
        if self.best is not None:
            parts.append(f"best {self.best.score:.4f}")
        if self._seconds < math.inf:
            parts.append(f"{clock(self.started + self._seconds - time.monotonic())} left")
        return ", ".join(parts)


def clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(max(round(seconds), 0), 60))


def opening(study: StudyDefinition, earlier: int) -> str:
    """The line that names a study as it starts, or continues after `earlier` trials."""
    folds = "one 80:20 split" if study.folds == 1 else f"{study.folds} folds"
    folds += f" x {study.repeats}" if study.repeats > 1 else ""
    folds += f" in order of {study.schema.order}" if study.schema.order else ""
    verb = f"Continuing after {earlier} trials:" if earlier else "Study"
    return f"{verb} {study.name} (space {study.space}, {study.metric} on {folds})"
