"""Trials measured fold by fold, and against each other on the same rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from pilah.errors import InputError
from pilah.evaluation.goal import fold_scores
from pilah.evaluation.intervals import interval
from pilah.evaluation.metrics import Metric, metric_named
from pilah.records import Interval, Predictions
from pilah.reports.tables.pivot import Spread
from pilah.reports.tables.settings import StudyTrial, settings_of
from pilah.reports.tables.sheet import Sheet
from pilah.reports.wording import doubt, setting
from pilah.search.objective import Objective
from pilah.search.study import Study

Placing = Literal["best", "tied", "worse", "better"]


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
    standing: Placing
    """"tied" if the interval includes zero, so that it cannot be told from the best."""
    shortfall: str | None = None
    narrow: bool = False
    """It barely meets a floor, and so ranks below the trials that meet it with a margin."""


@dataclass(frozen=True)
class TrialScorer:
    """Measures the trials of some studies, reading only the predictions that it needs."""

    studies: Mapping[str, Study]
    _metrics: dict[tuple[str, str], Metric] = field(default_factory=dict)
    _objectives: dict[str, Objective] = field(default_factory=dict)

    def metric(self, study: str, name: str) -> Metric:
        if (study, name) not in self._metrics:
            self._metrics[study, name] = metric_named(name, self.studies[study].definition.schema)
        return self._metrics[study, name]

    def mean(self, entry: StudyTrial, name: str) -> float:
        """From the trial's record if that has it: per-class figures there pool the folds."""
        recorded = None if ":" in name else entry.trial.metrics.get(name)
        return self.spread(entry, name).mean if recorded is None else recorded

    def spread(self, entry: StudyTrial, name: str) -> Spread:
        study, metric = self.studies[entry.study], self.metric(entry.study, name)
        if metric.name == study.definition.metric:
            return Spread.of_trial(entry.trial)
        predictions = self._predictions(entry, metric)
        scores = np.array(fold_scores(metric, study.truth, predictions, study.splits.fold_slices))
        if not len(scores := scores[np.isfinite(scores)]):
            raise InputError(f"{name} is undefined on every fold of {entry.study}. Choose another.")
        return Spread(float(scores.mean()), float(scores.std()) if len(scores) > 1 else None)

    def interval(
        self, entry: StudyTrial, name: str, mean: float, against: Predictions | None = None
    ) -> Interval:
        """The interval for a mean over the folds, or for a difference of two such means.

        The interval pools the folds' rows, which gives a slightly different figure. It
        is stretched, where it must be, to hold the mean, so that the two never disagree.
        """
        study, metric = self.studies[entry.study], self.metric(entry.study, name)
        group_ids = study.splits.group_ids[study.splits.rows]
        pooled = interval(metric, study.truth, self._predictions(entry, metric), group_ids, against)
        return Interval(mean, min(pooled.low, mean), max(pooled.high, mean))

    def differences(self, entries: Sequence[StudyTrial], name: str) -> list[Difference]:
        """Each entry against the first. Their studies must share their folds."""
        best = entries[0]
        metric = self.metric(best.study, name)
        against, top = self._predictions(best, metric), self.spread(best, name).mean
        found = []
        for entry, settings in zip(entries, _distinctions(entries), strict=True):
            spread = self.spread(entry, name)
            gap = Interval(0.0, 0.0, 0.0)
            standing: Placing = "best"
            if entry is not best:
                gap = self.interval(entry, name, spread.mean - top, against)
                standing = "worse" if gap.high < 0 else "better" if gap.low > 0 else "tied"
            trial = entry.trial
            about = entry.study, trial.number, trial.name, settings, metric.name
            figures = spread.mean, spread.std, gap.score, gap.low, gap.high
            found.append(Difference(*about, *figures, standing, trial.shortfall, trial.narrow))
        return found

    def _predictions(self, entry: StudyTrial, metric: Metric) -> Predictions:
        if entry.study not in self._objectives:
            self._objectives[entry.study] = Objective(self.studies[entry.study])
        return self._objectives[entry.study].predictions(
            entry.trial.number, metric.needs_probabilities
        )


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


def _distinctions(entries: Sequence[StudyTrial]) -> list[str]:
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
