"""Texts that are near-copies of each other: retweets, cuts, templates and augmented versions.

A text is reduced to the set of its words. Each word that two texts share is evidence that one is
a copy, worth the logarithm of the word's rarity, and each word that only one has counts against
that. Only texts with the same opening or rarest words are compared, so the work is near-linear.
"""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from pilah import cells
from pilah.datasets.audit.origins import graphs
from pilah.datasets.audit.twins import hashed, mixed, normalised
from pilah.records import Array
from pilah.text.sequences import Sequences, places

_WORD = re.compile(r"\w+")
_MOST_WORDS = 400
_RAREST, _RAREST_PAIRED, _OPENING, _NEIGHBOURS = 8, 6, 4, 2
_BATCH_WORDS, _THREADS = 5_000_000, 2
_BUCKETS_PER_WORD, _BATCH_BUCKETS = 4, 500_000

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
    pieces = Sequences.of_words(found)
    words = Sequences.of_words([" ".join(_WORD.findall(normalised(p))) for p in pieces.symbols])
    hashes = (hashed(words.symbols) >> np.uint64(32)).astype(np.uint32)
    words = replace(words, codes=hashes[words.codes])
    with ThreadPoolExecutor(_THREADS) as pool:
        sets = pool.map(partial(_word_sets, words), pieces.batches())
        return np.array([*chain.from_iterable(sets)], dtype=object)[codes]


def _word_sets(hashes: Sequences, pieces: Sequences) -> list[bytes]:
    """`hashes` has a row for each of the pieces' symbols."""
    words = hashes[pieces.codes]
    owners = np.repeat(pieces.owners.astype(np.uint64), words.lengths)
    entries = owners << np.uint64(32) | words.codes
    if (lengths := np.bincount(owners.view(np.int64))).max(initial=0) > _MOST_WORDS:
        entries = entries[places(lengths) < _MOST_WORDS]
    entries = pd.unique(entries)
    edges = 4 * np.searchsorted(
        entries >> np.uint64(32), np.arange(len(pieces.lengths) + 1, dtype="u8")
    )
    packed = entries.astype("<u4").tobytes()
    return [packed[a:b] for a, b in pairwise(edges.tolist())]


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

    pairs = pairs[:, texts.most_evidence(pairs) >= _LENIENT]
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
        first = np.minimum(starts[:-1, None] + np.arange(_OPENING), starts[1:, None] - 1)
        self.openings = mixed(np.append(hashes, np.uint32(0))[first].astype(np.uint64)).sum(axis=1)
        # NumPy sorts all cells several times sooner than SciPy sorts each row's.
        kind = np.min_scalar_type(len(sets) * max(len(counts), 1))
        offsets = np.repeat(np.arange(len(sets), dtype=kind) * len(counts), np.diff(starts))
        columns = np.argsort(order).astype(kind)[words] + offsets
        columns.sort()
        self.words = sparse.csr_matrix(
            (np.ones(len(words), np.float32), (columns - offsets).astype(np.int32), starts),
            shape=(len(sets), len(counts)),
        )
        rarity = np.log((len(sets) + 1) / self.counts).astype(np.float32)
        # The words of a much-copied text are common for that very reason. Only those that most
        # texts have are the file's own form, and worth next to nothing.
        self.rarity = np.where(2 * self.counts > len(sets), rarity, np.maximum(rarity, 1.5))
        self.costs = np.minimum(self.rarity, np.where(self.counts > 1, _MOST_COST, _TYPO_COST))
        self.total_costs = self.words @ self.costs

    def candidates(self) -> Array:
        """Pairs of texts that share their opening, or one or two of their rarest words."""
        starts, unique = self.words.indptr, np.searchsorted(self.counts, 2)
        skipped = (self.words @ (self.counts < 2).astype(np.float32)).astype(np.intp)
        at = (starts[:-1] + skipped)[:, None] + np.arange(_RAREST)
        held = at < starts[1:, None]
        rarest = np.zeros(held.shape, np.uint64)
        rarest[held] = self.words.indices[at[held]] - unique + 1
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

    def most_evidence(self, pairs: Array) -> Array:
        """A bound on each pair's `evidence` that costs a tenth as much, and rules out most pairs.

        Each text's words are summed into buckets. Two texts share at most the smaller sum in each.
        """
        size, words = self.words.shape[0], self.words
        width = _BUCKETS_PER_WORD * (words.nnz // size + 1)
        # A shared word adds its rarity, and spares both texts its cost.
        worth = np.ceil(self.rarity + (1 + _ADDED_SHARE) * self.costs).astype(np.uint16)
        parts = worth[words.indices], words.indices % width, words.indptr
        sums = sparse.csr_matrix(parts, shape=(size, width)).toarray()
        batches = np.array_split(pairs, 1 + pairs.shape[1] * width // _BATCH_BUCKETS, axis=1)

        def overlap(some: Array) -> Array:
            return np.minimum(sums[some[0]], sums[some[1]]).sum(axis=1, dtype=np.uint16)

        with ThreadPoolExecutor(_THREADS) as pool:
            shared = [*pool.map(overlap, batches)]
        one, other = self.total_costs[pairs]
        costs = np.minimum(one, other) + _ADDED_SHARE * np.maximum(one, other)
        # The 1 allows for rounding.
        return (1 + np.concatenate(shared) - costs) / np.log(size + 10)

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
