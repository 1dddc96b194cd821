"""The profile of a number column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pilah.models.checks.ranges import ANY, FEWEST, Range, Ranges, decimals_for, ranges_of
from pilah.records import Array

_BINS, _TYPICAL = 20, 16
_MOST_CODES, _MOST_SENTINELS = 30, 3
_SENTINEL_SHARE = 0.02


@dataclass(frozen=True)
class NumberProfile:
    """The distribution that a number column had in training, to notice outliers and drift."""

    ranges: Ranges
    codes: tuple[float, ...]
    """Values outside the expected range that training used on purpose, such as 99 for "other"."""
    edges: tuple[float, ...]
    """Rounded quantiles, at which the distributions of two files are compared."""
    counts: tuple[int, ...]
    """The training values at or below each edge."""
    typical: tuple[float, ...] = ()
    """A value from the middle of each sixteenth of the column, for explanations to compare with."""

    @classmethod
    def of(cls, values: Array, by_class: Sequence[Array]) -> Self:
        """Describe a column's values, given whole and for each class. NaN is a gap."""
        values, *classes = (np.sort(v[~np.isnan(v)]) for v in (values, *by_class))
        ranges = ranges_of(values, classes)
        if ranges.usual == ANY:
            return cls(ranges, (), (), (), _typical(values))
        found, uses = np.unique(values, return_counts=True)
        outside = _outside(found, ranges.expected)
        coded = (~outside).sum() <= _MOST_CODES and (found % 1 == 0).all()
        common = uses >= max(FEWEST, 0 if coded else _SENTINEL_SHARE * len(values))
        far = _outside(found, ranges.plausible)
        if coded and far.sum() > _MOST_SENTINELS and (far & common).any():
            # A second series of codes, as in 1 to 9 and 110 to 195. Its rare ones are no typos.
            series = values[_outside(values, ranges.plausible)]
            ranges = ranges_of(values, [*classes, series])
            outside = _outside(found, ranges.expected)
        quantiles = np.quantile(values, np.arange(1, _BINS) / _BINS).clip(*ranges.usual)
        width = float(np.ptp(quantiles)) or ranges.usual[1] - ranges.usual[0]
        edges = np.unique([*quantiles.round(decimals_for(width)), *ranges.usual])
        counts = np.searchsorted(values, edges, side="right")
        codes = tuple(found[common & outside].tolist())
        return cls(ranges, codes, tuple(edges.tolist()), tuple(counts.tolist()), _typical(values))

    def faults(self, cells: Any) -> Iterator[tuple[str, Array]]:
        """Each kind of fault that some of these typed cells have, and which cells have it."""
        values = np.asarray(cells, dtype=float)
        low, high = self.ranges.expected
        if np.count_nonzero((values >= low) & (values <= high)) == len(values):
            return
        yield "missing", np.isnan(values)
        odd = _outside(values, self.ranges.expected)
        if odd.any():
            odd &= ~np.isin(values, self.codes)
            implausible = odd & _outside(values, self.ranges.plausible)
            yield "implausible", implausible
            yield "unusual", odd & ~implausible

    def describe(self, fault: str) -> str:
        low, high = (f"{end:.10g}" for end in self.ranges.usual)
        return f"is {'far ' * (fault == 'implausible')}outside its usual {low} to {high}"

    def count(self, cells: Any) -> tuple[int, Array]:
        """How many of these cells are filled, and their counterpart of `counts`."""
        values = np.sort(np.asarray(cells))
        filled = int(np.searchsorted(values, np.inf))
        return filled, np.searchsorted(values, self.edges, side="right")

    def counted(self, index: int) -> str:
        """What the cells in one of the `counts` have in common."""
        return f"is at most {self.edges[index]:.10g}"


def _typical(values: Array) -> tuple[float, ...]:
    """Quantiles of sorted values. One that few rows share gives way to the mean of several."""
    if len(values) < FEWEST:
        return ()
    places = ((np.arange(_TYPICAL) + 0.5) / _TYPICAL * len(values)).astype(int)
    own, starts = values[places], (places - FEWEST // 2).clip(0, len(values) - FEWEST)
    uses = np.searchsorted(values, own, side="right") - np.searchsorted(values, own)
    means = values[starts[:, None] + np.arange(FEWEST)].mean(axis=1)
    if (values % 1 == 0).all():
        means = means.round()
    return tuple(np.where(uses >= FEWEST, own, [float(f"{x:.6g}") for x in means]).tolist())


def _outside(values: Array, ends: Range) -> Array:
    return (values < ends[0]) | (values > ends[1])
