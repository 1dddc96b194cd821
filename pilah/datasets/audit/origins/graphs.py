"""Joining linked rows into sets, without letting a chain of links swallow the file."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components, depth_first_order

from pilah.records import Array

NO_LINKS = np.empty((2, 0), dtype=np.int64)
"""Links are pairs of positions, held as an array of shape (2, links)."""


def longest_chain(rows: int) -> int:
    """The most rows that a chain of links may join, in a file of so many."""
    return max(50, rows // 50)


def links_within(keys: Array) -> Array:
    """Links from the first row with each key to the others. A negative key links nothing."""
    rows = np.flatnonzero(keys >= 0)
    firsts = rows[first_of_each(keys[rows])]
    return np.array([firsts, rows])[:, firsts != rows]


def first_of_each(keys: Array) -> Array:
    """For each row, the position of the first row with the same key."""
    codes = pd.factorize(keys)[0]
    firsts = np.empty(codes.max(initial=-1) + 1, dtype=np.int64)
    firsts[codes[::-1]] = np.arange(len(codes))[::-1]
    return firsts[codes]


def components(links: Array, size: int) -> Array:
    """A number for each of `size` nodes, shared by all that the links connect."""
    return connected_components(_graph(links, size), directed=False)[1]


def joined(keys: Array, links: Array, most_rows: int) -> Array:
    """A number for each row, shared by rows with equal keys and by rows that are linked.

    Equal keys always stay together. Where links would make a set of more than `most_rows` rows,
    it is cut into connected stretches of about that size.
    """
    nodes = pd.factorize(keys)[0]
    if not links.size:
        return nodes
    sizes = np.bincount(nodes)
    graph = _graph(nodes[links], len(sizes))
    count, sets = connected_components(graph, directed=False)
    for large in np.flatnonzero(np.bincount(sets, sizes) > most_rows):
        walk = depth_first_order(graph, np.argmax(sets == large), False, False)
        stretches = (np.cumsum(sizes[walk]) - 1) // most_rows
        sets[walk] = count + stretches
        count += stretches[-1] + 1
    return sets[nodes]


def _graph(links: Array, size: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.ones(links.shape[1], bool), tuple(links)), shape=(size, size))
