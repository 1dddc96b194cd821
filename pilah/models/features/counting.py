"""Word and character n-gram counts of prepared texts."""

from collections.abc import Iterable
from typing import Any, Self

from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from pilah.models.predictors.terms import Vocabulary
from pilah.records import Array


class TermCounter(TransformerMixin, BaseEstimator):
    """Count n-grams in texts whose tokens are separated by spaces.

    `unit` is "word", or "char" for characters within a word and the spaces around it. `edges`
    adds a token at each end of a text, so that n-grams can tell how it begins and ends.
    A `window` keeps only the first so many tokens, or if it is negative the last.

    This does CountVectorizer's job on arrays of integers, which is several times faster and saves
    compactly. `Vocabulary` holds the arithmetic.
    """

    def __init__(
        self, unit: str = "word", ngrams: str = "1-1", edges: bool = False, window: int = 0
    ) -> None:
        self.unit = unit
        self.ngrams = ngrams
        self.edges = edges
        self.window = window

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> sparse.csr_matrix:
        learnt, counts = Vocabulary.learn(X, self.unit, self._orders, self.edges, self.window)
        self.symbols_, self.keys_ = learnt.symbols, list(learnt.keys)
        return counts

    def transform(self, X: Iterable[str]) -> sparse.csr_matrix:
        return self.plain_form().transform(X)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        return self.plain_form().get_feature_names_out()

    def plain_form(self) -> Vocabulary:
        """The record that a model holds in its place."""
        settings = self.unit, self._orders[0], self.edges, self.window
        return Vocabulary(*settings, self.symbols_, tuple(self.keys_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    @property
    def _orders(self) -> range:
        low, _, high = str(self.ngrams).partition("-")
        return range(int(low), int(high or low) + 1)
