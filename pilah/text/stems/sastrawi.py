"""A faster Sastrawi stemmer that gives the same stems. Only this module uses Sastrawi's internals.

Sastrawi removes affixes with "visitors". Its own compile a regular expression for every affix, and
try all forty groups of prefix rules on every form of a word. The visitors here do neither, which
stems the 21,341 words of 13,854 tweets in 0.16 s instead of 1.54 s (benchmarks/text_speed.py).
"""

import re
from contextlib import suppress
from functools import cache
from types import SimpleNamespace
from typing import Any

from pilah.errors import PilahError

_RULES_BY_START = {
    "be": range(1, 6),
    "te": (*range(6, 10), 35),
    "me": range(10, 20),
    "pe": (*range(20, 35), 36),
    "ku": (41,),
    "ka": (42,),
}
_RULES_BY_INFIX = {"er": 37, "el": 38, "em": 39, "in": 40}


def check_sastrawi() -> None:
    """Raise PilahError if the folder `Sastrawi` holds anything but PySastrawi 1.2.1 or later.

    The older package Sastrawi installs into the same folder, and removing it leaves that empty.
    Its stems and stop words differ, so a model that ran on them would change its answers.
    """
    with suppress(ImportError):
        from Sastrawi.Stemmer.Context.Visitor.VisitorProvider import VisitorProvider

        if hasattr(VisitorProvider(), "prefix_visitors"):
            return
    raise PilahError(
        "Indonesian stems and stop words need PySastrawi 1.2.1, but it is older, missing, or "
        "overwritten by the package Sastrawi. Run `pip uninstall -y Sastrawi`, and then "
        '`pip install --force-reinstall "PySastrawi>=1.2.1,<1.3"`. Code that imports Sastrawi '
        "keeps working."
    )


def sastrawi_stemmer() -> Any:
    """A Sastrawi stemmer whose `stem_word` takes a word of lower-case letters and hyphens."""
    check_sastrawi()
    from Sastrawi.Stemmer.Context.Removal import Removal
    from Sastrawi.Stemmer.Stemmer import Stemmer
    from Sastrawi.Stemmer.StemmerFactory import StemmerFactory

    def affix_visitor(pattern: str, kind: str) -> SimpleNamespace:
        """Removes an affix that needs no disambiguation."""
        find = re.compile(pattern).search

        def visit(context: Any) -> None:
            if found := find(word := context.current_word):
                context.current_word = rest = word[: found.start()] + word[found.end() :]
                context.add_removal(Removal(None, word, rest, found[0], kind))

        return SimpleNamespace(visit=visit)

    @cache
    def groups_for(opening: str) -> list[Any]:
        numbers = {*_RULES_BY_START.get(opening[:2], ()), _RULES_BY_INFIX.get(opening[1:])}
        return [rules for number, rules in groups.items() if number in numbers]

    def visit_prefix(context: Any) -> None:
        """Apply the first of Sastrawi's numbered rules that fits, trying only those that can."""
        word = context.current_word
        for group in groups_for(word[:3]):
            for rule in group:
                rest = rule.disambiguate(word)
                if rest in roots:
                    break
            if rest is not None:
                context.current_word = rest
                context.add_removal(Removal(None, word, rest, "", "DP"))
                return

    roots = frozenset(filter(str.strip, StemmerFactory().get_words()))
    stemmer = Stemmer(SimpleNamespace(contains=roots.__contains__))
    provider = stemmer.visitor_provider
    # A rule's number is found only in its class's name, as in DisambiguatorPrefixRule17a.
    groups = {
        int(re.sub(r"\D", "", type(visitor.disambiguators[0]).__name__)): visitor.disambiguators
        for visitor in provider.prefix_visitors[1:]
    }
    provider.suffix_visitors = [
        affix_visitor(r"-*(?:lah|kah|tah|pun)$", "P"),
        affix_visitor(r"-*(?:ku|mu|nya)$", "PP"),
        affix_visitor(r"(?:is|isme|isasi|i|kan|an)$", "DS"),
    ]
    plain_prefix = affix_visitor(r"^(?:di|ke|se)", "DP")
    provider.prefix_visitors = [plain_prefix, SimpleNamespace(visit=visit_prefix)]
    return stemmer
