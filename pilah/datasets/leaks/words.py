"""Words that give the label away, such as the hashtag by which each text was collected."""

import unicodedata
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import bdtrc

from pilah import cells
from pilah.records import Array

_MOST_ROWS, _MOST_CHARACTERS, _RICH_VOCABULARY, _MARGIN = 3000, 600, 300, 5


def giveaways(texts: pd.Series, codes: Array) -> tuple[tuple[str, ...], bool]:
    """The words that alone determine the label, and whether the texts can do without them.

    A plain word must be in nearly every text of one class and in next to no other, and such
    words must together give the label. Hashtags and emoji need only be mostly right, if they
    are in three texts in ten.
    """
    rows = np.random.default_rng(0).permutation(len(texts))[:_MOST_ROWS]
    codes, edge = codes[rows], _MOST_CHARACTERS // 2
    # A tag stands at one end of a text.
    ends = (
        t if len(t) <= _MOST_CHARACTERS else f"{t[:edge]} {t[-edge:]}" for t in texts.iloc[rows]
    )
    tokens = [[*dict.fromkeys(cells.TOKEN.findall(text.casefold()))] for text in ends]
    positions, words = pd.factorize(np.array([*chain.from_iterable(tokens)], object), sort=True)
    starts = np.cumsum([0, *map(len, tokens)])
    held = sparse.csr_matrix((np.ones(len(positions)), positions, starts), (len(rows), len(words)))
    common = np.flatnonzero(np.bincount(positions) >= 3)
    held, sizes = held[:, common].tocsc(), np.bincount(codes)
    counts = (
        held.T @ sparse.csr_matrix((np.ones(len(rows)), (np.arange(len(rows)), codes)))
    ).toarray()
    if not len(common) or (sizes > 0).sum() < 2:
        return (), True
    meant, right, total = counts.argmax(axis=1), counts.max(axis=1), counts.sum(axis=1)
    odds = bdtrc(right - 1, total.astype(int), sizes[meant] / len(rows)) * len(common)

    marked = np.array([*map(_is_tag, words[common])])
    others = (total - right) / (len(rows) - sizes[meant])
    tags = marked & (right >= 0.85 * total) & (right >= 0.05 * sizes[meant]) & (odds < 1e-4)
    tags &= others < 0.25 * right / sizes[meant]
    plain = (right >= 0.98 * total) & (right >= 0.9 * sizes[meant]) & (odds < 1e-6)

    # Texts without such a word are given the commonest class among them.
    bare = np.asarray(held[:, tags | plain].sum(axis=1)).ravel() == 0
    mistakes = bare.sum() - np.bincount(codes[bare], minlength=1).max()
    if mistakes <= 0.05 * (len(rows) - sizes.max()) and (tags | plain).any():
        found = tags | plain
    else:
        found = tags & (np.mean(held[:, tags].sum(axis=1) > 0) >= 0.3)
    # A plain word amid the others is what the texts are about. At one end it is a stamp.
    stamps = {word for word in words[common[found]] if not _is_tag(word)}
    margins = slice(_MARGIN), slice(-_MARGIN, None)
    marginal = max(sum(len(stamps.intersection(own[m])) for own in tokens) for m in margins)
    stamped = marginal >= 0.9 * total[np.isin(words[common], [*stamps])].sum()
    rich = sum(map(str.isalpha, words)) >= _RICH_VOCABULARY
    return tuple(words[common[found]]), not stamps or bool(stamped and rich)


def _is_tag(word: str) -> bool:
    return (word[0] in "#:;=" and len(word) > 1) or unicodedata.category(word[0]) == "So"
