"""Rows that are visits of one person, known by an identifier that repeats."""

import numpy as np

from pilah.datasets.audit.origins import graphs
from pilah.datasets.audit.origins.likeness import (
    CodedColumns,
    alike,
    counts_of,
    like_visits,
    pairs_sharing,
)
from pilah.records import Array

KINDS = ("id", "serial id", "person", "serial person")
"""A "person" surely names one. A "serial" is a small number, which may restart in each file."""

_MOST_VISITS = 25
"""If the typical row shares an ID with more rows than this, it names a place or a product."""


def links_by(keys: Array, kind: str, table: CodedColumns, start: int) -> Array:
    """Links between rows with equal keys, if those identify people.

    Unless the kind of identifier makes that sure, such rows must be more alike than strangers.
    If the rows from `start` on are another file's, that must hold between the two files.
    """
    counts = counts_of(keys)
    # A value far commoner than the others stands for "unknown".
    keys = np.where((counts > max(_MOST_VISITS, 10 * np.median(counts)))[keys], -1, keys)
    links = graphs.links_within(keys)
    if not links.size or kind == "person" or (kind == "serial person" and not start):
        return links
    pairs = links[:, (links[0] < start) & (links[1] >= start)] if start else pairs_sharing(keys)
    if kind.startswith("serial"):
        # Files that are sorted in one way are alike at each position, and at the next one too.
        strangers = np.array([pairs[0], _next_with_another_key(keys)[pairs[1]]])
    else:
        strangers = np.array([pairs[0], np.random.default_rng(0).permutation(pairs[1])])
    few = kind == "serial person" or like_visits(keys, _MOST_VISITS)
    return links if few and alike(pairs, strangers, table, (), 0.7) else graphs.NO_LINKS


def _next_with_another_key(keys: Array) -> Array:
    ends = np.flatnonzero(np.diff(keys, append=-2)) + 1
    return np.repeat(ends, np.diff(ends, prepend=0)) % len(keys)
