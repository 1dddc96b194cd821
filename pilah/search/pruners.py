"""Stopping weak trials early, and weak studies too."""

from collections.abc import Sequence

import numpy as np

from pilah.records import Trial

_LEAST_COMPLETE = 8
_SMALL_DATA, _PATIENCE, _WORTHWHILE = 1_500, 60, 0.002


def pruning_thresholds(trials: Sequence[Trial], folds: int) -> tuple[float, ...]:
    """The mean that a trial needs after each fold but the last to go on; none early in a study.

    It is the complete trials' median, less the noise that a mean of so few folds has.
    """
    complete = [t for t in trials if t.score is not None and not t.members]
    # Under a bound on speed or size, a trial need not keep up with those that it rules out.
    complete = [t for t in complete if t.megabytes is None or not t.shortfall]
    scores = np.array([t.fold_scores for t in complete if len(t.fold_scores) == folds])
    if len(scores) < _LEAST_COMPLETE:
        return ()
    counts = np.arange(1, scores.shape[1] + 1)
    noise = (scores - scores.mean(axis=0) - scores.mean(axis=1, keepdims=True)).std()
    medians = np.median(scores.cumsum(axis=1) / counts, axis=0)
    return tuple((medians - noise / np.sqrt(counts))[:-1].tolist())


def has_settled(trials: Sequence[Trial], rows: int) -> bool:
    """Whether a study on little data has stopped improving, so that more would only fit noise."""
    if rows > _SMALL_DATA:
        return False
    scores = [-np.inf if t.score is None else t.score for t in trials if not t.members]
    return len(scores) > _PATIENCE and max(scores) < max(scores[:-_PATIENCE]) + _WORTHWHILE
