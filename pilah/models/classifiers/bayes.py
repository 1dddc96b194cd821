"""Naive Bayes for numbers and categories together, with gaps, dense or sparse."""

from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import logsumexp
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pilah.models.contingency import (
    ACCEPTED,
    Array,
    Matrix,
    arities,
    crosstab,
    is_code,
    row_of_each,
    stored,
)

_ROUNDING = 1e-12
_FAR_FROM_ZERO = 1e8


class GaussianBayes(ClassifierMixin, BaseEstimator):
    """Naive Bayes for numbers and categories together, with missing values, dense or sparse.

    Each number is normal within a class, and each category has a frequency smoothed by `alpha`.

    `var_smoothing` times the largest variance of a column is added to every variance, as in
    scikit-learn's GaussianNB. Missing values and unseen categories are no evidence either way.
    """

    def __init__(self, var_smoothing: float = 1e-9, alpha: float = 1.0) -> None:
        self.var_smoothing = var_smoothing
        self.alpha = alpha

    def fit(self, X: Matrix, y: Array, categorical: Array | None = None) -> Self:
        """`categorical` marks the columns that hold codes 0, 1, 2 and so on."""
        X, y = validate_data(self, X, y, **ACCEPTED)
        check_classification_targets(y)
        self.classes_, y, self.class_count_ = np.unique(y, return_inverse=True, return_counts=True)
        self.arity_ = arities(X, categorical)
        self._fit_numbers(stored(X[:, self.arity_ == 0]), y)
        self._fit_categories(stored(X[:, self.arity_ > 0]), y)
        return self

    def _fit_numbers(self, cells: Matrix, y: Array) -> None:
        label, column = y[row_of_each(cells)], cells.indices
        missing = np.isnan(cells.data)

        def total(values: Array | None) -> Array:
            return crosstab(label, column, (len(self.classes_), cells.shape[1]), values)

        known = self.class_count_[:, None] - total(missing)
        zeros = self.class_count_[:, None] - total(None)
        mean = total(np.where(missing, 0, cells.data)) / np.maximum(known, 1)
        deviation = np.where(missing, 0, cells.data - mean[label, column])
        variance = (total(deviation**2) + zeros * mean**2) / np.maximum(known, 1)

        share = known / np.maximum(known.sum(axis=0), 1)
        centre = (share * mean).sum(axis=0)
        spread = (share * (variance + (mean - centre) ** 2)).sum(axis=0)
        # A constant column says the same of every class, loudly enough to drown the others.
        varies = spread > (_ROUNDING * centre) ** 2
        self.numeric_ = np.flatnonzero(self.arity_ == 0)[varies]
        # A class that never shows a value is taken to be like the rest.
        self.theta_ = np.where(known > 0, mean, centre)[:, varies]
        self.var_ = np.where(known > 0, variance, spread)[:, varies]
        self.var_ += self.var_smoothing * spread.max(initial=0)

    def _fit_categories(self, cells: Matrix, y: Array) -> None:
        arity, start = self._category_layout()
        label, known = y[row_of_each(cells)], ~np.isnan(cells.data)
        level = start[cells.indices[known]] + cells.data[known].astype(np.intp)
        n_classes = len(self.classes_)
        counts = crosstab(label[known], level, (n_classes, arity.sum()))
        others = crosstab(label, cells.indices, (n_classes, len(arity)))
        counts[:, start] = self.class_count_[:, None] - others
        counts += self.alpha
        totals = np.repeat(np.add.reduceat(counts, start, axis=1), arity, axis=1)
        self.category_log_prob_ = np.log(counts / totals)

    def _category_layout(self) -> tuple[Array, Array]:
        """Each categorical column's number of codes, and where they start in the table of all."""
        arity = self.arity_[self.arity_ > 0]
        return arity, np.cumsum(arity) - arity

    def predict_joint_log_proba(self, X: Matrix) -> Array:
        """log P(class) + log P(row | class), leaving out columns that were constant."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **ACCEPTED)
        prior = np.log(self.class_count_ / self.class_count_.sum())
        numbers = self._of_numbers(X[:, self.numeric_])
        return prior + numbers + self._of_categories(stored(X[:, self.arity_ > 0]))

    def _of_numbers(self, X: Matrix) -> Array:
        mean, variance = self.theta_, self.var_
        if not sparse.issparse(X):
            return _dense_log_density(X, mean, variance)
        # Measuring from zero would lose all precision in the few columns that a class always
        # fills with one value, such as a year.
        far = (mean**2 > _FAR_FROM_ZERO * variance).any(axis=0)
        exact = _dense_log_density(X[:, far].toarray(), mean[:, far], variance[:, far])
        return exact + _sparse_log_density(stored(X[:, ~far]), mean[:, ~far], variance[:, ~far])

    def _of_categories(self, cells: Matrix) -> Array:
        arity, start = self._category_layout()
        seen = is_code(cells.data, arity[cells.indices])
        level = start[cells.indices] + np.where(seen, cells.data, 0).astype(np.intp)
        levels = sparse.csr_array((seen, level, cells.indptr), (cells.shape[0], arity.sum()))
        at_zero = self.category_log_prob_[:, start]
        replaced = _with(cells, np.ones(cells.nnz)) @ at_zero.T
        return at_zero.sum(axis=1) - replaced + levels @ self.category_log_prob_.T

    def predict_log_proba(self, X: Matrix) -> Array:
        """Finite and unclipped, so rows keep their order where probabilities round to 0 or 1."""
        joint = self.predict_joint_log_proba(X)
        joint -= joint.max(axis=1, keepdims=True)
        return joint - logsumexp(joint, axis=1, keepdims=True)

    def predict_proba(self, X: Matrix) -> Array:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Matrix) -> Array:
        best = self.predict_joint_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def _with(cells: Matrix, values: Array) -> Matrix:
    """A matrix with other values in the same places."""
    return sparse.csr_array((values, cells.indices, cells.indptr), cells.shape)


def _log_density(x: Array | float, mean: Array, variance: Array) -> Array:
    return -0.5 * (np.log(2 * np.pi * variance) + (x - mean) ** 2 / variance)


def _dense_log_density(X: Array, mean: Array, variance: Array) -> Array:
    classes = zip(mean, variance, strict=True)
    return np.column_stack([np.nansum(_log_density(X, *each), axis=1) for each in classes])


def _sparse_log_density(cells: Matrix, mean: Array, variance: Array) -> Array:
    """The density of a row of zeros, corrected for each stored value."""
    at_zero = _log_density(0.0, mean, variance)
    missing = np.isnan(cells.data)
    x = np.where(missing, 0, cells.data)
    linear, square = _with(cells, x) @ (mean / variance).T, _with(cells, x**2) @ (0.5 / variance).T
    return at_zero.sum(axis=1) - _with(cells, missing) @ at_zero.T + linear - square
