"""One batch of texts, prepared in all the ways that a model needs."""

from collections import defaultdict
from typing import Any, Self

import numpy as np

from pilah.records import Array, Language
from pilah.text import stages
from pilah.text.language import SingleLanguage, by_language
from pilah.text.sequences import Sequences
from pilah.text.settings import Preparation
from pilah.text.stems.stemming import STEMMERS
from pilah.text.steps import chain_of


class RawTexts:
    """Texts to be prepared in several ways. Steps that those begin with alike are run once."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        self._groups: dict[Language, tuple[dict[SingleLanguage, list[str]], Array | None]] = {}
        self._results: dict[SingleLanguage | None, dict[Any, Any]] = defaultdict(dict)

    def __getitem__(self, rows: Array) -> Self:
        return type(self)([self._texts[row] for row in rows])

    def words(self, preparation: Preparation) -> Sequences:
        """Each text's tokens, as `prepare` finds them."""
        wanted = preparation.grouping
        if wanted not in self._groups:
            self._groups[wanted] = self._grouped(wanted)
        groups, order = self._groups[wanted]
        parts = []
        for language, group in groups.items():
            results = self._results[language if wanted == "mixed" else None]
            parts.append(
                stages.as_words(stages.run(chain_of(preparation, language), group, results))
            )
            STEMMERS[language].save()
        return parts[0] if order is None else Sequences.stacked(parts)[order]

    def _grouped(self, language: Language) -> tuple[dict[SingleLanguage, list[str]], Array | None]:
        """The distinct texts by language, and each text's place among them if that differs."""
        groups = by_language(self._texts, language) or {"id": []}
        if list(groups.values()) == [self._texts]:
            return groups, None
        ordered = (text for group in groups.values() for text in group)
        places = {text: place for place, text in enumerate(ordered)}
        return groups, np.array([places[text] for text in self._texts])
