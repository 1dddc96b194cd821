"""The steps of text preprocessing, as a paper names them."""

from collections.abc import Mapping

from pilah.records import Schema, Setting
from pilah.reports.languages import _
from pilah.reports.terms import setting_name

_TOKENIZERS = {"tweet": "TweetTokenizer", "treebank": "Treebank", "toktok": "Toktok"}


def text_steps(settings: Mapping[str, Setting], schema: Schema) -> list[str]:
    """The steps that a trial with these settings takes, in the order in which they run."""
    text = {key.removeprefix("text."): value for key, value in settings.items()}
    tokenizer = _TOKENIZERS.get(str(text["tokenizer"]))
    stemmer = {
        "id": "Sastrawi",
        "en": "Porter",
        "mixed": _("Sastrawi for Indonesian, Porter for English"),
    }[schema.language]
    stop_words = {
        "drop": _("stop-word removal (sparing negations and other words that carry opinion)"),
        "drop-all": _("stop-word removal"),
    }
    last = [stop_words.get(str(text["stop_words"])), text["stem"] and f"stemming ({stemmer})"]
    steps = [
        _cleaning("links", text["links"]),
        _cleaning("mentions", text["mentions"]),
        _cleaning("hashtags", text["hashtags"]),
        text["lowercase"] and setting_name("lowercase"),
        setting_name("tokenizer") + (f" (NLTK {tokenizer})" if tokenizer else ""),
        *(text[key] and setting_name(key) for key in ("elongation", "slang", "negation")),
        _cleaning("numbers", text["numbers"]),
        _cleaning("emoji", "keep" if text["emoji"] else "drop"),
        _cleaning("punctuation", text["punctuation"]),
        *(last[::-1] if text["stem_first"] else last),
    ]
    return [str(step) for step in steps if step]


def _cleaning(kind: str, how: Setting) -> str | None:
    return {
        "drop": _("removal of {what}", what=setting_name(kind)),
        "mark": _("masking of {what}", what=setting_name(kind)),
        "word": _("removal of the # sign"),
    }.get(str(how))
