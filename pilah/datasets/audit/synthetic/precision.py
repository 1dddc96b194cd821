"""Interpolated rows, known by having more decimals than any instrument gave."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pilah.records import Array

_MOST_DECIMALS, _FEWEST_ROWS, _EVIDENT_SHARE = 5, 10, 0.1


def decimals_of(X: Array) -> Array:
    """The decimals that each value needs, or `_MOST_DECIMALS` + 3 if it needs many."""
    decimals = np.full(X.shape, _MOST_DECIMALS + 3, dtype=np.int8)
    for places in range(_MOST_DECIMALS, -1, -1):
        decimals[np.abs(X - X.round(places)) <= 1e-12 * np.abs(X)] = places
    return decimals


def too_precise(X: Array, members: Mapping[int, Array]) -> dict[int, Array]:
    """By class, the rows with far more decimals in two columns than another class ever needs."""
    decimals = decimals_of(X)
    # Some files keep a number of digits instead, which gives small values more decimals.
    counts = np.stack([decimals, decimals + np.log10(np.abs(X) + 1e-30) // 1], axis=1)
    usual = [np.quantile(counts[own], 0.995, axis=0, method="higher") for own in members.values()]
    sizes, reference = [*map(len, members.values())], np.argmin([most[0].sum() for most in usual])
    excess = np.where(
        (counts > usual[reference]).all(axis=1), counts[:, 0] - usual[reference][0], 0
    )
    made = {}
    for code, own in members.items():
        if not (excess[own] > 1).any():
            continue
        # A value that many such rows share is a filled-in mean.
        shared = (pd.Series(column).map(pd.Series(column).value_counts()) for column in X[own].T)
        own_excess = excess[own] * (np.column_stack([*shared]) <= max(3, 0.05 * len(own)))
        plain, clear = ~own_excess.any(axis=1), (own_excess > 1).sum(axis=1) > 1
        # The real rows must be a minority class. Otherwise some were just measured more finely.
        minority = max(5, 0.005 * len(own)) <= plain.sum() < sizes[reference]
        if minority and clear.sum() >= max(_EVIDENT_SHARE * len(own), _FEWEST_ROWS):
            made[code] = own[~plain]
    return made
