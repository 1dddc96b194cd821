"""What a model's checks found in a whole file, and how unanswered rows count in a score."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pilah.models.checks.drift import Drift, DriftMonitor
from pilah.models.checks.review import NEAR_TIE
from pilah.models.model import Model, Reviewed, probability_columns
from pilah.records import Array, Dataset, Predictions

_MISTAKEN_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Checks:
    """How the rows of a file compare with the data that a model was trained on."""

    checked: bool
    """False if the model has no profile of its training data, and so checks nothing."""
    unanswered: int
    """Rows that it cannot judge, and gave no prediction."""
    marked: int
    """Rows with a `review_reason`, the unanswered ones among them."""
    reasons: dict[str, int]
    """The rows with each reason, commonest first and near ties last."""
    drift: tuple[Drift, ...]
    thresholds: tuple[str, ...]
    """In words, how the model chooses a class where that is not simply the likeliest."""


class CheckCounter:
    """Builds the `Checks` of a file from the model's review of each chunk of its rows."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._monitor = DriftMonitor(model.profile, model.schema) if model.profile else None
        self._reasons: Counter[str] = Counter()
        self._unanswered = self._marked = 0

    def add(self, reviewed: Reviewed) -> None:
        if self._monitor is None:
            return
        marks, unanswered = reviewed.review.marks, reviewed.unanswered
        self._monitor.add(reviewed.rows, reviewed.predictions.predicted[~unanswered])
        self._reasons.update({reason: int(rows.sum()) for reason, rows in marks.items()})
        self._unanswered += int(unanswered.sum())
        self._marked += int(np.any(list(marks.values()), axis=0).sum())

    def checks(self) -> Checks:
        ranked = sorted(self._reasons.most_common(), key=lambda item: item[0] == NEAR_TIE)
        return Checks(
            checked=self._monitor is not None,
            unanswered=self._unanswered,
            marked=self._marked,
            reasons=dict(ranked),
            drift=self._monitor.drift() if self._monitor else (),
            thresholds=tuple(thresholds_of(self._model)),
        )


def thresholds_of(model: Model) -> Iterator[str]:
    """A sentence for each label whose class is chosen by a threshold, and not as the likeliest."""
    schema = model.schema
    outcomes = zip(*schema.outcome_codes, strict=True)
    columns = dict(zip(outcomes, probability_columns(schema), strict=True))
    for i, (label, head) in enumerate(zip(schema.labels, model.heads, strict=True)):
        weights, classes = np.exp(head.offsets - head.offsets.min()), schema.classes_of(i)
        if np.allclose(weights, 1, atol=0.005):
            continue
        subject = f"For {label!r}, the model" if schema.multioutput else "The model"
        if len(weights) > 2:
            pairs = zip(classes, weights, strict=True)
            factors = ", ".join(f"{name!r} by {w:.3g}" for name, w in pairs if w > 1.005)
            yield (
                f"{subject} uses thresholds: it chooses the likeliest class after multiplying the "
                f"probability of {factors}."
            )
            continue
        code = 1 if schema.multilabel else int(weights.argmax())
        name = label if schema.multilabel else classes[code]
        column = columns[i, code]
        yield (
            f"{subject} uses a threshold: it predicts {name!r} where {column} is above "
            f"{weights[1 - code] / weights.sum():.3g}, not 0.5."
        )


def scored_predictions(
    model: Model, rows: Dataset, *, answer_all: bool = False
) -> tuple[Predictions, Checks]:
    """The predictions by which a model is scored, in which a row that it declines is a mistake.

    `rows` were read by the model's schema, as by `load_like`. The predictions are in its class
    codes, with probabilities for its classes only, as those of `Model.predict_with_proba` are.
    """
    reviewed = model.review(rows.features, answer_all=True)
    declined = reviewed.review.declined & (not answer_all)
    counter = CheckCounter(model)
    given = Predictions(np.where(declined[:, None], -1, reviewed.predictions.predicted))
    counter.add(Reviewed(reviewed.rows, given, reviewed.review))
    return as_mistakes(reviewed.predictions, rows.targets, declined), counter.checks()


def as_mistakes(predictions: Predictions, truth: Array, declined: Array) -> Predictions:
    """The same predictions, with every label wrong in the rows that the model declined to answer.

    Declining must never raise a score. So a wrong prediction is kept, and still counts against
    precision; a right one is replaced by the next likeliest class; and the true class's probability
    is shared among the others.
    """
    assert predictions.probabilities is not None
    proba = predictions.probabilities
    true = (truth[..., None] == np.arange(proba.shape[2])) & declined[:, None, None]
    others = np.where(true, 0, proba + np.finfo(float).tiny)
    left = np.minimum((proba * true).sum(axis=2, keepdims=True), _MISTAKEN_PROBABILITY)
    mistaken = np.where(true, left, others / others.sum(axis=2, keepdims=True) * (1 - left))
    right = declined[:, None] & (predictions.predicted == truth)
    return Predictions(
        np.where(right, others.argmax(axis=2), predictions.predicted),
        np.where(true.any(axis=2, keepdims=True), mistaken, proba),
    )
