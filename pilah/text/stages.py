"""Running a chain's stages on arrays of integers, so that Python sees each distinct word once."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from pilah.text.sequences import Sequences
from pilah.text.words.negation import NEGATED, NEGATIONS, REACH, can_be_negated

if TYPE_CHECKING:
    from pilah.text.chain import Chain, TextStep

_Rows = list[str] | Sequences


def run(chain: Chain, rows: _Rows, results: dict[Any, Any] | None = None) -> _Rows:
    """The rows after all the chain's steps.

    Chains that are given the same texts and the same `results`, which start empty, run the steps
    that they begin with once between them.
    """

    def once(key: tuple[Any, ...], compute: Callable[..., Any], *arguments: Any) -> Any:
        if results is None:
            return compute(*arguments)
        if (found := results.get(key)) is None:
            found = results[key] = compute(*arguments)
        return found

    done: tuple[Any, ...] = (chain.protected,)
    for stage, steps in groupby(chain.steps, lambda step: step.stage):
        if stage in ("text", "rows"):
            for step in steps:
                rows = once(done := (*done, step), _applied_to_rows, step, rows)
            continue
        words = once(done := (*done, stage), as_words, rows)
        tokens, negated = _unmarked(words.symbols, stage)
        protected = _among(tokens, chain.protected)
        for step in steps:
            tokens = once(done := (*done, step), _applied, step, tokens, protected)
        rows = once(done := (*done, None), words.replaced, _marked(tokens, negated))
    return rows


@cache
def given(function: Callable[[str, Any], str], setting: object) -> Callable[[str], str]:
    """The same function for the same setting, so that chains which begin alike have equal steps."""
    return lambda text: function(text, setting)


def mark_negated(words: Sequences) -> Sequences:
    """Prefix the two words after each negation, stopping at punctuation or a "but"."""
    negates = np.array([word.lower() in NEGATIONS for word in words.symbols], dtype=bool)
    at = np.flatnonzero(negates[words.codes])
    symbols, codes = list(words.symbols), words.codes.copy()
    row_ends = (ends := words.lengths.cumsum())[ends.searchsorted(at, side="right")]
    for _ in range(REACH if len(at) else 0):
        inside = at + 1 < row_ends
        at, row_ends = at[inside] + 1, row_ends[inside]
        following, which = np.unique(words.codes[at], return_inverse=True)
        found = [words.symbols[code] for code in following.tolist()]
        marked = np.array([can_be_negated(word) for word in found], dtype=bool)[which]
        at, row_ends = at[marked], row_ends[marked]
        codes[at] = len(symbols) + which[marked]
        symbols += [NEGATED + word for word in found]
    return Sequences(symbols, codes, words.lengths)


def as_words(rows: _Rows) -> Sequences:
    return Sequences.of_words(rows) if isinstance(rows, list) else rows


def as_texts(rows: _Rows) -> list[str]:
    return rows if isinstance(rows, list) else rows.joined()


def _applied_to_rows(step: TextStep, rows: _Rows) -> _Rows:
    if step.stage == "rows":
        return step.apply(as_words(rows))
    return list(map(step.apply, as_texts(rows)))


def _applied(step: TextStep, tokens: list[str], protected: list[int]) -> list[str]:
    changed = list(map(step.apply, tokens))
    for i in () if step.even_protected else protected:
        changed[i] = tokens[i]
    return changed


def _unmarked(tokens: list[str], stage: str) -> tuple[list[str], list[int]]:
    """The tokens without the mark of negation, and the positions of those that had it."""
    if stage not in ("symbols", "words"):
        return tokens, []
    negated = [
        i for i, t in enumerate(tokens) if NEGATED in t and t.removeprefix(NEGATED) not in (t, "")
    ]
    tokens = list(tokens)
    for i in negated:
        tokens[i] = tokens[i].removeprefix(NEGATED)
    return tokens, negated


def _marked(tokens: list[str], negated: list[int]) -> list[str]:
    tokens = list(tokens)
    for i in negated:
        tokens[i] = NEGATED + token if (token := tokens[i].strip()) else ""
    return tokens


def _among(tokens: list[str], words: frozenset[str]) -> list[int]:
    return [i for i, token in enumerate(tokens) if token.lower() in words] if words else []
