"""Running steps over many texts, working on each distinct word once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

from pilah.text import stages


class TextStep(NamedTuple):
    """One named change to a text, such as lower-casing or stemming.

    In the stage "text", `apply` is given a whole text, and in "rows" the `Sequences` of all texts.
    In any other stage it is given one token, and returns none, one or several. Consecutive steps of
    one stage are applied to a token in turn, and the result is split into tokens again before the
    next stage. Only a step with `even_protected` changes the user's protected words.
    """

    name: str
    stage: Literal["text", "rows", "pieces", "spelling", "symbols", "words"]
    apply: Callable[[Any], Any]
    even_protected: bool = False


@dataclass(frozen=True)
class Chain:
    """Text preparation steps in order, with the protected words (in lower case) that they skip."""

    steps: tuple[TextStep, ...]
    protected: frozenset[str]

    def then(self, *steps: TextStep) -> Self:
        return replace(self, steps=self.steps + steps)

    def run(self, texts: Sequence[str]) -> list[str]:
        """Each text's tokens after all steps, joined by single spaces."""
        return stages.as_texts(stages.run(self, list(texts)))
