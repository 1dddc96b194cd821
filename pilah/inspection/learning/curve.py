"""Fitting a model again on parts of each fold's training rows, and scoring it on the same folds."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pilah.ensembles.fitting import OutOfFoldScores, cross_fit, fit_heads
from pilah.evaluation.evaluator import Evaluator
from pilah.evaluation.goal import Goal, fold_scores
from pilah.evaluation.intervals import interval
from pilah.evaluation.splits import Split, Splits, rarest_outcomes
from pilah.evaluation.splitters.shuffled import group_strata
from pilah.inspection.learning.forecast import (
    Forecast,
    Rise,
    allowing_for_choice,
    forecast,
)
from pilah.inspection.learning.plans import MOST_SCORED, CurvePlan
from pilah.models.features.columns import blank_rows
from pilah.records import Array, Dataset, Interval, Predictions, Setting
from pilah.spaces.steps import Candidate

_LEAST_STEP = 1.25
"""Large groups can make two sizes alike. One is kept if the next is this many times as large."""


@dataclass(frozen=True, eq=False)
class Learner:
    """The model of a learning curve: one candidate, or several under a head."""

    members: tuple[Candidate, ...]
    head: Mapping[str, Setting] | None = None
    """The settings of an ensemble's trial."""
    stored: Predictions | None = None
    """Its out-of-fold predictions with all the training rows, which give the last point."""
    embeddings: Mapping[str, Array] = field(default_factory=dict)
    """The outputs of its costly steps for all rows, by the steps' keys."""
    chosen_from: int = 1
    """The number of trials among which these folds chose it."""


@dataclass(frozen=True)
class CurvePoint:
    """The mean score over the folds, with so many training `rows` in the average fold."""

    rows: int
    score: Interval


@dataclass(frozen=True)
class LearningCurve:
    """Scores by training size, smallest first, and what they say of more labels."""

    points: tuple[CurvePoint, ...]
    forecast: Forecast
    folds: int
    scored: int
    """The number of different rows that scored each point."""
    available: int
    """The training rows of the average fold. A model that takes a sample is fitted on fewer."""


def learning_curve(
    learner: Learner, plan: CurvePlan, dataset: Dataset, splits: Splits, goal: Goal, seed: int
) -> LearningCurve | None:
    """The curve, or None if the model cannot be fitted and scored on fewer rows than it has.

    No row of the holdout is read.
    """
    fits = _Fits(learner, plan, dataset, splits, goal, seed)
    answers: dict[int, Predictions] = {}
    if learner.stored is not None:
        answers[fits.whole] = learner.stored[fits.scored]
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for share in reversed(plan.shares):
            rows = fits.mean_rows(share)
            if answers and rows * _LEAST_STEP > min(answers):
                continue
            try:
                answers[rows] = fits.predictions(share)
            except Exception:  # Any estimator may refuse so few rows, in its own way.
                break
    scores = {rows: fits.score(answers[rows]) for rows in sorted(answers)}
    points = [CurvePoint(rows, one) for rows, one in scores.items() if np.isfinite(one.low)]
    if len(points) < 2:
        return None

    *earlier, end = points
    start = next((point for point in reversed(earlier) if 3 * point.rows <= end.rows), points[0])

    def rise_from(point: CurvePoint) -> Rise:
        gain = fits.score(answers[end.rows], answers[point.rows])
        return Rise(point.rows, allowing_for_choice(gain, learner.chosen_from))

    bounded = goal.metric.formula is not None
    ahead = forecast(rise_from(start), rise_from(earlier[-1]), end.rows, end.score, bounded)
    scored = len(np.unique(splits.rows[fits.scored]))
    return LearningCurve(tuple(points), ahead, plan.folds, scored, fits.available)


def entry_shares(dataset: Dataset, rows: Array, group_ids: Array, seed: list[int]) -> Array:
    """For each of these rows, the least share of them all that includes it.

    A share takes whole groups, the same part of each class and at least one group of each, and all
    that a smaller share takes. Groups enter at random, or if the rows have an order, latest first.
    """
    group = np.unique(group_ids[rows], return_inverse=True)[1]
    targets = dataset.targets[rows]
    if dataset.schema.multioutput:
        targets = rarest_outcomes(targets)[:, None]
    strata = group_strata(targets, np.arange(len(rows)), group)
    groups = pd.DataFrame({"rows": np.bincount(group), "stratum": strata})
    groups = groups.iloc[np.random.default_rng(seed).permutation(len(groups))]
    if dataset.order is not None:
        latest = pd.Series(dataset.order[rows]).groupby(group).max()
        groups = groups.assign(latest=latest).sort_values("latest", ascending=False, kind="stable")
    by_class = groups.groupby("stratum")["rows"]
    middle = (by_class.cumsum() - groups["rows"] / 2) / by_class.transform("sum")
    return middle.where(by_class.cumcount() > 0, 0.0).sort_index().to_numpy()[group]


class _Fits:
    """A learner's fits on shares of the training rows, and the scores of their predictions."""

    def __init__(
        self,
        learner: Learner,
        plan: CurvePlan,
        dataset: Dataset,
        splits: Splits,
        goal: Goal,
        seed: int,
    ) -> None:
        self.learner, self.plan, self.dataset, self.splits = learner, plan, dataset, splits
        self.goal, self.seed = goal, seed
        self.scored = _scored_positions(splits, plan.folds)
        edges = self.scored.searchsorted([0, *(s.stop for s in splits.fold_slices[: plan.folds])])
        self.slices = list(map(slice, edges.tolist(), edges[1:].tolist()))
        self.folds = [
            replace(fold, valid=splits.rows[self.scored[own]])
            for fold, own in zip(splits.folds, self.slices, strict=False)
        ] + list(splits.inner if learner.head else ())

        # A model that takes a sample draws single rows from any time, and so must its curve.
        available, group_ids = np.array([len(fold.train) for fold in self.folds]), splits.group_ids
        taken = available.clip(max=learner.members[0].sample or available.max())
        if (taken < available).any():
            dataset, group_ids = replace(dataset, order=None), np.arange(len(dataset))
        self.available, self.whole = (round(n[: plan.folds].mean()) for n in (available, taken))
        self.entries = [
            entry_shares(dataset, fold.train, group_ids, [seed, i]) * available[i] / taken[i]
            for i, fold in enumerate(self.folds)
        ]

    def mean_rows(self, share: float) -> int:
        return round(np.mean([(own <= share).sum() for own in self.entries[: self.plan.folds]]))

    def predictions(self, share: float) -> Predictions:
        """For the scored rows, from fits on this share of each fold's training rows."""
        used, evaluator = self._evaluator
        parts = [
            Split(f"{fold.name}@{share}", *map(used.searchsorted, (train, fold.valid)))
            for fold, train in zip(self.folds, self._training_rows(share), strict=True)
            if len(fold.valid)
        ]
        labels, members = range(len(self.dataset.schema.labels)), self.learner.members

        def scores_of(member: Candidate, part: Split) -> Array:
            unsampled = replace(member, sample=None)
            return np.stack([evaluator.classify(unsampled, part, i).valid for i in labels], axis=1)

        scores = np.array([np.concatenate([scores_of(m, p) for p in parts]) for m in members])
        if self.learner.head is None and not self.goal.metric.needs_probabilities:
            return Predictions(scores[0].argmax(axis=2))
        predicted = evaluator.dataset[np.concatenate([part.valid for part in parts])]
        blank = np.array([blank_rows(predicted.features, member.columns) for member in members])
        oof = OutOfFoldScores(scores, blank, predicted.targets)
        if self.learner.head is not None:
            return cross_fit(self.learner.head, oof, self._head_splits(share), self.goal, self.seed)
        # A temperature is a single number, so it can be fitted on the rows that it predicts.
        return fit_heads({}, oof, self.goal, self.seed).predict_with_proba(scores, blank)

    def score(self, predictions: Predictions, against: Predictions | None = None) -> Interval:
        """The mean over the folds, less that of `against`, within the pooled rows' interval."""
        metric, rows = self.goal.metric, self.splits.rows[self.scored]
        truth, folds = self.dataset.targets[rows], [s for s in self.slices if s.stop > s.start]
        mean = float(np.mean(fold_scores(metric, truth, predictions, folds)))
        if against is not None:
            mean -= float(np.mean(fold_scores(metric, truth, against, folds)))
        pooled = interval(metric, truth, predictions, self.splits.group_ids[rows], against)
        return Interval(mean, min(pooled.low, mean), max(pooled.high, mean))

    def _head_splits(self, share: float) -> Splits:
        """The splits, in which a head too learns from only this share of its rows."""
        splits, folds = self.splits, []
        for i, fold in enumerate(splits.head_folds):
            rows = splits.predicted_rows[fold.train]
            entries = entry_shares(self.dataset, rows, splits.group_ids, [self.seed, i])
            folds.append(replace(fold, train=fold.train[entries <= share]))
        return replace(splits, head_folds=tuple(folds))

    def _training_rows(self, share: float) -> list[Array]:
        return [f.train[own <= share] for f, own in zip(self.folds, self.entries, strict=True)]

    @cached_property
    def _evaluator(self) -> tuple[Array, Evaluator]:
        """The rows that any fit reads, and an evaluator that holds only those."""
        trained = self._training_rows(self.plan.shares[-1])
        used = np.unique(np.concatenate([*trained, *(fold.valid for fold in self.folds)]))
        evaluator = Evaluator(replace(self.dataset, traces=None)[used], self.seed)
        evaluator.given = {key: (rows[used], 0.0) for key, rows in self.learner.embeddings.items()}
        return used, evaluator


def _scored_positions(splits: Splits, folds: int) -> Array:
    """Among the out-of-fold predictions: those of the first folds, or of some of their groups."""
    rows = splits.rows[: splits.fold_slices[folds - 1].stop]
    if len(rows) <= MOST_SCORED:
        return np.arange(len(rows))
    group = np.unique(splits.group_ids[rows], return_inverse=True)[1]
    turn = np.random.default_rng(0).permutation(group.max() + 1)[group]
    return np.flatnonzero(turn <= np.partition(turn, MOST_SCORED)[MOST_SCORED])
