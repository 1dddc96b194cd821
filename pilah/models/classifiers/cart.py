"""A small CART tree whose thresholds can be printed and applied by hand."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pilah.models.contingency import ACCEPTED, Array, Matrix
from pilah.models.predictors.cart import BinaryTree


class CartClassifier(ClassifierMixin, BaseEstimator):
    """scikit-learn's decision tree, grown by entropy to at most `leaves` leaves, and then pruned.

    A split stays only if it raises the rows' log-likelihood by more than the best of all the splits
    on offer would by chance, which is about the logarithm of their number. `penalty` multiplies
    that price, and 0 keeps every split.

    Each threshold is the roundest number between the training values on either side of it.
    """

    def __init__(
        self,
        leaves: int = 8,
        min_leaf: int = 5,
        penalty: float = 1.0,
        random_state: int | None = None,
    ) -> None:
        self.leaves = leaves
        self.min_leaf = min_leaf
        self.penalty = penalty
        self.random_state = random_state

    def fit(self, X: Matrix, y: Array) -> Self:
        X, y = validate_data(self, X, y, **ACCEPTED, accept_large_sparse=False)
        check_classification_targets(y)
        rows, columns = X.shape
        # A term offers about one split, and a column of numbers up to one for each row.
        offered = columns if sparse.issparse(X) else rows * columns
        nats = np.log(offered) + max(len(np.unique(y)) - 2, 0) / 2
        fitted = DecisionTreeClassifier(
            criterion="entropy",
            max_leaf_nodes=self.leaves,
            min_samples_leaf=self.min_leaf,
            ccp_alpha=self.penalty * nats / np.log(2) / rows,
            random_state=self.random_state,
        ).fit(X, y)
        self.classes_ = fitted.classes_
        self.record_ = BinaryTree.of(fitted, _round_thresholds(fitted, X))
        return self

    def predict_proba(self, X: Matrix) -> Array:
        check_is_fitted(self)
        return self.record_.predict_proba(validate_data(self, X, reset=False, **ACCEPTED))

    def predict(self, X: Matrix) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def plain_form(self) -> BinaryTree:
        """The record that a model holds in its place."""
        return self.record_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def _round_thresholds(fitted: Any, X: Matrix) -> Array:
    """Thresholds that divide the training rows as the fitted tree's do."""
    tree, thresholds = fitted.tree_, fitted.tree_.threshold.copy()
    # In scikit-learn 1.6, `decision_path` sends missing values down the wrong branch.
    reached = {0: np.arange(X.shape[0])}
    for node in np.flatnonzero(tree.children_left >= 0).tolist():
        rows, column = reached.pop(node), X[:, [tree.feature[node]]]
        values = (column.toarray() if sparse.issparse(column) else column).ravel()[rows]
        known, below = ~np.isnan(values), values.astype(np.float32) <= thresholds[node]
        left = np.where(known, below, tree.missing_go_to_left[node] > 0)
        reached |= {tree.children_left[node]: rows[left], tree.children_right[node]: rows[~left]}
        # A split that only sets the missing values apart has numbers on one side only.
        if below.any() and (above := known & ~below).any():
            thresholds[node] = roundest(float(values[below].max()), float(values[above].min()))
    return thresholds


def roundest(low: float, high: float) -> float:
    """A number from `low` to just under `high`, with as few decimals as can be, near the middle."""
    for decimals in range(17):
        middle = round((low + high) / 2, decimals)
        for number in (middle, round(middle - 10.0**-decimals, decimals)):
            if low <= number < high:
                return number + 0.0
    return low
