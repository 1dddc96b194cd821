"""Nearest neighbours among a table's rows, for the checks that look for rows made from others."""

import numpy as np
import pandas as pd

from pilah.records import Array

_FEWEST_VALUES, _MOST_COLUMNS, _BATCH_CELLS = 10, 32, 4_000_000
_TREE_COLUMNS, _TREE_CELLS = 8, 50_000_000
_NARROW_COLUMNS, _NARROW_CELLS = 3, 2_000_000


def measurements(numbers: pd.DataFrame) -> tuple[Array, Array]:
    """The matrix of the columns that take many values, and the positions of the rows in it.

    Rows with a gap are left out, and so are columns with many gaps.
    """
    sample = numbers.iloc[:: -(-len(numbers) // 5000)]
    counts = sample.nunique()[sample.isna().mean() <= 0.2]
    X = numbers[counts[counts >= _FEWEST_VALUES].nlargest(_MOST_COLUMNS).index].to_numpy(float)
    rows = np.flatnonzero(~np.isnan(X).any(axis=1))
    return X[rows], rows


def standardised(X: Array) -> Array:
    spread = X.std(axis=0)
    return (X - X.mean(axis=0)) / np.where(spread > 0, spread, 1)


def nearest(X: Array, queries: Array, count: int) -> Array:
    """For the rows at the positions `queries`, the `count` nearest other rows, nearest first."""
    count = min(count, len(X) - 1)
    most_cells = _NARROW_CELLS if X.shape[1] <= _NARROW_COLUMNS else _TREE_CELLS
    if X.shape[1] <= _TREE_COLUMNS and len(queries) * len(X) > most_cells:
        from scipy.spatial import KDTree

        return KDTree(X, balanced_tree=False).query(X[queries], count + 1)[1][:, 1:]
    X = X - X.mean(axis=0)
    halves, found = (X * X).sum(axis=1) / 2, []
    for batch in np.array_split(queries, 1 + len(queries) * len(X) // _BATCH_CELLS):
        distances = halves - X[batch] @ X.T
        distances[np.arange(len(batch)), batch] = np.inf
        near = np.argpartition(distances, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(distances, near, axis=1).argsort(axis=1)
        found.append(np.take_along_axis(near, order, axis=1))
    return np.concatenate(found)


def sampled(size: int, most: int) -> Array:
    """Up to `most` positions below `size`, the same each time."""
    return np.random.default_rng(0).choice(size, min(size, most), replace=False)
