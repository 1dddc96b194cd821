"""From classifiers' raw scores to calibrated probabilities and a predicted class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pilah.records import Array, Predictions

LOG_FLOOR = -12.0
"""No member may rule a class out so firmly that the others cannot overrule it."""

SMALLEST_SHARE = 1e-4
_SLIGHT_LEAD = 0.01
_PREDICT_THEIR_BEST = (
    "pilah.",
    "sklearn.ensemble.",
    "sklearn.linear_model.",
    "sklearn.naive_bayes",
    "sklearn.neighbors._classification",
    "sklearn.neural_network.",
    "sklearn.tree.",
)
"""These modules' classifiers predict their highest score, so asking them would only cost time."""


def raw_scores(classifier: Any, X: Any, n_classes: int, labels: Sequence[Any] = ()) -> Array:
    """A score for each row and class code, on a log scale, highest for the predicted class.

    The classifier was told the codes themselves, or else `labels[code]`.
    """
    if hasattr(classifier, "decision_function"):
        known = classifier.decision_function(X)
        known = np.c_[-known, known] / 2 if known.ndim == 1 else known
    elif hasattr(classifier, "predict_joint_log_proba"):
        known = classifier.predict_joint_log_proba(X)
        known = known - known.max(axis=1, keepdims=True)
    elif hasattr(classifier, "predict_proba"):
        known = np.log(classifier.predict_proba(X) + SMALLEST_SHARE)
    else:
        known = (classifier.predict(X)[:, None] == classifier.classes_).astype(float)
    if np.isnan(known).any():
        raise ValueError(f"{type(classifier).__name__} gave scores that are not numbers.")
    known = known.clip(-1e30, 1e30)
    scores = np.repeat(known.min(axis=1, keepdims=True) - 1, n_classes, axis=1).astype(np.float32)
    codes = [*map(labels.index, classifier.classes_)] if labels else classifier.classes_
    scores[:, codes] = known
    if not type(classifier).__module__.startswith(_PREDICT_THEIR_BEST):
        _follow_predict(scores, classifier, X, np.asarray(codes, dtype=int))
    return scores


def _follow_predict(scores: Array, classifier: Any, X: Any, codes: Array) -> None:
    """Where `predict` chooses another class than the scores do, put that class slightly ahead.

    The further behind it was, the smaller its lead, so that the rows keep their order.
    """
    places = pd.Index(classifier.classes_).get_indexer(np.ravel(classifier.predict(X)))
    predicted = codes[places]
    if (places < 0).any():
        raise ValueError(f"{type(classifier).__name__} predicted a class that it was not taught.")
    rows = np.flatnonzero(predicted != scores.argmax(axis=1))
    chosen = predicted[rows]
    scores[rows] -= scores[rows].max(axis=1, keepdims=True)
    scores[rows, chosen] = _SLIGHT_LEAD / (1 - np.maximum(scores[rows, chosen], -1e3))


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def calibrated_log_proba(
    scores: Array, scales: Array, blank: Array, voters: Array | None = None
) -> Array:
    """Members' calibrated log-probabilities, as (members, rows, classes).

    In an ensemble, a member whose columns are all blank in a row gives it equal probabilities,
    unless that holds for all the `voters`, the members that carry weight.
    """
    logs = log_softmax(scores * scales[:, None, None]).clip(min=LOG_FLOOR)
    all_blank = (blank if voters is None else blank[voters]).all(axis=0)
    logs[blank & ~all_blank] = -np.log(scores.shape[2])
    return logs


@dataclass(frozen=True, eq=False)
class Head:
    """The last stage of a model, which turns its members' raw scores for one label into a class.

    Each member's scores become calibrated log-probabilities, and a linear map and a softmax
    combine those. Temperature scaling, stacking and weighted pooling all have this form.
    """

    scales: Array
    """Each member's inverse temperature."""
    weights: Array
    """One number for each member, or for a stack one (classes, classes) matrix."""
    bias: Array
    offsets: Array
    """Added to the log-probabilities to choose the class, leaving the probabilities calibrated."""

    def log_probabilities(self, scores: Array, blank: Array) -> Array:
        voters = np.flatnonzero(self.weights.reshape(len(self.scales), -1).any(axis=1))
        logs = calibrated_log_proba(scores, self.scales, blank, voters)
        if self.weights.ndim == 1:
            return log_softmax(np.tensordot(self.weights, logs, 1) + self.bias)
        return log_softmax((logs @ self.weights).sum(axis=0) + self.bias)

    def predict_with_proba(self, scores: Array, blank: Array) -> tuple[Array, Array]:
        """Each row's class code and its probabilities."""
        logs = self.log_probabilities(scores, blank)
        return (logs + self.offsets).argmax(axis=1), np.exp(logs)

    def among(self, members: list[int]) -> Self:
        """The same head without the other members, which must carry no weight."""
        return replace(self, scales=self.scales[members], weights=self.weights[members])


def predict_labels(heads: Sequence[Head], scores: Array, blank: Array) -> Predictions:
    """Every label's answers, from raw scores of shape (members, rows, labels, classes).

    A label with fewer classes than that has a probability of zero for the others.
    """
    predicted, proba = np.empty(scores.shape[1:3], dtype=np.intp), np.zeros(scores.shape[1:])
    for label, head in enumerate(heads):
        own = slice(len(head.bias))
        answers = head.predict_with_proba(scores[:, :, label, own], blank)
        predicted[:, label], proba[:, label, own] = answers
    return Predictions(predicted, proba)
