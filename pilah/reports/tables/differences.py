"""Trials measured fold by fold, and against each other on the same rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from pilah.errors import InputError
from pilah.evaluation.goal import fold_scores
from pilah.evaluation.intervals import interval
from pilah.evaluation.metrics import Metric, metric_named
from pilah.evaluation.splits import folds_within
from pilah.records import Interval, Predictions
from pilah.reports.languages import _
from pilah.reports.languages.stored import retold
from pilah.reports.tables.pivot import Spread
from pilah.reports.tables.settings import StudyTrial, distinguishing
from pilah.reports.tables.sheet import Sheet
from pilah.reports.wording import doubt
from pilah.search.objective import Objective
from pilah.search.study import Study

PairedVerdict = Literal["best", "tied", "worse", "better"]


@dataclass(frozen=True)
class Difference:
    """One trial's mean score less the best trial's, with the 95% interval of that difference."""

    study: str
    trial: int
    name: str
    settings: str
    """The settings in which it differs from other listed trials of the same name."""
    metric: str
    score: float
    std: float | None
    difference: float
    low: float
    high: float
    standing: PairedVerdict
    """"tied" if the interval includes zero, so that it cannot be told from the best."""
    shortfall: str | None = None
    narrow: bool = False
    """It barely meets a floor, and so ranks below the trials that meet it with a margin."""
    partial: bool = False


@dataclass(frozen=True)
class TrialComparer:
    """Scores finished trials in any metric, and compares them on the same validation rows.

    `studies` holds the trials' studies by name. Out-of-fold predictions are read only when the
    trial's record lacks the figure.
    """

    studies: Mapping[str, Study]
    _metrics: dict[tuple[str, str], Metric] = field(default_factory=dict)
    _objectives: dict[str, Objective] = field(default_factory=dict)

    def metric(self, study: str, name: str) -> Metric:
        if (study, name) not in self._metrics:
            self._metrics[study, name] = metric_named(name, self.studies[study].definition.schema)
        return self._metrics[study, name]

    def mean(self, one: StudyTrial, name: str) -> float:
        """The mean over the folds. A trial's record has it, except for metrics of one class."""
        recorded = None if ":" in name else one.trial.metrics.get(name)
        return self.spread(one, name).mean if recorded is None else recorded

    def spread(self, one: StudyTrial, name: str) -> Spread:
        """The metric's mean and standard deviation over the folds."""
        study, metric = self.studies[one.study], self.metric(one.study, name)
        if metric.name == study.definition.metric:
            return Spread.of_trial(one.trial)
        return self._spread(one, name, self._predictions(one, metric))

    def _spread(self, one: StudyTrial, name: str, predictions: Predictions) -> Spread:
        study, metric = self.studies[one.study], self.metric(one.study, name)
        folds = folds_within(study.splits.fold_slices, len(predictions))
        scores = np.array(fold_scores(metric, study.truth[: len(predictions)], predictions, folds))
        if not len(scores := scores[np.isfinite(scores)]):
            raise InputError(f"{name} is undefined on every fold of {one.study}. Choose another.")
        return Spread(float(scores.mean()), float(scores.std()) if len(scores) > 1 else None)

    def ranked(self, name: str) -> list[StudyTrial]:
        """Every complete trial, ranked as a search ranks them, but all by this one metric."""
        rows = [StudyTrial(n, t) for n, study in self.studies.items() for t in study.complete()]
        as_searched = [study.definition.metric for study in self.studies.values()] == [name]

        def rank(one: StudyTrial) -> tuple[float, ...]:
            trial = replace(one.trial, score=self.mean(one, name))
            if trial.partial and not as_searched:
                trial = replace(trial, handicap=self._handicap(one, name, rows))
            # A rank ends in the trial's number. Without it, tied trials keep their studies' order.
            return trial.rank[:-1]

        return sorted(rows, key=rank)

    def _handicap(self, one: StudyTrial, name: str, rows: Sequence[StudyTrial]) -> float:
        """How much less the best trial with all the folds scores on the few that this one has."""
        folds = {key: study.splits.fingerprint for key, study in self.studies.items()}
        whole = [r for r in rows if not r.trial.partial and folds[r.study] == folds[one.study]]
        if not whole:
            return 0.0
        best = max(whole, key=lambda row: self.mean(row, name))
        own, others = (self._predictions(t, self.metric(t.study, name)) for t in (one, best))
        return self.mean(best, name) - self._spread(best, name, others[: len(own)]).mean

    def interval(
        self, one: StudyTrial, name: str, mean: float, against: Predictions | None = None
    ) -> Interval:
        """The interval for a mean over the folds, or for a difference of two such means.

        The interval pools the folds' rows, which gives a slightly different figure. It
        is stretched, where it must be, to hold the mean, so that the two never disagree.
        """
        study, metric = self.studies[one.study], self.metric(one.study, name)
        own = self._predictions(one, metric)
        rows = slice(min(len(own), len(against or own)))
        group_ids = study.splits.group_ids[study.splits.rows[rows]]
        pooled = interval(
            metric, study.truth[rows], own[rows], group_ids, against and against[rows]
        )
        return Interval(mean, min(pooled.low, mean), max(pooled.high, mean))

    def differences(self, trials: Sequence[StudyTrial], name: str) -> list[Difference]:
        """Each trial against the first. Their studies must share their folds."""
        best = trials[0]
        metric = self.metric(best.study, name)
        against, top = self._predictions(best, metric), self.spread(best, name).mean
        found = []
        for one in trials:
            spread = self.spread(one, name)
            gap = Interval(0.0, 0.0, 0.0)
            standing: PairedVerdict = "best"
            if one is not best:
                own, mean = self._predictions(one, metric), spread.mean - top
                if len(own) != len(against):  # Only the folds that both have are paired.
                    both = slice(min(len(own), len(against)))
                    mean = self._spread(one, name, own[both]).mean
                    mean -= self._spread(best, name, against[both]).mean
                gap = self.interval(one, name, mean, against)
                standing = "worse" if gap.high < 0 else "better" if gap.low > 0 else "tied"
            trial = one.trial
            about = one.study, trial.number, trial.name, distinguishing(trial, trials), metric.name
            figures = spread.mean, spread.std, gap.score, gap.low, gap.high
            doubts = trial.shortfall, trial.narrow, trial.partial
            found.append(Difference(*about, *figures, standing, *doubts))
        return found

    def _predictions(self, one: StudyTrial, metric: Metric) -> Predictions:
        if one.study not in self._objectives:
            self._objectives[one.study] = Objective(self.studies[one.study])
        objective = self._objectives[one.study]
        return objective.predictions(one.trial.number, metric.needs_probabilities)


def differences_sheet(differences: Sequence[Difference], ranked_by: str) -> Sheet:
    """The differences as a table, without the study or the metric if every row has the same."""
    metrics = list(dict.fromkeys(one.metric for one in differences))
    score = "score" if metrics[1:] else metrics[0]
    words = {
        "trial": _("trial"),
        "difference": _("difference"),
        "95% low": _("95% low"),
        "95% high": _("95% high"),
        "verdict": _("verdict"),
        "best": _("best"),
        "tied": _("tied"),
        "worse": _("worse"),
        "better": _("better"),
    }
    lines: list[dict[str, str | int | float | None]] = [
        {
            "study": one.study,
            "trial": one.trial,
            "model": retold(one.name, "trial") + (f" ({one.settings})" if one.settings else ""),
            "metric": one.metric,
            score: str(Spread(one.score, one.std)),
            "difference": None if one.standing == "best" else round(one.difference, 4),
            "95% low": None if one.standing == "best" else round(one.low, 4),
            "95% high": None if one.standing == "best" else round(one.high, 4),
            "verdict": "; ".join(
                filter(None, [words[one.standing], doubt(one.shortfall, one.narrow)])
            ),
        }
        for one in differences
    ]
    idle = [key for key in ("study", "metric") if len({line[key] for line in lines}) == 1]
    headers = tuple(key for key in lines[0] if key not in idle)
    first = headers.index(score)
    caption = _(
        "Validation scores, and each trial's paired difference from the best by {metric}, with its "
        "95% interval. A tied trial cannot be told from the best.",
        metric=ranked_by,
    )
    if any(one.partial for one in differences):
        caption += " " + _(
            "Where one has fewer folds, the difference is on the folds that both have."
        )
    return Sheet(
        tuple(words.get(header, header) for header in headers),
        tuple(tuple(line[key] for key in headers) for line in lines),
        caption,
        frozenset({headers.index("trial"), *range(first, first + 4)}),
        frozenset((i, first) for i, one in enumerate(differences) if one.standing == "best"),
    )
