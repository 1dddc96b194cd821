"""Linear models for many sparse terms, one for each class against the rest."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from pilah.models.classifiers.margins import MarginClassifier
from pilah.records import Array


class OneAgainstRest(MarginClassifier):
    """A logistic regression or a linear SVM for each class, kept as one matrix of coefficients.

    With `bayes` above 0, each class sees every term scaled by its naive Bayes log-count ratio
    raised to that power (Wang and Manning, 2012, use 1), and rows are assumed non-negative.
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
        rows = sparse.csr_matrix(X) if self.bayes else X
        fits = [self._fit_one(rows, y, c) for c in self.classes_[len(self.classes_) == 2 :]]
        self.coef_ = np.array([coef for coef, _ in fits], order="F")
        self.intercept_ = np.array([intercept for _, intercept in fits])
        return self

    def _margins(self, X: Any) -> Array:
        return X @ self.coef_.T + self.intercept_

    def _fit_one(self, X: Any, y: Array, own: object) -> tuple[Array, float]:
        chosen, scale = y == own, np.ones(X.shape[1])
        if self.bayes:
            scale = np.abs(log_count_ratios(X, chosen)) ** self.bayes
            X = sparse.csr_matrix((X.data * scale[X.indices], X.indices, X.indptr), shape=X.shape)
        # Balance is between the class and the rest, and not among the rest.
        sides = chosen if self.class_weight == "balanced" else y
        weights = compute_sample_weight(self.class_weight, sides)
        if self.loss == "logistic":
            model = LogisticRegression(solver="liblinear", tol=1e-3, C=self.C)
        else:
            model = LinearSVC(dual=True, tol=0.1, max_iter=200, C=self.C)
        model.set_params(random_state=self.random_state).fit(X, chosen, weights)
        return model.coef_[0] * scale, model.intercept_[0]


def log_count_ratios(X: sparse.csr_matrix, chosen: Array) -> Array:
    """How much likelier each term is to be present in the chosen rows, with add-one smoothing."""
    inside = 1 + np.bincount(X[chosen].indices, minlength=X.shape[1])
    outside = 2 + np.bincount(X.indices, minlength=X.shape[1]) - inside
    return np.log(inside / inside.sum()) - np.log(outside / outside.sum())
