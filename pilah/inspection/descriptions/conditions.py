"""A tree's test of one feature as a condition on the file's own cells.

The conditions are exact. Each is found by putting cells through the model's own steps, so that it
holds for just those cells that the tree sends down the branch.
"""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Decimal
from functools import partial
from typing import Self

import numpy as np

from pilah.inspection.descriptions.features import CategoryFeature, NumberFeature, Source, Terms
from pilah.inspection.descriptions.naming import Names, plain_number, quoted, term_text
from pilah.inspection.descriptions.records import OR_MISSING
from pilah.models.predictors.transformers import Imputation
from pilah.records import Array

Route = Callable[[Array], Array]
"""Gives the branch that each value of a feature takes, or -1 if it is shared among them all."""

DRAWN_DIGITS = 6
_MOST_DECIMALS = 9
_DRAWN_CATEGORIES = 3
_LARGEST = float(np.finfo(np.float32).max)
"""A larger number in a cell counts as missing."""


@dataclass(frozen=True)
class Between:
    """The numbers in a column that lie `above` one value and are at `most` another."""

    subject: str
    above: float = -math.inf
    most: float = math.inf
    missing: bool = False
    """Whether an empty cell meets it too."""

    def __and__(self, other: Self) -> Self:
        above, most = max(self.above, other.above), min(self.most, other.most)
        return replace(self, above=above, most=most, missing=self.missing and other.missing)

    def __bool__(self) -> bool:
        return self.above < self.most or self.missing

    def rounded(self) -> Self:
        """The condition with short bounds, which is the same for every cell that `is_short`."""
        return replace(self, above=_short_bound(self.above), most=_short_bound(self.most))

    def text(self, names: Names) -> str:
        """The condition in full. It is empty if every cell meets it."""
        if self.above >= self.most:
            return f"{self.subject} is missing"
        if math.isinf(self.above) and math.isinf(self.most):
            return "" if self.missing else f"{self.subject} is not missing"
        bounds = self._bounds(self.subject, partial(names.number, self.subject))
        return bounds + OR_MISSING * self.missing

    def answer(self, names: Names) -> str:
        """The short form that labels a branch in a drawing."""
        if self.above >= self.most:
            return "missing"
        if math.isinf(self.above) and math.isinf(self.most):
            return "not missing"
        bounds = self._bounds("", partial(names.number, self.subject, digits=DRAWN_DIGITS))
        return bounds.strip() + " or missing" * (self.missing and names.had_gaps(self.subject))

    def _bounds(self, subject: str, spell: Callable[[float], str]) -> str:
        (low, low_moved), (high, high_moved) = _shorter(self.above), _shorter(self.most)
        if math.isinf(high):
            return f"{subject} {'>=' if low_moved else '>'} {spell(low)}"
        upper = f"{subject} {'<' if high_moved else '<='} {spell(high)}"
        return upper if math.isinf(low) else f"{spell(low)} {'<=' if low_moved else '<'} {upper}"


@dataclass(frozen=True)
class TermBetween(Between):
    """The texts in which a term's count, or its weight, lies between two values."""

    term: str = ""
    title: str = ""
    measure: str = "count"

    def text(self, names: Names) -> str:
        if (has := self._has()) is not None:
            return f"{self.title} {'has' if has else 'lacks'} {self.term}"
        return self._bounds(f"the {self.measure} of {self.subject}", plain_number)

    def answer(self, names: Names) -> str:
        if (has := self._has()) is not None:
            return "present" if has else "absent"
        return self._bounds(self.measure, partial(plain_number, digits=DRAWN_DIGITS))

    def _has(self) -> bool | None:
        """Whether it asks that the term be present, or absent. None if it asks for more."""
        if self.most == 0:
            return False
        return True if (self.above, self.most) == (0, math.inf) else None


@dataclass(frozen=True)
class Among:
    """The cells of a category column that are one of some categories."""

    subject: str
    known: tuple[str, ...]
    """All the categories that training had."""
    names: frozenset[str]
    unseen: bool
    """Whether any other category meets it too."""
    missing: bool

    def __and__(self, other: Self) -> Self:
        unseen, missing = self.unseen and other.unseen, self.missing and other.missing
        return replace(self, names=self.names & other.names, unseen=unseen, missing=missing)

    def __or__(self, other: Self) -> Self:
        unseen, missing = self.unseen or other.unseen, self.missing or other.missing
        return replace(self, names=self.names | other.names, unseen=unseen, missing=missing)

    def __bool__(self) -> bool:
        return bool(self.names) or self.unseen or self.missing

    def text(self, names: Names) -> str:
        """The condition in full. It is empty if every cell meets it."""
        if not (listed := self._listed(names)):
            if self.unseen:
                return "" if self.missing else f"{self.subject} is not missing"
            return f"{self.subject} is missing"
        verb = ("is not", "is none of") if self.unseen else ("is", "is one of")
        text = f"{self.subject} {verb[len(listed) > 1]} {', '.join(listed)}"
        return text + OR_MISSING * self.missing

    def answer(self, names: Names) -> str:
        """The short form that labels a branch in a drawing."""
        if not (listed := self._listed(names)):
            return "not missing" if self.unseen else "missing"
        if self.unseen:  # Its sibling names the categories that it lacks.
            listed = ["other" if listed[1:] else f"not {listed[0]}"]
        elif rest := listed[_DRAWN_CATEGORIES + 1 :]:
            listed[_DRAWN_CATEGORIES:] = [f"{len(rest) + 1} more"]
        gaps = self.missing and names.had_gaps(self.subject)
        return ", ".join(listed) + " or missing" * gaps

    def _listed(self, names: Names) -> list[str]:
        """The categories that meet it, or if unseen ones do, those that do not."""
        named = (name for name in self.known if (name in self.names) != self.unseen)
        return names.categories(self.subject, named)


Condition = Between | Among


def branch_conditions(
    source: Source, place: int, route: Route, threshold: float, width: int
) -> list[Condition]:
    """For each of a test's branches, the condition on the cells that take it."""
    if isinstance(source, CategoryFeature):
        return _of_category(source, route, width)
    if isinstance(source, Terms):
        return _of_term(source, place, threshold)
    gap = int(route(source.of([np.nan]))[0])
    most = _raw_threshold(source, threshold)
    return [
        Between(source.column, most=most, missing=gap == 0),
        Between(source.column, above=most, missing=gap == 1),
    ]


def last_true(holds: Callable[[float], bool]) -> float:
    """The largest number that a cell can hold and that passes a test which all below it pass.

    It is infinite if all pass, or none does.
    """
    if holds(_LARGEST) or not holds(-_LARGEST):
        return math.inf if holds(_LARGEST) else -math.inf
    # Floats of one sign are in the same order as their bits, so this bisects those.
    high = struct.unpack("q", struct.pack("d", _LARGEST))[0]
    low = -high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if holds(_float_at(middle)) else (low, middle)
    return _float_at(low)


def is_short(value: float) -> bool:
    """Whether a finite number is whole, or has at most six significant digits."""
    return float(_short_neighbours(value)[0]) == value


def _short_neighbours(value: float) -> tuple[Decimal, Decimal]:
    """The last short number up to this one, and the first after it."""
    exact = Decimal(repr(value))
    decimals = min(max(DRAWN_DIGITS - 1 - exact.adjusted(), 0), _MOST_DECIMALS)
    steps = exact.scaleb(decimals).to_integral_value(ROUND_FLOOR)
    return steps.scaleb(-decimals), (steps + 1).scaleb(-decimals)


def _short_bound(bound: float) -> float:
    """A bound that divides the short numbers as this one does, and prints with few digits."""
    if math.isinf(bound) or is_short(bound):
        return bound
    below, above = map(float, _short_neighbours(bound))
    if len(plain_number(above)) < len(plain_number(below)):
        return math.nextafter(above, -math.inf)
    return below


def _float_at(position: int) -> float:
    return math.copysign(struct.unpack("d", struct.pack("q", abs(position)))[0], position)


def _raw_threshold(feature: NumberFeature, threshold: float) -> float:
    if feature.weight == 1 and all(isinstance(step, Imputation) for step in feature.steps):
        return threshold
    return last_true(lambda cell: bool(feature.of([cell])[0] <= threshold))


def _shorter(bound: float) -> tuple[float, bool]:
    """A bound, or the very next number if that has fewer digits, and whether it is the next."""
    following = math.nextafter(bound, math.inf)
    moved = math.isfinite(bound) and len(repr(following)) < len(repr(bound)) - 3
    return (following, True) if moved else (bound, False)


def _of_category(feature: CategoryFeature, route: Route, width: int) -> list[Condition]:
    known = tuple(name for name in feature.values if name)
    values = [*(feature.values[name] for name in known), feature.unseen]
    *taken, unseen, gap = route(np.array([*values, feature.values.get("", feature.unseen)]))
    return [
        Among(
            feature.column,
            known,
            frozenset(name for name, own in zip(known, taken, strict=True) if own == branch),
            bool(unseen == branch),
            bool(gap == branch),
        )
        for branch in range(width)
    ]


def _of_term(terms: Terms, place: int, threshold: float) -> list[Condition]:
    term = quoted(term_text(terms.names[place], terms.in_pieces))
    weighted = terms.scheme.startswith("tfidf")
    most = threshold if weighted else float(math.floor(threshold))
    about = {"term": term, "title": terms.title, "measure": "TF-IDF" if weighted else "count"}
    subject = f"{term} in {terms.title}"
    return [
        TermBetween(subject, -math.inf, most, False, **about),
        TermBetween(subject, most, math.inf, False, **about),
    ]
