"""Interpolated rows, known by lying on the straight line between two others of their class."""

from collections.abc import Mapping

import numpy as np

from pilah.datasets.audit.neighbours import nearest, sampled
from pilah.datasets.audit.synthetic.precision import decimals_of
from pilah.records import Array

_NEIGHBOURS, _SAMPLE_NEIGHBOURS, _LAST_NEIGHBOURS = 8, 12, 16
_MOST_ROUNDS, _BATCH = 12, 2_000


def on_lines(X: Array, members: Mapping[int, Array]) -> dict[int, Array | None]:
    """For each class that has such rows, those rows, or None if rounding hides which they are."""
    # In these units, saving the file moved no value by more than 1.
    decimals = np.quantile(decimals_of(X[sampled(len(X), 5000)]), 0.9, axis=0, method="higher")
    steps = np.maximum(10.0**-decimals, 1e-6 * np.abs(X).max(axis=0))
    X = X / steps
    units = X.std(axis=0), 1 / steps
    queries = int(np.clip(2e7 // len(X), 60, 400))
    signs = {code: _sign_of_lines(X[own], units, queries) for code, own in members.items()}
    usual = max(min(found - chance for found, chance, _ in signs.values()), 0)
    sizes, made = sorted(map(len, members.values())), dict[int, Array | None]()
    for code, (found, chance, error) in signs.items():
        own = members[code]
        # Oversampling usually makes a class as large as the largest, so less evidence will do then.
        times = 1.5 if min(len(own), sizes[-2]) > 0.95 * sizes[-1] else 2.5
        # In three exact columns no real rows line up, so every class may have been enlarged.
        floor = 0 if X.shape[1] > 2 and chance < 0.02 and _exact(X[own]) else usual
        evident = found - times * chance > 2 * floor + 0.04 * times + 3 * error
        if evident and 4 * len(own) > sizes[-1]:
            between = _all_between(X[own], units)
            marked = between if _exact(X[own]) else _appended(between)
            made[code] = None if marked is None else own[marked]
    return made


def _sign_of_lines(X: Array, units: tuple[Array, ...], queries: int) -> tuple[float, float, float]:
    """The share of rows that lie between two others, the share by chance, and a standard error.

    By chance, a row would do so just as often after a nudge.
    """
    some = sampled(len(X), queries)
    offsets = _offsets(X, some, units, _SAMPLE_NEIGHBOURS)
    reach = np.abs(offsets).mean(axis=1, keepdims=True)
    nudged = np.arange(X.shape[1]) == some[:, None, None] % X.shape[1]
    nudges = nudged * np.ceil(np.maximum(reach / 4, 1 + np.sqrt(X.shape[1])))
    found, chance = _between(offsets).mean(), _between(offsets + nudges).mean()
    return float(found), float(chance), float(np.sqrt((found + chance) / len(some)))


def _all_between(X: Array, units: tuple[Array, ...]) -> Array:
    """Which rows lie between two others. As those go, the rest find their parents nearby."""
    found, count = np.zeros(len(X), bool), _NEIGHBOURS
    for _ in range(_MOST_ROUNDS):
        left = np.flatnonzero(~found)
        offsets = (
            _offsets(X[left], batch, units, count)
            for batch in np.array_split(np.arange(len(left)), 1 + len(left) // _BATCH)
        )
        found[left] = fresh = np.concatenate([*map(_between, offsets)])
        if fresh.mean() < 0.01 and count == _LAST_NEIGHBOURS:
            break
        count = _LAST_NEIGHBOURS if fresh.mean() < 0.2 else count
    return found


def _offsets(X: Array, queries: Array, units: tuple[Array, ...], count: int) -> Array:
    """From each query to its neighbours. The oversampler may have scaled the columns, or not."""
    near = np.hstack([nearest(X / unit, queries, count) for unit in units])
    return X[near] - X[queries, None]


def _between(offsets: Array) -> Array:
    """Whether each origin lies on a line between two of its (rows, neighbours, columns) offsets."""
    products = offsets @ offsets.transpose(0, 2, 1)
    own = np.einsum("rnn->rn", products)
    one, other = own[:, :, None], own[:, None, :]
    rounding = 0.4 * offsets.shape[2]
    # An end that differs in a single column makes any row on a grid look interpolated.
    far = (own > 9 * rounding) & ((np.abs(offsets) > 0.5).sum(axis=2) > 1)
    lengths = np.maximum(one + other - 2 * products, 1)
    on_line = one - (one - products) ** 2 / lengths <= rounding
    return (on_line & (products < 0) & far[:, :, None] & far[:, None, :]).any(axis=(1, 2))


def _exact(X: Array) -> bool:
    """Whether the values are so fine that no real row lies on such a line by chance."""
    spans = np.sort(X.std(axis=0))
    return bool(spans[-2] > 5_000 or (len(spans) > 2 and spans[-3] > 200))


def _appended(between: Array) -> Array | None:
    """The rows after some point in the file, if nearly all that lie on lines come after it."""
    total, before = between.sum(), np.r_[0, between.cumsum()[:-1]]
    cuts = np.arange(len(between))
    gaps = (total - before) / (len(between) - cuts) - before / np.maximum(cuts, 1)
    cut = int(np.argmax(gaps * np.sqrt(cuts * (len(between) - cuts))))
    if cut < 5 or gaps[cut] < 0.3 or gaps[cut] * np.sqrt(min(cut, len(between) - cut)) < 2:
        return None
    return cuts >= cut
