"""An SVM's solver for two classes, compiled by Numba when this module is imported.

This is sequential minimal optimisation with second-order working sets (Fan, Chen and Lin, 2005),
as in libsvm and to its tolerance. It reads a float32 kernel matrix in place, whereas libsvm needs
one of float64 and copies each row that it uses.
"""

import math

import numpy as np

from pilah.models.classifiers.jit import compiled_for, inner
from pilah.records import Array

_TOLERANCE = 1e-3
_LEAST_CURVATURE = 1e-12


def solve(gram: Array, first: slice, second: slice, C: Array, most: int) -> tuple[Array, float]:
    """The dual coefficients of two stretches of a float32 matrix's rows, and the intercept.

    The first stretch is the positive class. `C` has a bound for each class, and `most` limits the
    iterations.
    """
    sizes = [first.stop - first.start, second.stop - second.start]
    signs, bounds = np.repeat([1.0, -1.0], sizes), np.repeat(C, sizes)
    limits = np.sort([signs * bounds, np.zeros(len(signs))], axis=0)
    coefficients, residuals = np.zeros(len(signs)), signs
    barriers = np.where(limits == 0, math.inf, 0.0)
    diagonal = np.r_[gram.diagonal()[first], gram.diagonal()[second]].astype(np.float64)
    stretches = first.start, sizes[0], second.start, sizes[1]
    middle = _optimize(
        gram, tuple(map(int, stretches)), diagonal, limits, barriers, coefficients, residuals, most
    )
    free = (barriers == 0).all(axis=0)
    return coefficients, float(residuals[free].mean() if free.any() else middle)


@inner
def _partner(
    row: Array, diagonal: Array, residuals: Array, barriers: Array, own: float, highest: float
) -> tuple[int, float]:
    """In one stretch, the row whose fall gains most against the rise of another, and that gain."""
    chosen, best = -1, 0.0
    for j in range(len(row)):
        gap = max(highest - residuals[j] - barriers[j], 0.0)
        curvature = max(own + diagonal[j] - 2.0 * row[j], _LEAST_CURVATURE)
        if gap * gap > best * curvature:
            chosen, best = j, gap * gap / curvature
    return chosen, best


@inner
def _descend(residuals: Array, risen: Array, fallen: Array, step: float) -> None:
    for j in range(len(residuals)):
        residuals[j] -= step * (np.float64(risen[j]) - fallen[j])


_ROW, _PAIR = np.zeros(2), np.zeros((2, 2))


@compiled_for(_PAIR.astype(np.float32), (0, 0, 0, 0), _ROW, _PAIR, _PAIR, _ROW, _ROW, 0)
def _optimize(
    gram: Array,
    stretches: tuple[int, ...],
    diagonal: Array,
    limits: Array,
    barriers: Array,
    coefficients: Array,
    residuals: Array,
    most: int,
) -> float:
    """Move pairs of coefficients, one up and one down, until no pair gains.

    `limits` has each coefficient's lowest and highest value. `barriers` is infinite where it stands
    at that limit, and otherwise zero. A residual is a row's sign less its margin without an
    intercept. Returns the middle of the intercepts that the rows at their limits allow.
    """
    a, n_a, b, n_b = stretches
    floors, ceilings = barriers[0], barriers[1]
    while True:
        i, highest, lowest = -1, -math.inf, math.inf
        for j in range(len(residuals)):
            if residuals[j] - ceilings[j] > highest:
                i, highest = j, residuals[j]
            if residuals[j] + floors[j] < lowest:
                lowest = residuals[j]
        most -= 1
        if not highest - lowest >= _TOLERANCE or most < 0:
            return (highest + lowest) / 2

        risen, own = gram[a + i if i < n_a else b + i - n_a], diagonal[i]
        j, gain = _partner(risen[a : a + n_a], diagonal, residuals, floors, own, highest)
        k, other = _partner(
            risen[b : b + n_b], diagonal[n_a:], residuals[n_a:], floors[n_a:], own, highest
        )
        j, place = (n_a + k, b + k) if other > gain else (j, a + j)
        if j < 0:
            return (highest + lowest) / 2

        curvature = max(own + diagonal[j] - 2.0 * risen[place], _LEAST_CURVATURE)
        up, down = limits[1, i] - coefficients[i], coefficients[j] - limits[0, j]
        step = min((highest - residuals[j]) / curvature, min(up, down))
        coefficients[i] = limits[1, i] if step == up else coefficients[i] + step
        coefficients[j] = limits[0, j] if step == down else coefficients[j] - step
        for moved in (i, j):
            floors[moved] = math.inf if coefficients[moved] <= limits[0, moved] else 0.0
            ceilings[moved] = math.inf if coefficients[moved] >= limits[1, moved] else 0.0
        _descend(residuals[:n_a], risen[a : a + n_a], gram[place][a : a + n_a], step)
        _descend(residuals[n_a:], risen[b : b + n_b], gram[place][b : b + n_b], step)
