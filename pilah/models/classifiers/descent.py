"""A linear SVM's solver for very many terms, compiled by Numba when this module is imported.

This is liblinear's dual coordinate descent for the squared hinge loss (Hsieh and others, 2008),
with its shrinking and its stopping rule. It reads a CSR matrix in place, whereas liblinear copies
that into a form twice as large for each class.
"""

import math
from typing import Any

import numpy as np

from pilah.models.classifiers.jit import compiled_for
from pilah.records import Array


def solve(
    X: Any, chosen: Array, C: Array, scale: Array, tol: float, most: int, seed: int | None
) -> tuple[Array, float]:
    """The coefficients and intercept that tell the `chosen` rows from the rest.

    `C` has a penalty for each row. The columns count as multiplied by `scale`, and the coefficients
    apply to X as it is. `most` limits the passes over the rows.
    """
    plain: Any = "C_CONTIGUOUS", "WRITEABLE"
    starts, columns = (np.require(a, "i4", plain).view(np.uint32) for a in (X.indptr, X.indices))
    values = np.require(X.data, "f8", plain)
    # Fetching terms takes most of the time, so each one's coefficient and squared scale stand
    # together, in single precision.
    terms = np.c_[np.zeros(len(scale)), scale**2].astype(np.float32)
    signs, ridge, duals = np.where(chosen, 1.0, -1.0), 0.5 / C, np.zeros(len(C))
    curvatures, intercept = np.zeros(len(C)), 0.0
    random, active, bound = np.random.default_rng(seed), np.arange(len(C)), math.inf
    for _ in range(most):
        random.shuffle(active)
        kept, intercept, highest, lowest = _pass(
            starts,
            columns,
            values,
            signs,
            ridge,
            curvatures,
            duals,
            terms,
            active,
            intercept,
            bound,
        )
        if highest - lowest > tol:
            active, bound = active[:kept], highest if highest > 0 else math.inf
        elif kept < len(C):
            active, bound = np.arange(len(C)), math.inf
        else:
            break
    return terms[:, 0].astype(np.float64), intercept


_PLACES, _ROW = np.zeros(2, np.uint32), np.zeros(2)


@compiled_for(_PLACES, _PLACES, *[_ROW] * 5, np.zeros((2, 2), np.float32), np.arange(2), 0.0, 0.0)
def _pass(
    indptr: Array,
    indices: Array,
    data: Array,
    signs: Array,
    ridge: Array,
    curvatures: Array,
    duals: Array,
    terms: Array,
    active: Array,
    intercept: float,
    bound: float,
) -> tuple[int, float, float, float]:
    """Optimise each active row's dual variable in turn. A row's curvature is found on first use.

    A row whose variable is zero and whose gradient is above `bound` is set aside. Returns how many
    rows are kept at the front of `active`, the intercept, and the extreme projected gradients.
    """
    kept, highest, lowest = 0, -math.inf, math.inf
    for place in range(len(active)):
        row = active[place]
        own, values = indices[indptr[row] : indptr[row + 1]], data[indptr[row] : indptr[row + 1]]
        margin = intercept
        for i in range(len(own)):
            margin += values[i] * terms[own[i], 0]
        gradient = signs[row] * margin - 1 + ridge[row] * duals[row]
        if duals[row] == 0 and gradient > bound:
            continue
        active[kept] = row
        kept += 1
        projected = 0.0 if duals[row] == 0 and gradient > 0 else gradient
        highest, lowest = max(highest, projected), min(lowest, projected)
        if abs(projected) <= 1e-12:
            continue
        if curvatures[row] == 0:
            curvature = 1 + ridge[row]
            for i in range(len(own)):
                curvature += values[i] * values[i] * terms[own[i], 1]
            curvatures[row] = curvature
        dual = max(duals[row] - gradient / curvatures[row], 0.0)
        step, duals[row] = (dual - duals[row]) * signs[row], dual
        intercept += step
        for i in range(len(own)):
            term = own[i]
            terms[term, 0] += np.float32(step * values[i]) * terms[term, 1]
    return kept, intercept, highest, lowest
