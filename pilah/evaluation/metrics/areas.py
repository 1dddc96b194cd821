"""ROC areas for many resamples at once, so that comparing trials by them is quick."""

import numpy as np

from pilah.records import Array, Predictions


def macro_areas(truth: Array, predictions: Predictions, weights: Array) -> Array:
    """Each resample's macro ROC AUC. `weights` is (resamples, times that each row was drawn).

    The rows are sorted once for all resamples, where scikit-learn would sort them for each.
    """
    proba = predictions.probabilities
    assert proba is not None
    if truth.shape[1] > 1:
        positive, scores = truth == 1, proba[..., 1]
    else:
        positive, scores = truth == np.arange(proba.shape[2]), proba[:, 0]
    areas = [_areas(*pair, weights) for pair in zip(positive.T, scores.T, strict=True)]
    # A class that a resample lacks has no curve there.
    return np.ma.masked_invalid(areas).mean(axis=0).filled(np.nan)


def _areas(positive: Array, scores: Array, weights: Array) -> Array:
    """One class's AUC in each resample, as the share of positive-negative pairs in order."""
    negatives = np.flatnonzero(~positive)
    negatives = negatives[np.argsort(scores[negatives])]
    below = np.pad(weights[:, negatives], ((0, 0), (1, 0))).cumsum(axis=1)
    beaten = below[:, np.searchsorted(scores[negatives], scores[positive], "left")]
    matched = below[:, np.searchsorted(scores[negatives], scores[positive], "right")]
    pairs = weights[:, positive].sum(axis=1) * below[:, -1]
    wins = (weights[:, positive] * (beaten + matched)).sum(axis=1) / 2
    return wins / np.where(pairs > 0, pairs, np.nan)
