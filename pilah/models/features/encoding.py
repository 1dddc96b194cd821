"""Target encoding of categories."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from pilah.records import Array


class KFoldTargetEncoder(TargetEncoder):
    """scikit-learn's TargetEncoder for classes, cross-fitted on folds that are not stratified.

    Stratified folds refuse a class of fewer than five rows, and TargetEncoder takes other folds
    only from scikit-learn 1.9 on.
    """

    def fit_transform(self, X: Array, y: Any) -> Array:
        """Fit on all rows, and encode each row by the classes of the rows outside its fold."""
        self.fit(X, y)
        many = len(self.classes_) > 2
        targets = [y == own for own in self.classes_] if many else [y != self.classes_[0]]
        columns = [pd.factorize(column, use_na_sentinel=False)[0] for column in X.T]
        pairs = [(codes, target) for codes in columns for target in targets]
        encoded = np.empty((len(X), len(pairs)))
        for train, held in KFold(5, shuffle=True, random_state=0).split(X):
            for index, (codes, target) in enumerate(pairs):
                means = _shrunk_means(codes[train], target[train].astype(float), codes.max() + 1)
                encoded[held, index] = means[codes[held]]
        return encoded


def _shrunk_means(codes: Array, y: Array, n_categories: int) -> Array:
    """Each category's mean of y, drawn towards the overall mean as by `smooth="auto"`."""
    counts = np.bincount(codes, minlength=n_categories)
    with np.errstate(invalid="ignore"):
        means = np.bincount(codes, y, n_categories) / counts
        variances = np.bincount(codes, (y - means[codes]) ** 2, n_categories) / counts
        weights = y.var() * counts / (y.var() * counts + variances)
    return np.where(np.isnan(weights), y.mean(), weights * means + (1 - weights) * y.mean())
