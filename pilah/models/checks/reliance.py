"""Which columns a model relies on, measured by erasing them from a sample of its training rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pilah.models.checks.profile import gaps_of, next_to_none
from pilah.models.model import Model
from pilah.records import Array, Dataset

SAMPLE_ROWS = 160

_GROUPS = 40
_MOST_CELLS, _FEWEST_ROWS = 100_000, 40
"""A very wide table's sample has fewer rows, down to this many."""
_LEAST_CHANGE, _ENOUGH_CHANGE = 0.04, 0.1
"""A model relies on a column if erasing it changes enough, or at least half of what erasing the
most important column does. From the least change upwards, a quarter of that will do."""


def reliance_of(model: Model, data: Dataset, rows: int = SAMPLE_ROWS) -> dict[str, float]:
    """By column: 1 or more if the model relies on it, and otherwise less.

    Texts and categories that often have gaps are left out, because no fault in one stops an answer.
    """
    used = {name for member in model.members for name in member.columns}
    names = [
        name
        for name, values in data.features.items()
        if name in used and (values.dtype.kind == "f" or next_to_none(gaps_of(values), len(data)))
    ]
    if len(used) == 1 or not names:
        return dict.fromkeys(names, 1.0)
    rows = min(rows, max(_MOST_CELLS // len(data.schema.columns), _FEWEST_ROWS))
    eraser = _Eraser(model, data.features.iloc[_balanced_sample(data.targets, rows)])
    texts = data.schema.names("text")
    changes = eraser.changes([name for name in names if name not in texts])
    changes |= eraser.changes([name for name in names if name in texts])
    largest = max(changes.values())
    limit = min(max(largest / 4, _LEAST_CHANGE), _ENOUGH_CHANGE, largest / 2 or 1.0)
    return {name: round(change / limit, 3) for name, change in changes.items()}


def _balanced_sample(targets: Array, size: int) -> Array:
    """Rows from each class in turn, so that a column on which a rare class depends is noticed."""
    order = np.random.default_rng(0).permutation(len(targets))
    turns = [pd.Series(codes).groupby(codes).cumcount() for codes in targets[order].T]
    return order[np.argsort(np.min(turns, axis=0), kind="stable")[:size]]


class _Eraser:
    """Measures how a model's predictions for a sample change when columns are made missing."""

    def __init__(self, model: Model, sample: pd.DataFrame) -> None:
        self.model, self.sample = model, sample
        self.outputs: dict[str, Any] = {}
        self.whole = model.predict_typed(sample, self.outputs)

    def changes(self, names: Sequence[str]) -> dict[str, float]:
        """The change that erasing each column makes, between 0 and 1.

        A wide table's columns are erased in groups, and only a group that matters is divided.
        """
        count = min(len(names), _GROUPS)
        groups = [names[start::count] for start in range(count)]
        found: dict[str, float] = {}
        for group, change in zip(groups, self._tried(groups) if groups else (), strict=True):
            if len(group) > 1 and change >= _LEAST_CHANGE:
                found |= self.changes(group)
            else:
                found |= dict.fromkeys(group, change / len(group))
        return found

    def _tried(self, groups: Sequence[Sequence[str]]) -> list[float]:
        """A user's own pipeline may fail on a gap in any way, and then needs that column."""
        try:
            return self._erased(groups)
        except Exception:
            return [self._tried([group])[0] for group in groups] if groups[1:] else [1.0]

    def _erased(self, groups: Sequence[Sequence[str]]) -> list[float]:
        """For each group, the mean of two changes: in the classes, and in their probabilities."""
        again = np.tile(np.arange(len(self.sample)), len(groups))
        turn = np.repeat(np.arange(len(groups)), len(self.sample))
        turns = {name: index for index, group in enumerate(groups) for name in group}
        rows = self.sample.iloc[again].reset_index(drop=True)
        numbers = rows.select_dtypes("float")
        gaps = turn[:, None] == [turns.get(name, -1) for name in numbers]
        others = rows.drop(columns=numbers.columns)
        for name in others.columns.intersection(list(turns)):
            others[name] = others[name].mask(turn == turns[name], "")
        erased_numbers = pd.DataFrame(np.where(gaps, np.nan, numbers), columns=numbers.columns)
        rows = pd.concat([erased_numbers, others], axis=1)[rows.columns]
        kept = self.model.text_steps(without=turns)
        outputs = {key: self.outputs[key][again] for key in kept}
        erased, whole = self.model.predict_typed(rows, outputs), self.whole[again]
        assert erased.probabilities is not None and whole.probabilities is not None
        moved = np.abs(erased.probabilities - whole.probabilities).sum(axis=2) / 2
        change = (moved + (erased.predicted != whole.predicted)) / 2
        return change.reshape(len(groups), len(self.sample), -1).mean(axis=1).max(axis=1).tolist()
