"""A fitted random forest or extra-trees ensemble."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from pilah.models.predictors.trees import descend, is_small
from pilah.models.sklearn_private import compiled_tree
from pilah.records import Array


@dataclass(frozen=True, eq=False)
class Forest:
    """Binary trees whose leaves' class shares are averaged.

    The trees' nodes stand one tree after another, each in depth-first order, so a split's left
    child is the node after it.
    """

    classes_: Array
    n_features: int
    sizes: Array
    """The number of nodes in each tree."""
    is_split: Array
    """For each node, whether it is a split and not a leaf."""
    feature: Array
    """For each split, the column that it tests. The next three fields also have one per split."""
    threshold: Array
    """Values up to it go left."""
    missing_left: Array
    right: Array
    """How many nodes after the split its right child stands."""
    shares: Any
    """A sparse matrix with a row of class shares for each leaf."""

    def __post_init__(self) -> None:
        # Compiled code follows these indices without checking them.
        splits = np.flatnonzero(self.is_split)
        ends = np.cumsum(self.sizes)
        per_split = (self.feature, self.threshold, self.missing_left, self.right)
        if not (
            self.is_split.dtype == bool
            and all(array.dtype.kind == "i" for array in (self.sizes, self.feature, self.right))
            and ((self.sizes > 0) & (self.sizes <= len(self.is_split))).all()
            and self.is_split.shape == (ends[-1],)
            and all(array.shape == splits.shape for array in per_split)
            and ((self.feature >= 0) & (self.feature < self.n_features)).all()
            and (self.right > 1).all()
            and (self.right < np.repeat(ends, self.sizes)[splits] - splits).all()
            and self.shares.shape == (ends[-1] - len(splits), len(self.classes_))
        ):
            raise ValueError("a forest's nodes do not form trees")

    def predict_proba(self, X: Any) -> Array:
        if X.shape[1] != self.n_features:
            raise ValueError(f"The forest takes {self.n_features} columns, not {X.shape[1]}.")
        with np.errstate(over="ignore"):
            X = X.astype(np.float32)
        if is_small(X, len(self.sizes)) and "_trees" not in vars(self):
            leaves = descend(X, self._nodes[0], self.feature, self._child).ravel()
        else:
            leaves = np.array([leaf_of[tree.apply(X)] for tree, leaf_of in self._trees]).T.ravel()
        reached = sparse.csr_matrix(
            (np.ones(len(leaves)), leaves, np.arange(0, len(leaves) + 1, len(self.sizes))),
            shape=(X.shape[0], self.shares.shape[0]),
        )
        return (reached @ self.shares).toarray() / len(self.sizes)

    def _child(self, splits: Array, values: Array) -> Array:
        _, left, right = self._nodes
        below = values <= self.threshold[splits]
        goes_left = np.where(np.isnan(values), self.missing_left[splits], below)
        return np.where(goes_left, left[splits], right[splits])

    @cached_property
    def _nodes(self) -> tuple[Array, Array, Array]:
        """The roots, and each split's left and right child, as `descend` numbers them."""
        nodes = np.where(self.is_split, np.cumsum(self.is_split) - 1, -np.cumsum(~self.is_split))
        splits, roots = np.flatnonzero(self.is_split), np.cumsum(self.sizes) - self.sizes
        return nodes[roots], nodes[splits + 1], nodes[splits + self.right]

    @cached_property
    def _trees(self) -> list[tuple[Any, Array]]:
        """Each tree in compiled form, and for each of its leaves the row of `shares`."""
        leaf_of = np.cumsum(~self.is_split, dtype=np.int32) - 1
        trees, first = [], 0
        for end, size in zip(np.cumsum(self.sizes), self.sizes, strict=True):
            splits = np.flatnonzero(self.is_split[end - size : end])
            own, first = slice(first, first + len(splits)), first + len(splits)
            tree = compiled_tree(
                self.n_features,
                size,
                splits,
                left_child=splits + 1,
                right_child=splits + self.right[own],
                feature=self.feature[own],
                threshold=self.threshold[own],
                missing_go_to_left=self.missing_left[own],
            )
            trees.append((tree, leaf_of[end - size : end]))
        return trees
