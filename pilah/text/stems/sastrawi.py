"""Sastrawi's stemmer, with its dictionary, rules and order of rules, but without its waste.

As published, it compiles a new regular expression for every affix that it removes, and tries all
forty groups of prefix rules on every form of a word. These visitors do neither.
"""

import re
from typing import Any

from Sastrawi.Stemmer.Context.Removal import Removal
from Sastrawi.Stemmer.Context.Visitor.VisitorProvider import VisitorProvider
from Sastrawi.Stemmer.Stemmer import Stemmer
from Sastrawi.Stemmer.StemmerFactory import StemmerFactory

_RULES_BY_START = {
    "be": range(1, 6),
    "te": (*range(6, 10), 35),
    "me": range(10, 20),
    "pe": (*range(20, 35), 36),
    "ku": (41,),
    "ka": (42,),
}
_RULES_BY_INFIX = {"er": 37, "el": 38, "em": 39, "in": 40}


class _Roots:
    def __init__(self) -> None:
        self.contains = frozenset(filter(str.strip, StemmerFactory().get_words())).__contains__


class _Affix:
    """Removes an affix that needs no disambiguation."""

    def __init__(self, pattern: str, kind: str) -> None:
        self._find = re.compile(pattern).search
        self._kind = kind

    def visit(self, context: Any) -> None:
        word = context.current_word
        if found := self._find(word):
            context.current_word = rest = word[: found.start()] + word[found.end() :]
            context.add_removal(Removal(self, word, rest, found[0], self._kind))


class _PrefixRules:
    """Applies the first of Sastrawi's numbered rules that fits, trying only those that can."""

    def __init__(self, visitors: list[Any]) -> None:
        self._groups = {
            int(re.sub(r"\D", "", type(visitor.disambiguators[0]).__name__)): visitor.disambiguators
            for visitor in visitors
        }
        self._by_opening: dict[str, list[Any]] = {}

    def visit(self, context: Any) -> None:
        word = context.current_word
        for group in self._candidates(word[:3]):
            for rule in group:
                rest = rule.disambiguate(word)
                if context.dictionary.contains(rest):
                    break
            if rest is not None:
                context.current_word = rest
                context.add_removal(Removal(self, word, rest, "", "DP"))
                return

    def _candidates(self, opening: str) -> list[Any]:
        if opening not in self._by_opening:
            numbers = {*_RULES_BY_START.get(opening[:2], ()), _RULES_BY_INFIX.get(opening[1:])}
            self._by_opening[opening] = [g for n, g in self._groups.items() if n in numbers]
        return self._by_opening[opening]


def sastrawi_stemmer() -> Any:
    """A Sastrawi stemmer whose `stem_word` takes a word of lower-case letters and hyphens."""
    stemmer = Stemmer(_Roots())
    provider: VisitorProvider = stemmer.visitor_provider
    provider.suffix_visitors = [
        _Affix(r"-*(?:lah|kah|tah|pun)$", "P"),
        _Affix(r"-*(?:ku|mu|nya)$", "PP"),
        _Affix(r"(?:is|isme|isasi|i|kan|an)$", "DS"),
    ]
    provider.prefix_visitors = [
        _Affix(r"^(?:di|ke|se)", "DP"),
        _PrefixRules(provider.prefix_visitors[1:]),
    ]
    return stemmer
