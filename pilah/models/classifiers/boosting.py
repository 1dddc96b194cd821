"""LightGBM as a pilah step."""

from typing import Any, Self

import lightgbm
import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pilah.records import Array

_INPUT: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32],
    "ensure_all_finite": "allow-nan",
}


class BoostedTrees(ClassifierMixin, BaseEstimator):
    """LightGBM's gradient-boosted trees on one thread. `fit` takes which columns are categories.

    `trees_` holds the fitted trees in LightGBM's own text format.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        num_leaves: int = 31,
        max_depth: int | None = None,
        min_child_samples: int = 20,
        colsample: float = 1.0,
        reg_lambda: float = 0.0,
        max_bin: int = 255,
        extra_trees: bool = False,
        class_weight: str | None = None,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.num_leaves = num_leaves
        self.max_depth = max_depth
        self.min_child_samples = min_child_samples
        self.colsample = colsample
        self.reg_lambda = reg_lambda
        self.max_bin = max_bin
        self.extra_trees = extra_trees
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any, categorical: Array | None = None) -> Self:
        X, y = validate_data(self, X, y, **_INPUT)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        many = len(self.classes_) > 2
        settings = {
            "objective": "multiclass" if many else "binary",
            "num_class": len(self.classes_) if many else 1,
            "learning_rate": self.learning_rate,
            "num_leaves": self.num_leaves,
            "max_depth": self.max_depth or -1,
            "min_data_in_leaf": min(self.min_child_samples, max(1, len(y) // 20)),
            "feature_fraction": self.colsample,
            "lambda_l2": self.reg_lambda,
            "max_bin": self.max_bin,
            "extra_trees": self.extra_trees,
            "seed": self.random_state or 0,
            "num_threads": 1,
            "force_col_wise": True,
            "verbosity": -1,
        }
        rows = lightgbm.Dataset(
            X,
            codes,
            weight=compute_sample_weight(self.class_weight, codes) if self.class_weight else None,
            categorical_feature=[] if categorical is None else np.flatnonzero(categorical).tolist(),
        )
        self._booster = lightgbm.train(
            settings, rows, self.n_estimators, keep_training_booster=True
        ).free_dataset()
        self.trees_ = self._booster.model_to_string()
        return self

    def decision_function(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_INPUT)
        if "_booster" not in vars(self):
            self._booster = lightgbm.Booster(model_str=self.trees_)
        return np.asarray(self._booster.predict(X, raw_score=True, num_threads=1))

    def predict_proba(self, X: Any) -> Array:
        margins = self.decision_function(X)
        return softmax(margins, axis=1) if margins.ndim == 2 else expit(np.c_[-margins, margins])

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_booster"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags
