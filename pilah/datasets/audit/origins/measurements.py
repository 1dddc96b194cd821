"""Rows that are visits of one person, known by measurements that stay fixed, as at birth."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pilah.datasets.audit.origins import graphs
from pilah.datasets.audit.origins.likeness import (
    FEWEST_VALUES,
    SIGNIFICANT,
    CodedColumns,
    alike,
    chance_of,
    counts_of,
    key_of,
    like_visits,
    pairs_sharing,
)
from pilah.records import Array

_SEEDS, _MOST_FIXED, _MOST_VISITS = 6, 8, 60
_MOST_PARTNERS, _MOST_ROWS = 20, 50_000


def fixed_between_visits(table: CodedColumns) -> tuple[Array, tuple[str, ...]]:
    """Links between rows that agree in measurements which stay fixed, and those columns' names."""
    columns = table.columns
    if len(columns) < 2:
        return graphs.NO_LINKS, ()
    # Equal rows are twins already, and would make every column look fixed.
    everything = key_of(list(columns.values()), gaps=True)
    distinct = graphs.first_of_each(everything) == np.arange(len(everything))
    measured = [name for name in table.comparable if name in (*table.numbers, *table.dates)]
    seeds = [name for name in measured if columns[name].max() >= FEWEST_VALUES][:_SEEDS]
    found, step = [(graphs.NO_LINKS, tuple[str, ...]())], -(-len(distinct) // _MOST_ROWS)
    rows = table if distinct.all() else table[distinct]
    for seed in seeds:
        # A sample of the seed's values keeps every pair of the rows that have them.
        sample = rows if step == 1 else rows[rows.columns[seed] % step == 0]
        fixed = _agreeing(seed, sample)
        if all(fixed != known for _, known in found) and _stay_fixed(fixed, sample):
            found.append((_links([columns[name] for name in fixed]), fixed))
    return max(found, key=lambda one: one[0].size)


def _agreeing(seed: str, table: CodedColumns) -> tuple[str, ...]:
    """Start from one column, and add each in which rows that agree so far agree beyond chance."""
    fixed, keys = [seed], table.comparable.get(seed, table.columns[seed])
    while len(fixed) < _MOST_FIXED and (pairs := pairs_sharing(keys, _MOST_PARTNERS)).size:
        offered = (n for n in table.comparable if all(table.differ(n, one) for one in fixed))
        shares = {name: _excess(pairs, table, name) for name in offered}
        best = max(shares, key=shares.__getitem__, default=seed)
        if not shares.get(best):
            break
        # A weight often stays the same too, but to insist on that would part a person's visits.
        pairs = pairs_sharing(keys)
        values = table.comparable[best][pairs]
        parted = pairs[:, (values[0] != values[1]) & (values >= 0).all(axis=0)]
        if like_visits(keys, _MOST_VISITS):
            strangers = _strangers(parted, keys, table, fixed)
            if alike(parted, strangers, table, [*fixed, best], 0.7):
                break
        fixed.append(best)
        keys = key_of([keys, table.comparable[best]])
    return tuple(name for name in table.columns if name in fixed)


def _stay_fixed(fixed: Sequence[str], table: CodedColumns) -> bool:
    """Whether rows that agree in these columns are one person's, and not merely similar people's.

    Similar people agree wherever they are common, but there they nearly agree about as often.
    """
    columns = {name: table.comparable.get(name, table.columns[name]) for name in fixed}
    keys = key_of([*columns.values()])
    # Visits differ in something that is measured.
    if not like_visits(keys, _MOST_VISITS) or {*table.numbers, *table.dates} <= set(fixed):
        return False
    numbers = [name for name in fixed if name in table.numbers]
    for name in numbers if numbers[1:] else ():
        others = key_of([codes for other, codes in columns.items() if other != name])
        if name in table.comparable and not _excess(
            pairs_sharing(others, _MOST_PARTNERS), table, name, 1.4
        ):
            return False
    pairs = pairs_sharing(keys)
    orders = ([*fixed[i:], *fixed[:i]] for i in range(len(fixed)))
    return all(alike(pairs, _strangers(pairs, keys, table, o), table, fixed, 0.7) for o in orders)


def _strangers(pairs: Array, keys: Array, table: CodedColumns, fixed: Sequence[str]) -> Array:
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


def _excess(pairs: Array, table: CodedColumns, name: str, times: float = 1) -> float:
    """The share of the pairs that agree in a column, beyond so many `times` chance, or else 0.

    Related measurements often agree, but then they miss by one step just as often.
    """
    one, other = table.comparable[name][pairs]
    gaps, counts = np.abs(one - other)[np.minimum(one, other) >= 0], counts_of(one)
    expected = len(gaps) * chance_of(counts)
    if name in table.numbers and (adjacent := 2 * counts[1:] @ counts[:-1]):
        expected = max(expected, (gaps == 1).sum() * (counts @ (counts - 1)) / adjacent)
    excess = (gaps == 0).sum() - expected
    if excess <= max((times - 1) * expected, SIGNIFICANT * np.sqrt(2 * expected + 1)):
        return 0.0
    return float(excess / (len(gaps) - expected))


def _links(columns: list[Array]) -> Array:
    """Links between rows that agree in all the columns.

    A row with a gap in one of them is linked to the one or two people who match it in the others.
    """
    keys = key_of(columns)
    found = [graphs.links_within(keys)]
    for i, codes in enumerate(columns if columns[2:] else ()):
        if (codes < 0).any():
            others = key_of(columns[:i] + columns[i + 1 :])
            matches = pd.Series(keys).where(keys >= 0).groupby(others).transform("nunique")
            wanted = np.isin(others, others[codes < 0]) & (matches <= 2)
            found.append(graphs.links_within(np.where(wanted, others, -1)))
    return np.hstack(found)
