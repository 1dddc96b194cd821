"""Trials as a flat DataFrame, and as the table that the terminal and a notebook print."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pilah.records import Trial
from pilah.reports.tables.sheet import Sheet
from pilah.reports.wording import differing, doubt

if TYPE_CHECKING:
    from pandas import DataFrame

_COLUMNS = ("trial", "name", "score", "std", "fit_seconds", "rows_per_second", "state", "remark")


def leaderboard(trials: Sequence[Trial]) -> DataFrame:
    """A row for each trial, in the given order, with a column for each metric and each setting."""
    import pandas as pd

    rows = [
        (t.number, t.name, t.score, t.std, t.fit_seconds, t.rows_per_second, t.state, _fault(t))
        for t in trials
    ]
    metrics = pd.DataFrame([trial.metrics for trial in trials])
    settings = pd.DataFrame([trial.params for trial in trials]).add_prefix("param_")
    sizes = pd.DataFrame({"megabytes": [trial.megabytes for trial in trials]}).dropna(
        axis=1, how="all"
    )
    return pd.concat([pd.DataFrame(rows, columns=_COLUMNS), sizes, metrics, settings], axis=1)


def leaderboard_sheet(
    trials: Sequence[Trial], metric: str, top: int, detailed: bool = False
) -> Sheet:
    """The first trials. `detailed` adds the settings that tell trials of one name apart."""
    rows, sized = [], any(trial.megabytes for trial in trials)
    for trial in trials[:top]:
        remark = _fault(trial) or (_details(trial, trials) if detailed else "")
        speed = trial.rows_per_second and round(float(f"{trial.rows_per_second:.2g}"))
        std = trial.std if len(trial.fold_scores) > 1 else None
        scores = (trial.score, std) if trial.score is not None else (trial.state, None)
        costs = [f"{trial.fit_seconds:5.1f}", speed, trial.megabytes and f"{trial.megabytes:6.2f}"]
        rows.append((trial.number, *scores, *costs[: 2 + sized], trial.name, remark))
    headers = ("Trial", metric, "Std", "Fit s", "Rows/s", *["MB"] * sized, "Model", "Notes")
    width = len(headers) - (not any(row[-1] for row in rows))
    counts = ", ".join(f"{n} {state}" for state, n in Counter(t.state for t in trials).items())
    caption = f"{len(trials)} trial{'s' * (len(trials) != 1)}: {counts}"
    return Sheet(
        headers[:width], tuple(row[:width] for row in rows), caption, frozenset(range(5 + sized))
    )


def _fault(trial: Trial) -> str | None:
    return trial.reason or doubt(trial.shortfall, trial.narrow) or None


def _details(trial: Trial, trials: Sequence[Trial]) -> str:
    """An ensemble's members, or the settings that differ among trials of this name."""
    if trial.members:
        weighed = zip(trial.members, trial.weights, strict=True)
        return "trials " + ", ".join(f"{n} ({weight:.0%})" for n, weight in weighed if weight)
    return differing(trial.params, [other.params for other in trials if other.name == trial.name])
