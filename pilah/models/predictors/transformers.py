"""Fitted imputers, scalers and encoders, each with the `transform` of scikit-learn's own."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from pilah.records import Array


@dataclass(frozen=True, eq=False)
class Imputation:
    """Fills each column's missing values, and appends a 0/1 column for each `indicated` one."""

    fill: Array
    indicated: Array

    def transform(self, X: Array) -> Array:
        missing = np.isnan(X)
        filled = np.where(missing, self.fill, X)
        return np.hstack([filled, missing[:, self.indicated]]) if len(self.indicated) else filled


@dataclass(frozen=True, eq=False)
class StandardScaling:
    """Subtracts each column's mean and divides by its standard deviation."""

    mean: Array
    scale: Array

    def transform(self, X: Array) -> Array:
        X = _float_copy(X)
        X -= self.mean.astype(X.dtype)
        X /= self.scale.astype(X.dtype)
        return X


@dataclass(frozen=True, eq=False)
class MinMaxScaling:
    """Maps each column's training range onto 0 to 1, and clips values outside it."""

    scale: Array
    offset: Array

    def transform(self, X: Array) -> Array:
        X = _float_copy(X)
        X *= self.scale
        X += self.offset
        return X.clip(0, 1, out=X)


@dataclass(frozen=True, eq=False)
class QuantileScaling:
    """Replaces each value by the share of its column's training values that lie below it."""

    quantiles: Array
    """A row for each of the `shares`, and a column for each of the input's."""
    shares: Array

    def transform(self, X: Array) -> Array:
        X = _float_copy(X)
        for column, quantiles in zip(X.T, self.quantiles.T, strict=True):
            lowest, highest = column == quantiles[0], column == quantiles[-1]
            known = ~np.isnan(column)
            # A value that several quantiles equal gets the middle of their shares.
            upper = np.interp(column[known], quantiles, self.shares)
            lower = -np.interp(-column[known], -quantiles[::-1], -self.shares[::-1])
            column[known] = 0.5 * (upper + lower)
            column[highest] = 1
            column[lowest] = 0
        return X


@dataclass(frozen=True, eq=False)
class _Encoding:
    """The lookup that encoders share: from each cell to its category's position."""

    categories: tuple[tuple[str, ...], ...]
    """Each column's. The empty string stands for a missing value."""

    def _codes(self, X: Array) -> list[Array]:
        """For each column, its cells' positions among its categories, or -1 for an unseen one."""
        cells = np.where(X != X, "", X)
        return [
            np.fromiter(map(positions.get, column, repeat(-1)), np.intp, len(X))
            for positions, column in zip(self._positions, cells.T, strict=True)
        ]

    @cached_property
    def _positions(self) -> list[dict[str, int]]:
        return [{name: i for i, name in enumerate(names)} for names in self.categories]


@dataclass(frozen=True, eq=False)
class OneHotEncoding(_Encoding):
    """Gives each category a 0/1 column, which rare ones share. An unseen one sets no column."""

    outputs: tuple[Array, ...]
    """For each input column, the output column of each of its categories."""

    def transform(self, X: Array) -> Array:
        encoded = np.zeros((len(X), self.outputs[-1].max() + 1), dtype=np.float32)
        for codes, outputs in zip(self._codes(X), self.outputs, strict=True):
            seen = np.flatnonzero(codes >= 0)
            encoded[seen, outputs[codes[seen]]] = 1
        return encoded


@dataclass(frozen=True, eq=False)
class ValueEncoding(_Encoding):
    """Replaces each category by a row of numbers: its ordinal code, or its target encoding."""

    values: tuple[Array, ...]
    """For each input column, a row for each category and then a row for unseen ones."""

    def transform(self, X: Array) -> Array:
        return np.hstack([v[codes] for codes, v in zip(self._codes(X), self.values, strict=True)])


def _float_copy(X: Array) -> Array:
    return X.astype(X.dtype if X.dtype.kind == "f" else np.float64)
