"""Heads over members of which some, being costly, have scores for the first folds only.

The other members are first combined as usual, on all rows. A pool of that combination and the
costly members then needs just a weight for each, which a single fold's rows can support.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from pilah.evaluation.splits import Split, Splits
from pilah.models.head import Head
from pilah.records import Array

_PARTS = 4


def stacked(scores: Sequence[Array], rows: int) -> Array:
    """Members' scores as one array of so many rows, with NaN where a member has none."""
    whole = np.full((len(scores), rows, *scores[0].shape[1:]), np.nan, scores[0].dtype)
    for own, given in zip(whole, scores, strict=True):
        own[: len(given)] = given
    return whole


def head_folds(splits: Splits, covered: int) -> Iterator[Split]:
    """The folds that cross-fit a head on the first `covered` predictions.

    Where those are all of one fold, that fold's groups are dealt into parts, so that each part is
    predicted with weights from the others.
    """
    for fold in (fold for fold in splits.head_folds if fold.valid[0] < covered):
        groups = np.unique(splits.group_ids[splits.rows[fold.valid]], return_inverse=True)[1]
        if (fold.train < covered).any():
            yield fold
            continue
        for part in range(min(_PARTS, groups.max() + 1)):
            own = groups % _PARTS == part
            yield Split(fold.name, np.union1d(fold.train, fold.valid[~own]), fold.valid[own])


def composed(inner: Head, outer: Head, costly: Array) -> Head:
    """One head that does what two do in turn. `costly` marks some of the members.

    `inner` combines the others. `outer` pools its log-probabilities, first, with the costly ones.
    """
    share = outer.scales[0] * outer.weights[0]
    unit = np.eye(len(inner.bias)) if inner.weights.ndim > 1 else 1.0
    scales, weights = np.empty(len(costly)), np.empty((len(costly), *inner.weights.shape[1:]))
    scales[~costly], weights[~costly] = inner.scales, share * inner.weights
    scales[costly], weights[costly] = outer.scales[1:], np.multiply.outer(outer.weights[1:], unit)
    return Head(scales, weights, share * inner.bias + outer.bias, outer.offsets)
