"""The profile of a text column: its common words, and how many of them a text usually has."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pilah.models.checks.ranges import FEWEST
from pilah.records import Array, Language
from pilah.text.language import language_of_text

_OPENING = 100
"""The characters of a text that are checked, which keeps the check cheap beside any model."""
_MOST_WORDS = 1_000
_MOST_TEXTS, _MOST_CHARACTERS = 10_000, 600
_COUNTED_TEXTS = 1_000
"""For drift, so many texts of a chunk stand for all of it."""
_MARKED_SHARE = 0.004
"""The share of texts like the training ones that each of the two rules may mark."""
_FEW_TEXTS, _FEW_SHARE = 15, 0.04
_LETTERS = bytes(c if c > 127 or chr(c).isalpha() else 32 for c in range(256))


@dataclass(frozen=True)
class TextProfile:
    """The common words of a text column in training, to notice texts made of unknown words."""

    words: tuple[str, ...]
    """Those that many different texts have, commonest first."""
    known_share: float
    """The share of a text's words that are usually among them."""
    surprise: float
    """A text is marked if the chance of having as few known words as it has is below this."""
    unknown_run: int
    """So is a text of more words than this, if none of them is known."""
    counts: tuple[int]
    """The training texts with less than half the usual share of known words."""

    @classmethod
    def of(cls, values: pd.Series, language: Language) -> Self:
        filled = values[values != ""]
        texts = filled.iloc[:: len(filled) // _MOST_TEXTS + 1].tolist()
        # Texts that open alike count once, so that copies of one do not make its words common.
        different = {b" ".join(_words(text)[:8]): text for text in texts}.values()
        uses = Counter(w for text in different for w in set(_words(text, _MOST_CHARACTERS)))
        ranked = sorted((-n, word) for word, n in uses.items() if n >= FEWEST)[:_MOST_WORDS]
        # A training text is judged as a new one would be: by what the other texts make known.
        least = -ranked[-1][0] if len(ranked) == _MOST_WORDS else FEWEST
        if language == "id":  # Tweets borrow so much English that it would pass for Indonesian.
            ranked = [(n, word) for n, word in ranked if language_of_text(word.decode()) == "id"]
        known, total = _known(texts, frozenset(word for n, word in ranked if -n > least))
        share = float(known.sum() / max(total.sum(), 1))
        few = 2 * known < share * total
        chances = np.sort(_chance_of_so_few(known[few], total[few], share))
        allowed = int(_MARKED_SHARE * len(texts))
        runs = np.sort(total[known == 0])[::-1]
        # A small file's few texts without a known word do not make such texts ordinary.
        allowed_runs = max(allowed, min(_FEW_TEXTS, int(_FEW_SHARE * len(texts))))
        return cls(
            tuple(word.decode() for _, word in ranked),
            share,
            float(chances[allowed]) if allowed < len(chances) else 1.0,
            int(runs[allowed_runs]) if allowed_runs < len(runs) else 0,
            (round(few.sum() * len(filled) / max(len(texts), 1)),),
        )

    def faults(self, cells: Any) -> Iterator[tuple[str, Array]]:
        """Each kind of fault that some of these typed cells have, and which cells have it."""
        texts = np.asarray(cells).tolist()
        known, total = _known(texts, self._vocabulary)
        if (few := 2 * known < self.known_share * total).any() or "" in texts:
            missing = np.array([not text for text in texts])
            yield "missing", missing
            unlikely = _chance_of_so_few(known, total, self.known_share) < self.surprise
            unlikely |= (known == 0) & (total > self.unknown_run)
            yield "unusual", few & unlikely & ~missing

    def describe(self, fault: str) -> str:
        return "is mostly unknown words"

    def count(self, cells: Any) -> tuple[int, Array]:
        """How many of these cells are filled, and their counterpart of `counts`."""
        filled = np.flatnonzero(cells != "")
        sample = cells.take(filled[:: len(filled) // _COUNTED_TEXTS + 1])
        known, total = _known(np.asarray(sample), self._vocabulary)
        few = np.count_nonzero(2 * known < self.known_share * total)
        return len(filled), np.array([round(few * len(filled) / max(len(known), 1))])

    def counted(self, index: int) -> str:
        """What the cells in one of the `counts` have in common."""
        return "is mostly unknown words"

    @cached_property
    def _vocabulary(self) -> frozenset[bytes]:
        return frozenset(word.encode() for word in self.words)


def _chance_of_so_few(known: Array, total: Array, share: float) -> Array:
    from scipy.special import bdtr  # Slow to import, and most rows never get this far.

    return bdtr(known, total, share)


def _words(text: str, characters: int = _OPENING) -> list[bytes]:
    """The runs of letters at the start of a text. Bytes are split several times faster."""
    return text[:characters].lower().encode().translate(_LETTERS).split()


def _known(texts: Iterable[str], vocabulary: frozenset[bytes]) -> tuple[Array, Array]:
    """Each text's known words and all its words. A text without letters is one unknown word."""
    known, total, is_known = [], [], vocabulary.__contains__
    for words in map(_words, texts):
        known.append(sum(map(is_known, words)))
        total.append(len(words) or 1)
    return np.array(known, dtype=int), np.array(total, dtype=int)
