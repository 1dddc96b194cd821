"""Informal spellings: drawn-out words and slang."""

import re
from collections.abc import Mapping
from functools import cache

from pilah.text.language import SingleLanguage

_RUN = re.compile(r"([^\W\d_])\1{2,}", re.IGNORECASE)
_DOUBLED = frozenset(
    """maaf saat taat manfaat allah alhamdulillah all been better book cool feel food free good
    happy hell hello keep kill less look miss need off poor pretty really see sleep small soon
    sorry still sweet too tool week well will""".split()  # noqa: SIM905
)
"""Words that people draw out at a letter which is double anyway."""
_ROMAN = re.compile(r"[xvl]*iii|xxx[xvi]*", re.IGNORECASE)

_ENGLISH_SLANG = {
    "ain't": "is not",
    "can't": "can not",
    "cannot": "can not",
    "cant": "can not",
    "won't": "will not",
    "wont": "will not",
    "gonna": "going to",
    "wanna": "want to",
    "idk": "i do not know",
    "imo": "in my opinion",
    "tbh": "to be honest",
    "btw": "by the way",
    "bc": "because",
    "cuz": "because",
    "gr8": "great",
    "luv": "love",
    "pls": "please",
    "plz": "please",
    "ppl": "people",
    "tho": "though",
    "thx": "thanks",
    "u": "you",
    "ur": "your",
}
AUXILIARIES = "are could did do does had has have is must need should was were would".split()  # noqa: SIM905


def shorten(word: str) -> str:
    """Undo the drawing out of a word: "bangeeet" is "banget", and "maaaaf" is "maaf"."""
    if not _RUN.search(word) or not word.replace("-", "").isalpha():
        return word
    if _RUN.fullmatch(word) or _ROMAN.fullmatch(word):  # PPP, AAA and VIII are spelled so.
        return word
    doubled = _RUN.sub(r"\1\1", word)
    return doubled if doubled.lower() in _DOUBLED else _RUN.sub(r"\1", word)


@cache
def slang_of(language: SingleLanguage) -> Mapping[str, str]:
    """Lower-case slang with its standard form: for Indonesian, the kamus alay."""
    if language == "id":
        from indoNLP.preprocessing import SLANG_DATA

        return SLANG_DATA
    negative = {verb + ending: f"{verb} not" for verb in AUXILIARIES for ending in ("n't", "nt")}
    return _ENGLISH_SLANG | negative
