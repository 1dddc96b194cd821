"""Fitted classifiers, each with the one scoring method of scikit-learn's own that a model calls."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pilah.records import Array


@dataclass(frozen=True, eq=False)
class ClassPrior:
    """Gives every row the same probabilities, as a label with one class in training gets."""

    classes_: Array
    prior: Array

    def predict_proba(self, X: Any) -> Array:
        return np.tile(self.prior, (X.shape[0], 1))


@dataclass(frozen=True, eq=False)
class LinearModel:
    """A logistic regression: a row of coefficients for each class, or one row for two classes."""

    classes_: Array
    coef: Array
    intercept: Array

    def decision_function(self, X: Any) -> Array:
        margins = X @ self.coef.T + self.intercept
        return margins[:, 0] if len(self.coef) == 1 else margins


@dataclass(frozen=True, eq=False)
class CountBayes:
    """Multinomial or complement naive Bayes: a log-weight for each class and column."""

    classes_: Array
    log_weights: Array
    log_prior: Array

    def predict_joint_log_proba(self, X: Any) -> Array:
        return X @ self.log_weights.T + self.log_prior


@dataclass(frozen=True, eq=False)
class NeuralNetwork:
    """A multi-layer perceptron with ReLU between its layers. For two classes it has one output."""

    classes_: Array
    weights: tuple[Array, ...]
    biases: tuple[Array, ...]

    def predict_proba(self, X: Any) -> Array:
        from scipy.special import expit, softmax

        for layer, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            X = (np.maximum(X, 0, out=X) if layer else X) @ weights
            X += bias
        return softmax(X, axis=1) if X.shape[1] > 1 else np.c_[1 - expit(X), expit(X)]


@dataclass(frozen=True, eq=False)
class NearestNeighbours:
    """A vote among the training rows nearest by Euclidean distance, all of which it holds."""

    classes_: Array
    vectors_: Any
    """The training rows, dense or sparse."""
    codes: Array
    """Each training row's position in `classes_`."""
    n_neighbors: int
    weights: str

    def predict_proba(self, X: Any) -> Array:
        return self._index.predict_proba(X)

    @cached_property
    def _index(self) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        search = KNeighborsClassifier(self.n_neighbors, weights=self.weights)
        return search.fit(self.vectors_, self.codes)
