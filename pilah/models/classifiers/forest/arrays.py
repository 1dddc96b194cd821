"""The arrays that the compiled code in `compiled.py` reads and writes. They need no Numba."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from pilah.records import Array


def _record(**fields: str) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


ROW = _record(present="i4", label="u4", weight="f8")
"""A training row, with its weight in this tree, and whether the node at hand holds it."""

CELL = _record(row="u4", value="f4")
"""A stored value within a column."""

COLUMN = _record(weights="2f8", labels="2u4", count="i4", size="i4", head="i4", start="i4")
"""A column within the node at hand, where `count` rows hold it.

`weights` has the weight of those that are of the class `labels[0]`, and that of the others.
`labels[1]` takes the writes that would otherwise need a branch. The column's `size` cells may
include some of rows that have left. They form a linked list from `head` until they are first
needed, and from then on stand sorted from `start`.
"""

LINK = _record(row="u4", next="i4")
"""For a stored value, the position of the next one in its column's linked list."""

BUD = _record(node="i4", depth="i4", size="i4")
"""A node that is yet to be grown, and the number of its rows."""

NODE = _record(feature="i4", threshold="f4", child="i4", count="i4")
"""A node. In a finished tree they stand depth first, so that a left child follows its parent.

A split sends values up to `threshold` left, and has its right child `child` places further on. A
leaf has the `feature` -1, and `count` shares from the position `child` among its tree's.
"""

SHARE = _record(label="u4", share="f8")
"""A class's share of the weight in a leaf."""


class Tree(NamedTuple):
    """A finished tree."""

    nodes: Array
    shares: Array

    @property
    def nbytes(self) -> int:
        return self.nodes.nbytes + self.shares.nbytes


class Rules(NamedTuple):
    """A forest's settings, as plain numbers."""

    max_features: int
    max_depth: int
    min_samples_split: int
    min_samples_leaf: int
    min_weight_leaf: float
    entropy: bool
    random_thresholds: bool


class Matrix(NamedTuple):
    """The training values, by row as in a CSR matrix, and by column in ascending order."""

    indptr: Array
    indices: Array
    data: Array
    column_starts: Array
    cells: Array
    log_factorials: Array
    """Of 0 up to the number of columns."""

    @classmethod
    def of(cls, X: Any) -> "Matrix":
        """From a CSR matrix of float32 that stores no zero, and no cell twice."""
        order = np.lexsort((X.data, X.indices))
        cells = np.empty(X.nnz, CELL)
        cells["row"] = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))[order]
        cells["value"] = X.data[order]
        starts = np.append(0, np.cumsum(np.bincount(X.indices, minlength=X.shape[1])))
        indptr, indices = (array.astype(np.uint32) for array in (X.indptr, X.indices))
        log_factorials = gammaln(np.arange(X.shape[1] + 1) + 1.0)
        return cls(indptr, indices, X.data.copy(), starts.astype(np.uint32), cells, log_factorials)


class Workspace(NamedTuple):
    """All the memory that growing a tree takes. One thread uses it for tree after tree."""

    rows: Array
    columns: Array
    held: Array
    """The columns that the indexed rows hold. Those found to be constant move to the end."""
    links: Array
    cells: Array
    own: Array
    """The indexed rows."""
    buds: Array
    bud_rows: Array
    """The rows of each bud, one bud after another."""
    totals: Array
    """Each class's weight in the node at hand."""
    counts: Array
    """Each class's number of rows in the node at hand."""
    outer: Array
    """Each class's weight on the side of a threshold that is away from zero."""
    nodes: Array
    """In the order that they were made. A split's two children stand together from `child`."""
    places: Array
    """Each node's position in `laid_out`, which is the finished tree."""
    laid_out: Array
    shares: Array
    random: Array
    """The state of the random generator."""

    @classmethod
    def of(cls, matrix: Matrix, labels: Array, n_classes: int) -> "Workspace":
        n_rows, n_columns, n_cells = len(labels), len(matrix.column_starts) - 1, len(matrix.cells)
        rows = np.zeros(n_rows, ROW)
        rows["label"] = labels
        # A loop that writes first and then decides whether to advance needs one place more.
        return cls(
            rows=rows,
            columns=np.zeros(n_columns, COLUMN),
            held=np.zeros(n_columns + 1, np.uint32),
            links=np.zeros(n_cells, LINK),
            cells=np.zeros(n_cells + 1, CELL),
            own=np.zeros(n_rows, np.uint32),
            buds=np.zeros(n_rows, BUD),
            bud_rows=np.zeros(n_rows, np.uint32),
            totals=np.zeros(n_classes),
            counts=np.zeros(n_classes, np.int64),
            outer=np.zeros(n_classes),
            nodes=np.zeros(2 * n_rows, NODE),
            places=np.zeros(2 * n_rows, np.int32),
            laid_out=np.zeros(2 * n_rows, NODE),
            shares=np.zeros(n_rows, SHARE),
            random=np.zeros(1, np.uint64),
        )
