"""The ordinary values with which a row's cells are compared.

They come from the profile that a model keeps of its training data, and never from the other rows
of a file. Erasing a cell would ask what a gap means, which is another question.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pilah.models.checks.categories import CategoryProfile
from pilah.models.checks.numbers import NumberProfile
from pilah.models.checks.profile import ColumnProfile, Profile, next_to_none
from pilah.records import Array, Schema

_LOW, _HIGH = 0.03, 0.97


class TypicalCells:
    """Typical values for some number and category columns, as arrays of objects.

    Without a profile, or where it holds no values, they are gaps.
    """

    def __init__(
        self, schema: Schema, profile: Profile | None, names: Sequence[str], rows: int, rounds: int
    ) -> None:
        described = {column.name: column for column in profile.columns} if profile else {}
        numbers, random = set(schema.names("number")), np.random.default_rng(0)
        self.middle: Array = np.empty(len(names), dtype=object)
        """The medians and the commonest categories."""
        self.sample: Array = np.empty((rounds * rows, len(names)), dtype=object)
        """Invented rows. In each round of so many `rows`, every column is spread as in training."""
        self._ends: Array = np.empty((3, len(names)), dtype=object)
        self.reliance = np.array([described[n].reliance if profile else 0.0 for n in names])
        for place, name in enumerate(names):
            gap, column = np.nan if name in numbers else "", described.get(name)
            shares = (np.arange(rows) + 0.5) / rows
            if profile and column and not next_to_none(column.gaps, profile.rows):
                shares /= max(1 - column.gaps / profile.rows, 1e-9)
            values = np.where(shares < 1, _quantiles(column, shares.clip(max=1), gap), _of([gap]))
            self.sample[:, place] = np.ravel([random.permutation(values) for _ in range(rounds)])
            self.middle[place], *ends = _quantiles(column, np.array([0.5, _LOW, _HIGH]), gap)
            self._ends[:, place] = *ends, ends[0]
            if column and isinstance(column.values, CategoryProfile) and column.values.names:
                self._ends[:, place] = np.resize(_of(column.values.names), 3)
                self.middle[place] = column.values.names[0]

    def unlike(self, cells: Array) -> tuple[Array, Array]:
        """Two rows that differ from these cells: low and high numbers, and other categories."""
        first, second, third = self._ends
        return np.where(cells == first, third, first), np.where(cells == second, third, second)


def has_typical_values(profile: Profile | None) -> bool:
    """False for a model of an earlier release, which kept no quantiles or no profile at all."""
    numbers = (
        [c.values for c in profile.columns if isinstance(c.values, NumberProfile)]
        if profile
        else []
    )
    return profile is not None and all(one.typical or not one.edges for one in numbers)


def _quantiles(column: ColumnProfile | None, shares: Array, gap: Any) -> Array:
    """The values below which these shares of a column lie. Categories go commonest first."""
    match column and column.values:
        case NumberProfile(typical=typical) if typical:
            return _of(typical)[(shares * len(typical)).astype(int).clip(max=len(typical) - 1)]
        case NumberProfile(edges=edges, counts=counts) if edges:
            # An earlier release kept only coarse bins, each by its upper edge. A wide last bin is
            # a long tail, whose values lie near its lower edge.
            tail = len(edges) > 1 and edges[-1] - edges[-2] > 1
            places = np.searchsorted(counts, shares * counts[-1])
            return _of(edges)[places.clip(max=len(edges) - 1 - tail)]
        case CategoryProfile(names=names, counts=counts) if names:
            reached = np.cumsum(counts[:-1])
            return _of(names)[np.searchsorted(reached, shares * reached[-1])]
    return _of([gap] * len(shares))


def _of(values: Sequence[Any]) -> Array:
    return np.array(values, dtype=object)
