"""Text preparation within a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pilah.records import Array
from pilah.text.batches import RawTexts
from pilah.text.preparation import Preparation, prepare
from pilah.text.sequences import Sequences


@dataclass(frozen=True, eq=False)
class PreparedTexts:
    """Turns raw texts into tokens joined by spaces."""

    preparation: Preparation

    def transform(self, X: Any) -> Array:
        return np.array(prepare(X, self.preparation), dtype=object)


@dataclass(frozen=True, eq=False)
class SharedTexts:
    """Hands raw texts to several `PreparedWords`, so that the steps they share run once."""

    def transform(self, X: Array) -> RawTexts:
        return RawTexts(X.tolist())


@dataclass(frozen=True, eq=False)
class PreparedWords:
    """Turns raw texts into `Sequences` of tokens, once for all the steps that count them."""

    preparation: Preparation

    def transform(self, X: RawTexts) -> Sequences:
        return X.words(self.preparation)
