"""What twice the training rows would add to a score, from what the last rows added.

Errors usually fall as a power of the rows, so each doubling adds a fixed fraction of what the one
before it added: from a half, if they fall as 1/n, to nearly all of it.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

from scipy.special import ndtri

from pilah.records import Interval

_WORTHWHILE = 0.01
"""A smaller gain, on a scale from 0 to 1, is not worth doubling the labels for."""

_LEAST_KEPT, _USUALLY_KEPT = 0.5, 0.75


@dataclass(frozen=True)
class Rise:
    """The score with all training rows less that with `rows` of them, on the same other rows."""

    rows: int
    gain: Interval


@dataclass(frozen=True)
class Forecast:
    """Whether more labels would help, the `rise` that shows it, and what doubling them may add."""

    outlook: Literal["helps", "little", "unclear"]
    rise: Rise
    least: float
    about: float
    most: float


def forecast(rise: Rise, last: Rise, rows: int, end: Interval, bounded: bool) -> Forecast:
    """The forecast for a curve that ends with the score `end` at so many training `rows`.

    Args:
        rise: Over about two doublings, which shows a slope far more surely than one does.
        last: From the point before the end, which shows whether the curve has since gone flat.
        bounded: Whether no score is above 1. A doubling then closes at most half of the gap.
    """
    doublings = math.log2(rows / rise.rows)
    most = min(rise.gain.high / doublings, last.gain.high / math.log2(rows / last.rows))
    about = rise.gain.score * _next_share(_USUALLY_KEPT, doublings)
    least = rise.gain.low * _next_share(_LEAST_KEPT, doublings)
    if bounded:
        most, about = min(most, (1 - end.low) / 2), min(about, (1 - end.score) / 2)
    least, about, most = (
        max(gain, 0.0) for gain in (min(least, about, most), min(about, most), most)
    )

    worthwhile = _WORTHWHILE * max(1, abs(end.score))
    if most >= worthwhile and about >= worthwhile / 2 and min(rise.gain.low, last.gain.score) > 0:
        return Forecast("helps", rise, least, about, most)
    flattened = rise.gain.low > 0 and last.gain.low <= 0
    outlook: Literal["little", "unclear"] = "little" if most < worthwhile else "unclear"
    return Forecast(outlook, last if flattened else rise, least, about, most)


def allowing_for_choice(gain: Interval, trials: int) -> Interval:
    """The interval with Bonferroni's correction at its low end.

    The trial was chosen from so many by its score with all the rows, which flatters that score
    and so makes any curve seem to rise at its end.
    """
    widening = float(ndtri(0.025 / trials) / ndtri(0.025))
    return replace(gain, low=gain.score - widening * (gain.score - gain.low))


def _next_share(kept: float, doublings: float) -> float:
    """The next doubling's gain, as a share of the gain over so many before it."""
    return (1 - kept) * kept**doublings / (1 - kept**doublings)
