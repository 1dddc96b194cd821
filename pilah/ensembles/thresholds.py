"""Offsets on one label's log-probabilities that move predictions towards the goal."""

from collections.abc import Callable, Sequence

import numpy as np

from pilah.records import Array

Fitness = Callable[[Array], Array]
"""Scores sets of predicted classes, given as (sets, rows)."""

_POWERS = np.linspace(0, 1, 11)
_SHIFTS = np.array([0, *(s * size for size in np.geomspace(0.1, 14, 36) for s in (1, -1))])
_SWEEPS = 2


def by_prior(logs: Array, truth: Array, fitness: Fitness) -> Array:
    """Divide each class's probability by a power of its share.

    All classes share that one number, so a rare class cannot be overfitted.
    """
    rarity = -np.log((np.bincount(truth, minlength=logs.shape[1]) + 1) / len(truth))
    scores = fitness(np.array([(logs + power * rarity).argmax(axis=1) for power in _POWERS]))
    smoothed = np.convolve(np.pad(scores, 2, mode="edge"), [1, 2, 3, 2, 1], "valid")
    return _POWERS[smoothed.argmax()] * (rarity - rarity.min())


def by_class(logs: Array, offsets: Array, classes: Sequence[int], fitness: Fitness) -> Array:
    """Move each of these classes' offsets in turn, by the least that does best."""
    offsets = offsets.copy()
    for chosen in list(classes) * _SWEEPS:
        others = logs + offsets
        own, others[:, chosen] = others[:, chosen].copy(), -np.inf
        wins = _SHIFTS[:, None] > others.max(axis=1) - own
        offsets[chosen] += _SHIFTS[fitness(np.where(wins, chosen, others.argmax(axis=1))).argmax()]
    return offsets
