"""How much each column says about the class, or about another column."""

import numpy as np
from scipy import sparse

from pilah.models.contingency import (
    NEGLIGIBLE,
    Array,
    Bins,
    Matrix,
    crosstab,
    information,
    row_of_each,
    stored,
    xlogx,
)

_QUANTILES = 10


def chi_squared(X: Matrix, y: Array, named: Array) -> Array:
    """For amounts, how unevenly the classes share each column's total, as in scikit-learn.

    A column with negative values is measured from its lowest. The `named` columns hold categories,
    and get Pearson's statistic of their table against the class.
    """
    cells, sizes = stored(X), np.bincount(y)
    label, shape = y[row_of_each(cells)], (len(sizes), X.shape[1])
    missing = np.isnan(cells.data)
    cells.data[missing] = 0
    lowest = np.zeros(X.shape[1])
    np.minimum.at(lowest, cells.indices, cells.data)
    known = sizes[:, None] - crosstab(label[missing], cells.indices[missing], shape)
    scores = _pearson(crosstab(label, cells.indices, shape, cells.data) - lowest * known, known)
    if named.any():
        bins = Bins.of(X[:, named])
        table = bins.table(y, len(sizes)) * ~np.isnan(bins.value)
        scores[named] = bins.by_column(_pearson(table, known[:, named][:, bins.column]))
    return scores


def _pearson(observed: Array, sizes: Array) -> Array:
    expected = observed.sum(axis=0) * sizes / np.maximum(sizes.sum(axis=0), 1)
    return ((observed - expected) ** 2 / np.where(expected > 0, expected, np.inf)).sum(axis=0)


def mutual_information(X: Matrix, y: Array, named: Array) -> Array:
    """Bits shared with the class, with numbers cut into deciles and missing values left out.

    A column that is zero in nine rows of ten, like most terms, counts as present or absent.
    """
    cells = stored(X)
    rare = np.bincount(cells.indices, minlength=X.shape[1]) * _QUANTILES <= len(y)
    np.sign(cells.data, out=cells.data, where=(rare & ~named)[cells.indices])
    bins = Bins.of(cells)
    table = bins.table(y, y.max() + 1) * ~np.isnan(bins.value)
    size = table.sum(axis=0)
    known = bins.by_column(size)
    middle = np.cumsum(size) - size / 2 - (np.cumsum(known) - known)[bins.column]
    decile = middle * _QUANTILES // np.maximum(known, 1)[bins.column]
    opens = (np.diff(decile, prepend=-1) != 0) | named[bins.column]
    opens[bins.start] = True
    within = information(np.add.reduceat(table, np.flatnonzero(opens), axis=1))
    remains = np.bincount(bins.column[opens], within)
    return (information(bins.by_column(table)) - remains) / len(y)


def mdl_cuts(table: Array) -> list[int]:
    """Fayyad and Irani's cuts through class counts, classes by ordered values, none empty.

    Each cut is the index of the first value above it.
    """
    cuts, pending = [], [(0, table.shape[1])]
    while pending:
        low, high = pending.pop()
        if high - low < 2:
            continue
        running = np.cumsum(table[:, low:high], axis=1)
        left, whole = running[:, :-1], running[:, -1:]
        best = int(np.argmin(information(left) + information(whole - left)))
        parts = np.column_stack([whole, left[:, best], whole[:, 0] - left[:, best]])
        bits, classes = information(parts), (parts > 0).sum(axis=0)
        signs = np.array([1, -1, -1])
        coding = classes[0] * np.log2(3) + np.log2(1 - 2 * 3.0 ** -classes[0])
        cost = np.log2(high - low - 1) + coding - signs @ (classes * bits / parts.sum(axis=0))
        if signs @ bits > max(cost, NEGLIGIBLE):
            cuts.append(low + best + 1)
            pending += [(low, cuts[-1]), (cuts[-1], high)]
    return sorted(cuts)


def discretised(X: Matrix, y: Array, named: Array) -> sparse.csr_array:
    """X with each number replaced by its MDL interval, counted from the interval of zero."""
    bins = Bins.of(X)
    table = bins.table(y, y.max() + 1)
    level = bins.value.copy()
    for column in np.flatnonzero(~named).tolist():
        span = bins.span(column)
        values = bins.value[span]
        seen = bins.occupied[span] & ~np.isnan(values)
        edges = values[seen][mdl_cuts(table[:, span][:, seen])]
        interval = edges.searchsorted(values, side="right") - edges.searchsorted(0, side="right")
        level[span] = np.where(np.isnan(values), np.nan, interval)
    entries = bins.members.indices
    return stored(
        sparse.csr_array((level[entries], bins.column[entries], bins.members.indptr), X.shape)
    )


def symmetrical_uncertainty(bins: Bins, values: Array, undefined: float = 0.0) -> Array:
    """2 I(a; b) / (H(a) + H(b)) between discrete `values` and each binned column.

    Missing values on either side are spread over the known ones in proportion, as in Weka. The
    result is `undefined` where one of the two is constant in the rows that have both.
    """
    levels = np.unique(values[~np.isnan(values)])
    table = bins.table(np.searchsorted(levels, values), len(levels) + 1)
    known = ~np.isnan(bins.value)

    def shares(counts: Array, totals: Array) -> Array:
        return counts / np.maximum(bins.by_column(totals), 1)[bins.column]

    both, sizes = table[:-1] * known, table.sum(axis=0) * known
    level_sizes = bins.by_column(table[:-1])[:, :1]
    lacking = bins.by_column(table * ~known)[:, bins.column]
    joint = (
        both
        + level_sizes / max(level_sizes.sum(), 1) * table[-1] * known
        + lacking[:-1] * shares(sizes, sizes)
        + lacking[-1] * shares(both, both.sum(axis=0))
    )
    first, second = _margins(bins, joint)
    shared = first - bins.by_column(information(joint))
    varied = np.minimum(*_margins(bins, both)) > NEGLIGIBLE
    return np.divide(2 * shared, first + second, out=np.full(len(first), undefined), where=varied)


def _margins(bins: Bins, table: Array) -> tuple[Array, Array]:
    """For each column's part of the table, the information in its labels and in its bins."""
    sizes = table.sum(axis=0)
    in_bins = xlogx(bins.by_column(sizes)) - bins.by_column(xlogx(sizes))
    return information(bins.by_column(table)), in_bins
