"""The confusion matrix and the ROC, precision-recall and calibration curves, as data."""

from dataclasses import dataclass

import numpy as np

from pilah.records import Array, Predictions, Schema

MOST_CLASSES = 30
"""A larger confusion matrix could not be read."""

_CURVE_STEPS = 200
_BINS = 10


@dataclass(frozen=True, eq=False)
class ConfusionMatrix:
    """Counts of rows by true class (`rows`) and predicted class (`columns`).

    With several yes-or-no labels, each row is a label, and the columns are its true positives,
    false negatives, false positives and true negatives.

    Of very many classes, the last row joins the `others`. Two columns then stand for them: rows
    that were rightly given one of them, and rows that were wrongly.
    """

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    counts: Array
    shares: Array
    """Each count as a share of the rows with the same true answer."""
    multilabel: bool = False
    others: int = 0


@dataclass(frozen=True, eq=False)
class ClassCurves:
    """The ROC and precision-recall curves of one class against the rest.

    The areas are exact, and the points are thinned for drawing.
    """

    name: str
    roc: Array
    """Points of false and true positive rate."""
    precision_recall: Array
    """Points of recall and precision."""
    auc: float
    average_precision: float


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    """A reliability diagram: the predictions binned by confidence, in tenths.

    For each bin that is not empty, `claimed` is the mean probability of the predicted class,
    `observed` is the accuracy, and `counts` is the number of predictions.
    """

    claimed: Array
    observed: Array
    counts: Array

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(np.average(np.abs(self.claimed - self.observed), weights=self.counts))


def class_probabilities(predictions: Predictions, schema: Schema) -> Array:
    """The probabilities as (rows, outcomes), with a column for each of `schema.outcomes`."""
    assert predictions.probabilities is not None
    every = predictions.among(schema.n_classes).probabilities
    assert every is not None
    return schema.outcome_values(every)


def confusions(truth: Array, predicted: Array, schema: Schema) -> dict[str, ConfusionMatrix]:
    """A confusion matrix for each label with classes of its own, or else one under the name ""."""
    if not schema.multioutput:
        return {"": confusion(truth, predicted, schema)}
    return {
        label: confusion(truth[:, [i]], predicted[:, [i]], schema.only(i))
        for i, label in enumerate(schema.labels)
    }


def confusion(truth: Array, predicted: Array, schema: Schema) -> ConfusionMatrix:
    """The confusion matrix. Of very many classes, it keeps those with the most mistakes."""
    if schema.multilabel:
        cells = [(1, 1), (1, 0), (0, 1), (0, 0)]
        counts = np.array([((truth == t) & (predicted == p)).sum(axis=0) for t, p in cells]).T
        kept = _largest(counts[:, 1] + counts[:, 2], MOST_CLASSES)
        counts = counts[kept]
        shares = _shares(counts.reshape(-1, 2)).reshape(-1, 4)
        columns = ("yes, found", "yes, missed", "no, false alarm", "no, left alone")
        return ConfusionMatrix(tuple(schema.labels[i] for i in kept), columns, counts, shares, True)
    names, n = schema.classes, len(schema.classes)
    counts = np.bincount(truth[:, 0].astype(int) * n + predicted[:, 0], minlength=n * n)
    counts = counts.reshape(n, n)
    if n <= MOST_CLASSES:
        return ConfusionMatrix(names, names, counts, _shares(counts))
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    kept = _largest(mistakes, MOST_CLASSES - 1)
    place, others = np.full(n, len(kept)), n - len(kept)
    place[kept] = np.arange(len(kept))
    right = np.trace(counts) - counts.diagonal()[kept].sum()
    joining = np.eye(MOST_CLASSES, dtype=int)[place]
    counts = np.insert(joining.T @ counts @ joining, len(kept), 0, axis=1)
    counts[-1, -2:] += right, -right
    own, rest = tuple(names[i] for i in kept), f"({others} other classes)"
    answers = (*own, f"{rest}, right", f"{rest}, wrong")
    return ConfusionMatrix((*own, rest), answers, counts, _shares(counts), others=others)


def curves(truth: Array, predictions: Predictions, schema: Schema) -> list[ClassCurves]:
    """The curves of every class that some rows have and some lack."""
    found, has = [], schema.has_outcomes(truth)
    for index, scores in enumerate(class_probabilities(predictions, schema).T):
        chosen = has[:, index]
        if chosen.any() and not chosen.all():
            found.append(_curves(schema.outcomes[index], scores[chosen], scores[~chosen]))
    return found


def confidence(predictions: Predictions) -> Array:
    """The probability given to each answer, as (rows, labels)."""
    assert predictions.probabilities is not None
    chosen = predictions.predicted[..., None]
    return np.take_along_axis(predictions.probabilities, chosen, 2)[..., 0]


def calibration(truth: Array, predictions: Predictions) -> CalibrationCurve:
    """How often answers given with each probability were right."""
    claimed, right = confidence(predictions).ravel(), (truth == predictions.predicted).ravel()
    bins = np.minimum((claimed * _BINS).astype(int), _BINS - 1)
    counts = np.bincount(bins)
    used = counts > 0
    means = (np.bincount(bins, values)[used] / counts[used] for values in (claimed, right))
    return CalibrationCurve(next(means), next(means), counts[used])


def _curves(name: str, positives: Array, negatives: Array) -> ClassCurves:
    # scikit-learn would sort every row twice for each class, indirectly, at ten times the cost.
    levels, ties = (part[::-1] for part in np.unique(positives, return_counts=True))
    negatives = np.sort(negatives)
    above = len(negatives) - np.searchsorted(negatives, levels, "right")
    reached = len(negatives) - np.searchsorted(negatives, levels, "left")
    found, step = np.cumsum(ties), ties / len(positives)
    recall, precision = found / len(positives), found / (found + reached)
    corners = np.c_[above / len(negatives), recall - step, reached / len(negatives), recall]
    drawn = np.linspace(0, len(levels) - 1, min(len(levels), _CURVE_STEPS)).round().astype(int)
    return ClassCurves(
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
