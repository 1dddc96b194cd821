"""Choosing columns: the best one by one, or a subset whose members do not repeat each other."""

from collections.abc import Callable
from functools import cache
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pilah.errors import InputError
from pilah.models.contingency import ACCEPTED, NEGLIGIBLE, Array, Bins, Matrix, arities
from pilah.models.selection.scores import (
    chi_squared,
    discretised,
    mutual_information,
    symmetrical_uncertainty,
)

_SCORES = {"chi2": chi_squared, "mutual_information": mutual_information}
_MOST_SEARCHED = 300
_STALE_EXPANSIONS = 5
_IMPROVEMENT = 1e-5

Redundancy = Callable[[int], Array]
"""One column's correlation with every column."""


class Selector(SelectorMixin, BaseEstimator):
    """The base of feature selectors. It validates the input, and a subclass picks the columns."""

    def fit(self, X: Matrix, y: Array, categorical: Array | None = None) -> Self:
        """`categorical` marks the columns that hold codes 0, 1, 2 and so on."""
        X, y = validate_data(self, X, y, **ACCEPTED)
        check_classification_targets(y)
        codes = np.unique(y, return_inverse=True)[1]
        self.support_ = np.zeros(X.shape[1], dtype=bool)
        self.support_[self._choose(X, codes, arities(X, categorical) > 0)] = True
        return self

    def _choose(self, X: Matrix, y: Array, named: Array) -> Array:
        raise NotImplementedError

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def highest(scores: Array, count: int) -> Array:
    """The columns with the highest scores, in their own order. Ties go to the earlier column."""
    return np.sort(np.argsort(-scores.round(10), kind="stable")[:count])


class TopFeatures(Selector):
    """Keeps the `k` columns, or that share of them, with the highest `score`: at least one.

    The score is "chi2" or "mutual_information"; `scores_` holds it for every column.
    """

    def __init__(self, score: str = "chi2", k: float = 0.5) -> None:
        self._score = score
        self.k = k

    # scikit-learn calls whatever attribute is named `score`, so this setting cannot be read as one.
    score = property(fset=lambda self, name: setattr(self, "_score", name))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"score": self._score, "k": self.k}

    def _choose(self, X: Matrix, y: Array, named: Array) -> Array:
        if self.k > 1 and not isinstance(self.k, Integral):
            raise InputError(f"k must be a whole number, or a share up to 1, not {self.k}.")
        self.scores_ = _SCORES[self._score](X, y, named)
        count = self.k if isinstance(self.k, Integral) else max(1, round(self.k * X.shape[1]))
        return highest(self.scores_, int(count))


class CorrelationSubset(Selector):
    """Hall's correlation-based selection, as Weka's CfsSubsetEval with best-first search does it.

    A subset's merit is the sum of its columns' correlations with the class, over the square root
    of the sum of their correlations with each other; `merit_` is the best found. Correlation is
    symmetrical uncertainty between MDL-discretised columns. Columns closer to the class than to
    any chosen column are then added.

    Of more than 300 columns, only the 300 with most mutual information are searched. When no
    column is related to the class, the one with most mutual information is kept.
    """

    def _choose(self, X: Matrix, y: Array, named: Array) -> Array:
        scores = mutual_information(X, y, named)
        searched = highest(scores, _MOST_SEARCHED)
        levels = discretised(X[:, searched], y, named[searched])
        bins, columns = Bins.of(levels), levels.tocsc()
        relevance = symmetrical_uncertainty(bins, y.astype(float))

        @cache
        def redundancy(column: int) -> Array:
            values = columns[:, [column]].toarray().ravel()
            # Weka takes every correlation of 0 as 1, so that a useless column cannot join for free.
            # That would also bar useful ones that are independent, as in a balanced design.
            found = symmetrical_uncertainty(bins, values, undefined=1.0)
            return np.where(relevance > NEGLIGIBLE, found, 1.0)

        subset, self.merit_ = _best_first(relevance, redundancy)
        if not subset:
            return highest(scores, 1)
        return searched[_with_locally_predictive(subset, relevance, redundancy)]


def _best_first(relevance: Array, redundancy: Redundancy) -> tuple[list[int], float]:
    """Grow the most promising subset by a column, until five in a row bring nothing better."""
    best: tuple[float, frozenset[int]] = (0.0, frozenset())
    queue, seen, stale = [best], set(), 0
    while queue and stale < _STALE_EXPANSIONS:
        subset = queue.pop(0)[1]
        members = sorted(subset)
        overlap = sum((redundancy(column) for column in members), np.zeros(len(relevance)))
        within = overlap[members].sum()
        merits = (relevance[members].sum() + relevance) / np.sqrt(within + 1 + 2 * overlap)
        stale += 1
        for column in np.argsort(-merits, kind="stable").tolist():
            if column in subset or (larger := subset | {column}) in seen:
                continue
            if len(queue) >= _STALE_EXPANSIONS and merits[column] <= queue[-1][0]:
                break
            seen.add(larger)
            found = (float(merits[column]), larger)
            queue = sorted([*queue, found], key=lambda item: -item[0])[:_STALE_EXPANSIONS]
            if found[0] > best[0] + _IMPROVEMENT:
                best, stale = found, 0
    return sorted(best[1]), best[0]


def _with_locally_predictive(subset: list[int], relevance: Array, redundancy: Redundancy) -> Array:
    chosen = list(subset)
    closest = np.max([redundancy(column) for column in chosen], axis=0)
    for column in np.argsort(-relevance, kind="stable").tolist():
        if column not in chosen and closest[column] <= relevance[column]:
            chosen.append(column)
            closest = np.maximum(closest, redundancy(column))
    return np.array(chosen)
