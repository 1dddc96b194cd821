"""From raw texts to tokens."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from pilah.text import stages
from pilah.text.language import by_language
from pilah.text.settings import Preparation
from pilah.text.stems.stemming import STEMMERS
from pilah.text.steps import chain_of

__all__ = ["Preparation", "prepare", "trace", "traces"]


def prepare(texts: Iterable[str], preparation: Preparation) -> list[str]:
    """Each text's tokens, joined by single spaces. No text's tokens depend on the other texts."""
    texts = list(texts)
    prepared: dict[str, str] = {}
    for language, group in by_language(texts, preparation.grouping).items():
        prepared.update(zip(group, chain_of(preparation, language).run(group), strict=True))
        STEMMERS[language].save()
    return [prepared[text] for text in texts]


def trace(text: str, preparation: Preparation) -> list[tuple[str, str]]:
    """The name of each step that is switched on, with the text after it."""
    return traces([text], preparation)[0]


def traces(texts: Sequence[str], preparation: Preparation) -> list[list[tuple[str, str]]]:
    """The `trace` of each text."""
    found: dict[str, list[tuple[str, str]]] = {text: [] for text in texts}
    for language, group in by_language(texts, preparation.language).items():
        chain, results = chain_of(preparation, language), dict[Any, Any]()
        for done, step in enumerate(chain.steps, 1):
            rows = stages.run(replace(chain, steps=chain.steps[:done]), group, results)
            for text, after in zip(group, stages.as_texts(rows), strict=True):
                found[text].append((step.name, after))
    return [found[text] for text in texts]
