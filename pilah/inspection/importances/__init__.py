"""The words and columns that a model leans on, measured on rows that it was not fitted on.

Every sample and shuffle has a fixed seed and a size that depends on the data alone, so the result
is the same on any machine.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from pilah.models.model import Model
from pilah.records import Array, Dataset

ALPHA = 0.05
"""The chance of listing any noise at all, among all the words or all the columns."""

_SHOWN = 8
_LEAST_SHARE = 0.05
"""An effect below this share of its list's largest is not worth a line, however sure it is."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A model, and labelled rows that it was not fitted on."""

    model: Model
    rows: Dataset


@dataclass(frozen=True)
class Importance:
    """How much a word or a column matters, with a 95% interval."""

    names: tuple[str, ...]
    """The word or the column. Columns that nearly repeat each other are measured together."""
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class FeatureImportance:
    """The most important words or columns for one class, largest first."""

    class_name: str | None
    """None for all classes together."""
    effects: tuple[Importance, ...]


@dataclass(frozen=True)
class Mean:
    """A mean with its standard error, and the degrees of freedom of that."""

    value: float
    error: float
    freedom: float

    @classmethod
    def of(cls, values: Array, weights: Array, groups: Array) -> "Mean":
        """A weighted mean of rows, of which those with equal `groups` are not independent."""
        groups, weights = np.unique(groups, return_inverse=True)[1], weights / weights.sum()
        value, count = float(weights @ values), 1 / (np.bincount(groups, weights) ** 2).sum()
        if count < 1.5:
            return cls(value, np.inf, 1.0)
        squares = (np.bincount(groups, weights * (values - value)) ** 2).sum()
        return cls(value, float(np.sqrt(squares * count / (count - 1))), count - 1)

    def margin(self, alpha: float = ALPHA) -> float:
        """Half the width of Student's interval, which misses the truth with this chance."""
        return float(-stdtrit(self.freedom, alpha / 2) * self.error)

    def named(self, *names: str) -> Importance:
        return Importance(names, self.value, self.value - self.margin(), self.value + self.margin())


def largest(class_name: str | None, effects: Iterable[Importance]) -> list[FeatureImportance]:
    """The list of a class's largest effects, or no list if it has none."""
    ranked = sorted(effects, key=lambda effect: (-round(effect.value, 6), effect.names))[:_SHOWN]
    shown = tuple(one for one in ranked if one.value >= _LEAST_SHARE * ranked[0].value)
    return [FeatureImportance(class_name, shown)] if shown else []
