"""Running steps over many texts, working on each distinct word once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal, NamedTuple, Self

from pilah.text.words.negation import NEGATED


class TextStep(NamedTuple):
    """One change to a text.

    A step of the stage "text" is given whole texts. Any other is given what stands between two
    spaces, and may answer with nothing or with several tokens. Neighbours of one stage run as one,
    each on the last one's answer; the next stage splits that answer again.
    """

    name: str
    stage: Literal["text", "pieces", "spelling", "symbols", "words"]
    apply: Callable[[str], str]
    even_protected: bool = False


@dataclass(frozen=True)
class Chain:
    """Steps in order, and the lower-case words that they leave alone."""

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
                answer = _Answers(tuple(steps), self.protected).__getitem__
                done = [" ".join(filter(None, map(answer, text.split()))) for text in done]
        return done


class _Answers(dict[str, str]):
    """What one stage makes of each token, worked out when it is first asked for."""

    def __init__(self, steps: tuple[TextStep, ...], protected: frozenset[str]) -> None:
        self._all = [step.apply for step in steps]
        self._sparing = [step.apply for step in steps if step.even_protected]
        self._protected = protected
        self._after_negation = steps[0].stage in ("symbols", "words")

    def __missing__(self, token: str) -> str:
        negated = self._after_negation and token.startswith(NEGATED) and token != NEGATED
        text = token[len(NEGATED) :] if negated else token
        spared = self._protected and text.lower() in self._protected
        for apply in self._sparing if spared else self._all:
            text = apply(text)
        text = " ".join(text.split())
        self[token] = text = NEGATED + text if negated and text else text
        return text
