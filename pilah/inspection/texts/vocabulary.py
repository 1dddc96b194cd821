"""The commonest words of each class, as a word cloud shows them."""

from dataclasses import dataclass

import numpy as np

from pilah.models.features.counting import TermCounter
from pilah.models.features.preparation import TextPreparer
from pilah.records import Array, Dataset, WordLists
from pilah.text.preparation import Preparation
from pilah.text.words.negation import CONTRASTS, NEGATIONS
from pilah.text.words.stop_words import QUESTION_WORDS

_WORDS = 60
_MOST_ROWS, _MOST_CHARACTERS = 3_000, 3_000_000
"""At most so many texts of a class are counted, and fewer if all would hold more characters."""
_TYPICAL = 1.5
_CHAT = frozenset(
    """aja banget deh dong eh gua gue kak kalo kayak kok ku lo loh lu mah mu nih nya pas sih si tuh
    ya yah""".split()  # noqa: SIM905
)
"""Pronouns and particles of informal Indonesian, which its stop list lacks."""


@dataclass(frozen=True)
class CommonWord:
    """A word that so many counted `texts` of a class hold."""

    word: str
    texts: int
    typical: bool
    """Whether a clearly larger share of the class's texts hold it than of the other texts."""


def common_words(
    dataset: Dataset, rows: Array, lists: WordLists, most_classes: int
) -> dict[str, tuple[CommonWord, ...]]:
    """For each of the largest classes among these rows, its commonest words, which may be none.

    Words are lower-cased and their slang is replaced, but they are not stemmed. Stop words, links,
    mentions, numbers, punctuation and emoji are left out, and so are negations and question words
    unless they are typical of the class. Twins count once.
    """
    schema, names = dataset.schema, dataset.schema.names("text")
    rows = rows[np.unique(dataset.twins[rows], return_index=True)[1]]
    rows = np.random.default_rng(0).permutation(np.sort(rows))
    has = schema.has_outcomes(dataset.targets[rows])
    largest = np.argsort(-has.sum(axis=0), kind="stable")[:most_classes]
    length = sum(dataset.features[name].str.len().mean() for name in names) + 1
    each = int(np.clip(_MOST_CHARACTERS / length / len(largest), 20, _MOST_ROWS))
    # Rows of none of these classes are the only contrast for a label that most rows lack.
    wanted = np.c_[has[:, largest], ~has[:, largest].any(axis=1)]
    counted = (wanted & (wanted.cumsum(axis=0) <= each)).any(axis=1)
    features, has = dataset.features.iloc[rows[counted]], has[counted]

    preparation = Preparation(
        language=schema.language,
        links="drop",
        mentions="drop",
        numbers="drop",
        punctuation="drop",
        emoji=False,
        slang=True,
        stop_words="drop",
        lists=lists,
    )
    texts = [" ".join(cells) for cells in zip(*(features[name] for name in names), strict=True)]
    counter = TermCounter()
    present = counter.fit_transform(TextPreparer(preparation).transform(texts))
    words, everywhere = counter.get_feature_names_out(), present.getnnz(axis=0)
    meaningful = np.array([len(word) > 1 and word not in _CHAT for word in words])
    grammatical = np.isin(words, list(NEGATIONS | CONTRASTS | QUESTION_WORDS))

    found = {}
    for outcome in largest:
        own = has[:, outcome]
        inside = present[own].getnnz(axis=0)
        elsewhere = (everywhere - inside + 1) / max((~own).sum(), 1)
        typical = inside / max(own.sum(), 1) >= _TYPICAL * elsewhere
        inside *= meaningful & (typical | ~grammatical)
        found[schema.outcomes[outcome]] = tuple(
            CommonWord(words[i], int(inside[i]), bool(typical[i]))
            for i in np.argsort(-inside, kind="stable")[:_WORDS]
            if inside[i]
        )
    return found
