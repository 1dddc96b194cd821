"""A C4.5 tree as plain arrays, and how rows travel down it, a whole level at a time."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from pilah.models.contingency import NEGLIGIBLE, Array, Matrix, crosstab, is_code


class Rows(NamedTuple):
    """Which node each row has reached in a tree, as three arrays of equal length.

    A row that lacks a tested value appears at several nodes, with weights that add up to 1.
    """

    row: Array
    node: Array
    weight: Array

    @classmethod
    def at_root(cls, count: int) -> Self:
        return cls(np.arange(count), np.zeros(count, dtype=np.intp), np.ones(count))

    def where(self, mask: Array) -> "Rows":
        return Rows(self.row[mask], self.node[mask], self.weight[mask])


def joined(parts: list[Rows]) -> Rows:
    return Rows(*map(np.concatenate, zip(*parts, strict=True)))


def runs(first: Array, length: Array) -> Array:
    """first, first + 1, ... for `length` steps, for each pair in turn."""
    return np.repeat(first - (np.cumsum(length) - length), length) + np.arange(length.sum())


class Tree(NamedTuple):
    """A decision tree as arrays with an entry for each node.

    Node 0 is the root. A node's children are adjacent, start at `first`, and come after it.
    """

    feature: Array
    threshold: Array
    """Values up to it take the first branch. NaN where each category has a branch."""
    first: Array
    width: Array
    """The number of children: 0 for a leaf."""
    counts: Array
    """The training weight of each class, nodes by classes."""

    def children(self, nodes: Array) -> Array:
        return runs(self.first[nodes], self.width[nodes])

    def over_children(self, nodes: Array, values: Array) -> Array:
        """For each of these inner nodes, the sum of its children's values."""
        width = self.width[nodes]
        return np.add.reduceat(values[self.children(nodes)], np.cumsum(width) - width)

    def tally(self, rows: Rows, y: Array) -> Array:
        """The weight of each class that these rows put at each node."""
        shape = (len(self.width), self.counts.shape[1])
        return crosstab(rows.node, y[rows.row], shape, rows.weight)

    def descend(self, X: Matrix, rows: Rows, sizes: Array | None = None) -> Rows:
        """Move rows from inner nodes to their children.

        A row without the tested value is shared among the branches in proportion to `sizes`, or
        else to the weight of the rows here that have the value.
        """
        value = X[rows.row, self.feature[rows.node]]
        threshold = self.threshold[rows.node]
        branch = value > threshold
        lost = np.isnan(value)
        if (named := np.isnan(threshold)).any():
            lost |= named & ~is_code(value, self.width[rows.node])
            branch = np.where(named & ~lost, value, branch).astype(np.intp)
        moved = Rows(rows.row, self.first[rows.node] + branch, rows.weight)
        if not lost.any():
            return moved
        moved = moved.where(~lost)
        if sizes is None:
            sizes = np.bincount(moved.node, moved.weight, (self.first + self.width).max())
        return joined([moved, self._shared(rows.where(lost), sizes)])

    def _shared(self, rows: Rows, sizes: Array) -> Rows:
        width = self.width[rows.node]
        child = self.children(rows.node)
        total = np.repeat(self.over_children(rows.node, sizes), width)
        evenly = np.repeat(1 / width, width)
        share = np.divide(sizes[child], total, out=evenly, where=total > 0)
        parts = Rows(np.repeat(rows.row, width), child, np.repeat(rows.weight, width) * share)
        return parts.where(share > NEGLIGIBLE)

    def levels(self, X: Matrix, rows: Rows, sizes: Array | None = None) -> Iterator[Rows]:
        """The rows as they are, and then after each step down, until all have met a leaf."""
        yield rows
        while len((rows := rows.where(self.width[rows.node] > 0)).row):
            rows = self.descend(X, rows, sizes)
            yield rows

    def leaves(self, X: Matrix, rows: Rows, sizes: Array | None = None) -> Rows:
        """Where the rows end."""
        steps = self.levels(X, rows, sizes)
        return joined([step.where(self.width[step.node] == 0) for step in steps])

    def probabilities(self) -> Array:
        """Each node's class shares. A branch that no training row took answers as its parent."""
        nodes = np.arange(len(self.width))
        source = nodes.copy()
        source[self.children(nodes)] = np.repeat(nodes, self.width)
        counts = self.counts[np.where(self.counts.any(axis=1), nodes, source)]
        totals = counts.sum(axis=1, keepdims=True)
        return counts / np.where(totals > 0, totals, 1)

    def is_compact(self) -> bool:
        """Whether the nodes are laid out as `compacted` leaves them, so that every path ends."""
        inner = np.flatnonzero(self.width)
        return bool(
            ((self.width >= 0) & (self.width < len(self.width))).all()
            and np.array_equal(self.first, 1 + np.cumsum(self.width) - self.width)
            and (self.first[inner] > inner).all()
        )

    def compacted(self) -> "Tree":
        """The tree without the nodes that pruning cut off."""
        levels = [np.zeros(1, dtype=np.intp)]
        while len(levels[-1]):
            levels.append(self.children(levels[-1]))
        kept = np.concatenate(levels)
        width = self.width[kept]
        first = 1 + np.cumsum(width) - width
        return Tree(self.feature[kept], self.threshold[kept], first, width, self.counts[kept])
