"""A linear model for classes that have an order, such as ratings."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from pilah.models.classifiers.linear import OneAgainstRest


class OrdinalClassifier(OneAgainstRest):
    """A linear model for each cut of a scale, which tells the classes above it from those below.

    So every row teaches every cut, and a middle class is never set against both of its neighbours
    at once. A class's score is the sum of the margins of the cuts below it. If the cuts agree, the
    highest score is therefore that of the class between the last cut passed and the first one
    missed. The sums are linear too, so `coef_` has a row for each class, as in `OneAgainstRest`,
    whose other settings it shares.

    `order` lists the classes from lowest to highest, and may name some that the rows lack. Without
    it they are taken in sorted order.
    """

    def __init__(
        self,
        loss: str = "logistic",
        C: float = 1.0,
        class_weight: str | None = None,
        bayes: float = 0.0,
        order: Sequence[Any] | None = None,
        random_state: int | None = None,
    ) -> None:
        super().__init__(loss, C, class_weight, bayes, random_state)
        self.order = order

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_rows(X, y)
        classes = self.classes_.tolist()
        scale = classes if self.order is None else [c for c in self.order if c in classes]
        if sorted(scale) != classes:
            raise ValueError(f"order must name each of {classes} once, but is {self.order}.")
        cuts = self._fit_each(X, y, [scale[cut:] for cut in range(1, len(scale))])
        # For each class and cut, whether the class lies above the cut.
        above = np.tri(len(scale), len(scale) - 1, -1)[[scale.index(name) for name in classes]]
        if len(classes) == 2:
            above = above[1:] - above[:1]
        self.coef_, self.intercept_ = np.asfortranarray(above @ cuts[0]), above @ cuts[1]
        return self
