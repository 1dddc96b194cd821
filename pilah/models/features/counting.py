"""Word and character n-gram counts of prepared texts."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from pilah.records import Array

_START, _END = "<s>", "</s>"


class TermCounter(TransformerMixin, BaseEstimator):
    """Count n-grams in texts whose tokens are separated by spaces.

    `unit` is "word", or "char" for characters within a word and the spaces around it. `edges`
    adds a token at each end of a text, so that n-grams can tell how it begins and ends.
    A `window` keeps only the first so many tokens, or if it is negative the last.

    This does CountVectorizer's job on arrays of integers, which is several times faster and saves
    compactly. An n-gram's key is its prefix's position among the shorter n-grams, times the number
    of symbols, plus its last symbol. Keys are sorted, so the terms of some rows stand in the same
    order whichever other rows were counted with them.
    """

    def __init__(
        self, unit: str = "word", ngrams: str = "1-1", edges: bool = False, window: int = 0
    ) -> None:
        self.unit = unit
        self.ngrams = ngrams
        self.edges = edges
        self.window = window

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> sparse.csr_matrix:
        return self._count(X, fitting=True)

    def transform(self, X: Iterable[str]) -> sparse.csr_matrix:
        return self._count(X, fitting=False)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        symbols = np.array(self.symbols_.split("\n"), dtype=object)
        glue = " " if self.unit == "word" else ""
        names = [symbols]
        for keys in self.keys_:
            names.append(names[-1][keys // len(symbols)] + glue + symbols[keys % len(symbols)])
        return np.concatenate(names[self._orders[0] - 1 :])

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_index"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    @property
    def _orders(self) -> range:
        low, _, high = str(self.ngrams).partition("-")
        return range(int(low), int(high or low) + 1)

    def _count(self, texts: Iterable[str], fitting: bool) -> sparse.csr_matrix:
        kept = slice(self.window, None) if self.window < 0 else slice(self.window or None)
        rows = [(f"{_START} {text} {_END}" if self.edges else text).split()[kept] for text in texts]
        if self.unit == "word":
            return self._ngrams(rows, fitting)
        # Each distinct word is cut up once; a text's counts are the sum over its words.
        tokens, owners = _flatten(rows)
        codes, words = pd.factorize(tokens)
        per_word = self._ngrams([f" {word} " for word in words], fitting)
        return (_tally(owners, codes, len(rows), len(words)) @ per_word).sorted_indices()

    def _ngrams(self, rows: Sequence[Sequence[str]], fitting: bool) -> sparse.csr_matrix:
        items, owners = _flatten(rows)
        if fitting:
            symbols, known = pd.factorize(items, sort=True)
            self.symbols_ = "\n".join(known)
            self.keys_: list[Array] = []
        if fitting or "_index" not in vars(self):
            self._index = pd.Index(self.symbols_.split("\n"), dtype=object)
        if not fitting:
            symbols = self._index.get_indexer(pd.Index(items, dtype=object))

        width = len(self._index)
        grams, starts = symbols[symbols >= 0].astype(np.int64), np.flatnonzero(symbols >= 0)
        symbols, padded = (np.pad(a, (0, 1), constant_values=-1) for a in (symbols, owners))
        found_rows, found_terms, n_terms = [], [], 0
        for order in range(1, self._orders[-1] + 1):
            if order > 1:
                ends = starts + order - 1
                whole = (padded[ends] == owners[starts]) & (symbols[ends] >= 0)
                grams = self._locate(grams[whole] * width + symbols[ends[whole]], order, fitting)
                starts, grams = starts[whole][grams >= 0], grams[grams >= 0]
            if order in self._orders:
                found_rows.append(owners[starts])
                found_terms.append((grams + n_terms).astype(np.int32))
                n_terms += width if order == 1 else len(self.keys_[order - 2])
        found = np.concatenate(found_rows), np.concatenate(found_terms)
        return _tally(*found, len(rows), n_terms)

    def _locate(self, keys: Array, order: int, fitting: bool) -> Array:
        """Each key's position among the n-grams of this order, or -1 if it is not one."""
        if fitting:
            positions, known = pd.factorize(keys, sort=True)
            self.keys_.append(known)
            return positions
        known = self.keys_[order - 2]
        if not len(known):
            return np.full(len(keys), -1)
        positions = np.searchsorted(known, keys).clip(max=len(known) - 1)
        return np.where(known[positions] == keys, positions, -1)


def _flatten(rows: Sequence[Sequence[str]]) -> tuple[Array, Array]:
    """All the rows' items, and the row that each came from."""
    lengths = [len(row) for row in rows]
    items = np.fromiter(chain.from_iterable(rows), dtype=object, count=sum(lengths))
    return items, np.repeat(np.arange(len(rows), dtype=np.int32), lengths)


def _tally(rows: Array, terms: Array, n_rows: int, n_terms: int) -> sparse.csr_matrix:
    ones = np.ones(len(rows), dtype=np.float32)
    return sparse.csr_matrix((ones, (rows, terms)), shape=(n_rows, n_terms))
