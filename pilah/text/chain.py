"""Running steps over many texts, working on each distinct word once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import Literal, NamedTuple, Self

from pilah.text.words.negation import NEGATED


class TextStep(NamedTuple):
    """One named change to a text, such as lower-casing or stemming.

    In the stage "text", `apply` is given a whole text. In any other stage it is given one token,
    and returns none, one or several. Consecutive steps of one stage are applied to a token in turn,
    and the result is split into tokens again before the next stage. Only a step with
    `even_protected` changes the user's protected words.
    """

    name: str
    stage: Literal["text", "pieces", "spelling", "symbols", "words"]
    apply: Callable[[str], str]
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
        done = list(texts)
        for stage, steps in groupby(self.steps, lambda step: step.stage):
            if stage == "text":
                for step in steps:
                    done = list(map(step.apply, done))
            else:
                change = self._token_function(tuple(steps))
                done = [" ".join(filter(None, map(change, text.split()))) for text in done]
        return done

    def _token_function(self, steps: tuple[TextStep, ...]) -> Callable[[str], str]:
        """One stage's steps as a function of a token, computed once for each distinct token."""
        after_negation = steps[0].stage in ("symbols", "words")
        for_protected = [step for step in steps if step.even_protected]

        @cache
        def change(token: str) -> str:
            negated = after_negation and token.startswith(NEGATED) and token != NEGATED
            text = token.removeprefix(NEGATED) if negated else token
            for step in for_protected if text.lower() in self.protected else steps:
                text = step.apply(text)
            text = " ".join(text.split())
            return NEGATED + text if negated and text else text

        return change
