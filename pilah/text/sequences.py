"""Texts as arrays of integers, so that a step works on each distinct word once."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pilah.records import Array

_EDGES = ["<s>", "</s>"]
_SURROGATE = re.compile("[\ud800-\udfff]")
_BATCH_CHARACTERS, _BATCH_ITEMS = 2_000_000, 300_000
"""Arrays of this size stay in the processor's cache, and their memory is used again."""


@dataclass(frozen=True, eq=False)
class Sequences:
    """Rows of symbols, such as the words of texts or the characters of words."""

    symbols: list[str]
    codes: Array
    """The position in `symbols` of each item, one row after another."""
    lengths: Array
    """The number of items in each row."""

    @classmethod
    def of_words(cls, texts: list[str]) -> Self:
        """Each text's words, as `str.split` finds them."""
        if len(texts) < 2 or sum(map(len, texts)) <= _BATCH_CHARACTERS:
            return cls._split(texts, pc.utf8_split_whitespace)
        # Finding ASCII's spaces is twice as quick. Other spaces are then found in each word once.
        ends = np.cumsum([*map(len, texts)])
        spans = _spans(ends, _BATCH_CHARACTERS)
        parts = [cls._split(texts[a:b], pc.ascii_split_whitespace) for a, b in spans]
        pieces = pa.array([s for part in parts for s in part.symbols], pa.large_string())
        coded = pieces.dictionary_encode()
        merged = np.split(coded.indices.to_numpy(), np.cumsum([len(p.symbols) for p in parts]))
        codes = np.concatenate([own[p.codes] for own, p in zip(merged, parts, strict=False)])
        words = cls(_strings(coded.dictionary), codes, np.concatenate([p.lengths for p in parts]))
        if all(symbol.split() == [symbol] for symbol in words.symbols):
            return words
        return words._with(cls._split(words.symbols, pc.utf8_split_whitespace))

    @classmethod
    def _split(cls, texts: list[str], splitter: Callable[[Any], Any]) -> Self:
        try:
            column = pa.array(texts, pa.large_string())
        except UnicodeEncodeError:  # Half an emoji, from a tweet cut short.
            column = pa.array([_SURROGATE.sub("\ufffd", text) for text in texts], pa.large_string())
        split = splitter(column)
        coded = split.values.dictionary_encode()
        symbols, offsets = _strings(coded.dictionary), split.offsets.to_numpy()
        words = cls(symbols, coded.indices.to_numpy(), offsets[1:] - offsets[:-1])
        # Arrow finds an empty word at each end of a text that begins or ends with a space.
        return words._only(words.codes != symbols.index("")) if "" in symbols else words

    @classmethod
    def of_characters(cls, words: list[str]) -> Self:
        """Each word's characters, with a space before and after them."""
        joined = f" {'  '.join(words)} " if words else ""
        codes, points = pd.factorize(np.frombuffer(joined.encode("utf-32-le"), "<u4"))
        lengths = np.fromiter(map(len, words), np.intp, len(words)) + 2
        return cls(list(map(chr, points.tolist())), codes, lengths)

    @classmethod
    def stacked(cls, parts: list[Self]) -> Self:
        """The rows of one part after another's."""
        firsts = np.cumsum([0, *(len(part.symbols) for part in parts[:-1])])
        codes = np.concatenate([p.codes + first for p, first in zip(parts, firsts, strict=True)])
        symbols = [symbol for part in parts for symbol in part.symbols]
        return cls(symbols, codes, np.concatenate([part.lengths for part in parts]))

    def __getitem__(self, rows: Array) -> Self:
        lengths = self.lengths[rows]
        items = ((self.lengths.cumsum() - self.lengths)[rows] - lengths.cumsum() + lengths).repeat(
            lengths
        )
        items += np.arange(len(items))
        return type(self)(self.symbols, self.codes[items], lengths)

    def replaced(self, texts: list[str]) -> Self:
        """With the words of a text in place of each symbol. A text may hold none, or several."""
        return self if texts == self.symbols else self._with(self.of_words(texts))

    def batches(self) -> list[Self]:
        """The rows in parts, so that work on many of them needs little memory at a time."""
        if len(self.codes) <= _BATCH_ITEMS:
            return [self]
        at = self._offsets
        return [
            type(self)(self.symbols, self.codes[at[a] : at[b]], self.lengths[a:b])
            for a, b in _spans(at[1:], _BATCH_ITEMS)
        ]

    def _with(self, parts: Self) -> Self:
        """With one of the rows of `parts` in place of each symbol."""
        if (parts.lengths == 1).all():
            return type(self)(parts.symbols, parts.codes[self.codes], self.lengths)
        codes, lengths = [], []
        for batch in self.batches():
            items = parts[batch.codes]
            ends = np.concatenate([[0], items.lengths.cumsum()])[batch._offsets]
            codes.append(items.codes)
            lengths.append(ends[1:] - ends[:-1])
        return type(self)(parts.symbols, np.concatenate(codes), np.concatenate(lengths))

    def joined(self) -> list[str]:
        """Each row's symbols with spaces between them."""
        items = pa.array(self.symbols, pa.large_string()).take(self.codes)
        rows = pa.LargeListArray.from_arrays(self._offsets, items)
        return _strings(pc.binary_join(rows, pa.scalar(" ", pa.large_string())))

    @property
    def owners(self) -> Array:
        """The row of each item."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    def with_edges(self) -> Self:
        """The same rows with a symbol for the start before each, and one for the end after it."""
        lengths = self.lengths + 2
        ends, start = np.cumsum(lengths), len(self.symbols)
        codes = np.full(lengths.sum(), -1, np.int32)
        codes[ends - lengths], codes[ends - 1] = start, start + 1
        codes[codes < 0] = self.codes
        return type(self)(self.symbols + _EDGES, codes, lengths)

    def within(self, window: int) -> Self:
        """The first so many items of each row, or if that is negative the last."""
        place = places(self.lengths)
        if window < 0:
            return self._only(place >= np.repeat(self.lengths, self.lengths) + window)
        return self._only(place < window)

    @property
    def _offsets(self) -> Array:
        return np.concatenate([[0], self.lengths.cumsum()])

    def _only(self, kept: Array) -> Self:
        """Without the other items, and without the symbols that only those were."""
        codes, used = self.codes[kept], np.zeros(len(self.symbols), dtype=bool)
        used[codes] = True
        ends = kept.nonzero()[0].searchsorted(self._offsets)
        symbols = list(compress(self.symbols, used.tolist()))
        return type(self)(symbols, (used.cumsum() - 1)[codes], ends[1:] - ends[:-1])


def places(lengths: Array) -> Array:
    """0, 1, 2 and so on up to each of the lengths in turn."""
    return np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)


def _spans(ends: Array, size: int) -> Iterator[tuple[int, int]]:
    """The bounds of runs of rows that hold about `size` items, given where each row ends."""
    cuts = ends.searchsorted(np.arange(size, ends[-1], size))
    return pairwise(sorted({0, *cuts.tolist(), len(ends)}))


def _strings(column: pa.Array) -> list[str]:
    return column.to_numpy(zero_copy_only=False).tolist()
