"""Applying scikit-learn's scorers, and users' own, to predictions that were made already."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np

from pilah.records import Array, Predictions

Function = Callable[[Array, Predictions], float]

_CURVES = ("roc_auc_score", "average_precision_score")


def takes_probabilities(scorer: Any) -> bool:
    return scorer._response_method != "predict"


def positive_class(scorer: Any, labels: Array) -> int | None:
    """The code of the class that a scorer of two classes speaks of, if it singles one out."""
    if len(labels) != 2 or scorer._kwargs.get("average", "binary") != "binary":
        return None
    named = scorer._get_pos_label()
    return next((code for code, label in enumerate(labels.tolist()) if label == named), None)


def replayed(scorer: Any, labels: Array) -> Function:
    """The scorer as a function of class codes. It is shown each code as `labels[code]`."""
    measure, settings = scorer._score_func, dict(scorer._kwargs)
    soft, curve = takes_probabilities(scorer), getattr(measure, "__name__", "") in _CURVES
    # scikit-learn expects the columns of probabilities in the order of the sorted labels.
    order = np.argsort(labels)
    positive = positive_class(scorer, labels)
    told = soft and not curve and "labels" in signature(measure).parameters
    every_label = {"labels": labels[order]} if told else {}

    def function(truth: Array, predictions: Predictions) -> float:
        answer = predictions.probabilities if soft else predictions.predicted
        assert answer is not None
        if truth.shape[1] > 1:
            return scorer._sign * measure(truth, answer[..., 1] if soft else answer, **settings)
        truth, answer = truth[:, 0], answer[:, 0]
        if not soft:
            return scorer._sign * measure(labels[truth], labels[answer], **settings)
        columns = order
        if curve:
            # A fold or a resample may lack a rare class, which then has no curve.
            columns = order[np.isin(order, truth)]
            answer = answer / answer[:, columns].sum(axis=1, keepdims=True)
        if len(columns) < 2:
            return np.nan
        shown = labels[truth] if len(columns) > 2 or len(labels) == 2 else truth == columns[1]
        if len(columns) == 2:
            columns = columns[1] if positive is None else np.array(positive)
        return scorer._sign * measure(shown, answer[:, columns], **every_label | settings)

    return function


def against_the_rest(scorer: Any, outcome: int) -> Function:
    """A scorer of two classes, asked about one class, or one of several labels."""
    binary = replayed(scorer, np.arange(2))

    def function(truth: Array, predictions: Predictions) -> float:
        chances, own = predictions.probabilities, [outcome]
        if truth.shape[1] > 1:
            return binary(truth[:, own], predictions[:, own])
        if chances is not None:
            chances = np.stack([1 - chances[..., outcome], chances[..., outcome]], axis=-1)
        called = (predictions.predicted == outcome).astype(int)
        return binary((truth == outcome).astype(int), Predictions(called, chances))

    return function
