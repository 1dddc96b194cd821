"""Detecting whether texts are Indonesian or English, by their commonest words."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, TypeAlias

from pilah.records import Language

SingleLanguage: TypeAlias = Literal["id", "en"]

_SAMPLE = 400
_OPENING = 600
"""The characters of a text that are looked at."""
_WORD_WORTH = 2
"""One common word counts as much as this many typical spellings, such as "meng" or "th"."""
_MINORITY = 0.05
"""The share of texts in the other language that makes a file mixed."""

# Neither list holds a word that is also common in the other language or its slang, such as "so".
_INDONESIAN = frozenset(
    """ada adalah agar aja akan aku anak anda apa apakah atau bagaimana bagus baik banget banyak
    baru belum berapa bgt biar bikin bisa buat bukan cuma dah dalam dan dapat dari deh dengan dgn
    di dia dong dulu emang enak ga gak gimana gitu gk gua gue gw hanya hari harus ini itu jadi
    jangan jd jg jika juga kalau kalo kami kamu kan kapan karena ke kenapa kita klo kok krn kurang
    lagi lah lebih mana masih mau mereka nggak nih nya oleh orang pada para pun saat saja sama
    sampai sangat saya sebagai sekali semua seperti setelah siapa sih sudah tak tapi tdk telah
    terus tidak tp udah untuk utk ya yang yg""".split()  # noqa: SIM905
)
_ENGLISH = frozenset(
    """about after all also and any are at be because been before but by can could did does for
    from had has have he her his how if into is it its just many more most much my not of on only
    or other our she should some than that the their them then there these they this those to too
    very was we were what when where which who why will with would you your""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[a-z]+")
_NOT_PROSE = re.compile(r"https?://\S+|[@#]\w+")
_INDONESIAN_SPELLING = re.compile(r"\b(?:meng|meny|peng|ber|ter)|(?:nya|an|ah|ak|uk|ang|[aiu])\b")
_ENGLISH_SPELLING = re.compile(r"th|sh|ch|ck|gh|wh|oo|ee|ou|tion|(?:ed|[^aeiou][sye])\b")


def language_of(texts: Sequence[str]) -> Language:
    """The language of a file, from a sample of its texts. Without any evidence, Indonesian."""
    texts = list(texts)
    sample = random.Random(0).sample(texts, min(len(texts), _SAMPLE))
    evidence = [_common_words(_prose(text)) for text in sample]
    # Only a text with no Indonesian to speak of votes for English: tweets borrow freely.
    votes = Counter("en" if en > 3 * id_ else "id" for id_, en in evidence if id_ or en > 1)
    if not votes:
        votes = Counter(map(language_of_text, sample))
    if min(votes["id"], votes["en"]) > _MINORITY * votes.total():
        return "mixed"
    return "en" if votes["en"] > votes["id"] else "id"


def language_of_text(text: str) -> SingleLanguage:
    """The language that most of one text is in. Its spelling counts when its words leave doubt."""
    prose = _prose(text)
    indonesian, english = _common_words(prose)
    if abs(indonesian - english) < _WORD_WORTH:
        indonesian = _WORD_WORTH * indonesian + len(_INDONESIAN_SPELLING.findall(prose))
        english = _WORD_WORTH * english + len(_ENGLISH_SPELLING.findall(prose))
    return "en" if english > indonesian else "id"


def by_language(texts: Sequence[str], language: Language) -> dict[SingleLanguage, list[str]]:
    """The distinct texts under the language that each is to be prepared in."""
    if language != "mixed":
        return {language: list(dict.fromkeys(texts))}
    groups: dict[SingleLanguage, list[str]] = {}
    for text in dict.fromkeys(texts):
        groups.setdefault(language_of_text(text), []).append(text)
    return groups


def _prose(text: str) -> str:
    return _NOT_PROSE.sub(" ", text[:_OPENING].lower())


def _common_words(prose: str) -> tuple[int, int]:
    words = set(_WORD.findall(prose))
    return len(words & _INDONESIAN), len(words & _ENGLISH)
