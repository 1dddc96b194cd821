"""Fitting a classifier again on rows that are drawn, group by group, with replacement."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

from pilah.inspection.descriptions.features import CategoryFeature
from pilah.inspection.descriptions.reading import TracedClassifier
from pilah.models.predictors.conversion import plain_form

_MANY, _FEW = 200, 40
_LARGE = 400_000
"""With more values times classes than this, or in an ensemble, only a few refits are made."""


def refitted(traced: TracedClassifier) -> Iterator[Any]:
    """The classifier's record after each refit. Its columns and settings stay as they are.

    The draws are the same on any machine. One that cannot be fitted is passed over.
    """
    assert traced.training is not None and traced.refit is not None
    refit, (X, y) = traced.refit, traced.rows()
    groups = pd.factorize(traced.training.group_ids)[0]
    n_groups, random = groups.max() + 1, np.random.default_rng(refit.seed)
    values = refit.share * (X.nnz if sparse.issparse(X) else X.size) * len(traced.classes)
    large = values > _LARGE or len(traced.names.model.members) > 1
    categorical = np.zeros(X.shape[1], dtype=bool)
    categorical[[place for place, _ in traced.features.placed(CategoryFeature)]] = True
    resampler = refit.classifier.inputs[0]
    # The fits are small, so threads would only wait for each other.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for _ in range(_FEW if large else _MANY):
            drawn = random.integers(n_groups, size=max(round(refit.share * n_groups), 2))
            rows = np.repeat(np.arange(len(y)), np.bincount(drawn, minlength=n_groups)[groups])
            with suppress(ValueError):
                given = X[rows], y[rows]
                if hasattr(sampler := resampler.build(refit.seed), "fit_resample"):
                    extras = {"categorical": categorical} if resampler.own is None else {}
                    given = sampler.fit_resample(*given, **extras)
                yield plain_form(refit.classifier.build(refit.seed).fit(*given))
