"""Interpolated rows, known by having more decimals than any instrument gave."""

from collections.abc import Mapping

import numpy as np

from pilah.records import Array

_MOST_DECIMALS, _FEWEST_ROWS, _EVIDENT_SHARE = 5, 10, 0.1


def decimals_of(X: Array) -> Array:
    """The decimals that each value needs, or `_MOST_DECIMALS` + 3 if it needs many."""
    decimals = np.full(X.shape, _MOST_DECIMALS + 3, dtype=np.int8)
    for places in range(_MOST_DECIMALS, -1, -1):
        decimals[np.abs(X - X.round(places)) <= 1e-12 * np.abs(X)] = places
    return decimals


def too_precise(X: Array, members: Mapping[int, Array]) -> dict[int, Array]:
    """By class, the rows with more decimals in two columns than a whole other class ever needs."""
    decimals = decimals_of(X)
    # Some files keep a number of digits instead, which gives small values more decimals.
    counts = np.stack([decimals, decimals + np.log10(np.abs(X) + 1e-30) // 1], axis=1)
    usual = [np.quantile(counts[own], 0.995, axis=0, method="higher") for own in members.values()]
    beyond = (counts > min(usual, key=lambda most: most[0].sum())).all(axis=1).sum(axis=1)
    # Real rows must remain, or else the class was merely measured in another way.
    return {
        code: own[beyond[own] > 0]
        for code, own in members.items()
        if (beyond[own] > 1).sum() >= max(_EVIDENT_SHARE * len(own), _FEWEST_ROWS)
        and (beyond[own] == 0).sum() >= max(5, 0.005 * len(own))
    }
