"""Whether rows that share a key are more alike than strangers are, as one person's visits are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pilah.datasets.audit.origins import graphs
from pilah.records import Array

SIGNIFICANT = 3.5
"""The standard errors by which a difference must stand out."""

FEWEST_VALUES = 10
"""A number with fewer values than this cannot tell people apart."""

_MOST_COLUMNS, _MOST_PAIRS = 20, 100_000
_STRANGE = 0.7
"""Strangers must differ at least this share as much as rows drawn at random do."""


@dataclass(frozen=True, eq=False)
class CodedColumns:
    """The columns that show whether rows are alike, each as codes with -1 for a gap."""

    numbers: Mapping[str, Array]
    """Their codes rise with their values."""
    categories: Mapping[str, Array]
    labels: Array
    dates: Sequence[str] = ()
    """The categories that are dates, which can tell people apart as well as a number can."""

    @property
    def columns(self) -> dict[str, Array]:
        return {**self.numbers, **self.categories}

    @cached_property
    def comparable(self) -> dict[str, Array]:
        """The columns in which rows agree least by chance, in that order.

        A number that piles up, such as a zero or a filled-in mean, counts as a gap.
        """
        found = dict(self.categories)
        for name, codes in self.numbers.items():
            counts = np.pad(counts_of(codes), 1)
            piles = counts[1:-1] > np.maximum(
                3 * np.maximum(counts[:-2], counts[2:]), len(codes) / 20
            )
            found[name] = np.where(piles[codes] & (len(piles) > FEWEST_VALUES), -1, codes)
        ranked = sorted(found, key=lambda name: chance_of(np.bincount(found[name] + 1)))
        return {name: found[name].astype(np.int32) for name in ranked[:_MOST_COLUMNS]}

    def differ(self, one: str, other: str) -> bool:
        """Whether two columns say different things, and are not one measurement taken twice."""
        if one == other or not {one, other} <= self.numbers.keys():
            return one != other
        pair = np.array([self.numbers[one][:2000], self.numbers[other][:2000]], dtype=float)
        pair = pair[:, (pair >= 0).all(axis=0)]
        pair -= pair.sum(axis=1, keepdims=True) / max(pair.shape[1], 1)
        return bool((pair[0] @ pair[1]) ** 2 <= 0.5 * (pair[0] @ pair[0]) * (pair[1] @ pair[1]))

    def __getitem__(self, rows: Array) -> "CodedColumns":
        numbers, categories = (
            {name: codes[rows] for name, codes in columns.items()}
            for columns in (self.numbers, self.categories)
        )
        return CodedColumns(numbers, categories, self.labels[rows], self.dates)


def alike(
    pairs: Array, strangers: Array, table: CodedColumns, key: Sequence[str], share: float
) -> bool:
    """Whether the pairs are far closer than the strangers, in the label or in a number.

    Their labels may differ at most `share` times as often. The `key` columns do not count.
    """
    if not pairs.size or not strangers.size:
        return False
    # Where near strangers are alike too, the key merely predicts the column, as height does weight.
    own, others = (np.not_equal(*table.labels[rows]) for rows in (pairs, strangers))
    at_random = 1 - chance_of(counts_of(table.labels[pairs[0]]))
    if others.mean() > _STRANGE * at_random and _closer(own, others, share):
        return True
    for name in (name for name in table.comparable if name in table.numbers and name not in key):
        counts = counts_of(codes := table.comparable[name])
        ranks = np.append((counts.cumsum() - counts / 2) / max(counts.sum(), 1), np.nan)[codes]
        own, others = (np.abs(np.subtract(*ranks[rows])) for rows in (pairs, strangers))
        own, others = own[~np.isnan(own)], others[~np.isnan(others)]
        # A number that is always equal may follow from measurements, though not from an identifier.
        telling = len(own) and len(others) and (not key or np.mean(own > 0) > 0.2)
        if telling and others.mean() > _STRANGE / 3 and _closer(own, others, 0.4):
            return True
    return False


def _closer(own: Array, others: Array, share: float) -> bool:
    error = np.concatenate([own, others]).std() * np.sqrt(1 / len(own) + 1 / len(others))
    return bool(own.mean() < min(share * others.mean(), others.mean() - SIGNIFICANT * error))


def key_of(columns: list[Array], gaps: bool = False) -> Array:
    """A code for each combination of codes. Unless `gaps` may agree, a row with one gets -1."""
    keys = np.zeros(len(columns[0]), dtype=np.int64)
    for codes in columns:
        keys = pd.factorize(keys * (int(codes.max(initial=0)) + 2) + codes + 1)[0]
    return keys if gaps else np.where(np.min(columns, axis=0) < 0, -1, keys)


def pairs_sharing(keys: Array, partners: int = 1) -> Array:
    """A sample of pairs of rows with equal keys. A row comes first in up to `partners` of them."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(keys >= 0))
    rows = rows[np.argsort(keys[rows], kind="stable")]
    ordered, found = keys[rows], [graphs.NO_LINKS]
    for step in range(1, 1 + int(np.clip(_MOST_PAIRS // max(len(rows), 1), 1, partners))):
        same = np.flatnonzero(ordered[step:] == ordered[:-step])
        found.append(np.array([rows[same], rows[same + step]]))
    return np.hstack(found)


def chance_of(counts: Array) -> float:
    """The probability that two rows agree in a column whose values have these counts."""
    return float(counts @ (counts - 1) / max(counts.sum() * (counts.sum() - 1), 1))


def like_visits(keys: Array, most: int) -> bool:
    """Whether keys repeat as visits do: typically up to `most` times, with no great crowds."""
    counts = counts_of(keys)
    counts = counts[counts > 1]
    return bool(len(counts) and counts @ counts / counts.sum() <= min(most, 3 * counts.mean()))


def counts_of(codes: Array) -> Array:
    return np.bincount(codes[codes >= 0], minlength=1)
