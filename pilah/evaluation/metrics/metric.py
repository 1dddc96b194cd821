"""A metric as an object, which scores one set of predictions or many."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pilah.evaluation.metrics import scorers
from pilah.evaluation.metrics.areas import macro_areas
from pilah.evaluation.metrics.counts import ConfusionCounts, Formula
from pilah.evaluation.metrics.losses import log_losses
from pilah.records import Array, Predictions


@dataclass(frozen=True, eq=False)
class Metric:
    """A named score of predictions, for which higher is better. Get one from `metric_named`.

    It has a `formula` if it follows from confusion counts, so that many sets of predictions can be
    scored at once. Any other metric has a `function` of the true classes and the predictions.
    """

    name: str
    n_classes: int
    formula: Formula | None = None
    function: scorers.ScoreFunction | None = None
    needs_probabilities: bool = False
    class_index: int | None = None
    """The index of the one class or label that it scores, or None if it scores them all."""
    source: str | None = None
    """For a user's own metric, a hash that changes whenever its scores might."""

    def __call__(self, truth: Array, predictions: Predictions) -> float:
        """The score, or NaN if the rows lack the class that it is about."""
        if self.class_index is not None:
            own = self.has_class(truth)
            if not (~own if self.name.partition(":")[0] == "specificity" else own).any():
                return np.nan
        if self.function is None:
            return float(self.of_sets(truth, predictions.predicted[None])[0])
        with warnings.catch_warnings(action="ignore"):
            return float(self.function(truth, predictions))

    def joined_folds(self, truth: Array, folds: Sequence[slice]) -> tuple[slice, ...]:
        """The folds to average this metric over, given as consecutive slices of `truth`.

        A fold that lacks a class which the metric needs is joined to its neighbour. Scored alone
        it would count as zero, and if it were left out, so would its false alarms be.
        """
        if (kind := self.name.partition(":")[0]) == "accuracy" or kind.endswith("_micro"):
            return tuple(folds)
        codes = self._varying(truth)
        codes = codes[:, np.ptp(codes.astype(int), axis=0) > 0]
        edges = [0]
        for fold in folds:
            rows = codes[edges[-1] : fold.stop]
            if (rows != rows[0]).any(axis=0).all():
                edges.append(fold.stop)
        starts = edges[:-1]
        return tuple(map(slice, starts, [*starts[1:], folds[-1].stop]))

    def of_sets(self, truth: Array, predicted: Array) -> Array:
        """The score of each set of predicted classes, given as (sets, rows, labels)."""
        if self.formula is None:
            return np.array([self(truth, Predictions(one)) for one in predicted])
        return self.formula(self.counts(truth, predicted))

    def of_resamples(self, truth: Array, predictions: Predictions, weights: Array) -> Array:
        """The score of each resample, given as (resamples, times that each row was drawn)."""
        if self.name in ("roc_auc", "roc_auc_ovr"):
            return macro_areas(truth, predictions, weights)
        if self.name == "neg_log_loss" and truth.shape[1] == 1:
            return -log_losses(truth, predictions, weights)
        if self.formula is None:
            drawn = (np.repeat(np.arange(len(truth)), times) for times in weights)
            return np.array([self(truth[rows], predictions[rows]) for rows in drawn])
        return self.formula(self.counts(truth, predictions.predicted, weights))

    def counts(
        self, truth: Array, predicted: Array, weights: Array | None = None
    ) -> ConfusionCounts:
        """The counts that its formula is applied to. The arguments are `ConfusionCounts.of`'s."""
        return ConfusionCounts.of(truth, predicted, self.n_classes, weights)

    def has_class(self, truth: Array) -> Array:
        """Where the class that it is about occurs, as (rows, the labels that it scores)."""
        if truth.shape[1] > 1:
            return truth[:, self.class_index, None] == 1
        return truth == self.class_index

    def _varying(self, truth: Array) -> Array:
        """Columns that must each hold two different values among some rows, to score those."""
        if self.class_index is None:
            return truth
        return self.has_class(truth).max(axis=1, keepdims=True)
