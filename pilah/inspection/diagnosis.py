"""Where a model's predictions go right and wrong, as data."""

from dataclasses import dataclass

import numpy as np

from pilah.records import Array, Predictions, Schema

MOST_CLASSES = 30
"""A larger confusion matrix could not be read."""

_CURVE_STEPS = 200
_BINS = 10


@dataclass(frozen=True, eq=False)
class Confusion:
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    counts: Array
    shares: Array
    """Each count as a share of the rows with the same true answer."""


@dataclass(frozen=True, eq=False)
class Curves:
    """One class against the rest. The areas are exact; the points are thinned for drawing."""

    name: str
    roc: Array
    """Points of false and true positive rate."""
    precision_recall: Array
    """Points of recall and precision."""
    auc: float
    average_precision: float


@dataclass(frozen=True, eq=False)
class Calibration:
    """For each occupied tenth of the probability scale, what was claimed and what came true."""

    claimed: Array
    observed: Array
    counts: Array

    @property
    def error(self) -> float:
        return float(np.average(np.abs(self.claimed - self.observed), weights=self.counts))


def marks(codes: Array, schema: Schema, outcome: int) -> Array:
    """Which rows have this class, or this label if there are several."""
    return codes[:, outcome] == 1 if schema.multilabel else codes[:, 0] == outcome


def chances(predictions: Predictions, schema: Schema) -> Array:
    """The probabilities as (rows, outcomes)."""
    assert predictions.probabilities is not None
    every = predictions.among(len(schema.classes)).probabilities
    assert every is not None
    return every[..., 1] if schema.multilabel else every[:, 0]


def confusion(truth: Array, predicted: Array, schema: Schema) -> Confusion:
    """True by predicted class, or each label's four outcomes. The most mistaken are kept."""
    if schema.multilabel:
        cells = [(1, 1), (1, 0), (0, 1), (0, 0)]
        counts = np.array([((truth == t) & (predicted == p)).sum(axis=0) for t, p in cells]).T
        kept = _largest(counts[:, 1] + counts[:, 2], MOST_CLASSES)
        counts = counts[kept]
        shares = _shares(counts.reshape(-1, 2)).reshape(-1, 4)
        columns = ("yes, found", "yes, missed", "no, false alarm", "no, left alone")
        return Confusion(tuple(schema.labels[i] for i in kept), columns, counts, shares)
    names, n = schema.classes, len(schema.classes)
    counts = np.bincount(truth[:, 0].astype(int) * n + predicted[:, 0], minlength=n * n)
    counts = counts.reshape(n, n)
    if n > MOST_CLASSES:
        mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
        kept = _largest(mistakes, MOST_CLASSES - 1)
        place = np.full(n, len(kept))
        place[kept] = np.arange(len(kept))
        joining = np.eye(MOST_CLASSES, dtype=int)[place]
        counts = joining.T @ counts @ joining
        names = (*(names[i] for i in kept), f"({n - len(kept)} other classes)")
    return Confusion(names, names, counts, _shares(counts))


def curves(truth: Array, predictions: Predictions, schema: Schema) -> list[Curves]:
    """The curves of every class that some rows have and some lack."""
    found = []
    for outcome, scores in enumerate(chances(predictions, schema).T):
        chosen = marks(truth, schema, outcome)
        if chosen.any() and not chosen.all():
            found.append(_curves(schema.outcomes[outcome], scores[chosen], scores[~chosen]))
    return found


def confidence(predictions: Predictions) -> Array:
    """The probability given to each answer, as (rows, labels)."""
    assert predictions.probabilities is not None
    return np.take_along_axis(predictions.probabilities, predictions.predicted[..., None], 2)[
        ..., 0
    ]


def calibration(truth: Array, predictions: Predictions) -> Calibration:
    """How often answers given with each probability were right."""
    claimed, right = confidence(predictions).ravel(), (truth == predictions.predicted).ravel()
    bins = np.minimum((claimed * _BINS).astype(int), _BINS - 1)
    counts = np.bincount(bins)
    used = counts > 0
    means = (np.bincount(bins, values)[used] / counts[used] for values in (claimed, right))
    return Calibration(next(means), next(means), counts[used])


def _curves(name: str, positives: Array, negatives: Array) -> Curves:
    # scikit-learn would sort every row twice for each class, indirectly, at ten times the cost.
    levels, ties = (part[::-1] for part in np.unique(positives, return_counts=True))
    negatives = np.sort(negatives)
    above = len(negatives) - np.searchsorted(negatives, levels, "right")
    reached = len(negatives) - np.searchsorted(negatives, levels, "left")
    found, step = np.cumsum(ties), ties / len(positives)
    recall, precision = found / len(positives), found / (found + reached)
    corners = np.c_[above / len(negatives), recall - step, reached / len(negatives), recall]
    drawn = np.linspace(0, len(levels) - 1, min(len(levels), _CURVE_STEPS)).round().astype(int)
    return Curves(
        name,
        np.vstack([(0, 0), corners[drawn].reshape(-1, 2), (1, 1)]),
        np.c_[recall - step, precision, recall, precision][drawn].reshape(-1, 2),
        float(1 - step @ (above + reached) / (2 * len(negatives))),
        float(step @ precision),
    )


def _largest(values: Array, most: int) -> Array:
    return np.sort(np.argsort(-values, kind="stable")[:most])


def _shares(counts: Array) -> Array:
    return counts / counts.sum(axis=1, keepdims=True).clip(min=1)
