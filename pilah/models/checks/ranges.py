"""The range of values that a number column's training data makes usual, and plausible.

A range grows outwards from the middle of the data for as long as it meets further values. A skewed
column's tail is continuous, so it is taken in. A typo lies beyond a gap, so it is left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, inf, log10

import numpy as np

from pilah.records import Array

FEWEST = 5
"""A profile keeps no value, category or word that fewer training rows than this share."""

_START, _PART_START, _END = 0.05, 0.1, 0.005
"""The shares left out at each end: at first, at first within one part, and at last."""
_TAILS = 3
"""How many times the length of its tail a value may lie beyond the usual range."""
_LEAST_FACTOR, _MOST_FACTOR_UP, _MOST_FACTOR_DOWN = 1.5, 30.0, 5.0

Range = tuple[float, float]
ANY: Range = (-inf, inf)


@dataclass(frozen=True)
class Ranges:
    """Three nested ranges of a number column, by which a new value is judged.

    Their ends are rounded, so that none gives away one training row's value.
    """

    usual: Range = ANY
    """Holds nearly all the training values."""
    expected: Range = ANY
    """A value outside it deserves a look."""
    plausible: Range = ANY
    """A value outside it is a mistake, or in another unit."""


def ranges_of(values: Array, parts: Sequence[Array]) -> Ranges:
    """The ranges of sorted values without gaps.

    `parts` are sorted subsets, such as each class's values. What is typical of one of them is
    never taken for a typo, however small that part is.
    """
    if len(values) < 2 * FEWEST:
        return Ranges()
    median = float(np.median(values))
    cores = [_middle(values, _START)]
    cores += [_middle(part, _PART_START) for part in parts if len(part) >= FEWEST]
    if 2 * np.count_nonzero(values == median) > len(values):
        # In a column of mostly zeros, only the other values show the scale.
        others = values[values != median]
        if len(others) < 2 * FEWEST:
            return _from_few(float(values[0]), float(values[-1]))
        values = others
        cores.append(_middle(values, _START))
        median = float(np.median(values))
    usual, zeros = _union(cores), np.count_nonzero(values == 0) > 1
    while True:
        low, high = _fences(usual, median)
        kept = values[(values >= low) & (values <= high)]
        grown = _union([usual, _middle(kept, _END)])
        if grown == usual:
            break
        usual = grown
    width = usual[1] - usual[0]
    if not 0 < width < inf:
        return Ranges()
    expected = _expected(usual, kept, median)
    if kept[0] == 0 and (zeros or usual[0] == 0):
        low = 0.0  # A count or an amount.
    elif 0 < low < 1 and (kept % 1 == 0).all():
        low = 0.0  # A count that happened to have no zero.
    plausible = _outwards((low, high), min(width, abs(low) or width))
    expected = _outwards(expected, width)
    if kept[0] >= 0:
        expected = max(expected[0], 0.0), expected[1]
    return Ranges(
        _outwards(usual, width),
        (max(expected[0], plausible[0]), min(expected[1], plausible[1])),
        plausible,
    )


def decimals_for(width: float) -> int:
    """The decimal places that divide a range of this width into 10 to 100 steps."""
    return 1 - floor(log10(width))


def _expected(usual: Range, values: Array, median: float) -> Range:
    """The usual range widened by half, and further where values are too few to show a tail."""
    (low, high), (least, most) = usual, _middle(values, 0)
    below, above = low - (high - low) / 2, high + (high - low) / 2
    if 3 * low >= median > 0:  # A quantity that is far from zero falls by factors.
        below = low / (high / low) ** (1 / 3)
    unseen = min(4.0, 30 / len(values) ** 0.5)
    # Only by as much as one tail is longer than the other, so that a skewed column gets the room.
    skew = (most - median) - (median - least)
    return min(below, least + unseen * min(skew, 0)), max(above, most + unseen * max(skew, 0))


def _from_few(low: float, high: float) -> Ranges:
    """Generous ranges for a column, such as a rare flag, in which hardly any value differs."""
    if not 0 < (width := high - low) < inf:
        return Ranges()
    steps = (0, _TAILS, _MOST_FACTOR_UP)
    return Ranges(*(_outwards((low - n * width, high + n * width), width) for n in steps))


def _middle(values: Array, share: float) -> Range:
    """Sorted values' range without this share at each end, and without the two outermost."""
    cut = min(max(2, int(share * len(values))), (len(values) - 1) // 2)
    return float(values[cut]), float(values[-1 - cut])


def _union(ranges: Sequence[Range]) -> Range:
    return min(low for low, _ in ranges), max(high for _, high in ranges)


def _fences(usual: Range, median: float) -> Range:
    low, high = usual
    half = (high - low) / 2
    below = low - _TAILS * max(median - low, half)
    above = high + _TAILS * max(high - median, half)
    if low >= 0 and median > 0:
        # Positive quantities vary by factors: their upper tail is long, and zero is far away.
        above = max(above, high * _factor(high / median, _MOST_FACTOR_UP))
        if 3 * low >= median:
            below = low / _factor(max(median / low, (high / low) ** 0.5) ** 1.5, _MOST_FACTOR_DOWN)
        else:
            below = min(low - median, 0.0) / 4
    return below, above


def _factor(ratio: float, most: float) -> float:
    return min(max(ratio * ratio, _LEAST_FACTOR), most)


def _outwards(ends: Range, width: float) -> Range:
    scale = 10.0 ** (decimals := decimals_for(width))
    low, high = floor(round(ends[0] * scale, 6)), ceil(round(ends[1] * scale, 6))
    return round(low / scale, decimals), round(high / scale, decimals)
