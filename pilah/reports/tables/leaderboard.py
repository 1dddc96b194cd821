"""Trials as a flat DataFrame, and as the table that the terminal and a notebook print."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from pilah.records import Setting, Trial
from pilah.reports.tables.sheet import Sheet
from pilah.reports.wording import differing, doubt

if TYPE_CHECKING:
    from pandas import DataFrame

_COLUMNS = ("trial", "name", "score", "std", "fit_seconds", "rows_per_second", "state", "remark")
_FAMILY = ("head", "pipeline", "estimator", "fields", "features", "classifier")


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


def leading_trials(ranked: Sequence[Trial], most: int) -> list[Trial]:
    """The trials to show when there is room for `most`, still best first.

    The best of each family is taken, and if room is left the second best of each, and so on.
    Otherwise the family that the search tuned most would fill the table. A family is one kind of
    ensemble, or one classifier in one of the space's pipelines.
    """
    taken: Counter[tuple[Setting, ...]] = Counter()
    turns = []
    for place, trial in enumerate(ranked):
        family = tuple(trial.settings.get(key) for key in _FAMILY)
        turns.append((trial.state != "complete", trial.retired, taken[family], place))
        taken[family] += 1
    return [ranked[place] for place in sorted(turn[-1] for turn in sorted(turns)[:most])]


def leaders_sheet(ranked: Sequence[Trial], metric: str, most: int) -> Sheet:
    """A search's `leading_trials`, with the settings that tell those of one name apart."""
    shown = leading_trials(ranked, most)
    names = Counter(trial.name for trial in shown)
    notes = [_details(trial, shown) if names[trial.name] > 1 else "" for trial in shown]
    sheet = _sheet(shown, notes, ranked, metric)
    if shown == list(ranked[:most]):
        return sheet
    return replace(sheet, caption=f"The best of each family, from {sheet.caption}")


def leaderboard_sheet(trials: Sequence[Trial], metric: str, top: int) -> Sheet:
    """The first trials, with each ensemble's members and the settings that tell namesakes apart."""
    shown = trials[:top]
    return _sheet(shown, [_details(trial, trials) for trial in shown], trials, metric)


def _sheet(
    shown: Sequence[Trial], notes: Sequence[str], trials: Sequence[Trial], metric: str
) -> Sheet:
    rows, sized = [], any(trial.megabytes for trial in trials)
    for trial, note in zip(shown, notes, strict=True):
        remark = "; ".join(filter(None, [_fault(trial), None if trial.reason else note]))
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
