"""A few texts after each stage of a model's preprocessing, under the names that papers use."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal, TypeAlias

import numpy as np

from pilah.records import Array, Dataset
from pilah.spaces.steps import Step
from pilah.text.preparation import Preparation, traces

Stage: TypeAlias = Literal[
    "original",
    "cleaning",
    "case",
    "tokens",
    "spelling",
    "negation",
    "symbols",
    "stop words",
    "stems",
]

_STAGES: dict[str, Stage] = {
    "lowercase": "case",
    "tokens": "tokens",
    "negation": "negation",
    "stems": "stems",
    **dict.fromkeys(("protected words", "retweet mark", "unicode"), "cleaning"),
    **dict.fromkeys(("links", "mentions", "hashtags"), "cleaning"),
    **dict.fromkeys(("elongation", "your slang", "slang"), "spelling"),
    **dict.fromkeys(("numbers", "emoji", "punctuation"), "symbols"),
    **dict.fromkeys(("your stop phrases", "your stop words", "stop words"), "stop words"),
}
_EXAMPLES, _LOOKED_AT, _DRAWN = 3, 400, 5_000
_SHORTEST, _LONGEST = 30, 90
"""The characters of a text that reads well in a table."""


@dataclass(frozen=True)
class StagedText:
    """The text of the dataset's `row`: as it was read, and then after each stage."""

    row: int
    stages: tuple[tuple[Stage, str], ...]

    @property
    def changed_by(self) -> set[Stage]:
        return {stage for (_, old), (stage, new) in pairwise(self.stages) if new != old}


def staged_texts(dataset: Dataset, preparer: Step, rows: Sequence[int]) -> list[StagedText]:
    """These rows' texts through a candidate's step of text preparation."""
    texts = texts_for(dataset, preparer, np.array(rows, dtype=int))
    found = []
    for row, text, steps in zip(
        rows, texts, traces(texts, preparer.settings["preparation"]), strict=True
    ):
        runs = groupby(steps, lambda step: _STAGES[step[0]])
        after = [(stage, " ".join(list(run)[-1][1].split())) for stage, run in runs]
        found.append(StagedText(row, (("original", " ".join(text.split())), *after)))
    return found


def telling_texts(dataset: Dataset, preparer: Step, among: Array) -> list[StagedText]:
    """A few short texts that the stages visibly change, of different classes if that can be."""
    rows = np.random.default_rng(0).permutation(among)[:_DRAWN]
    rows = rows[np.sort(np.unique(dataset.twins[rows], return_index=True)[1])]
    lengths = np.array([len(text.strip()) for text in texts_for(dataset, preparer, rows)])
    misfit = np.abs(lengths - lengths.clip(_SHORTEST, _LONGEST))
    order = np.argsort(misfit, kind="stable")
    order = order[lengths[order] > 0]
    order = order[: np.clip((misfit[order] == 0).sum(), 4 * _EXAMPLES, _LOOKED_AT)]
    left = staged_texts(dataset, preparer, rows[order].tolist())
    chosen: list[StagedText] = []

    def merit(one: StagedText) -> tuple[bool, bool, int, int]:
        unshown = one.changed_by.difference(*(other.changed_by for other in chosen))
        own = dataset.targets[one.row]
        new_class = not any((dataset.targets[other.row] == own).all() for other in chosen)
        survives = bool(one.stages[-1][1])
        return survives, new_class, len(one.changed_by) + len(unshown), -len(one.stages[0][1])

    while left and len(chosen) < _EXAMPLES:
        chosen.append(max(left, key=merit))
        left.remove(chosen[-1])
    return chosen


def texts_for(dataset: Dataset, preparer: Step, rows: Array) -> list[str]:
    """The texts that this step of preparation is given for these rows."""
    return preparer.inputs[0].build(0).transform(dataset.features.iloc[rows]).tolist()


def step_names(preparation: Preparation) -> list[str]:
    """The names of the steps that are switched on, in order."""
    return [name for name, _ in traces([""], preparation)[0]]
