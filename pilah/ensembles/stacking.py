"""A logistic regression on members' log-probabilities, given as (members, rows, classes)."""

import numpy as np

from pilah.models.head import LOG_FLOOR
from pilah.records import Array


def stack(logs: Array, truth: Array, C: float) -> tuple[Array, Array]:
    """Its coefficients as a matrix for each member, and its bias."""
    from sklearn.linear_model import LogisticRegression

    n_members, _, n_classes = logs.shape
    weights, bias = np.zeros((n_members, n_classes, n_classes)), np.full(n_classes, 2 * LOG_FLOOR)
    if truth.min() == truth.max():
        bias[truth[0]] = 0
        return weights, bias
    X = np.hstack(list(logs))
    centre = X.mean(axis=0)
    model = LogisticRegression(C=C, max_iter=200, tol=1e-3).fit(X - centre, truth)
    coef, intercept = model.coef_, model.intercept_ - model.coef_ @ centre
    if len(model.classes_) == 2:
        coef, intercept = np.r_[-coef, coef] / 2, np.r_[-intercept, intercept] / 2
    weights[:, :, model.classes_] = coef.T.reshape(n_members, n_classes, -1)
    bias[model.classes_] = intercept
    return weights, bias
