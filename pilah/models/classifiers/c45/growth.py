"""Growing a C4.5 tree. All nodes of a level choose their tests together."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pilah.models.classifiers.c45.tree import Rows, Tree
from pilah.models.contingency import (
    NEGLIGIBLE,
    Array,
    Bins,
    Matrix,
    crosstab,
    distinct,
    information,
    xlogx,
)

# C4.5's own constants.
_SIDE_SHARE, _LARGEST_SIDE_NEEDED = 0.1, 25
_MANY_CATEGORIES = 0.3
_NEARLY_AVERAGE = 1e-3

_COUNTS_AT_ONCE = 4_000_000


class _Cells(NamedTuple):
    """The known values found at each node, ordered by node, column and value."""

    node: Array
    bin: Array
    counts: Array
    """Classes by cells."""


class _Tests(NamedTuple):
    """Candidate splits: for each node and each column that can split it, the best split."""

    node: Array
    column: Array
    gain: Array
    ratio: Array
    below: Array
    above: Array
    """For numbers, the bins on either side of the cut."""


def _groups(*keys: Array) -> tuple[Array, Array]:
    """Where each run of equal keys starts, and the run of each item."""
    opens = np.ones(len(keys[0]), dtype=bool)
    opens[1:] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return np.flatnonzero(opens), np.cumsum(opens) - 1


def _first_best(values: Array, start: Array, group: Array) -> Array:
    """The index of the first of each group's highest values."""
    best = np.flatnonzero(values >= np.maximum.reduceat(values, start)[group] - NEGLIGIBLE)
    return best[np.searchsorted(best, start)]


@dataclass(frozen=True)
class Grower:
    """Grows an unpruned C4.5 tree on rows `X` and class codes `y`, one level at a time.

    `arity` is each column's number of categories, and 0 for a column of numbers.
    """

    X: Matrix
    y: Array
    n_classes: int
    arity: Array
    min_leaf: int

    def grow(self) -> Tree:
        """The full tree, before any collapsing or pruning."""
        bins = Bins.of(self.X)
        blocks = self._blocks(bins)
        rows, n_nodes, n_before = Rows.at_root(len(self.y)), 1, 0
        levels = []
        while n_nodes:
            counts = crosstab(rows.node, self.y[rows.row], (n_nodes, self.n_classes), rows.weight)
            size = counts.sum(axis=1)
            mixed = size - counts.max(axis=1) > NEGLIGIBLE
            rows = rows.where((mixed & (size > 2 * self.min_leaf - NEGLIGIBLE))[rows.node])
            offers = [self._tests(bins, self._cells(bins, b, rows, counts), size) for b in blocks]
            tests = self._chosen(_Tests(*map(np.concatenate, zip(*offers, strict=True))))
            level = self._level(bins, tests, counts)
            n_before += n_nodes
            levels.append(level._replace(first=level.first + n_before))
            n_nodes = int(level.width.sum())
            if n_nodes:
                rows = rows.where(level.width[rows.node] > 0)
                rows = level.descend(self.X, rows)
        return Tree(*map(np.concatenate, zip(*levels, strict=True)))

    def _blocks(self, bins: Bins) -> list[Matrix]:
        """`bins.members` divided by column, so that the class counts of a level fit in memory."""
        entries = bins.by_column(np.bincount(bins.members.indices, minlength=len(bins.value)))
        block = (np.cumsum(entries) * self.n_classes // _COUNTS_AT_ONCE)[bins.column]
        parts = [bins.members.multiply(block == number).tocsr() for number in np.unique(block)]
        for part in parts:
            part.eliminate_zeros()
        return parts

    def _cells(self, bins: Bins, members: Matrix, rows: Rows, totals: Array) -> _Cells:
        entries, n_bins = members[rows.row], len(bins.value)
        each = np.diff(entries.indptr)
        keys = np.repeat(rows.node * n_bins, each) + entries.indices
        found, place = distinct(keys, len(totals) * n_bins)
        node, column = found // n_bins, bins.column[found % n_bins]
        start, group = _groups(node, column)

        # Zeros are not stored: make room for one cell of them in each group, in order of value.
        zero = bins.zero[column]
        shifted = np.arange(len(found)) + group + (found % n_bins > zero)
        is_zero = np.ones(len(found) + len(start), dtype=bool)
        is_zero[shifted] = False
        keys = np.empty(len(is_zero), dtype=np.intp)
        keys[shifted], keys[is_zero] = found, (node * n_bins + zero)[start]
        classes, weights = np.repeat(self.y[rows.row], each), np.repeat(rows.weight, each)
        counts = crosstab(classes, shifted[place], (self.n_classes, len(keys)), weights)
        others = np.add.reduceat(counts, start + np.arange(len(start)), axis=1)
        counts[:, is_zero] = totals[node[start]].T - others

        node, bin_ = np.divmod(keys, n_bins)
        kept = (counts.sum(axis=0) > NEGLIGIBLE) & ~np.isnan(bins.value[bin_])
        return _Cells(node[kept], bin_[kept], counts.compress(kept, axis=1))

    def _tests(self, bins: Bins, cells: _Cells, size: Array) -> _Tests:
        start, group = _groups(cells.node, bins.column[cells.bin])
        node, column = cells.node[start], bins.column[cells.bin[start]]
        known = np.add.reduceat(cells.counts, start, axis=1)
        weight, cell_weight = known.sum(axis=0), cells.counts.sum(axis=0)
        named = self.arity[column] > 0

        # Numbers: the best cut that leaves enough on both sides, less the bits that name it.
        side = np.minimum(_SIDE_SHARE * weight / self.n_classes, _LARGEST_SIDE_NEEDED)
        side = np.maximum(side, self.min_leaf)[group] - NEGLIGIBLE
        running = np.cumsum(cells.counts, axis=1)
        before = running[:, start] - cells.counts[:, start]
        left_weight = running.sum(axis=0) - before.sum(axis=0)[group]
        cuts = np.flatnonzero(
            (left_weight > side) & (weight[group] - left_weight > side) & ~named[group]
        )
        left = running.take(cuts, axis=1) - before.take(group[cuts], axis=1)
        remains = np.full(len(group), np.inf)
        remains[cuts] = information(left) + information(known.take(group[cuts], axis=1) - left)
        cut = _first_best(-remains / size[cells.node], start, group)
        n_cuts = np.bincount(group[cuts], minlength=len(start))
        gain = information(known) - remains[cut] - np.log2(np.maximum(n_cuts, 1))
        valid = gain / size[node] > NEGLIGIBLE
        branches = xlogx(left_weight[cut]) + xlogx(weight - left_weight[cut])

        # Categories: a branch each, of which two must be large enough.
        if named.any():
            by_name = information(known) - np.add.reduceat(information(cells.counts), start)
            large = np.bincount(group, cell_weight > self.min_leaf - NEGLIGIBLE)
            gain = np.where(named, by_name, gain)
            valid = np.where(named, large >= 2, valid)
            branches = np.where(named, np.add.reduceat(xlogx(cell_weight), start), branches)

        # Rows without the value count as one more branch.
        split = xlogx(size[node]) - branches - xlogx(size[node] - weight)
        node, gain, cut = node[valid], gain[valid], cut[valid]
        below, above = cells.bin[cut], cells.bin[cut + 1]
        return _Tests(node, column[valid], gain / size[node], gain / split[valid], below, above)

    def _chosen(self, tests: _Tests) -> _Tests:
        """For each node, the highest gain ratio among tests of at least average gain."""
        order = np.argsort(tests.node, kind="stable")
        tests = _Tests(*(field[order] for field in tests))
        start, group = _groups(tests.node)
        # A column that nearly names each row has a gain that would spoil the average.
        ordinary = self.arity < _MANY_CATEGORIES * len(self.y)
        counted = ordinary[tests.column] | ~ordinary.any()
        voters = np.bincount(group, counted)
        average = np.bincount(group, tests.gain * counted) / np.maximum(voters, 1)
        eligible = (tests.gain >= average[group] - _NEARLY_AVERAGE) & (voters[group] > 0)
        ratio = np.where(eligible, tests.ratio, 0)
        best = _first_best(ratio, start, group)
        best = best[ratio[best] > NEGLIGIBLE]
        return _Tests(*(field[best] for field in tests))

    def _level(self, bins: Bins, tests: _Tests, counts: Array) -> Tree:
        """One level's nodes, with their children numbered from 0."""
        feature, width = np.zeros((2, len(counts)), dtype=np.intp)
        threshold = np.full(len(counts), np.nan)
        arity = self.arity[tests.column]
        feature[tests.node] = tests.column
        width[tests.node] = np.where(arity > 0, arity, 2)
        numeric = arity == 0
        # A threshold is a value from the training data: the last one up to the middle of the gap.
        gaps = zip(tests.node[numeric], tests.below[numeric], tests.above[numeric], strict=True)
        for node, below, above in gaps:
            values = bins.value[below:above][bins.occupied[below:above]]
            middle = values[0] + (bins.value[above] - values[0]) / 2
            threshold[node] = values[values.searchsorted(middle, side="right") - 1]
        return Tree(feature, threshold, np.cumsum(width) - width, width, counts)
