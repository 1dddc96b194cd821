"""Metrics of several labels that each have classes of their own.

A cell is one label of one row. A metric that follows from confusion counts takes the cells of all
its labels together, and classes of the same name count as one. Any other is a mean over labels.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pilah import cells
from pilah.evaluation.metrics.counts import ConfusionCounts
from pilah.evaluation.metrics.metric import Metric
from pilah.records import Array, Predictions, Schema


@dataclass(frozen=True, eq=False)
class Scope:
    """The labels that a metric scores, and one numbering of all their classes."""

    labels: list[int]
    classes: tuple[str, ...]
    numbers: Array
    """For each of the schema's labels and class codes, its position in `classes`, or else -1."""
    sizes: Array
    """How many classes each of the schema's labels has."""

    @classmethod
    def of(cls, schema: Schema, labels: Iterable[int]) -> Self:
        labels, names = list(labels), dict[str, tuple[int, str]]()
        numbers = np.full((len(schema.labels), schema.n_classes), -1)
        for label in labels:
            for code, name in enumerate(schema.classes_of(label)):
                number, _ = names.setdefault(cells.label_key(name), (len(names), name))
                numbers[label, code] = number
        sizes = np.array([*map(len, schema.label_classes)])
        return cls(labels, tuple(name for _, name in names.values()), numbers, sizes)

    def numbered(self, codes: Array) -> Array:
        """Its own labels' cells among codes of shape (..., labels), as positions in `classes`."""
        return self.numbers[self.labels, codes[..., self.labels]]

    def counts(
        self, truth: Array, predicted: Array, weights: Array | None = None
    ) -> ConfusionCounts:
        """The counts of each class over all cells. `exact` and `total` still count rows."""
        truth, predicted = self.numbered(truth), self.numbered(predicted.reshape(-1, *truth.shape))
        each = None if weights is None else np.repeat(weights, len(self.labels), axis=1)
        found = ConfusionCounts.of(truth.reshape(-1, 1), predicted, len(self.classes), each)
        right = (predicted == truth).all(axis=2) * (1 if weights is None else weights)
        return replace(found, exact=right.sum(axis=1), total=found.total // len(self.labels))


@dataclass(frozen=True, eq=False, kw_only=True)
class PooledMetric(Metric):
    """A formula applied to the cells of some labels together. `class_index` is the scope's."""

    scope: Scope

    def counts(
        self, truth: Array, predicted: Array, weights: Array | None = None
    ) -> ConfusionCounts:
        return self.scope.counts(truth, predicted, weights)

    def has_class(self, truth: Array) -> Array:
        return self.scope.numbered(truth) == self.class_index

    def codes_in(self, label: int) -> list[int]:
        """The codes of a label that it is about: that of its one class, or else all, or none."""
        numbers = self.scope.numbers[label]
        about = numbers >= 0 if self.class_index is None else numbers == self.class_index
        return np.flatnonzero(about).tolist()

    def _varying(self, truth: Array) -> Array:
        if self.class_index is not None:
            return super()._varying(truth)
        # Among several labels, the others' cells make up for one that a fold has one class of.
        return truth[:, :0] if self.scope.labels[1:] else self.scope.numbered(truth)


@dataclass(frozen=True, eq=False, kw_only=True)
class AveragedMetric(PooledMetric):
    """The mean of a metric over the scope's labels, less those on which it is undefined."""

    parts: Sequence[Metric]
    """The metric of each of those labels alone."""

    def __call__(self, truth: Array, predictions: Predictions) -> float:
        return float(_mean([part(*own) for part, own in self._each(truth, predictions)]))

    def of_sets(self, truth: Array, predicted: Array) -> Array:
        pairs = zip(self.scope.labels, self.parts, strict=True)
        return _mean([part.of_sets(truth[:, [i]], predicted[..., [i]]) for i, part in pairs])

    def of_resamples(self, truth: Array, predictions: Predictions, weights: Array) -> Array:
        return _mean([p.of_resamples(*own, weights) for p, own in self._each(truth, predictions)])

    def _varying(self, truth: Array) -> Array:
        return truth[:, self.scope.labels] if self.class_index is None else self.has_class(truth)

    def _each(
        self, truth: Array, predictions: Predictions
    ) -> Iterable[tuple[Metric, tuple[Array, Predictions]]]:
        """Each part, with the true codes and the predictions of its label alone."""
        for label, part in zip(self.scope.labels, self.parts, strict=True):
            own = predictions[:, [label]]
            if own.probabilities is not None:
                proba = own.probabilities[..., : part.n_classes]
                own = Predictions(own.predicted, proba / proba.sum(axis=2, keepdims=True))
            yield part, (truth[:, [label]], own)


def _mean(scores: Sequence[Array | float]) -> Array:
    return np.ma.filled(np.ma.masked_invalid(np.array(scores)).mean(axis=0), np.nan)
