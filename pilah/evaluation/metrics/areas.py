"""ROC areas for many resamples at once, so that comparing trials by them is quick."""

import numpy as np

from pilah.records import Array, Predictions


def macro_areas(truth: Array, predictions: Predictions, counts: Array) -> Array:
    """Each resample's mean area under the classes' ROC curves. Rows are sorted once for all."""
    chances = predictions.probabilities
    assert chances is not None
    if truth.shape[1] > 1:
        chosen, scores = truth == 1, chances[..., 1]
    else:
        chosen, scores = truth == np.arange(chances.shape[2]), chances[:, 0]
    areas = [_areas(*pair, counts) for pair in zip(chosen.T, scores.T, strict=True)]
    # A class that a resample lacks has no curve there.
    return np.ma.masked_invalid(areas).mean(axis=0).filled(np.nan)


def _areas(chosen: Array, scores: Array, counts: Array) -> Array:
    others = np.flatnonzero(~chosen)
    others = others[np.argsort(scores[others])]
    below = np.pad(counts[:, others], ((0, 0), (1, 0))).cumsum(axis=1)
    beaten = below[:, np.searchsorted(scores[others], scores[chosen], "left")]
    matched = below[:, np.searchsorted(scores[others], scores[chosen], "right")]
    pairs = counts[:, chosen].sum(axis=1) * below[:, -1]
    wins = (counts[:, chosen] * (beaten + matched)).sum(axis=1) / 2
    return wins / np.where(pairs > 0, pairs, np.nan)
