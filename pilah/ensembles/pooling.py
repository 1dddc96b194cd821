"""Weighted sums of members' log-probabilities for one label, given as (members, rows, classes)."""

import numpy as np

from pilah.models.head import log_softmax
from pilah.records import Array

_PULL = 10.0
"""A pull towards even weights, worth a few rows, steadies the fit on small data."""
_MOST_CORRECTIONS = 10_000


def pool(logs: Array, truth: Array) -> tuple[Array, Array]:
    """Non-negative weights and a bias for each class, by maximum likelihood.

    A member that adds nothing measurable gets no weight, which spares its final fit and its time in
    every prediction. `_earning` is the test.
    """
    kept = _earning_a_weight(logs, *whole_pool(logs, truth))
    return _among(len(logs), kept, *whole_pool(logs[kept], truth))


def blend(logs: Array, truth: Array, penalty: float) -> tuple[Array, Array]:
    """A pool, plus a penalised stack that corrects it as far as there are rows to justify.

    A member stays if either its weight in the pool or its corrections add something measurable.
    """
    from scipy.linalg import helmert

    n_members, n_rows, n_classes = logs.shape
    if n_members * n_classes**2 > _MOST_CORRECTIONS:
        return pool(logs, truth)
    pooled = whole_pool(logs, truth)
    weights, bias = _blend(logs, truth, *pooled, penalty)
    # The likelihood's curvature is taken to be the same for all classes, which keeps it small.
    proba = np.exp(log_softmax((logs @ weights).sum(axis=0) + bias))
    doubt = (1 - (proba**2).sum(axis=1)).clip(min=1e-12) / (n_classes - 1)
    X = logs.transpose(0, 2, 1).reshape(-1, n_rows)
    X = (X - (X @ doubt / doubt.sum())[:, None]) * np.sqrt(doubt)
    corrections = (weights - pooled[0][:, None, None] * np.eye(n_classes)) @ helmert(n_classes).T
    correcting = _earning(corrections, X @ X.T, penalty, fewest=0)
    kept = np.union1d(_earning_a_weight(logs, *pooled), correcting).astype(int)
    if len(kept) == n_members:
        return weights, bias
    return _among(
        n_members, kept, *_blend(logs[kept], truth, *whole_pool(logs[kept], truth), penalty)
    )


def _earning_a_weight(logs: Array, weights: Array, bias: Array) -> Array:
    voters = np.flatnonzero(weights)
    proba = np.exp(log_softmax(np.tensordot(weights, logs, 1) + bias))
    spread = (logs[voters] - (logs[voters] * proba).sum(axis=2, keepdims=True)) * np.sqrt(proba)
    spread = spread.reshape(len(voters), -1)
    return voters[_earning(weights[voters, None, None], spread @ spread.T, _PULL, fewest=1)]


def _earning(weights: Array, curvature: Array, penalty: float, fewest: int) -> list[int]:
    """The members that earn their place by Akaike's criterion, found by backward elimination.

    One stays if the log-likelihood would lose more without it than it has effective parameters,
    once the others have made up for it. A quadratic approximation tells that without refitting.
    `weights` is (members, inputs, outputs), and `curvature` is between all members' inputs.
    """
    kept, (_, size, outputs) = list(range(len(weights))), weights.shape
    weights = weights.reshape(-1, outputs)
    covariance = np.linalg.inv(curvature + penalty * np.eye(len(weights)))
    while len(kept) > fewest:
        blocks = np.arange(len(weights)).reshape(-1, size)
        own = covariance[blocks[:, :, None], blocks[:, None]]
        slopes = np.linalg.solve(own, weights[blocks])
        moves = covariance[:, blocks].transpose(1, 0, 2) @ slopes
        # The penalty's part is left out, or else two members that are alike would both stay.
        losses = ((weights[blocks] * slopes).sum((1, 2)) - penalty * (moves**2).sum((1, 2))) / 2
        parameters = outputs * (size - penalty * np.trace(own, axis1=1, axis2=2))
        worth = losses / parameters.clip(min=1e-6)
        if worth[least := int(worth.argmin())] > 1:
            break
        others = np.delete(blocks, least, axis=0).ravel()
        links = covariance[np.ix_(others, blocks[least])]
        weights = (weights - moves[least])[others]
        explained = links @ np.linalg.solve(own[least], links.T)
        covariance = covariance[np.ix_(others, others)] - explained
        del kept[least]
    return kept


def _among(n_members: int, kept: Array, own: Array, bias: Array) -> tuple[Array, Array]:
    """A fit on the kept members, with weights of zero for the others."""
    weights = np.zeros((n_members, *own.shape[1:]))
    weights[kept] = own
    return weights, bias


def whole_pool(logs: Array, truth: Array) -> tuple[Array, Array]:
    """A `pool` that drops no member."""
    n_members, n_rows, n_classes = logs.shape
    flat = logs.transpose(0, 2, 1).reshape(n_members, -1)
    even = np.r_[np.full(n_members, 1 / n_members), np.zeros(n_classes)]
    pull = np.r_[np.full(n_members, _PULL), np.full(n_classes, 1.0)]

    def loss(point: Array) -> tuple[float, Array]:
        logits = (point[:n_members] @ flat).reshape(n_classes, n_rows) + point[n_members:, None]
        value, errors = _log_loss(logits, truth)
        slope = np.r_[flat @ errors.ravel(), errors.sum(axis=1)] + pull * (point - even)
        return (value + pull @ (point - even) ** 2 / 2) / n_rows, slope / n_rows

    bounds = [(0, None)] * n_members + [(None, None)] * n_classes
    from scipy.optimize import minimize  # Slow to import, and only workers need it.

    best = minimize(loss, even, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    return (best if best[:n_members].any() else even)[:n_members], best[n_members:]


def _blend(
    logs: Array, truth: Array, weights: Array, bias: Array, penalty: float
) -> tuple[Array, Array]:
    """The pool of these weights and this bias, corrected."""
    n_members, n_rows, n_classes = logs.shape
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
    from scipy.optimize import minimize  # Slow to import, and only workers need it.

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
