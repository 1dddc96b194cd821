"""Cutting a grown C4.5 tree back. Each function changes the tree's arrays in place."""

from statistics import NormalDist

import numpy as np

from pilah.models.classifiers.c45.tree import Rows, Tree
from pilah.models.contingency import NEGLIGIBLE, Array, Matrix, crosstab

# How many more errors C4.5 accepts for the sake of a smaller tree.
_COLLAPSING_SLACK = 1e-3
_PRUNING_SLACK = 0.1 + NEGLIGIBLE


def collapse(tree: Tree) -> None:
    """Make a leaf of every subtree that gets no more training rows right than a leaf would."""
    _cut_back(tree, tree.counts.sum(axis=1) - tree.counts.max(axis=1), _COLLAPSING_SLACK)


def prune_on_held_out(tree: Tree, X: Matrix, y: Array) -> None:
    """Reduced-error pruning: keep a subtree only if it beats a leaf on these unseen rows."""
    steps = tree.levels(X, Rows.at_root(len(y)), tree.counts.sum(axis=1))
    counts = np.sum([tree.tally(rows, y) for rows in steps], axis=0)
    right = counts[np.arange(len(counts)), tree.probabilities().argmax(axis=1)]
    _cut_back(tree, counts.sum(axis=1) - right, NEGLIGIBLE)


def _cut_back(tree: Tree, errors: Array, slack: float) -> None:
    for node in np.flatnonzero(tree.width)[::-1]:
        below = errors[tree.first[node] : tree.first[node] + tree.width[node]].sum()
        if errors[node] <= below + slack:
            tree.width[node] = 0
        else:
            errors[node] = below


def estimated_errors(counts: Array, confidence: float) -> Array:
    """The upper confidence limit of the errors of leaves with these class counts, one a row."""
    size = counts.sum(axis=1)
    wrong = size - counts.max(axis=1)
    n = np.maximum(size, NEGLIGIBLE)
    z = NormalDist().inv_cdf(1 - confidence)
    rate = np.minimum((np.maximum(wrong, 1) + 0.5) / n, 1)
    spread = z * np.sqrt(rate * (1 - rate) / n + z**2 / (4 * n**2))
    limit = np.maximum(n * (rate + z**2 / (2 * n) + spread) / (1 + z**2 / n), 1)
    # The normal approximation fails below one error: go straight from the exact limit for none.
    flawless = n * (1 - confidence ** (1 / n))
    limit = np.where(wrong < 1, flawless + wrong * (limit - flawless), limit)
    return np.where(size > NEGLIGIBLE, limit, 0)


class ErrorPruner:
    """Error-based pruning: a subtree gives way to a leaf, or to its own largest branch, unless
    its estimated errors are lower. Children are settled before their parents, a level at a time.
    """

    def __init__(self, tree: Tree, X: Matrix, y: Array, confidence: float) -> None:
        self.tree, self.X, self.y, self.confidence = tree, X, y, confidence
        self.errors = np.zeros(len(tree.width))

    def prune(self) -> None:
        pending = self._opened(Rows.at_root(len(self.y)))
        while pending:
            # A raised branch holds more rows than it was pruned for, so it is pruned again.
            pending += self._opened(self._settled(pending.pop()))

    def _opened(self, rows: Rows) -> list[Rows]:
        """Recount the subtrees that these rows enter. Gives the rows at inner nodes, by level."""
        tree, levels = self.tree, []
        if not len(rows.row):
            return []
        nodes = np.unique(rows.node)
        for step in tree.levels(self.X, rows):
            tree.counts[nodes] = self._counts(step, nodes)
            self.errors[nodes] = estimated_errors(tree.counts[nodes], self.confidence)
            # No row may be left for a test that was raised past; such a node becomes a leaf.
            tree.width[nodes[~tree.counts[nodes].any(axis=1)]] = 0
            levels.append(step.where(tree.width[step.node] > 0))
            nodes = np.sort(tree.children(nodes))
        return levels[:-1]

    def _counts(self, rows: Rows, nodes: Array) -> Array:
        shape = (len(nodes), self.tree.counts.shape[1])
        return crosstab(np.searchsorted(nodes, rows.node), self.y[rows.row], shape, rows.weight)

    def _settled(self, rows: Rows) -> Rows:
        """Decide the nodes that these rows are at. Gives the rows at those that were raised."""
        tree = self.tree
        nodes, place = np.unique(rows.node, return_inverse=True)
        largest = self._largest_children(nodes)
        as_leaf, as_is = self.errors[nodes], tree.over_children(nodes, self.errors)
        as_branch = self._errors_below(largest, rows._replace(node=largest[place]))

        to_leaf = as_leaf <= np.minimum(as_is, as_branch) + _PRUNING_SLACK
        raised = ~to_leaf & (as_branch <= as_is + _PRUNING_SLACK)
        self.errors[nodes] = np.where(to_leaf, as_leaf, as_is)
        tree.width[nodes[to_leaf]] = 0
        for field in (tree.feature, tree.threshold, tree.first, tree.width):
            field[nodes[raised]] = field[largest[raised]]
        return rows.where(raised[place])

    def _largest_children(self, nodes: Array) -> Array:
        """Of equally large children the last, as in J48."""
        children, width = self.tree.children(nodes), self.tree.width[nodes]
        sizes = self.tree.counts[children].sum(axis=1).round(6)
        return children[np.lexsort((sizes, np.repeat(nodes, width)))[np.cumsum(width) - 1]]

    def _errors_below(self, tops: Array, rows: Rows) -> Array:
        """The estimated errors of each of these separate subtrees, were it given these rows."""
        tree = self.tree
        ends = tree.leaves(self.X, rows)
        leaves = np.flatnonzero(np.bincount(ends.node))
        errors = estimated_errors(self._counts(ends, leaves), self.confidence)
        owner = np.zeros(len(tree.width), dtype=np.intp)
        nodes, index = tops, np.arange(len(tops))
        while len(nodes):
            owner[nodes] = index
            nodes, index = tree.children(nodes), np.repeat(index, tree.width[nodes])
        return np.bincount(owner[leaves], errors, len(tops))
