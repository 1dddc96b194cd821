"""One fitted binary decision tree."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from pilah.models.predictors.trees import descend
from pilah.records import Array


@dataclass(frozen=True, eq=False)
class BinaryTree:
    """A tree as arrays with an entry for each node. Node 0 is the root, and children come later."""

    classes_: Array
    feature: Array
    threshold: Array
    """Values up to it go left. They are compared in double precision."""
    missing_left: Array
    left: Array
    """-1 at a leaf, as is `right`."""
    right: Array
    shares: Array
    """Each class's share of the training rows, as (nodes, classes)."""

    def __post_init__(self) -> None:
        splits = np.flatnonzero(self.left >= 0)
        children = np.array([self.left[splits], self.right[splits]])
        if not ((children > splits) & (children < len(self.left))).all():
            raise ValueError("a tree's nodes do not form a tree")

    @classmethod
    def of(cls, fitted: Any, threshold: Array) -> Self:
        """A fitted DecisionTreeClassifier, with these thresholds in place of its own."""
        tree = fitted.tree_
        arrays = tree.feature, threshold, tree.missing_go_to_left.astype(bool)
        arrays_of_children = tree.children_left, tree.children_right, tree.value[:, 0]
        return cls(fitted.classes_, *map(np.array, (*arrays, *arrays_of_children)))

    def predict_proba(self, X: Any) -> Array:
        is_split = self.left >= 0
        used, places = np.unique(self.feature.clip(min=0), return_inverse=True)
        values = X.tocsr()[:, used].toarray() if sparse.issparse(X) else np.asarray(X)[:, used]
        numbered = np.where(is_split, np.arange(len(is_split)), ~np.arange(len(is_split)))

        def child(splits: Array, found: Array) -> Array:
            below = found <= self.threshold[splits]
            goes_left = np.where(np.isnan(found), self.missing_left[splits], below)
            return numbered[np.where(goes_left, self.left[splits], self.right[splits])]

        return self.shares[descend(values, numbered[:1], places, child)[:, 0]]
