"""The coefficients of a classifier whose scores are linear in its columns."""

from typing import Any

import numpy as np
from scipy import sparse

from pilah.models.predictors.classifiers import CountBayes, LinearModel
from pilah.models.predictors.rounding import RoundedLinearModel
from pilah.records import Array


def is_linear(estimator: Any) -> bool:
    """Whether this record is. Under a head, such a classifier is a logistic model."""
    return isinstance(estimator, LinearModel | CountBayes | RoundedLinearModel)


def coefficients(estimator: Any, n_classes: int, columns: Any) -> Array:
    """What each of these columns adds to each class's raw score, as (classes, columns).

    A class that the classifier was not taught has NaN.
    """
    if isinstance(estimator, RoundedLinearModel):
        table = estimator.table[estimator.rows[columns]]
        own = table.toarray() if sparse.issparse(table) else table
        known = (own.astype(float) * estimator.scale + estimator.common).T
    else:
        every = estimator.coef if isinstance(estimator, LinearModel) else estimator.log_weights
        known = every[:, columns]
    found = np.full((n_classes, known.shape[1]), np.nan)
    two_in_one = len(known) == 1 and len(estimator.classes_) == 2
    found[estimator.classes_] = np.r_[-known, known] / 2 if two_in_one else known
    return found
