"""The words that negate, and those that a negation applies to."""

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
REACH = 2


def can_be_negated(word: str) -> bool:
    return word[0].isalpha() and word.lower() not in NEGATIONS and word.lower() not in CONTRASTS
