"""Bounds on a model's speed and size, as in `--require "megabytes<=5"`."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pilah.errors import InputError

SPEED, SIZE = "rows_per_second", "megabytes"

_SIGNS = {SPEED: ">=", SIZE: "<="}
_EXAMPLES = {SPEED: 5000, SIZE: 10}
_MARGINS = {SPEED: 0.2, SIZE: 0.02}
"""A cost is comfortable if it clears its bound by this share. Timings vary; sizes hardly do."""
_BOUND = re.compile(rf"\s*({SPEED}|{SIZE})\s*(?:([<>=≤≥]+)\s*(.*?))?\s*", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[.,]\d{3})+")


@dataclass(frozen=True)
class Bound:
    """The least `rows_per_second`, or the most `megabytes`, that a model may have."""

    name: str
    value: float

    @property
    def text(self) -> str:
        return f"{self.name}{_SIGNS[self.name]}{self.value:.12g}"

    def allows(self, cost: float, comfortably: bool = False) -> bool:
        margin = 1 + _MARGINS[self.name] * comfortably
        return cost >= self.value * margin if self.name == SPEED else cost * margin <= self.value

    def shortfall(self, cost: float) -> str | None:
        side = "below" if self.name == SPEED else "above"
        text = f"{self.name} is {spelled_score(self.text, cost)}, {side} {self.value:,.12g}"
        return None if self.allows(cost) else text


def bound_named(text: str) -> Bound | None:
    """The bound that a `--require` gives, or None if it is about a metric."""
    if (match := _BOUND.fullmatch(text)) is None:
        return None
    name, sign, number = match[1].lower(), match[2] or "", match[3] or ""
    if name == SPEED and _THOUSANDS.fullmatch(number):
        number = re.sub("[.,]", "", number)
    try:
        value = float(number.replace(",", "."))
    except ValueError:
        value = math.nan
    if sign.replace("≤", "<=").replace("≥", ">=") != _SIGNS[name] or not 0 < value < math.inf:
        example = Bound(name, _EXAMPLES[name]).text
        raise InputError(f'Write --require {text!r} with a positive number, as in "{example}".')
    return Bound(name, value)


def bounds_among(require: Iterable[str]) -> tuple[Bound, ...]:
    return tuple(filter(None, map(bound_named, require)))


def spelled_score(floor: str, score: float) -> str:
    """A score in the terms of this floor or bound, as people read it."""
    if bound_named(floor) is None:
        return f"{score:.4f}"
    return f"{score:,.0f}" if score >= 1000 else f"{score:.4g}"


def costs_of(seconds: Mapping[str, float], sizes: Mapping[str, int]) -> dict[str, float]:
    """A model's speed and size, from its steps' seconds for a row and their bytes, if any."""
    speed = {SPEED: 1 / max(math.fsum(seconds.values()), 1e-9)}
    return speed | ({SIZE: sum(sizes.values()) / 1e6} if sizes else {})
