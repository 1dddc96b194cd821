"""From raw texts to tokens."""

from collections.abc import Iterable
from dataclasses import replace

from pilah.text.language import by_language
from pilah.text.settings import Preparation
from pilah.text.stems.stemming import STEMMERS
from pilah.text.steps import chain_of

__all__ = ["Preparation", "prepare", "trace"]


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
    (language,) = by_language([text], preparation.language)
    chain = chain_of(preparation, language)
    return [
        (step.name, replace(chain, steps=chain.steps[:done]).run([text])[0])
        for done, step in enumerate(chain.steps, 1)
    ]
