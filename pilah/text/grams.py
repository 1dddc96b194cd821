"""Word n-grams as 64-bit hashes, so that counting them is array work and a dictionary an array."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from pilah.records import Array

# Saved models hold these hashes: changing how they are made changes the stored format.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Grams:
    """The word n-grams of prepared texts, each as a hash. No n-gram spans two texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        split = [text.split() for text in texts]
        tokens = list(chain.from_iterable(split))
        digests = {word: blake2b(word.encode(), digest_size=8).digest() for word in set(tokens)}
        self.lengths = np.array([len(words) for words in split], dtype=np.intp)
        self.words = np.frombuffer(b"".join(map(digests.__getitem__, tokens)), dtype="<u8")
        self._rows = np.repeat(np.arange(len(split)), self.lengths)

    def count(self, lengths: Iterable[int], terms: Array | None = None) -> tuple[Array, Any]:
        """Sorted term hashes, and a sparse matrix of how often each text holds each.

        The terms are all n-grams of these lengths, unless they are given.
        """
        rows, hashes = map(np.concatenate, zip(*map(self._of_length, lengths), strict=True))
        if terms is None:
            terms, columns = np.unique(hashes, return_inverse=True)
        else:
            columns = np.searchsorted(terms, hashes)
            known = columns < len(terms)
            known[known] = terms[columns[known]] == hashes[known]
            rows, columns = rows[known], columns[known]
        shape = (len(self.lengths), len(terms))
        return terms, sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)

    def wholes(self) -> Array:
        """The hash of each text as one n-gram. No text may be empty."""
        wholes = np.zeros(len(self.lengths), dtype=np.uint64)
        for length in np.unique(self.lengths):
            rows, hashes = self._of_length(length)
            whole = self.lengths[rows] == length
            wholes[rows[whole]] = hashes[whole]
        return wholes

    def _of_length(self, length: int) -> tuple[Array, Array]:
        starts = np.arange(len(self.words) - length + 1)
        starts = starts[self._rows[starts] == self._rows[starts + length - 1]]
        hashes = self.words[starts]
        for offset in range(1, length):
            hashes = hashes * _MULTIPLIER + self.words[starts + offset]
        return self._rows[starts], hashes
