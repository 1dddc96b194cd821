"""A row's texts as the words that their writer typed, any of which can be deleted.

Explanations speak of these, and not of the stems or character n-grams that a model counts. A
negation stays with the word that it negates, since "not good" says nothing that either word does.
"""

import re
from collections.abc import Sequence

import numpy as np

from pilah.records import Array
from pilah.text.words.negation import NEGATIONS, can_be_negated
from pilah.text.words.tokens import WORD_OR_EMOJI

_WORD = re.compile(rf"({WORD_OR_EMOJI}|[?!])")
_BETWEEN = frozenset(
    """terlalu begitu sangat cukup terlampau pernah akan bisa dapat mau lagi
    a an the as be at all so too very that really quite even""".split()  # noqa: SIM905
)
"""A negation reaches past these, as in "not very good"."""
_SPACE = np.array(" ", dtype=object)


class Words:
    """The distinct words of one row's texts. Capitals make no difference between two words."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._pieces = [_pieces(text) for text in texts]
        self.spellings: dict[str, str] = {}
        """Each word in small letters, with how it was first written, in order of appearance."""
        for word in (word for pieces in self._pieces for word in pieces[1::2]):
            self.spellings.setdefault(word.lower(), word)

    def __len__(self) -> int:
        return len(self.spellings)

    def keeping(self, kept: Array) -> list[list[str]]:
        """For each text, a version for each line of `kept`, which is (versions, words) booleans.

        Punctuation stays. A text that loses everything is a space, so that it is not missing.
        """
        places = {word: place for place, word in enumerate(self.spellings)}
        keys = [line.tobytes() for line in kept]
        lines = {key: line for line, key in enumerate(keys)}
        distinct, versions = kept[list(lines.values())], []
        for pieces in self._pieces:
            stays = np.ones((len(distinct), len(pieces)), dtype=bool)
            stays[:, 1::2] = distinct[:, [places[word.lower()] for word in pieces[1::2]]]
            every, least = np.array(pieces, dtype=object), " " if any(pieces) else ""
            joined = ("".join(np.where(line, every, _SPACE).tolist()) for line in stays)
            texts = dict(zip(lines, (" ".join(text.split()) for text in joined), strict=True))
            versions.append([texts[key] or least for key in keys])
        return versions


def _pieces(text: str) -> list[str]:
    """The text cut into words, at the odd positions, and what lies between them."""
    cut = _WORD.split(text)
    pieces, negating = cut[:1], False
    for word, after in zip(cut[1::2], cut[2::2], strict=True):
        if negating and not pieces[-1].strip() and can_be_negated(word):
            pieces[-2:] = f"{pieces[-2]} {word}", after
            negating = word.lower() in _BETWEEN
        else:
            pieces += word, after
            negating = word.lower() in NEGATIONS
    return pieces
