"""Quinlan's C4.5 decision tree (release 8), with the choices and defaults of Weka's J48."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pilah.models.classifiers.c45.growth import Grower
from pilah.models.classifiers.c45.pruning import ErrorPruner, collapse, prune_on_held_out
from pilah.models.classifiers.c45.tree import Rows, Tree
from pilah.models.contingency import ACCEPTED, Array, Matrix, arities, information, stored

_PRUNING_FOLDS = 3


class C45Classifier(ClassifierMixin, BaseEstimator):
    """The C4.5 decision tree, which splits numbers in two and categories many ways, by gain ratio.

    `pruning` is "error" (by errors estimated at `confidence`, lower pruning more, with subtree
    raising), "reduced-error" (against a third of the rows, drawn by `random_state`, which do not
    grow the tree) or "none". At least two branches of every test hold `min_leaf` rows. A row
    that lacks a tested value, or has an unseen category, goes down every branch in fractions.

    J48 takes numbers within 0.00001 of each other as equal. Here a column's unit does not matter.
    """

    def __init__(
        self,
        pruning: str = "error",
        confidence: float = 0.25,
        min_leaf: int = 2,
        random_state: int | None = None,
    ) -> None:
        self.pruning = pruning
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.random_state = random_state

    def fit(self, X: Matrix, y: Array, categorical: Array | None = None) -> Self:
        """`categorical` marks the columns that hold codes 0, 1, 2 and so on."""
        X, y = validate_data(self, X, y, **ACCEPTED)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        tree = self._pruned(_indexable(X), y, arities(X, categorical)).compacted()
        self.feature_, self.threshold_, self.first_, self.width_, self.counts_ = tree
        self.n_nodes_ = len(tree.width)
        self.n_leaves_ = int((tree.width == 0).sum())
        return self

    def _pruned(self, X: Matrix, y: Array, arity: Array) -> Tree:
        held = self._held_out(y)
        tree = Grower(X[~held], y[~held], len(self.classes_), arity, self.min_leaf).grow()
        if held.any():
            prune_on_held_out(tree, X[held], y[held])
        else:
            collapse(tree)
        if self.pruning == "error":
            ErrorPruner(tree, X, y, self.confidence).prune()
        return tree

    def _held_out(self, y: Array) -> Array:
        """For reduced-error pruning, every third row of the shuffled classes."""
        held = np.zeros(len(y), dtype=bool)
        if self.pruning == "reduced-error":
            order = np.lexsort((check_random_state(self.random_state).permutation(len(y)), y))
            held[order[_PRUNING_FOLDS - 1 :: _PRUNING_FOLDS]] = True
        return held

    @property
    def tree_(self) -> Tree:
        check_is_fitted(self)
        return Tree(self.feature_, self.threshold_, self.first_, self.width_, self.counts_)

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the information that the tree's tests gain."""
        tree = self.tree_
        inner, bits = np.flatnonzero(tree.width), information(tree.counts.T)
        gains = np.maximum(bits[inner] - tree.over_children(inner, bits), 0)
        return np.bincount(tree.feature[inner], gains, self.n_features_in_) / (gains.sum() or 1.0)

    def predict_proba(self, X: Matrix) -> Array:
        tree = self.tree_
        X = _indexable(validate_data(self, X, reset=False, **ACCEPTED))
        ends = tree.leaves(X, Rows.at_root(X.shape[0]), tree.counts.sum(axis=1))
        shape = (X.shape[0], len(tree.width))
        shares = sparse.csr_array((ends.weight, (ends.row, ends.node)), shape=shape)
        votes = shares @ tree.probabilities()
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: Matrix) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "width_" in state and not self.tree_.is_compact():
            raise ValueError("a C4.5 tree's nodes do not form a tree")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def _indexable(X: Matrix) -> Matrix:
    """X in a form where X[rows, columns] is a flat array."""
    return stored(X) if sparse.issparse(X) else X
