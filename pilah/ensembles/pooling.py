"""Weighted sums of members' log-probabilities for one label, given as (members, rows, classes)."""

import numpy as np
from scipy.optimize import minimize

from pilah.records import Array

_NEGLIGIBLE = 0.03
_MOST_CORRECTIONS = 10_000


def pool(logs: Array, truth: Array) -> tuple[Array, Array]:
    """Non-negative weights and a bias for each class, by maximum likelihood."""
    n_members, n_rows, n_classes = logs.shape
    flat = logs.transpose(0, 2, 1).reshape(n_members, -1)
    even = np.r_[np.full(n_members, 1 / n_members), np.zeros(n_classes)]
    # A pull towards even weights, worth a few rows, steadies the fit on small data.
    pull = np.r_[np.full(n_members, 10.0), np.full(n_classes, 1.0)]

    def loss(point: Array) -> tuple[float, Array]:
        logits = (point[:n_members] @ flat).reshape(n_classes, n_rows) + point[n_members:, None]
        value, errors = _log_loss(logits, truth)
        slope = np.r_[flat @ errors.ravel(), errors.sum(axis=1)] + pull * (point - even)
        return (value + pull @ (point - even) ** 2 / 2) / n_rows, slope / n_rows

    bounds = [(0, None)] * n_members + [(None, None)] * n_classes
    best = minimize(loss, even, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    weights = best[:n_members]
    # A member that barely counts is not worth its final fit or its time in every prediction.
    kept = np.where(weights >= _NEGLIGIBLE * weights.max(), weights, 0)
    return (kept * weights.sum() / kept.sum() if kept.any() else even[:n_members]), best[n_members:]


def blend(logs: Array, truth: Array, penalty: float) -> tuple[Array, Array]:
    """A pool, plus a penalised stack that corrects it as far as there are rows to justify."""
    n_members, n_rows, n_classes = logs.shape
    weights, bias = pool(logs, truth)
    if n_members * n_classes**2 > _MOST_CORRECTIONS:
        return weights, bias
    pooled = np.ascontiguousarray((np.tensordot(weights, logs, 1) + bias).T)
    X = logs.transpose(0, 2, 1).reshape(-1, n_rows)
    centre = X.mean(axis=1)
    X = (X - centre[:, None]).astype(np.float32)

    def loss(point: Array) -> tuple[float, Array]:
        shift, matrix = point[:n_classes], point[n_classes:].reshape(n_classes, -1)
        value, errors = _log_loss(pooled + matrix.astype(np.float32) @ X + shift[:, None], truth)
        by_matrix = errors.astype(np.float32) @ X.T + penalty * matrix
        slope = np.r_[errors.sum(axis=1), by_matrix.ravel()]
        return (value + penalty * (matrix**2).sum() / 2) / n_rows, slope / n_rows

    start = np.zeros(n_classes * (1 + len(X)))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-5, options={"maxiter": 100}).x
    shift, matrix = best[:n_classes], best[n_classes:].reshape(n_classes, -1)
    corrections = matrix.T.reshape(n_members, n_classes, n_classes)
    return weights[:, None, None] * np.eye(n_classes) + corrections, bias + shift - matrix @ centre


def _log_loss(logits: Array, truth: Array) -> tuple[float, Array]:
    """The summed loss of (classes, rows) logits, and its slope in each of them."""
    rows = np.arange(len(truth))
    logits = logits - logits.max(axis=0)
    errors = np.exp(logits)
    totals = errors.sum(axis=0)
    errors /= totals
    errors[truth, rows] -= 1
    return np.log(totals).sum() - logits[truth, rows].sum(), errors
