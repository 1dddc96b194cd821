"""What scraping and social media leave in a text: entities, links, mentions and hashtags."""

import html
import re
import unicodedata

from pilah.text.words.tokens import ADDRESS, PICTURE

_SLICE = 500
"""Unicode normalisation is quadratic on a run of accents, so it gets no more than this at once."""

_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]{2,8});")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\ud800-\udfff\ufffd]")
_INVISIBLE = re.compile(
    r"[\xad\u200c\u200e\u200f\u202a-\u202e\u2060-\u2069\ufe0e\ufe0f\ufeff]"
    rf"|\u200d(?!{PICTURE})"
)
_QUOTE = re.compile("[‘’]")
# Published collections replace links and handles with a word in brackets.
_LINK = re.compile(rf"{ADDRESS}|(?i:[\[<](?:url|link)[\]>])")
_MENTION = re.compile(rf"({ADDRESS})|(?<!\w)@\w+|(?i:[\[<]user(?:name)?[\]>])")
_HASHTAG = re.compile(rf"({ADDRESS})|#(\w+)")
# Elsewhere, and before a number, RT is an Indonesian neighbourhood.
_RETWEET = re.compile(r"\A\s*RT\b(?!\s*[\d/]):?|\bRT:?\s*(?=@|[\[<]user)", re.IGNORECASE)


def normalize(text: str) -> str:
    """Decode HTML entities, make decorative letters plain and remove invisible characters."""
    if "&" in text:
        text = _ENTITY.sub(lambda found: html.unescape(f"&{found[1]};"), text)
    if text.isascii() and text.isprintable():
        return text
    text = _QUOTE.sub("'", _INVISIBLE.sub("", _CONTROL.sub(" ", text)))
    slices = (text[start : start + _SLICE] for start in range(0, len(text), _SLICE))
    return "".join(unicodedata.normalize("NFKC", part) for part in slices)


def replace_links(text: str, placeholder: str) -> str:
    return text if text.isalnum() else _LINK.sub(f" {placeholder} ", text)


def replace_mentions(text: str, placeholder: str) -> str:
    if "@" not in text and "[" not in text and "<" not in text:
        return text
    return _MENTION.sub(lambda found: found[1] or f" {placeholder} ", text)


def replace_hashtags(text: str, keep_word: bool) -> str:
    if "#" not in text:
        return text
    return _HASHTAG.sub(lambda found: found[1] or (f" {found[2]} " if keep_word else " "), text)


def without_retweet_mark(text: str) -> str:
    return _RETWEET.sub(" ", text) if "rt" in text.lower() else text
