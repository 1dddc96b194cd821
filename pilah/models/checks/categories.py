"""The profile of a category column."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from pilah.models.checks.ranges import FEWEST
from pilah.records import Array

_MOST_NAMED = 50
_ROUTINE_SHARE = 0.1
"""Where this share of rows bring a new category anyway, one more is no reason for review."""


@dataclass(frozen=True)
class CategoryProfile:
    """The categories that a column had in training, to notice unseen ones and shifted shares."""

    names: tuple[str, ...]
    """The commonest categories, commonest first."""
    others: tuple[int, ...]
    """A checksum for each of the rest, which tells them from unseen ones without naming them."""
    counts: tuple[int, ...]
    """The training rows of each name, and then those whose category no other row had."""
    open_ended: bool

    @classmethod
    def of(cls, values: pd.Series, owners: Array | None = None) -> Self:
        """Describe a column. Rows with equal `owners` count as one towards naming a category."""
        uses = values[values != ""].value_counts(sort=False)
        uses = holders = uses.sort_values(ascending=False, kind="stable")
        if owners is not None:
            holders = pd.Series(owners).groupby(values.array).nunique()[uses.index]
        named = uses[holders.to_numpy() >= FEWEST].head(_MOST_NAMED)
        others = sorted(map(_checksum, uses.index.difference(named.index)))
        lone = int((uses == 1).sum())
        open_ended = lone >= max(FEWEST, _ROUTINE_SHARE * len(values))
        return cls(tuple(named.index), tuple(others), (*named.tolist(), lone), open_ended)

    def faults(self, cells: Any) -> Iterator[tuple[str, Array]]:
        """Each kind of fault that some of these typed cells have, and which cells have it."""
        found = set(
            cells if isinstance(cells, np.ndarray) else pa.array(cells).unique().to_pylist()
        )
        if found.issubset(self.names):
            return
        if "" in found:
            yield "missing", np.asarray(cells == "")
        if not self.open_ended and (unseen := [name for name in found if self._unseen(name)]):
            yield "unusual", pd.Series(cells).isin(unseen).to_numpy()

    def describe(self, fault: str) -> str:
        return "has a value that training never had"

    def count(self, cells: Any) -> tuple[int, Array]:
        """How many of these cells are filled, and their counterpart of `counts`."""
        codes, found = cells.factorize()
        uses = dict(zip(found.tolist(), np.bincount(codes).tolist(), strict=True))
        unseen = sum(count for name, count in uses.items() if self._unseen(name))
        return len(cells) - uses.get("", 0), np.array(
            [*(uses.get(n, 0) for n in self.names), unseen]
        )

    def counted(self, index: int) -> str:
        """What the cells in one of the `counts` have in common."""
        return f"is {self.names[index][:40]!r}" if index < len(self.names) else "has a new value"

    def _unseen(self, name: str) -> bool:
        return bool(name) and _checksum(name) not in self._checksums

    @cached_property
    def _checksums(self) -> frozenset[int]:
        return frozenset([*map(_checksum, self.names), *self.others])


def _checksum(name: str) -> int:
    return zlib.crc32(name.encode())
