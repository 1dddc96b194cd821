"""Hyperparameters: the values that each allows, and the distributions that are searched."""

import math
from dataclasses import dataclass
from typing import TypeAlias

from pilah.records import Setting


@dataclass(frozen=True)
class Range:
    """A numeric distribution from `low` to `high`, of integers if both ends are integers."""

    low: float
    high: float
    log: bool = False

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    @property
    def points(self) -> tuple[Setting, ...]:
        """The ends and the middle, which is what a grid tries."""
        middle = math.sqrt(self.low * self.high) if self.log else (self.low + self.high) / 2
        values = (self.low, round(middle) if self.whole else rounded(middle), self.high)
        return tuple(dict.fromkeys(values))


Distribution: TypeAlias = Range | tuple[Setting, ...]
"""What a sampler draws from: a numeric range, or a tuple of categorical choices."""


@dataclass(frozen=True)
class Hyperparameter:
    """One setting of a component, with its default and the values that a space may give it.

    It allows each of the `words` (names, booleans or None), and any number within `bounds`.
    """

    default: Setting
    tried: Distribution | None = None
    """What is searched when a space names the component and gives no settings."""
    words: tuple[Setting, ...] = ()
    bounds: Range | None = None
    free: bool = False
    """Whether anything goes, as for a name or a user's own setting."""

    def allows(self, value: Setting) -> bool:
        if self.free or any(value == w and type(value) is type(w) for w in self.words):
            return True
        if self.bounds is None or isinstance(value, bool | str) or value is None:
            return False
        whole = isinstance(value, int) or not self.bounds.whole
        return whole and self.bounds.low <= value <= self.bounds.high

    @property
    def allowed(self) -> str:
        options = [spelled(word) for word in self.words]
        if self.bounds is not None:
            kind = "a whole number" if self.bounds.whole else "a number"
            options.append(f"{kind} from {self.bounds.low:g} to {self.bounds.high:g}")
        return ", ".join(options) or "anything"


def choice(*words: Setting, tried: bool | tuple[Setting, ...] = False) -> Hyperparameter:
    """One of `words`; the first is the default."""
    return Hyperparameter(words[0], (words if tried is True else tried) or None, words)


def positive(default: float, tried: Distribution | None = None) -> Hyperparameter:
    return Hyperparameter(default, tried, bounds=Range(1e-12, 1e9))


def share(default: float, tried: Distribution | None = None) -> Hyperparameter:
    return Hyperparameter(default, tried, bounds=Range(0.0, 1.0))


def count(default: int | None, tried: Distribution | None = None, least: int = 1) -> Hyperparameter:
    """A whole number. A default of None stands for no limit."""
    return Hyperparameter(default, tried, (None,) if default is None else (), Range(least, 10**8))


def rounded(value: float) -> float:
    """To three significant digits, so that a setting reads as well as it works."""
    return float(f"{value:.3g}")


def spelled(value: Setting) -> str:
    """As YAML spells it."""
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)
