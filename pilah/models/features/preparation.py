"""Text preparation as a step of a model."""

from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from pilah.models.predictors.words import PreparedTexts
from pilah.records import Array
from pilah.text.batches import RawTexts
from pilah.text.preparation import Preparation
from pilah.text.sequences import Sequences

_DEFAULT = Preparation()


class TextTransformer(TransformerMixin, BaseEstimator):
    """A transformer whose input is one text for each row."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    @staticmethod
    def _texts(X: Any) -> list[str]:
        if isinstance(X, str) or getattr(X, "ndim", 1) != 1:
            raise ValueError("Expected a one-dimensional sequence of texts.")
        return X.tolist() if hasattr(X, "tolist") else list(X)


class TextPreparer(TextTransformer):
    """Turns raw texts into tokens joined by spaces. It learns nothing."""

    def __init__(self, preparation: Preparation = _DEFAULT) -> None:
        self.preparation = preparation

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> Array:
        return self.plain_form().transform(self._texts(X))

    def words(self, X: Any) -> Sequences:
        """What `transform` gives, in the form that `TermCounter` counts."""
        return RawTexts(self._texts(X)).words(self.preparation)

    def plain_form(self) -> PreparedTexts:
        """The record that a model holds in its place."""
        return PreparedTexts(self.preparation)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
