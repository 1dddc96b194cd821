"""Linear models for many sparse terms, one for each class against the rest."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from pilah.models.classifiers.margins import MarginClassifier
from pilah.records import Array

_TOLERANCE, _PASSES = 0.1, 200
_DESCENT = "pilah.models.classifiers.descent"
_MANY_VALUES = 2_000_000
"""From here on, an SVM's compiled solver soon saves more time than importing Numba takes."""


class OneAgainstRest(MarginClassifier):
    """A logistic regression or a linear SVM for each class, kept as one matrix of coefficients.

    With `bayes` above 0, each class sees every term scaled by its naive Bayes log-count ratio
    raised to that power (Wang and Manning, 2012, use 1), and rows are assumed non-negative.
    liblinear fits them, except that an SVM of very many sparse values is fitted by Numba code.
    """

    def __init__(
        self,
        loss: str = "logistic",
        C: float = 1.0,
        class_weight: str | None = None,
        bayes: float = 0.0,
        random_state: int | None = None,
    ) -> None:
        self.loss = loss
        self.C = C
        self.class_weight = class_weight
        self.bayes = bayes
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_rows(X, y)
        fitted = self.classes_[len(self.classes_) == 2 :]
        self.coef_, self.intercept_ = self._fit_each(X, y, [[own] for own in fitted])
        return self

    def compiled_module(self, X: Any) -> str | None:
        """The module of Numba code that a fit on these rows would import, if any."""
        large = sparse.issparse(X) and _MANY_VALUES <= X.nnz < 2**31
        return _DESCENT if large and self.loss == "hinge" else None

    def _margins(self, X: Any) -> Array:
        return X @ self.coef_.T + self.intercept_

    def _fit_each(self, X: Any, y: Array, sides: Sequence[Any]) -> tuple[Array, Array]:
        """The coefficients and intercept that tell each of these sets of classes from the rest."""
        rows = sparse.csr_matrix(X) if self.bayes else X
        holders = _holders(rows, np.ones(len(y), bool)) if self.bayes else None
        coef, intercept = np.empty((len(sides), X.shape[1]), order="F"), np.empty(len(sides))
        with config_context(assume_finite=True):  # The rows have just been checked.
            for i, side in enumerate(sides):
                coef[i], intercept[i] = self._fit_one(rows, y, np.isin(y, side), holders)
        return coef, intercept

    def _fit_one(
        self, X: Any, y: Array, chosen: Array, holders: Array | None
    ) -> tuple[Array, float]:
        scale = np.ones(X.shape[1])
        if self.bayes:
            scale = np.abs(log_count_ratios(X, chosen, holders)) ** self.bayes
        weights = None
        if self.class_weight == "balanced":  # Between the class and the rest, not among the rest.
            weights = len(y) / (2 * np.where(chosen, chosen.sum(), (~chosen).sum()))
        elif self.class_weight:
            weights = compute_sample_weight(self.class_weight, y)
        if self.compiled_module(X):
            C = np.full(len(y), float(self.C)) * (1 if weights is None else weights)
            return import_module(_DESCENT).solve(
                X, chosen, C, scale, _TOLERANCE, _PASSES, self.random_state
            )
        if self.bayes:
            X = sparse.csr_matrix((X.data * scale[X.indices], X.indices, X.indptr), shape=X.shape)
        if self.loss == "logistic":
            model = LogisticRegression(
                solver="liblinear", tol=1e-3, C=self.C, random_state=self.random_state
            )
        else:
            model = LinearSVC(
                dual=True,
                tol=_TOLERANCE,
                max_iter=_PASSES,
                C=self.C,
                random_state=self.random_state,
            )
        model.fit(X, chosen, weights)
        return model.coef_[0] * scale, model.intercept_[0]


def log_count_ratios(X: sparse.csr_matrix, chosen: Array, holders: Array | None = None) -> Array:
    """How much likelier each term is to be present in the chosen rows, with add-one smoothing.

    `holders` is the number of all rows that hold each term, if that is known.
    """
    holders = _holders(X, np.ones(len(chosen), bool)) if holders is None else holders
    inside = 1 + _holders(X, chosen)
    outside = 2 + holders - inside
    return np.log(inside / inside.sum()) - np.log(outside / outside.sum())


def _holders(X: sparse.csr_matrix, chosen: Array) -> Array:
    """How many of the chosen rows hold each term."""
    counts = np.zeros(X.shape[1], np.intp)
    np.add.at(counts, X.indices[np.repeat(chosen, np.diff(X.indptr))], 1)
    return counts
