"""What twice the training rows would add to a score, from what the last rows added.

Errors usually fall as a power of the rows, so each doubling adds a fixed fraction of what the one
before it added: from a half, if they fall as 1/n, to nearly all of it.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

from scipy.special import ndtri

from pilah.records import Interval

WORTHWHILE = 0.01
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


def forecast(rise: Rise, last: Rise, rows: int, room: float, worthwhile: float) -> Forecast:
    """The forecast for a curve that ends at so many training `rows`.

    Args:
        rise: Over about two doublings, which shows a slope far more surely than one does.
        last: From the point before the end, which shows whether the curve has since gone flat.
        room: How far the score could rise at all.
    """
    doublings = math.log2(rows / rise.rows)
    most = min(rise.gain.high / doublings, last.gain.high / math.log2(rows / last.rows), room)
    most = max(most, 0.0)
    least, about = (
        min(max(gain * _next_share(kept, doublings), 0.0), most)
        for gain, kept in ((rise.gain.low, _LEAST_KEPT), (rise.gain.score, _USUALLY_KEPT))
    )
    if most < worthwhile:
        return Forecast("little", rise, least, about, most)
    rising = rise.gain.low > 0 and last.gain.score > 0
    return Forecast("helps" if rising else "unclear", rise, least, about, most)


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
