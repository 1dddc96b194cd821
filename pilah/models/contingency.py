"""Counting how the values of columns fall among classes, without making sparse input dense."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from pilah.errors import InputError
from pilah.records import Array

Matrix = Any  # a dense array or a CSR matrix

ACCEPTED = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": "allow-nan"}
"""What `validate_data` lets through to estimators that count with this module."""

NEGLIGIBLE = 1e-6
"""Weights and gains closer than this are equal, as in Weka."""


def stored(X: Matrix) -> sparse.csr_array:
    """A CSR copy of X that holds each value other than zero once, missing values included."""
    cells = sparse.csr_array(X, dtype=np.float64, copy=True)
    cells.sum_duplicates()
    cells.eliminate_zeros()
    return cells


def row_of_each(cells: sparse.csr_array) -> Array:
    """The row of every stored value."""
    return np.repeat(np.arange(cells.shape[0]), np.diff(cells.indptr))


def is_code(values: Array, arity: Array | float = np.inf) -> Array:
    """Which values are whole numbers from 0 to `arity` - 1."""
    return (values >= 0) & (values < arity) & (values == np.floor(values))


def arities(X: Matrix, categorical: Array | None) -> Array:
    """How many categories each column has, and 0 for a column of numbers."""
    arity = np.zeros(X.shape[1], dtype=np.intp)
    if categorical is None:
        return arity
    mask = np.asarray(categorical)
    if mask.shape != arity.shape or mask.dtype != bool:
        raise InputError(f"categorical must be True or False for each of {len(arity)} columns.")
    cells = stored(X[:, mask])
    known = ~np.isnan(cells.data)
    if not is_code(cells.data[known]).all():
        raise InputError(
            "A column marked as categorical holds values other than the codes 0, 1, 2 and so on. "
            "Leave such columns unscaled, or do not mark them."
        )
    highest = np.zeros(cells.shape[1])
    np.maximum.at(highest, cells.indices[known], cells.data[known])
    arity[mask] = highest + 1
    return arity


def xlogx(weights: Array) -> Array:
    """w log2 w, and 0 for no weight."""
    return weights * np.log2(np.where(weights > NEGLIGIBLE, weights, 1.0))


def information(counts: Array) -> Array:
    """Entropy in bits times total weight, for class counts along the first axis."""
    return xlogx(counts.sum(axis=0)) - xlogx(counts).sum(axis=0)


def distinct(keys: Array, bound: int) -> tuple[Array, Array]:
    """The sorted distinct keys, all below `bound`, and the place of each key among them."""
    if bound > 16 * len(keys):
        return np.unique(keys, return_inverse=True)
    present = np.zeros(bound, dtype=bool)
    present[keys] = True
    found = np.flatnonzero(present)
    place = np.empty(bound, dtype=np.intp)
    place[found] = np.arange(len(found))
    return found, place[keys]


def crosstab(first: Array, second: Array, shape: tuple[int, int], weights: Any = None) -> Array:
    """The total weight of each pair of codes."""
    totals = np.bincount(first * shape[1] + second, weights, shape[0] * shape[1])
    return totals.reshape(shape).astype(np.float64, copy=False)


@dataclass(frozen=True)
class Bins:
    """A matrix's values as bin numbers, from which contingency tables are counted quickly.

    There is one bin for each distinct value of each column: by column, then by value, missing last.

    Every column has a bin for zero, whose counts are whatever its other bins leave over.
    """

    column: Array
    value: Array
    start: Array
    zero: Array
    members: sparse.csr_array
    """Rows by bins, with an entry for every value but zero."""

    @classmethod
    def of(cls, X: Matrix) -> Self:
        cells = stored(X)
        columns = np.arange(X.shape[1])
        numbers = np.append(cells.data, np.zeros(len(columns)))
        values = np.unique(numbers)
        keys = np.append(cells.indices, columns) * len(values) + np.searchsorted(values, numbers)
        found, place = distinct(keys, len(columns) * len(values))
        column, rank = np.divmod(found, len(values))
        entries = (np.ones(cells.nnz, dtype=bool), place[: cells.nnz], cells.indptr)
        members = sparse.csr_array(entries, shape=(X.shape[0], len(found)))
        start = np.searchsorted(column, columns)
        return cls(column, values[rank], start, place[cells.nnz :], members)

    def span(self, column: int) -> slice:
        """The bins of one column."""
        last = column + 1 == len(self.start)
        return slice(self.start[column], len(self.value) if last else self.start[column + 1])

    def by_column(self, values: Array) -> Array:
        """Sums over each column's bins, along the last axis."""
        return np.add.reduceat(values, self.start, axis=-1)

    def table(self, labels: Array, n_labels: int) -> Array:
        """Counts of rows, labels by bins."""
        each = np.repeat(labels, np.diff(self.members.indptr))
        counts = crosstab(each, self.members.indices, (n_labels, len(self.value)))
        totals = np.bincount(labels, minlength=n_labels)
        counts[:, self.zero] = totals[:, None] - self.by_column(counts)
        return counts

    @cached_property
    def occupied(self) -> Array:
        """Which bins hold a row: all but the zero of a column that has none."""
        return self.table(np.zeros(self.members.shape[0], dtype=np.intp), 1)[0] > 0
