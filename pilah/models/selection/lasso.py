"""Choosing the few columns that a lasso takes in first."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags

from pilah.models.contingency import Array, Matrix
from pilah.models.selection import Selector, highest

_LOOSENING = 1.6
"""Each fit's penalty is this many times smaller than the last."""
_FEWEST_ROWS = 5
_LEAST_PENALTY = 0.5
"""The path ends here, where even a term that one row holds could enter."""

# scikit-learn 1.8 replaced `penalty` by `l1_ratio`.
_L1: dict[str, Any] = (
    {"penalty": "l1"} if getattr(LogisticRegression(), "penalty", "") == "l2" else {"l1_ratio": 1}
)


class LassoSubset(Selector):
    """Keeps at most `k` columns: those that enter first as an L1 penalty is loosened.

    Each class has a logistic regression against the rest, whose penalty is in proportion to the
    noise in its gradient, so that a rare class gets its columns too. Dense columns are standardised
    first. If there are no more than `k`, all are kept.
    """

    def __init__(self, k: int = 10) -> None:
        self.k = k

    def _choose(self, X: Matrix, y: Array, named: Array) -> Array:
        if X.shape[1] <= self.k:
            return np.arange(X.shape[1])
        if not sparse.issparse(X):
            # Standardised, a column that sets a few rows apart would seem as strong as any.
            varied = (np.median(X, axis=0) != X).sum(axis=0) >= _FEWEST_ROWS
            X = (X - X.mean(axis=0)) / np.where(varied, X.std(axis=0), np.inf)
        sides = np.array([y == code for code in range(int(y.max() == 1), y.max() + 1)])
        residuals = sides - sides.mean(axis=1, keepdims=True)
        noise = np.linalg.norm(residuals, axis=1).clip(min=1e-9)
        entry = np.abs(X.T @ (residuals / noise[:, None]).T).max(axis=1)
        least = _LEAST_PENALTY / noise.max()
        level, kept = entry.max(), np.zeros(len(entry), dtype=bool)
        while level > least and kept.sum() < self.k:
            level = max(level / _LOOSENING, least)
            pairs = zip(sides, level * noise, strict=True)
            sizes = np.max([_coefficient_sizes(X, *pair) for pair in pairs], axis=0)
            if np.count_nonzero(sizes) > self.k:
                return highest(sizes + kept * (sizes > 0) * sizes.max(), self.k)
            kept = sizes > 0
        return np.flatnonzero(kept) if kept.any() else highest(entry, 1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags


def _coefficient_sizes(X: Matrix, side: Array, penalty: float) -> Array:
    # liblinear penalises the intercept too, but the less the larger its scaling is.
    model = LogisticRegression(
        solver="liblinear", C=1 / penalty, intercept_scaling=100, tol=1e-3, random_state=0, **_L1
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.abs(model.fit(X, side).coef_[0])
