"""What the classifiers that score by a margin have in common."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pilah.records import Array


class MarginClassifier(ClassifierMixin, BaseEstimator, ABC):
    """The base of classifiers that predict the class with the highest `decision_function`."""

    classes_: Array

    @abstractmethod
    def _margins(self, X: Any) -> Array:
        """A column for each class. Of two classes, only the last one's is needed."""

    def decision_function(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        margins = self._margins(X)
        return margins[:, -1] if len(self.classes_) == 2 else margins

    def predict(self, X: Any) -> Array:
        margins = self.decision_function(X)
        return self.classes_[(margins > 0).astype(int) if margins.ndim == 1 else margins.argmax(1)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _training_rows(self, X: Any, y: Any) -> tuple[Any, Array]:
        X, y = validate_data(
            self, X, y, accept_sparse="csr", dtype=np.float64, accept_large_sparse=False
        )
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("The rows hold only one class.")
        return X, y
