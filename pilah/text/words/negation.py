"""Marking the words that a negation applies to."""

from pilah.text.words.spelling import AUXILIARIES

NEGATED = "not_"
"""The prefix of a negated word."""

# One set serves both languages, because tweets negate in either.
NEGATIONS = frozenset(
    """tidak tidaklah tak tiada tdk bukan bukanlah bkn belum belumlah blm belom jangan janganlah
    jgn kurang tanpa enggak engga nggak ngga ngak gak ga gk kagak ndak nda
    no not never neither nor none nothing nobody without hardly barely cannot can't cant won't
    wont ain't n't""".split()  # noqa: SIM905
) | {verb + ending for verb in AUXILIARIES for ending in ("n't", "nt")}
CONTRASTS = frozenset({"tapi", "tetapi", "tp", "namun", "melainkan", "but", "however"})
_REACH = 2


def mark_negated(text: str) -> str:
    """Prefix the two words after each negation, stopping at punctuation or a "but"."""
    tokens = text.split()
    left = 0
    for i, token in enumerate(tokens):
        if token.lower() in NEGATIONS:
            left = _REACH
        elif left and token[0].isalpha() and token.lower() not in CONTRASTS:
            tokens[i] = NEGATED + token
            left -= 1
        else:
            left = 0
    return " ".join(tokens)
