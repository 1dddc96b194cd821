"""Applying scikit-learn's scorers, and users' own, to predictions that were made already.

A scorer is taken apart for that. Its public call, `scorer(estimator, X, y)`, does not say whether
it needs probabilities or which class it scores. It also gives no value for
`neg_log_loss` or `roc_auc_ovr` on rows that lack a class, as resamples of a rare class often do.
"""

from collections.abc import Callable
from inspect import signature

import numpy as np

from pilah.models.sklearn_private import ScorerParts
from pilah.records import Array, Predictions

ScoreFunction = Callable[[Array, Predictions], float]

_CURVES = ("roc_auc_score", "average_precision_score")


def positive_class(scorer: ScorerParts, labels: Array) -> int | None:
    """The code of the class that a scorer of two classes speaks of, if it singles one out."""
    if len(labels) != 2 or scorer.kwargs.get("average", "binary") != "binary":
        return None
    return next(
        (code for code, label in enumerate(labels.tolist()) if label == scorer.pos_label), None
    )


def on_predictions(scorer: ScorerParts, labels: Array) -> ScoreFunction:
    """The scorer as a function of class codes. It is given each code as `labels[code]`."""
    score_func, kwargs, needs_proba = scorer.function, scorer.kwargs, scorer.takes_probabilities
    is_curve = getattr(score_func, "__name__", "") in _CURVES
    # scikit-learn expects the columns of probabilities in the order of the sorted labels.
    order = np.argsort(labels)
    positive = positive_class(scorer, labels)
    takes_labels = needs_proba and not is_curve and "labels" in signature(score_func).parameters
    every_label = {"labels": labels[order]} if takes_labels else {}

    def function(truth: Array, predictions: Predictions) -> float:
        y_pred = predictions.probabilities if needs_proba else predictions.predicted
        assert y_pred is not None
        if truth.shape[1] > 1:
            y_pred = y_pred[..., 1] if needs_proba else y_pred
            return scorer.sign * score_func(truth, y_pred, **kwargs)
        truth, y_pred = truth[:, 0], y_pred[:, 0]
        if not needs_proba:
            return scorer.sign * score_func(labels[truth], labels[y_pred], **kwargs)
        columns = order
        if is_curve:
            # A fold or a resample may lack a rare class, which then has no curve.
            columns = order[np.isin(order, truth)]
            y_pred = y_pred / y_pred[:, columns].sum(axis=1, keepdims=True)
        if len(columns) < 2:
            return np.nan
        y_true = labels[truth] if len(columns) > 2 or len(labels) == 2 else truth == columns[1]
        if len(columns) == 2:
            columns = columns[1] if positive is None else np.array(positive)
        return scorer.sign * score_func(y_true, y_pred[:, columns], **every_label | kwargs)

    return function


def against_the_rest(scorer: ScorerParts, index: int) -> ScoreFunction:
    """A scorer of two classes, asked about one class, or one of several labels."""
    binary = on_predictions(scorer, np.arange(2))

    def function(truth: Array, predictions: Predictions) -> float:
        proba, own = predictions.probabilities, [index]
        if truth.shape[1] > 1:
            return binary(truth[:, own], predictions[:, own])
        if proba is not None:
            proba = np.stack([1 - proba[..., index], proba[..., index]], axis=-1)
        predicted = (predictions.predicted == index).astype(int)
        return binary((truth == index).astype(int), Predictions(predicted, proba))

    return function
