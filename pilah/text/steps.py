"""The steps that a preparation asks for, in order."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial

from pilah.text import cleaning
from pilah.text.chain import Chain, TextStep
from pilah.text.language import SingleLanguage
from pilah.text.settings import Preparation
from pilah.text.stages import given, mark_negated
from pilah.text.stems.stemming import STEMMERS
from pilah.text.words import tokens
from pilah.text.words.phrases import Replacer
from pilah.text.words.spelling import shorten, slang_of
from pilah.text.words.stop_words import stop_words_of


@lru_cache(maxsize=32)
def chain_of(settings: Preparation, language: SingleLanguage) -> Chain:
    """The chain for texts in one language."""
    lists = settings.lists
    protected = frozenset(cleaning.normalize(" ".join(lists.protected)).lower().split())
    chain = Chain(tuple(_tokenizing(settings, protected)), protected)

    spelled = _prepared_entries([word for word, _ in lists.slang], chain)
    replacements = chain.run([replacement for _, replacement in lists.slang])
    own_slang = {old: new for old, new in zip(spelled, replacements, strict=True) if old}
    chain = chain.then(*_slang(settings, language, own_slang))

    own_stops = frozenset(filter(None, _prepared_entries(lists.stop_words, chain)))
    if phrases := {phrase: "" for phrase in own_stops if " " in phrase}:
        chain = chain.then(TextStep("your stop phrases", "text", Replacer(phrases)))
    if settings.negation:
        chain = chain.then(TextStep("negation", "rows", mark_negated))
    return chain.then(*_symbols(settings), *_words(settings, language, own_stops))


def _tokenizing(settings: Preparation, protected: frozenset[str]) -> Iterator[TextStep]:
    if odd := sorted((word for word in protected if not word.isalpha()), key=len, reverse=True):
        # Such a word as "C++" or "B.1.1.7" must stand alone before the tokeniser meets it.
        words = "|".join(map(re.escape, odd))
        pattern = re.compile(rf"(?<![^\s(\"'])(?:{words})(?![-']?\w)", re.IGNORECASE)
        yield TextStep("protected words", "text", partial(pattern.sub, r" \g<0> "))
    if settings.mentions == "drop" and "rt" not in protected:
        yield TextStep("retweet mark", "text", cleaning.without_retweet_mark)
    yield TextStep("unicode", "pieces", cleaning.normalize)
    if settings.links != "keep":
        link = tokens.LINK if settings.links == "mark" else ""
        yield TextStep("links", "pieces", given(cleaning.replace_links, link))
    if settings.mentions != "keep":
        mention = tokens.MENTION if settings.mentions == "mark" else ""
        yield TextStep("mentions", "pieces", given(cleaning.replace_mentions, mention))
    if settings.hashtags != "keep":
        word = settings.hashtags == "word"
        yield TextStep("hashtags", "pieces", given(cleaning.replace_hashtags, word))
    if settings.lowercase:
        yield TextStep("lowercase", "pieces", str.lower, even_protected=True)
    yield TextStep("tokens", "pieces", given(tokens.tokenize, settings.tokenizer))
    if settings.elongation:
        yield TextStep("elongation", "spelling", shorten)


def _slang(
    settings: Preparation, language: SingleLanguage, own: Mapping[str, str]
) -> Iterator[TextStep]:
    if own:
        yield TextStep("your slang", "text", Replacer(own))
    if settings.slang:
        chosen = set(" ".join(own.values()).lower().split())
        slang = {old: new for old, new in slang_of(language).items() if old not in chosen}
        yield TextStep("slang", "spelling", lambda word: slang.get(word.lower(), word))


def _symbols(settings: Preparation) -> Iterator[TextStep]:
    if settings.numbers == "mark":
        yield TextStep("numbers", "symbols", tokens.with_number_marked)
    if settings.numbers == "drop":
        yield TextStep("numbers", "symbols", tokens.without_digits)
    if not settings.emoji:
        yield TextStep("emoji", "symbols", tokens.without_emoji)
    if settings.punctuation == "drop":
        yield TextStep("punctuation", "symbols", tokens.without_punctuation)


def _words(
    settings: Preparation, language: SingleLanguage, own: frozenset[str]
) -> Iterator[TextStep]:
    stops = own
    if settings.stop_words != "keep":
        stops |= stop_words_of(language, sparing=settings.stop_words == "drop")
    stem = TextStep("stems", "words", STEMMERS[language].stem)
    if settings.stem and settings.stem_first:
        if own:  # They are listed unstemmed, so they would not match after stemming.
            yield _dropping("your stop words", own)
        yield stem
    if stops:
        yield _dropping("stop words", stops)
    if settings.stem and not settings.stem_first:
        yield stem


def _dropping(name: str, words: frozenset[str]) -> TextStep:
    return TextStep(name, "words", lambda word: "" if word.lower() in words else word)


def _prepared_entries(entries: Sequence[str], chain: Chain) -> list[str]:
    """A word list's entries after the chain's steps, so that they match the prepared texts.

    An entry becomes "" if it holds a protected word, a link or a mention. A listed link would
    otherwise match the placeholder of every link.
    """
    barred = chain.protected | {tokens.LINK, tokens.MENTION}
    met = [entry.lower() for entry in chain.run(entries)]
    return [entry if barred.isdisjoint(entry.split()) else "" for entry in met]
