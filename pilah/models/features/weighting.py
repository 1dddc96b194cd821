"""Trimming a vocabulary and weighting its terms."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from pilah.models.predictors.terms import WeightedTerms
from pilah.records import Array


class TermWeighting(TransformerMixin, BaseEstimator):
    """Keep the terms that the training rows hold, and weight their counts.

    With f a term's count in a row, N the training rows and n those that hold the term:

    - "count" is f, and "presence" is 1 where f > 0.
    - "tfidf" is scikit-learn's: f (or 1 + ln f if `sublinear`) times 1 + ln((1 + N) / (1 + n)).
    - "tfidf-log2" is (1 + log2 f) times log2(N / n).

    Rows of both TF-IDFs are scaled to unit length. A term must be in `min_df` rows, and only the
    `max_features` commonest are kept.
    """

    def __init__(
        self,
        scheme: str = "tfidf",
        min_df: int = 1,
        max_features: int | None = None,
        sublinear: bool = False,
    ) -> None:
        self.scheme = scheme
        self.min_df = min_df
        self.max_features = max_features
        self.sublinear = sublinear

    def fit(self, X: Any, y: object = None) -> Self:
        counts = self._counts(X, reset=True)
        holders = np.bincount(counts.indices, minlength=counts.shape[1])
        kept = np.flatnonzero(holders >= min(self.min_df, max(holders.max(), 1)))
        if self.max_features is not None and len(kept) > self.max_features:
            totals = np.bincount(counts.indices, counts.data, minlength=counts.shape[1])
            kept = np.sort(kept[np.argsort(-totals[kept], kind="stable")[: self.max_features]])
        # Texts with no term at all still need a column for the classifier to ignore.
        self.terms_ = kept.astype(np.int32) if len(kept) else np.zeros(1, dtype=np.int32)
        n_rows, holders = counts.shape[0], holders[self.terms_]
        if self.scheme == "tfidf-log2":
            self.idf_ = np.log2(n_rows / holders.clip(min=1))
        else:
            self.idf_ = 1 + np.log((1 + n_rows) / (1 + holders)) if self.scheme == "tfidf" else None
        return self

    def transform(self, X: Any) -> sparse.csr_matrix:
        check_is_fitted(self)
        return self.plain_form().transform(self._counts(X, reset=False))

    def get_feature_names_out(self, input_features: Any) -> Array:
        return self.plain_form().get_feature_names_out(input_features)

    def plain_form(self) -> WeightedTerms:
        """The record that a model holds in its place."""
        width = self.n_features_in_
        return WeightedTerms(self.scheme, self.sublinear, width, self.terms_, self.idf_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        return tags

    def _counts(self, X: Any, reset: bool) -> sparse.csr_matrix:
        checked = validate_data(self, X, accept_sparse="csr", ensure_non_negative=True, reset=reset)
        return sparse.csr_matrix(checked)
