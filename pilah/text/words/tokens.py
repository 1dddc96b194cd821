"""Cutting a piece of text that holds no spaces into tokens, and telling their kinds apart."""

import re
from collections.abc import Callable
from functools import cache

from pilah.text.nltk_modules import nltk_module
from pilah.text.settings import Tokenizer

LINK, MENTION, NUMBER = "_link_", "_mention_", "_number_"
"""The placeholders. Every tokeniser reads each of them as one word."""

ADDRESS = r"(?i:https?://|\b(?:www\.|pic\.twitter\.com/|t\.co/|bit\.ly/))\S*"
PICTURE = r"[\u2300-\u23ff\u25fb-\u25fe\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]"
_TONED = rf"{PICTURE}[\U0001f3fb-\U0001f3ff]?"
_FLAG = r"[\U0001f1e6-\U0001f1ff]{2}"
_EMOTICON = r"(?:[:;=]['-]?[()DdPpv]|<3|-_-|\^_?\^)(?!\w)"
_EMOJI = rf"{_FLAG}|{_TONED}(?:\u200d{_TONED})*|{_EMOTICON}"
_LETTERS = r"[\w\u0300-\u036f\u064b-\u065f\u0670]+"
_WORD = rf"(?:(?<!\w)[#@])?{_LETTERS}(?:(?:[-']|(?<=\d)[.,:/](?=\d)){_LETTERS})*"

_TOKEN = re.compile(rf"{ADDRESS}|{_WORD}|{_EMOJI}|\.\.+|\S")
WORD_OR_EMOJI = rf"{ADDRESS}|{_WORD}|{_EMOJI}"
_MEANINGFUL = re.compile(WORD_OR_EMOJI)
_ONLY_EMOJI = re.compile(rf"({ADDRESS}|{_WORD})|{_EMOJI}")
_NUMERAL = re.compile(r"[-+]?\d+(?:[-.,:/]\d+)*")
_UNTOUCHED = re.compile(rf"{ADDRESS}|[#@]\w|{_EMOTICON}")

_FUSED = frozenset({"cannot", "gimme", "gonna", "gotta", "lemme", "wanna"})
"""The only runs of plain letters that one of NLTK's tokenisers splits."""
_PLAIN_FOR_TWEETS = re.compile(r' *(["(]?)([A-Za-z]{2,}(?:-[A-Za-z]+)*)([.,!?"]?) *')
"""Most other pieces are a word between single signs, which the tweet tokeniser just parts."""
_LONGEST_FOR_NLTK = 200
"""NLTK's patterns take quadratic time on some longer pieces, none of which is a word."""


def tokenize(text: str, tokenizer: Tokenizer) -> str:
    """The text's tokens, joined by spaces."""
    if text.isalpha() and text.isascii() and text.lower() not in _FUSED:
        return text
    if tokenizer == "regex" or len(text) > _LONGEST_FOR_NLTK:
        return " ".join(_TOKEN.findall(text))
    if tokenizer == "tweet" and (plain := _PLAIN_FOR_TWEETS.fullmatch(text)):
        return " ".join(filter(None, plain.groups()))
    return " ".join(_nltk(tokenizer)(text))


def without_punctuation(token: str) -> str:
    """The words and emoji in a token. Hyphens and apostrophes stay inside words."""
    if token.isalnum():
        return token
    return " ".join(part for part in _MEANINGFUL.findall(token) if part.strip("_-'"))


def without_emoji(token: str) -> str:
    return token if token.isalnum() else _ONLY_EMOJI.sub(lambda found: found[1] or " ", token)


def with_number_marked(token: str) -> str:
    return NUMBER if _NUMERAL.fullmatch(token) else token


def without_digits(token: str) -> str:
    """Nothing for a number, and "covid" for "covid-19". Links, tags and "<3" stay whole."""
    if token.isalpha() or _UNTOUCHED.match(token):
        return token
    return _NUMERAL.sub("", token).strip("-") if _NUMERAL.search(token) else token


@cache
def _nltk(tokenizer: str) -> Callable[[str], list[str]]:
    module = nltk_module(f"nltk.tokenize.{'casual' if tokenizer == 'tweet' else tokenizer}")
    known = {"tweet": "Tweet", "treebank": "TreebankWord", "toktok": "Toktok"}
    return getattr(module, f"{known[tokenizer]}Tokenizer")().tokenize
