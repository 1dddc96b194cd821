"""A fitted vocabulary of n-grams, and the weights that its counts get."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from pilah.records import Array
from pilah.text.sequences import Sequences

_FEW_KEYS = 2_000
"""So few are found sooner by bisection than through a hash table."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Counts known n-grams of words or characters. `TermCounter` explains the settings.

    An n-gram's key is its prefix's position among the shorter n-grams, times the number of symbols,
    plus its last symbol's position. Symbols and keys are sorted, so the terms of some rows stand in
    the same order whichever other rows were counted with them. Columns go by length, then by key.
    """

    unit: str
    shortest: int
    edges: bool
    window: int
    symbols: str
    """The words or characters, one to a line."""
    keys: tuple[Array, ...]
    """Those of the bigrams, then those of the trigrams, and so on."""

    @classmethod
    def learn(
        cls, texts: Iterable[str], unit: str, orders: range, edges: bool, window: int
    ) -> tuple[Self, sparse.csr_matrix]:
        """The vocabulary of all n-grams in these texts, and their counts."""
        empty = cls(unit, orders[0], edges, window, "", ())
        words, items = empty._sequences(texts)
        empty = replace(empty, symbols="\n".join(sorted(set(items.symbols))))
        codes, longest = empty._codes(items.symbols), orders[-1]
        if unit == "word":
            return empty._merged([empty._learn(b, b, codes, longest) for b in words.batches()])
        vocabulary, counts = empty._learn(words, items, codes, longest)
        # This sorts each row's columns in linear time. Estimators expect that of training rows.
        return vocabulary, counts.tocsc().tocsr()

    def transform(self, X: Iterable[str] | Sequences) -> sparse.csr_matrix:
        words, items = self._sequences(X)
        found = self._find(items, self._codes(items.symbols), len(self.keys) + 1, self._locate)
        return self._counts(words, items, found)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        symbols = np.array(self.symbols.split("\n"), dtype=object)
        glue = " " if self.unit == "word" else ""
        names = [symbols]
        for keys in self.keys:
            names.append(names[-1][keys // len(symbols)] + glue + symbols[keys % len(symbols)])
        return np.concatenate(names[self.shortest - 1 :])

    def covers(self, other: Self) -> bool:
        """Whether its first columns are all of the other's."""
        same = ("unit", "shortest", "edges", "window", "symbols")
        return (
            all(getattr(self, name) == getattr(other, name) for name in same)
            and len(self.keys) >= len(other.keys)
            and all(map(np.array_equal, self.keys, other.keys))
        )

    def symbols_of(self, columns: Array) -> set[str]:
        """The symbols that the terms in these columns consist of."""
        return set(np.array(self.symbols.split("\n"), dtype=object)[self._needed(columns)[0]])

    def restricted(self, columns: Array, symbols: set[str]) -> tuple[Self, Array]:
        """A vocabulary with little but these columns' terms, and the new place of each old column.

        It has exactly these `symbols`, which must include `symbols_of(columns)`.
        """
        new = replace(self, symbols="\n".join(sorted(symbols)))
        moved = [new._codes(self.symbols.split("\n"))]
        keys = []
        for old, needed in zip(self.keys, self._needed(columns)[1:], strict=True):
            prefixes, lasts = np.divmod(old[needed], len(moved[0]))
            keys.append(moved[-1][prefixes] * len(symbols) + moved[0][lasts])
            moved.append(np.cumsum(needed) - 1)
        new = replace(new, keys=tuple(keys))
        counted = zip(new._firsts, moved[self.shortest - 1 :], strict=False)
        return new, np.concatenate([first + positions for first, positions in counted])

    @property
    def width(self) -> int:
        """The number of columns."""
        return self._firsts[-1]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {symbol: position for position, symbol in enumerate(self.symbols.split("\n"))}

    @cached_property
    def _tables(self) -> list[pd.Index]:
        return [pd.Index(keys) for keys in self.keys]

    @cached_property
    def _sizes(self) -> list[int]:
        return [self.symbols.count("\n") + 1, *map(len, self.keys)]

    @cached_property
    def _firsts(self) -> list[int]:
        """The first column of each length that is counted, and then the number of columns."""
        return np.cumsum([0, *self._sizes[self.shortest - 1 :]]).tolist()

    def _codes(self, symbols: list[str]) -> Array:
        return np.fromiter(map(self._positions.get, symbols, repeat(-1)), np.int64, len(symbols))

    def _needed(self, columns: Array) -> list[Array]:
        """For each length from 1, which n-grams are these columns' terms, or are in their keys."""
        wanted = np.zeros(sum(self._sizes), dtype=bool)
        wanted[columns + sum(self._sizes[: self.shortest - 1])] = True
        needed = np.split(wanted, np.cumsum(self._sizes)[:-1])
        for index in reversed(range(len(self.keys))):
            prefixes, lasts = np.divmod(self.keys[index][needed[index + 1]], self._sizes[0])
            needed[index][prefixes] = needed[0][lasts] = True
        return needed

    def _sequences(self, X: Iterable[str] | Sequences) -> tuple[Sequences, Sequences]:
        """The words that count, and the rows to cut up: those, or each distinct word's letters."""
        words = X if isinstance(X, Sequences) else Sequences.of_words(list(X))
        words = words.with_edges() if self.edges else words
        words = words.within(self.window) if self.window else words
        return words, words if self.unit == "word" else Sequences.of_characters(words.symbols)

    def _learn(
        self, words: Sequences, items: Sequences, codes: Array, longest: int
    ) -> tuple[Self, sparse.csr_matrix]:
        """This vocabulary of symbols with the n-grams of some rows, and their counts."""
        keys: list[Array] = []

        def locate(found: Array, order: int) -> Array:
            positions, known = pd.factorize(found, sort=True)
            keys.append(known)
            return positions

        found = self._find(items, codes, longest, locate)
        learnt = replace(self, keys=tuple(keys))
        return learnt, learnt._counts(words, items, found)

    def _merged(self, parts: list[tuple[Self, Any]]) -> tuple[Self, sparse.csr_matrix]:
        """What `_learn` would give for all rows, from what it gave for each part of them."""
        if len(parts) == 1:
            return parts[0]
        size, keys = self._sizes[0], list[Array]()
        # For each part and each length: where its n-grams stand among those of all parts.
        moved = [[np.arange(size, dtype=np.int32)] for _ in parts]
        for index in range(len(parts[0][0].keys)):
            split = (np.divmod(part.keys[index], size) for part, _ in parts)
            own = [m[-1][a] * np.int64(size) + b for m, (a, b) in zip(moved, split, strict=True)]
            every = np.concatenate(own)
            every.sort()
            keys.append(every[np.append(True, every[1:] != every[:-1])[: len(every)]])
            for places, found in zip(moved, own, strict=True):
                places.append(keys[-1].searchsorted(found).astype(np.int32))
        whole = replace(self, keys=tuple(keys))
        for places, (_, counts) in zip(moved, parts, strict=True):
            counted = zip(whole._firsts, places[self.shortest - 1 :], strict=False)
            counts.resize(counts.shape[0], whole.width)
            counts.indices[:] = np.concatenate([a + at for a, at in counted])[counts.indices]
        return whole, sparse.vstack([counts for _, counts in parts], format="csr")

    def _find(
        self, items: Sequences, codes: Array, longest: int, locate: Callable[[Array, int], Array]
    ) -> list[tuple[Array, Array]]:
        """For each length that is counted: the row of each known n-gram, and its position.

        `codes` has the position among its own symbols of each of the items'.
        """
        symbols, owners = codes[items.codes], items.owners
        following = np.append(symbols[1:], -1)
        following[np.cumsum(items.lengths)[items.lengths > 0] - 1] = -1
        ends = np.flatnonzero(symbols >= 0)
        grams, found = symbols[ends], []
        for order in range(1, longest + 1):
            if order > 1:
                lasts = following[ends]
                whole = lasts >= 0
                grams = locate(grams[whole] * self._sizes[0] + lasts[whole], order)
                known = grams >= 0
                ends, grams = ends[whole][known] + 1, grams[known]
            if order >= self.shortest:
                found.append((owners[ends], grams))
        return found

    def _locate(self, keys: Array, order: int) -> Array:
        """Each key's position among the n-grams of this length, or -1 if it is not one."""
        known = self.keys[order - 2]
        if len(keys) > _FEW_KEYS or not len(known):
            return self._tables[order - 2].get_indexer(pd.Index(keys))
        positions = np.minimum(known.searchsorted(keys), len(known) - 1)
        return np.where(known[positions] == keys, positions, -1)

    def _counts(
        self, words: Sequences, items: Sequences, found: list[tuple[Array, Array]]
    ) -> sparse.csr_matrix:
        width = np.int64(self.width)
        cells = np.concatenate(
            [
                rows * width + (grams + at)
                for (rows, grams), at in zip(found, self._firsts[:-1], strict=True)
            ]
        )
        counts = _tally(cells, len(items.lengths), self.width)
        if items is words:
            return counts
        # A text's counts are the sum over its words.
        cells = words.owners * np.int64(len(words.symbols)) + words.codes
        return _tally(cells, len(words.lengths), len(words.symbols)) @ counts


@dataclass(frozen=True, eq=False)
class WeightedTerms:
    """Keeps some columns of a matrix of counts, and weights them as `TermWeighting` explains."""

    scheme: str
    sublinear: bool
    n_features: int
    terms: Array
    """The columns that it keeps, in rising order."""
    idf: Array | None

    def transform(self, X: sparse.csr_matrix) -> sparse.csr_matrix:
        columns, counts, starts = self._columns[X.indices], X.data, X.indptr
        if not (kept := columns >= 0).all():
            kept = np.flatnonzero(kept)
            columns, counts, starts = columns[kept], counts[kept], kept.searchsorted(starts)
        values = self.term_frequencies(counts)
        if self.idf is not None and self.scheme.startswith("tfidf"):
            values *= self.idf[columns]
            lengths = np.diff(starts)
            filled = lengths > 0
            norms = np.sqrt(np.add.reduceat(values * values, starts[:-1][filled]))
            values /= np.repeat(np.where(norms > 0, norms, 1), lengths[filled])
        shape = (X.shape[0], len(self.terms))
        return sparse.csr_matrix((values, columns, starts.astype(X.indptr.dtype)), shape)

    def term_frequencies(self, counts: Array) -> Array:
        """Counts above zero as the scheme scales them, before any idf."""
        values = counts.astype(np.float64)
        if self.scheme == "presence":
            values[:] = 1
        elif self.scheme == "tfidf-log2" or (self.scheme == "tfidf" and self.sublinear):
            (np.log if self.scheme == "tfidf" else np.log2)(values, out=values)
            values += 1
        return values

    def get_feature_names_out(self, input_features: Any) -> Array:
        return np.asarray(input_features, dtype=object)[self.terms]

    @cached_property
    def _columns(self) -> Array:
        """For each column of the counts, its place among those that are kept, or -1."""
        columns = np.full(self.n_features, -1, dtype=np.int32)
        columns[self.terms] = np.arange(len(self.terms))
        return columns


def _tally(cells: Array, n_rows: int, width: int) -> sparse.csr_matrix:
    """How often each cell occurs, where a cell is its row times `width`, plus its column."""
    narrow = np.int32 if n_rows * width < 2**31 else np.int64  # Which sorts in half the time.
    cells, counts = np.unique(cells.astype(narrow, copy=False), return_counts=True)
    firsts = np.arange(n_rows + 1, dtype=narrow) * width
    starts = cells.searchsorted(firsts)
    cells -= np.repeat(firsts[:-1], np.diff(starts))
    parts = counts.astype(np.float32), cells.astype(np.int32), starts.astype(np.int32)
    return sparse.csr_matrix(parts, (n_rows, width))
