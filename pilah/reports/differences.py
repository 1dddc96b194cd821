"""Trials measured fold by fold, and against each other on the same rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from pilah.errors import InputError
from pilah.evaluation.aim import fold_scores
from pilah.evaluation.intervals import interval
from pilah.evaluation.metrics import Metric, metric_named
from pilah.records import Interval, Predictions
from pilah.reports.pivot import Spread
from pilah.reports.settings import Entry, settings_of
from pilah.reports.sheet import Sheet
from pilah.reports.wording import doubt, setting

if TYPE_CHECKING:
    from pilah.search.lab import Lab

Standing = Literal["best", "tied", "worse", "better"]


@dataclass(frozen=True)
class Difference:
    """One trial's mean score less the best trial's, with the 95% interval of that difference."""

    study: str
    trial: int
    name: str
    settings: str
    """What tells it from other listed trials of the same name."""
    metric: str
    score: float
    std: float | None
    difference: float
    low: float
    high: float
    standing: Standing
    """"tied" if the interval includes zero, so that it cannot be told from the best."""
    shortfall: str | None = None
    narrow: bool = False
    """It barely meets a floor, and so ranks below the trials that meet it with a margin."""


@dataclass(frozen=True)
class Scorer:
    """Measures the trials of some studies, reading only the predictions that it needs."""

    labs: Mapping[str, Lab]
    _metrics: dict[tuple[str, str], Metric] = field(default_factory=dict)

    def metric(self, study: str, name: str) -> Metric:
        if (study, name) not in self._metrics:
            self._metrics[study, name] = metric_named(name, self.labs[study].study.schema)
        return self._metrics[study, name]

    def mean(self, entry: Entry, name: str) -> float:
        """From the trial's record if that has it: per-class figures there pool the folds."""
        recorded = None if ":" in name else entry.trial.metrics.get(name)
        return self.spread(entry, name).mean if recorded is None else recorded

    def spread(self, entry: Entry, name: str) -> Spread:
        lab, metric = self.labs[entry.study], self.metric(entry.study, name)
        if metric.name == lab.study.metric:
            return Spread.of_trial(entry.trial)
        predictions = self._predictions(entry, metric)
        scores = np.array(fold_scores(metric, lab.truth, predictions, lab.plan.fold_slices))
        if not len(scores := scores[np.isfinite(scores)]):
            raise InputError(f"{name} is undefined on every fold of {entry.study}. Choose another.")
        return Spread(float(scores.mean()), float(scores.std()) if len(scores) > 1 else None)

    def interval(
        self, entry: Entry, name: str, mean: float, against: Predictions | None = None
    ) -> Interval:
        """The interval for a mean over the folds, or for a difference of two such means.

        The interval pools the folds' rows, which gives a slightly different figure. It
        is stretched, where it must be, to hold the mean, so that the two never disagree.
        """
        lab, metric = self.labs[entry.study], self.metric(entry.study, name)
        units = lab.plan.units[lab.plan.rows]
        pooled = interval(metric, lab.truth, self._predictions(entry, metric), units, against)
        return Interval(mean, min(pooled.low, mean), max(pooled.high, mean))

    def differences(self, entries: Sequence[Entry], name: str) -> list[Difference]:
        """Each entry against the first. Their studies must share their folds."""
        best = entries[0]
        metric = self.metric(best.study, name)
        against, top = self._predictions(best, metric), self.spread(best, name).mean
        found = []
        for entry, settings in zip(entries, _distinctions(entries), strict=True):
            spread = self.spread(entry, name)
            gap = Interval(0.0, 0.0, 0.0)
            standing: Standing = "best"
            if entry is not best:
                gap = self.interval(entry, name, spread.mean - top, against)
                standing = "worse" if gap.high < 0 else "better" if gap.low > 0 else "tied"
            trial = entry.trial
            about = entry.study, trial.number, trial.name, settings, metric.name
            figures = spread.mean, spread.std, gap.score, gap.low, gap.high
            found.append(Difference(*about, *figures, standing, trial.shortfall, trial.narrow))
        return found

    def _predictions(self, entry: Entry, metric: Metric) -> Predictions:
        return self.labs[entry.study].validation(entry.trial.number, metric.needs_probabilities)


def differences_sheet(differences: Sequence[Difference], ranked_by: str) -> Sheet:
    """Columns that would say the same in every row are left out."""
    metrics = list(dict.fromkeys(one.metric for one in differences))
    score = "score" if metrics[1:] else metrics[0]
    lines: list[dict[str, str | int | float | None]] = [
        {
            "study": one.study,
            "trial": one.trial,
            "model": one.name + (f" ({one.settings})" if one.settings else ""),
            "metric": one.metric,
            score: str(Spread(one.score, one.std)),
            "difference": None if one.standing == "best" else round(one.difference, 4),
            "95% low": None if one.standing == "best" else round(one.low, 4),
            "95% high": None if one.standing == "best" else round(one.high, 4),
            "verdict": "; ".join(filter(None, [one.standing, doubt(one.shortfall, one.narrow)])),
        }
        for one in differences
    ]
    idle = [key for key in ("study", "metric") if len({line[key] for line in lines}) == 1]
    headers = tuple(key for key in lines[0] if key not in idle)
    first = headers.index(score)
    return Sheet(
        headers,
        tuple(tuple(line[key] for key in headers) for line in lines),
        f"Validation scores, and each trial's paired difference from the best by {ranked_by}, "
        "with its 95% interval. A tied trial cannot be told from the best.",
        frozenset({headers.index("trial"), *range(first, first + 4)}),
        frozenset((i, first) for i, one in enumerate(differences) if one.standing == "best"),
    )


def _distinctions(entries: Sequence[Entry]) -> list[str]:
    namesakes: dict[str, list[int]] = {}
    for i, entry in enumerate(entries):
        namesakes.setdefault(entry.trial.name, []).append(i)
    found = [""] * len(entries)
    for group in namesakes.values():
        settings = [settings_of(entries[i].trial) for i in group]
        varied = [k for k, v in settings[0].items() if any(s.get(k, v) != v for s in settings)]
        for i, own in zip(group, settings, strict=True):
            shown = (key for key in varied if key in own and key != "pipeline")
            found[i] = ", ".join(f"{key.rpartition('.')[2]}={setting(own[key])}" for key in shown)
    return found
