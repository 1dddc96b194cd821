"""Rows that are visits of one person, known by an identifier or by measurements that stay fixed.

Either way, a key counts only if the rows that share it are more alike in other respects than
strangers are. Row numbers that restart in each file fail that test, as do chance coincidences.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pilah.datasets.origins import graphs
from pilah.records import Array

MOST_VISITS = 25
"""If the typical row shares a key with more rows than this, the key is a place or a product."""

_SEEDS, _MOST_COLUMNS, _MOST_FIXED, _FEWEST_VALUES = 6, 20, 8, 10
_MOST_PAIRS, _MOST_PARTNERS, _MOST_ROWS = 100_000, 20, 50_000
_SIGNIFICANT, _STRANGE = 3.5, 0.7


@dataclass(frozen=True, eq=False)
class Table:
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
            counts = np.pad(_counts(codes), 1)
            piles = counts[1:-1] > np.maximum(
                3 * np.maximum(counts[:-2], counts[2:]), len(codes) / 20
            )
            found[name] = np.where(piles[codes] & (len(piles) > _FEWEST_VALUES), -1, codes)
        ranked = sorted(found, key=lambda name: _chance(np.bincount(found[name] + 1)))
        return {name: found[name].astype(np.int32) for name in ranked[:_MOST_COLUMNS]}

    def differ(self, one: str, other: str) -> bool:
        """Whether two columns say different things, and are not one measurement taken twice."""
        if one == other or not {one, other} <= self.numbers.keys():
            return one != other
        pair = np.array([self.numbers[one][:2000], self.numbers[other][:2000]], dtype=float)
        pair = pair[:, (pair >= 0).all(axis=0)]
        pair -= pair.sum(axis=1, keepdims=True) / max(pair.shape[1], 1)
        return bool((pair[0] @ pair[1]) ** 2 <= 0.5 * (pair[0] @ pair[0]) * (pair[1] @ pair[1]))

    def __getitem__(self, rows: Array) -> "Table":
        numbers, categories = (
            {name: codes[rows] for name, codes in columns.items()}
            for columns in (self.numbers, self.categories)
        )
        return Table(numbers, categories, self.labels[rows], self.dates)


def by_identifier(keys: Array, table: Table, certain: bool) -> Array:
    """Links between rows with the same key, if it identifies people or is `certain` to."""
    counts = _counts(keys)
    # A value far commoner than the others stands for "unknown".
    filler = counts > max(MOST_VISITS, 10 * np.median(counts))
    keys = np.where(filler[keys], -1, keys)
    pairs = _pairs(keys)
    if certain or not pairs.size:
        return graphs.links_within(keys)
    strangers = np.array([pairs[0], np.random.default_rng(0).permutation(pairs[1])])
    if _like_visits(keys) and _alike(pairs, strangers, table, (), 0.7):
        return graphs.links_within(keys)
    return graphs.NO_LINKS


def by_measurements(table: Table) -> tuple[Array, tuple[str, ...]]:
    """Links between rows that agree in measurements which stay fixed, and those columns' names."""
    columns = table.columns
    if len(columns) < 2:
        return graphs.NO_LINKS, ()
    # Equal rows are twins already, and would make every column look fixed.
    everything = _key(list(columns.values()), gaps=True)
    distinct = graphs.first_of_each(everything) == np.arange(len(everything))
    measured = [name for name in table.comparable if name in (*table.numbers, *table.dates)]
    seeds = [name for name in measured if columns[name].max() >= _FEWEST_VALUES][:_SEEDS]
    found, step = [(graphs.NO_LINKS, tuple[str, ...]())], -(-len(distinct) // _MOST_ROWS)
    rows = table if distinct.all() else table[distinct]
    for seed in seeds:
        # A sample of the seed's values keeps every pair of the rows that have them.
        sample = rows if step == 1 else rows[rows.columns[seed] % step == 0]
        fixed = _agreeing(seed, sample)
        if all(fixed != known for _, known in found) and _stay_fixed(fixed, sample):
            found.append((_links([columns[name] for name in fixed]), fixed))
    return max(found, key=lambda one: one[0].size)


def _agreeing(seed: str, table: Table) -> tuple[str, ...]:
    """Start from one column, and add each in which rows that agree so far agree beyond chance."""
    fixed, keys = [seed], table.comparable.get(seed, table.columns[seed])
    while len(fixed) < _MOST_FIXED and (pairs := _pairs(keys, _MOST_PARTNERS)).size:
        offered = (n for n in table.comparable if all(table.differ(n, one) for one in fixed))
        shares = {name: _excess(pairs, table, name) for name in offered}
        best = max(shares, key=shares.__getitem__, default=seed)
        if not shares.get(best):
            break
        # A weight often stays the same too, but to insist on that would part a person's visits.
        pairs = _pairs(keys)
        values = table.comparable[best][pairs]
        parted = pairs[:, (values[0] != values[1]) & (values >= 0).all(axis=0)]
        if _like_visits(keys):
            strangers = _strangers(parted, keys, table, fixed)
            if _alike(parted, strangers, table, [*fixed, best], 0.7):
                break
        fixed.append(best)
        keys = _key([keys, table.comparable[best]])
    return tuple(name for name in table.columns if name in fixed)


def _stay_fixed(fixed: Sequence[str], table: Table) -> bool:
    """Whether rows that agree in these columns are one person's, and not merely similar people's.

    Similar people agree wherever they are common, but there they nearly agree about as often.
    """
    columns = {name: table.comparable.get(name, table.columns[name]) for name in fixed}
    keys = _key([*columns.values()])
    if not _like_visits(keys):
        return False
    numbers = [name for name in fixed if name in table.numbers]
    for name in numbers if numbers[1:] else ():
        others = _key([codes for other, codes in columns.items() if other != name])
        if name in table.comparable and not _excess(_pairs(others, _MOST_PARTNERS), table, name, 2):
            return False
    pairs = _pairs(keys)
    orders = ([*fixed[i:], *fixed[:i]] for i in range(len(fixed)))
    return all(_alike(pairs, _strangers(pairs, keys, table, o), table, fixed, 0.55) for o in orders)


def _strangers(pairs: Array, keys: Array, table: Table, fixed: Sequence[str]) -> Array:
    """Each pair's first row beside a row of another key, and as near as can be in the columns.

    The two differ in the first of the `fixed` columns, and in later ones only if they must.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(keys >= 0))
    rows = rows[np.lexsort([table.columns[name][rows] for name in fixed])]
    sizes = np.diff(np.flatnonzero(np.diff(keys[rows], prepend=-1, append=-1)))
    partners = np.empty(len(keys), dtype=np.int64)
    ahead = np.arange(len(rows)) + np.repeat(sizes, sizes)
    partners[rows] = rows[np.where(ahead < len(rows), ahead, 2 * np.arange(len(rows)) - ahead)]
    return np.array([pairs[0], partners[pairs[0]]])


def _excess(pairs: Array, table: Table, name: str, times: float = 1) -> float:
    """The share of the pairs that agree in a column, beyond so many `times` chance, or else 0.

    Related measurements often agree, but then they miss by one step just as often.
    """
    one, other = table.comparable[name][pairs]
    gaps, counts = np.abs(one - other)[np.minimum(one, other) >= 0], _counts(one)
    expected = len(gaps) * _chance(counts)
    if name in table.numbers and (adjacent := 2 * counts[1:] @ counts[:-1]):
        expected = max(expected, (gaps == 1).sum() * (counts @ (counts - 1)) / adjacent)
    excess = (gaps == 0).sum() - expected
    if excess <= max((times - 1) * expected, _SIGNIFICANT * np.sqrt(2 * expected + 1)):
        return 0.0
    return float(excess / (len(gaps) - expected))


def _alike(pairs: Array, strangers: Array, table: Table, key: Sequence[str], share: float) -> bool:
    """Whether the pairs are far closer than the strangers, in the label or in a number.

    Their labels may differ at most `share` times as often. The `key` columns do not count.
    """
    if not pairs.size or not strangers.size:
        return False
    # Where near strangers are alike too, the key merely predicts the column, as height does weight.
    own, others = (np.not_equal(*table.labels[rows]) for rows in (pairs, strangers))
    at_random = 1 - _chance(_counts(table.labels[pairs[0]]))
    if others.mean() > _STRANGE * at_random and _closer(own, others, share):
        return True
    for name in (name for name in table.comparable if name in table.numbers and name not in key):
        counts = _counts(codes := table.comparable[name])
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
    return bool(own.mean() < min(share * others.mean(), others.mean() - _SIGNIFICANT * error))


def _links(columns: list[Array]) -> Array:
    """Links between rows that agree in all the columns.

    A row with a gap in one of them is linked to the one or two people who match it in the others.
    """
    keys = _key(columns)
    found = [graphs.links_within(keys)]
    for i, codes in enumerate(columns if columns[2:] else ()):
        if (codes < 0).any():
            others = _key(columns[:i] + columns[i + 1 :])
            matches = pd.Series(keys).where(keys >= 0).groupby(others).transform("nunique")
            wanted = np.isin(others, others[codes < 0]) & (matches <= 2)
            found.append(graphs.links_within(np.where(wanted, others, -1)))
    return np.hstack(found)


def _key(columns: list[Array], gaps: bool = False) -> Array:
    """A code for each combination of codes. Unless `gaps` may agree, a row with one gets -1."""
    keys = np.zeros(len(columns[0]), dtype=np.int64)
    for codes in columns:
        keys = pd.factorize(keys * (int(codes.max(initial=0)) + 2) + codes + 1)[0]
    return keys if gaps else np.where(np.min(columns, axis=0) < 0, -1, keys)


def _pairs(keys: Array, partners: int = 1) -> Array:
    """A sample of pairs of rows with equal keys. A row comes first in up to `partners` of them."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(keys >= 0))
    rows = rows[np.argsort(keys[rows], kind="stable")]
    ordered, found = keys[rows], [graphs.NO_LINKS]
    for step in range(1, 1 + int(np.clip(_MOST_PAIRS // max(len(rows), 1), 1, partners))):
        same = np.flatnonzero(ordered[step:] == ordered[:-step])
        found.append(np.array([rows[same], rows[same + step]]))
    return np.hstack(found)


def _chance(counts: Array) -> float:
    """The probability that two rows agree in a column whose values have these counts."""
    return float(counts @ (counts - 1) / max(counts.sum() * (counts.sum() - 1), 1))


def _like_visits(keys: Array) -> bool:
    """Whether keys repeat as visits do: a few times each, with no great crowds."""
    counts = _counts(keys)
    counts = counts[counts > 1]
    return bool(
        len(counts) and counts @ counts / counts.sum() <= min(MOST_VISITS, 3 * counts.mean())
    )


def _counts(codes: Array) -> Array:
    return np.bincount(codes[codes >= 0], minlength=1)
