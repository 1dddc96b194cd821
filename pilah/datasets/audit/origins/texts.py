"""Texts that are near-copies of each other: retweets, cuts, templates and augmented versions.

A text is reduced to the set of its words. Each word that two texts share is evidence that one is
a copy, worth the logarithm of the word's rarity, and each word that only one has counts against
that. Only texts with the same opening or rarest words are compared, so the work is near-linear.
"""

import re
from collections.abc import Sequence
from itertools import chain, combinations, pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from pilah import cells
from pilah.datasets.audit.origins import graphs
from pilah.datasets.audit.twins import hashed, mixed, normalised
from pilah.records import Array

_WORD = re.compile(r"\w+")
_MOST_WORDS = 400
_RAREST, _RAREST_PAIRED, _OPENING, _NEIGHBOURS = 8, 6, 4, 2
_BATCH_WORDS = 5_000_000

_MOST_COST, _TYPO_COST = 4.0, 2.0
"""A word that only one of two texts has costs its rarity, up to the first of these.

It costs the second if no other text has it either, because it may be a typo.
"""

_ADDED_SHARE = 0.25
"""The longer text's extra words cost only this share, because a cut or a quotation explains it."""

_STRICT, _LENIENT = 2.75, 1.0
"""The evidence that makes a copy: usually, and in a file that is full of plain copies."""

_MANY_COPIES = 0.1
_PHRASE_WORDS = 8


def word_sets(texts: pd.Series) -> Array:
    """Each text's distinct words, in order of appearance, as the bytes of 32-bit hashes."""
    codes, found = cells.distinct(texts)
    words = [_WORD.findall(normalised(text))[:_MOST_WORDS] for text in found]
    positions, vocabulary = pd.factorize(np.array([*chain.from_iterable(words)], dtype=object))
    owners = np.repeat(np.arange(len(found), dtype=np.uint64), [*map(len, words)])
    entries = pd.unique(owners << np.uint64(32) | hashed(vocabulary)[positions] >> np.uint64(32))
    edges = 4 * np.searchsorted(entries >> np.uint64(32), np.arange(len(found) + 1, dtype="u8"))
    packed = entries.astype("<u4").tobytes()
    return np.array([packed[a:b] for a, b in pairwise(edges.tolist())], dtype=object)[codes]


def near_copies(sets: Array, start: int = 0) -> Array:
    """Links between rows whose word sets are copies. Rows before `start` need none among them."""
    codes, distinct = pd.factorize(sets)
    texts, rows = _Texts(distinct), np.bincount(codes)
    pairs = texts.candidates()
    wanted = np.zeros(len(distinct), bool)
    wanted[codes[start:]] = True
    pairs = pairs[:, wanted[pairs].any(axis=0)]
    # A short text that fills as many rows as it has words is a common phrase, and no copy.
    phrase = np.diff(texts.words.indptr) <= np.minimum(rows, _PHRASE_WORDS)
    repeated = np.flatnonzero(wanted & (rows > 1))
    pairs = np.c_[pairs, [repeated, repeated]]
    pairs = pairs[:, ~phrase[pairs].any(axis=0)]

    evidence = texts.evidence(pairs)
    copied = np.isin(codes[start:], pairs[:, evidence >= _STRICT]).mean()
    pairs = pairs[:, evidence >= (_LENIENT if copied > _MANY_COPIES else _STRICT)]
    families = texts.families(pairs, rows, graphs.longest_chain(len(sets)))
    return graphs.links_within(np.where(np.isin(codes, pairs), families[codes], -1))


class _Texts:
    """Distinct word sets, as a sparse matrix whose columns run from the rarest word up."""

    def __init__(self, sets: Sequence[bytes]) -> None:
        hashes = np.frombuffer(b"".join(sets), "<u4")
        words = pd.factorize(hashes)[0]
        counts = np.bincount(words)
        order = np.argsort(counts, kind="stable")
        starts = np.cumsum([0, *map(len, sets)]) // 4
        self.counts = counts[order]
        places = np.minimum(starts[:-1, None] + np.arange(_OPENING), starts[1:, None] - 1)
        self.openings = mixed(np.append(hashes, 0).astype(np.uint64)[places]).sum(axis=1)
        self.words = sparse.csr_matrix(
            (np.ones(len(words), np.float32), np.argsort(order)[words], starts),
            shape=(len(sets), len(counts)),
        )
        self.words.sort_indices()
        rarity = np.log((len(sets) + 1) / self.counts).astype(np.float32)
        # The words of a much-copied text are common for that very reason. Only those that most
        # texts have are the file's own form, and worth next to nothing.
        self.rarity = np.where(2 * self.counts > len(sets), rarity, np.maximum(rarity, 1.5))
        self.costs = np.minimum(self.rarity, np.where(self.counts > 1, _MOST_COST, _TYPO_COST))
        self.total_costs = self.words @ self.costs

    def candidates(self) -> Array:
        """Pairs of texts that share their opening, or one or two of their rarest words."""
        shareable = self.words[:, np.searchsorted(self.counts, 2) :]
        places = shareable.indptr[:-1, None] + np.arange(_RAREST)
        held = places < shareable.indptr[1:, None]
        rarest = np.where(held, np.append(shareable.indices, 0)[places * held] + 1, 0)
        rarest = rarest.astype(np.uint64)
        choices = [*((i, i) for i in range(_RAREST)), *combinations(range(_RAREST_PAIRED), 2)]
        first, second = np.array(choices).T
        owners, choice = np.nonzero(held[:, second])
        keys = rarest[owners, first[choice]] << np.uint64(32) | rarest[owners, second[choice]]
        owners, keys = np.r_[owners, np.arange(len(held))], np.r_[keys, self.openings]
        # Within a key, texts with the same rarest word come together, as copies would.
        order = np.argsort(mixed(keys) << np.uint64(24) | rarest[owners, 0])
        keys, owners, size = keys[order], owners[order], self.words.shape[0]
        found = []
        for step in range(1, _NEIGHBOURS + 1):
            alike = np.flatnonzero(keys[step:] == keys[:-step])
            one, other = owners[alike], owners[alike + step]
            found.append(np.minimum(one, other) * size + np.maximum(one, other))
        return np.array(np.divmod(pd.unique(np.concatenate(found)), size))

    def evidence(self, pairs: Array) -> Array:
        """How strongly each pair looks like a copy. Sharing one unique word is worth about 1."""
        size = self.words.shape[0]
        batches = 1 + pairs.size * self.words.nnz // (size * _BATCH_WORDS)
        found = []
        for one, other in np.array_split(pairs, batches, axis=1):
            shared = self.words[one].multiply(self.words[other])
            fewer, more = np.sort(self.total_costs[[one, other]] - shared @ self.costs, axis=0)
            worth = (shared @ self.rarity - fewer - _ADDED_SHARE * more) / np.log(size + 10)
            # However rare they are, it takes five words to pass strictly and three leniently.
            found.append(np.minimum(worth, 0.7 * (np.diff(shared.indptr) - 1)))
        return np.concatenate(found)

    def families(self, pairs: Array, rows: Array, most: int) -> Array:
        """A number for each text, shared by its copies and by theirs.

        A family may have more than `most` rows only if its texts all resemble one of them.
        """
        own = np.arange(len(rows))
        sets = graphs.components(pairs, len(rows))
        for large in np.flatnonzero(np.bincount(sets, rows) > most):
            members = np.flatnonzero(sets == large)
            while rows[members].sum() > most:
                words = self.words[members]
                typical = words @ (words.T @ rows[members]) / np.sqrt(1 + np.diff(words.indptr))
                centre = np.full_like(members, members[typical.argmax()])
                alike = self.evidence(np.array([centre, members])) >= _LENIENT
                if 2 * rows[members[alike]].sum() < most:
                    break
                own[members[alike]], members = centre[0], members[~alike]
        owners = np.repeat(np.arange(len(rows)), rows)
        firsts = np.cumsum(rows) - rows
        return graphs.joined(own[owners], firsts[pairs], most)[firsts]
