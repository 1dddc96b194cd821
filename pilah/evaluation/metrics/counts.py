"""Metrics that need only counts of predicted classes, for many sets of predictions at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from pilah.records import Array


def _share(part: Array, whole: Array) -> Array:
    return part / np.where(whole > 0, whole, 1)


def _counted(codes: Array, n_codes: int, weights: Array | None) -> Array:
    """How often each code occurs in each set, given `codes` or `weights` as (sets, rows)."""
    n_sets = len(codes if weights is None else weights)
    cells = np.arange(n_sets)[:, None] * n_codes + codes
    flat = None if weights is None else weights.ravel()
    return np.bincount(cells.ravel(), flat, n_sets * n_codes).reshape(n_sets, n_codes)


@dataclass(frozen=True, eq=False)
class ConfusionCounts:
    """Counts for each outcome (last axis) in each set of predictions (first axis)."""

    true_positives: Array
    predicted: Array
    actual: Array
    exact: Array
    """Rows with every label right."""
    total: Array
    multilabel: bool

    @classmethod
    def of(
        cls, truth: Array, predicted: Array, n_classes: int, weights: Array | None = None
    ) -> Self:
        """Count `predicted`, shaped ([sets,] rows, labels), under `weights` of (sets, rows)."""
        predicted = predicted.reshape(-1, *truth.shape)
        if truth.shape[1] > 1:
            counted = np.ones((1, len(truth))) if weights is None else weights
            true_positives, called, actual = (
                (counted[:, None, :] @ marks)[:, 0]
                for marks in (predicted * truth, predicted, truth)
            )
            exact = (counted * (predicted == truth).all(axis=2)).sum(axis=1)
            return cls(true_positives, called, actual, exact, counted.sum(axis=1), True)
        right = predicted[..., 0] == truth[:, 0]
        answers = _counted(2 * predicted[..., 0] + right, 2 * n_classes, weights)
        true_positives, called = answers[:, 1::2], answers[:, ::2] + answers[:, 1::2]
        actual = np.broadcast_to(_counted(truth.T, n_classes, weights), true_positives.shape)
        return cls(
            true_positives, called, actual, true_positives.sum(axis=1), actual.sum(axis=1), False
        )

    def precision(self) -> Array:
        return _share(self.true_positives, self.predicted)

    def recall(self) -> Array:
        return _share(self.true_positives, self.actual)

    def f1(self) -> Array:
        return _share(2 * self.true_positives, self.predicted + self.actual)

    def specificity(self) -> Array:
        others = self.total[:, None] - self.actual
        return _share(others - (self.predicted - self.true_positives), others)

    def macro(self, scores: Array) -> Array:
        """Like scikit-learn, leave out a class that is neither present nor predicted."""
        if self.multilabel:
            return scores.mean(axis=1)
        return _share(scores.sum(axis=1), (self.predicted + self.actual > 0).sum(axis=1))

    def weighted(self, scores: Array) -> Array:
        return _share((scores * self.actual).sum(axis=1), self.actual.sum(axis=1))

    def pooled(self) -> Self:
        """All outcomes as one, for micro averages."""
        sums = (
            c.sum(axis=1, keepdims=True) for c in (self.true_positives, self.predicted, self.actual)
        )
        true_positives, called, actual = sums
        return type(self)(true_positives, called, actual, self.exact, self.total, self.multilabel)


Formula = Callable[[ConfusionCounts], Array]

PER_OUTCOME: dict[str, Formula] = {
    "precision": ConfusionCounts.precision,
    "recall": ConfusionCounts.recall,
    "f1": ConfusionCounts.f1,
    "specificity": ConfusionCounts.specificity,
}


def _averages(name: str) -> dict[str, Formula]:
    formula = PER_OUTCOME[name]
    return {
        f"{name}_macro": lambda t: t.macro(formula(t)),
        f"{name}_weighted": lambda t: t.weighted(formula(t)),
        f"{name}_micro": lambda t: formula(t.pooled())[:, 0],
    }


OVERALL: dict[str, Formula] = {
    "accuracy": lambda t: _share(t.exact, t.total),
    "balanced_accuracy": lambda t: _share(t.recall().sum(axis=1), (t.actual > 0).sum(axis=1)),
    **_averages("f1"),
    **_averages("precision"),
    **_averages("recall"),
}
