"""Log losses for many resamples at once, so that comparing trials by them is quick."""

import numpy as np

from pilah.records import Array, Predictions


def log_losses(truth: Array, predictions: Predictions, weights: Array) -> Array:
    """Each resample's log loss on one label. `weights` is (resamples, times each row was drawn).

    Probabilities are clipped as scikit-learn clips them.
    """
    assert predictions.probabilities is not None
    proba = predictions.probabilities[:, 0]
    least = np.finfo(proba.dtype).eps
    own = np.clip(proba[np.arange(len(truth)), truth[:, 0]], least, 1 - least)
    return weights @ -np.log(own.astype(float)) / weights.sum(axis=1)
