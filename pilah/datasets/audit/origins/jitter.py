"""Rows of a table that are near-copies of each other, as adding a little noise makes them."""

import numpy as np
import pandas as pd

from pilah.datasets.audit.neighbours import measurements, nearest, sampled, standardised
from pilah.datasets.audit.origins import graphs
from pilah.records import Array

_NEIGHBOURS, _FEWEST_ROWS, _FEWEST_COLUMNS, _SAMPLE = 24, 60, 3, 150
_EVIDENT_SHARE = 0.15


def near_copies(numbers: pd.DataFrame) -> Array:
    """Links from each row to those that lie far closer to it than any of the others do."""
    X, rows = measurements(numbers)
    distinct = ~pd.DataFrame(X).duplicated().to_numpy() if X.size else []
    X, rows = X[distinct], rows[distinct]
    if X.shape[1] < _FEWEST_COLUMNS or len(X) < _FEWEST_ROWS:
        return graphs.NO_LINKS
    X = standardised(X)
    some = sampled(len(X), int(np.clip(3e7 // len(X), 40, _SAMPLE)))
    if _close(X, some, 2.5)[1].any(axis=1).mean() < _EVIDENT_SHARE:
        return graphs.NO_LINKS
    near, close = _close(X, np.arange(len(X)), 1.6)
    return rows[np.array([np.nonzero(close)[0], near[close]])]


def _close(X: Array, queries: Array, gap: float) -> tuple[Array, Array]:
    """Each query's neighbours, and which of them come before a gap that chance does not explain.

    Among rows scattered over d dimensions, j * d * log(distance[j + 1] / distance[j]) is
    exponentially distributed with mean 1, for each j.
    """
    near = nearest(X, queries, _NEIGHBOURS)
    distances = np.column_stack([np.linalg.norm(X[j] - X[queries], axis=1) for j in near.T])
    steps = np.diff(np.log(distances + 1e-12), axis=1)
    surprises = steps * np.arange(1, near.shape[1])
    surprises *= np.log(2) / max(float(np.median(surprises)), 1e-9)
    gaps = (steps > np.log(gap)) & (surprises > 3.5 * gap)
    before = np.logical_or.accumulate(gaps[:, ::-1], axis=1)[:, ::-1]
    return near[:, :-1], before
