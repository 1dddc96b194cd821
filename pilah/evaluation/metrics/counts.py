"""Metrics that need only counts of predicted classes, for many sets of predictions at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pilah.records import Array


def _ratio(part: Array, whole: Array) -> Array:
    return part / np.where(whole > 0, whole, 1)


def _bincounts(codes: Array, n_codes: int, weights: Array | None) -> Array:
    """How often each code occurs in each set, given `codes` or `weights` as (sets, rows)."""
    n_sets = len(codes if weights is None else weights)
    cells = np.arange(n_sets)[:, None] * n_codes + codes
    flat = None if weights is None else weights.ravel()
    return np.bincount(cells.ravel(), flat, n_sets * n_codes).reshape(n_sets, n_codes)


@dataclass(frozen=True, eq=False)
class ConfusionCounts:
    """The counts from which precision, recall and F1 follow, for many sets of predictions.

    The first axis of each array is the set, such as one resample or one choice of thresholds.
    `true_positives`, `predicted` and `actual` have a second axis for the class, or for the label if
    there are several of yes or no. `total` counts the rows.
    """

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
            row_weights = np.ones((1, len(truth))) if weights is None else weights
            true_positives, positives, actual = (
                (row_weights[:, None, :] @ flags)[:, 0]
                for flags in (predicted * truth, predicted, truth)
            )
            exact = (row_weights * (predicted == truth).all(axis=2)).sum(axis=1)
            return cls(true_positives, positives, actual, exact, row_weights.sum(axis=1), True)
        # One pass counts both: a wrong prediction of class k has code 2k, a right one 2k + 1.
        right = predicted[..., 0] == truth[:, 0]
        answers = _bincounts(2 * predicted[..., 0] + right, 2 * n_classes, weights)
        true_positives, positives = answers[:, 1::2], answers[:, ::2] + answers[:, 1::2]
        actual = np.broadcast_to(_bincounts(truth.T, n_classes, weights), true_positives.shape)
        exact = true_positives.sum(axis=1)
        return cls(true_positives, positives, actual, exact, actual.sum(axis=1), False)

    def precision(self) -> Array:
        return _ratio(self.true_positives, self.predicted)

    def recall(self) -> Array:
        return _ratio(self.true_positives, self.actual)

    def f1(self) -> Array:
        return _ratio(2 * self.true_positives, self.predicted + self.actual)

    def negatives(self) -> Array:
        """For each class, how often the truth is another."""
        return (self.total if self.multilabel else self.actual.sum(axis=1))[:, None] - self.actual

    def specificity(self) -> Array:
        others = self.negatives()
        return _ratio(others - (self.predicted - self.true_positives), others)

    def macro(self, scores: Array) -> Array:
        """Like scikit-learn, leave out a class that is neither present nor predicted."""
        if self.multilabel:
            return scores.mean(axis=1)
        return _ratio(scores.sum(axis=1), (self.predicted + self.actual > 0).sum(axis=1))

    def weighted(self, scores: Array) -> Array:
        return _ratio((scores * self.actual).sum(axis=1), self.actual.sum(axis=1))

    def pooled(self) -> Self:
        """The counts summed over the classes, for micro averages."""
        names = ("true_positives", "predicted", "actual")
        return replace(self, **{n: getattr(self, n).sum(axis=1, keepdims=True) for n in names})


Formula = Callable[[ConfusionCounts], Array]

PER_CLASS: dict[str, Formula] = {
    "precision": ConfusionCounts.precision,
    "recall": ConfusionCounts.recall,
    "f1": ConfusionCounts.f1,
    "specificity": ConfusionCounts.specificity,
}


def _averages(name: str) -> dict[str, Formula]:
    formula = PER_CLASS[name]
    return {
        f"{name}_macro": lambda c: c.macro(formula(c)),
        f"{name}_weighted": lambda c: c.weighted(formula(c)),
        f"{name}_micro": lambda c: formula(c.pooled())[:, 0],
    }


OVERALL: dict[str, Formula] = {
    "accuracy": lambda c: _ratio(c.exact, c.total),
    "balanced_accuracy": lambda c: _ratio(c.recall().sum(axis=1), (c.actual > 0).sum(axis=1)),
    **_averages("f1"),
    **_averages("precision"),
    **_averages("recall"),
}
