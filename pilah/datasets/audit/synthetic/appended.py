"""Interpolated rows, known by ending the file in blocks of one class, as oversamplers leave them.

This needs no precision: whatever was rounded, each value lies between those of the row's parents.
"""

import numpy as np
import pandas as pd

from pilah.datasets.audit.neighbours import nearest, sampled, standardised
from pilah.records import Array

_FEWEST_ROWS, _FEWEST_PARENTS, _FEWEST_COLUMNS, _MOST_COLUMNS = 20, 6, 3, 64
_SAMPLE, _NEARBY, _PARTNERS = 100, 30, 8


def between_earlier_rows(numbers: pd.DataFrame, classes: Array) -> Array:
    """The positions of the closing blocks whose rows were made from earlier rows of their class."""
    end, blocks = len(classes), set[int]()
    starts = np.flatnonzero(np.diff(classes, prepend=-1))
    for start in starts[::-1]:
        if end - start < _FEWEST_ROWS or classes[start] in blocks:
            break
        parents = np.flatnonzero(classes[:start] == classes[start])
        if len(parents) < _FEWEST_PARENTS or not _made_from(
            numbers, parents, np.arange(start, end)
        ):
            break
        end = start
        blocks.add(classes[start])
    return np.arange(end, len(classes))


def _made_from(numbers: pd.DataFrame, parents: Array, block: Array) -> bool:
    """Whether nearly all of the block lies between two parents, as far fewer parents do."""
    tested = block[sampled(len(block), _SAMPLE)]
    X = numbers.iloc[np.r_[parents, tested]].dropna(axis=1).to_numpy(float)
    varied = X.std(axis=0) > 0
    if varied.sum() < _FEWEST_COLUMNS:
        return False
    X, count = X[:, varied], len(parents)
    own = sampled(count, _SAMPLE)
    inside = np.zeros(len(tested) + len(own), bool)
    # The oversampler may have scaled the columns, or not.
    for scaled in (X, standardised(X)):
        for i, row in enumerate(np.r_[np.arange(count, len(X)), own]):
            inside[i] |= _in_a_box(X[:, :_MOST_COLUMNS], scaled, row, count)
    made, real = inside[: len(tested)].mean(), inside[len(tested) :].mean()
    return bool(made >= 0.9 and 1 - real > max(4 * (1 - made), 0.2))


def _in_a_box(X: Array, scaled: Array, row: int, count: int) -> bool:
    """Whether the row lies between two neighbouring rows, among the first `count`."""
    others = np.setdiff1d(np.arange(count), [row])
    distances = ((scaled[others] - scaled[row]) ** 2).sum(axis=1)
    near = others[np.argsort(distances)[: 4 * _NEARBY]]
    partners = near[nearest(scaled[near], np.arange(min(len(near), _NEARBY)), _PARTNERS)]
    ends = X[near[:_NEARBY], None] - X[row], X[partners] - X[row]
    return bool((ends[0] * ends[1] <= 1e-9).all(axis=2).any())
