"""The choices that turn a raw text into tokens."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args

from pilah.errors import unknown
from pilah.records import Language, WordLists

Treatment = Literal["keep", "mark", "drop"]
Tokenizer = Literal["regex", "tweet", "treebank", "toktok"]


@dataclass(frozen=True)
class Preparation:
    """The settings that turn a raw text into tokens: cleaning, slang, stop words and stemming.

    Pass one to `prepare` or `trace`. docs/text.md describes each setting.
    """

    language: Language = "id"
    lowercase: bool = True
    links: Treatment = "mark"
    mentions: Treatment = "mark"
    hashtags: Literal["keep", "word", "drop"] = "word"
    numbers: Treatment = "keep"
    punctuation: Literal["keep", "drop"] = "keep"
    emoji: bool = True
    elongation: bool = True
    slang: bool = False
    tokenizer: Tokenizer = "regex"
    stop_words: Literal["keep", "drop", "drop-all"] = "keep"
    stem: bool = False
    stem_first: bool = False
    negation: bool = False
    lists: WordLists = field(default_factory=WordLists)

    @property
    def grouping(self) -> Language:
        """The language that texts are grouped by. One group will do if no step depends on it."""
        return self.language if self.slang or self.stem or self.stop_words != "keep" else "id"

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if getattr(self, name) not in allowed:
                raise unknown(f"{name} setting", getattr(self, name), allowed)


CHOICES: dict[str, tuple[Any, ...]] = {
    f.name: get_args(f.type) or (False, True) for f in fields(Preparation) if f.name != "lists"
}
"""The values that each setting allows."""

SKIPS: dict[str, dict[str, Any]] = {
    "links": {"links": "keep"},
    "mentions": {"mentions": "keep"},
    "hashtags": {"hashtags": "word"},
    "punctuation": {"punctuation": "keep"},
    "numbers": {"numbers": "keep"},
    "lowercase": {"lowercase": False},
    "elongation": {"elongation": False},
    "slang": {"slang": False},
    "stop-words": {"stop_words": "keep"},
    "stem": {"stem": False},
}
"""The steps that labelling can skip, with the settings that switch each off."""
