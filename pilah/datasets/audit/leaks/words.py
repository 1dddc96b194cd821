"""Words that give the label away, such as the hashtag by which each text was collected."""

import unicodedata
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import bdtrc

from pilah import cells
from pilah.records import Array

_MOST_ROWS, _EDGE_CHARACTERS, _RICH_VOCABULARY = 3000, 300, 300
_MARGINS = slice(2), slice(-2, None), slice(5), slice(-5, None)


def giveaways(texts: pd.Series, codes: Array) -> tuple[tuple[str, ...], bool]:
    """The words that give the label away, and whether the texts can do without them.

    They can without tags, and without words that are stamped on one end of otherwise varied
    texts. A word amid the others is what the texts are about.
    """
    rows = np.random.default_rng(0).permutation(len(texts))[:_MOST_ROWS]
    tokens = [cells.TOKEN.findall(_ends(text).casefold()) for text in texts.iloc[rows]]
    anywhere = _WordCounts(tokens, codes[rows])
    tags, words = anywhere.tags(), anywhere.determining(0.98)
    margins = (_WordCounts([own[margin] for own in tokens], codes[rows]) for margin in _MARGINS)
    if stamps := [word for counts in margins for word in counts.determining(0.93)]:
        rich = sum(map(str.isalpha, anywhere.vocabulary)) >= _RICH_VOCABULARY
        return tuple(dict.fromkeys([*stamps, *tags])), rich or all(map(_is_tag, stamps))
    return (tags, True) if tags else (words, all(map(_is_tag, words)))


class _WordCounts:
    """How often each word occurs in each class."""

    def __init__(self, tokens: Sequence[Sequence[str]], codes: Array) -> None:
        distinct = [set(own) for own in tokens]
        flat = np.array([*chain.from_iterable(distinct)], dtype=object)
        positions, self.vocabulary = pd.factorize(flat, sort=True)
        starts, shape = np.cumsum([0, *map(len, distinct)]), (len(codes), len(self.vocabulary))
        held = sparse.csr_matrix((np.ones(len(flat)), positions, starts), shape)
        common = np.flatnonzero(np.bincount(positions) >= 3)
        self.words, self.held, self.codes = self.vocabulary[common], held[:, common].tocsc(), codes
        classes = sparse.csr_matrix((np.ones(len(codes)), (np.arange(len(codes)), codes)))
        counts = (self.held.T @ classes).toarray().astype(int)
        own, total = counts.max(axis=1), counts.sum(axis=1)
        sizes = np.bincount(codes)[counts.argmax(axis=1)]
        # Each word stands for the class in which it occurs most.
        self.precision, self.recall = own / total, own / sizes
        self.elsewhere = (total - own) / np.maximum(len(codes) - sizes, 1)
        self.odds = bdtrc(own - 1, total, sizes / len(codes)) * len(common)

    def tags(self) -> tuple[str, ...]:
        """Hashtags and emoji that mostly name the class, if three texts in ten have one."""
        found = np.array([*map(_is_tag, self.words)], dtype=bool) & (self.odds < 1e-4)
        found &= (self.precision >= 0.85) & (self.recall >= np.maximum(0.05, 4 * self.elsewhere))
        return tuple(self.words[found]) if self._with_any(found).mean() >= 0.3 else ()

    def determining(self, precision: float) -> tuple[str, ...]:
        """Words that nearly every text of a class has and few others, if they give the label."""
        found = (self.precision >= precision) & (self.recall >= 0.9) & (self.odds < 1e-6)
        # Texts without such a word are given the commonest class among them.
        bare = np.bincount(self.codes[~self._with_any(found)], minlength=1)
        guessing = len(self.codes) - np.bincount(self.codes).max()
        return tuple(self.words[found]) if bare.sum() - bare.max() <= 0.05 * guessing else ()

    def _with_any(self, words: Array) -> Array:
        return np.asarray(self.held[:, words].sum(axis=1)).ravel() > 0


def _ends(text: str) -> str:
    short = len(text) <= 2 * _EDGE_CHARACTERS
    return text if short else f"{text[:_EDGE_CHARACTERS]} {text[-_EDGE_CHARACTERS:]}"


def _is_tag(word: str) -> bool:
    return (word[0] in "#:;=" and len(word) > 1) or unicodedata.category(word[0]) == "So"
