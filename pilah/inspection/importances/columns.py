"""Permutation importance: how far the probability of a row's true class falls without a column.

A column that has nothing to do with the label is, in held-out rows, as good shuffled as not,
however much the model uses it. So a column is listed only if its fall passes a t-test, with
Bonferroni's correction for all the columns and classes.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from pilah.evaluation.splitters.groups import group_ids_of
from pilah.inspection.importances import ALPHA, FeatureImportance, HeldOut, Mean, largest
from pilah.inspection.probing import columns_read, has_encoder, probabilities
from pilah.records import Array, Dataset

SHUFFLES = 5

_Names: TypeAlias = tuple[str, ...]
"""Columns that are shuffled together."""

_ROWS, _ROWS_WITH_ENCODER, _FEWEST_A_CLASS = 1_500, 200, 10
_MOST_CELLS = 500_000
"""A very wide table's sample has fewer rows."""
_BLOCKS, _FINALISTS = 60, 16
_SMALL_CLASS = 30
"""Classes count equally in the overall list, but a smaller one counts only by its rows."""
_LEAST_FALL = 0.005
_ALIKE = 0.9
_CORRELATED_ROWS, _MOST_CORRELATED = 5_000, 2_000


def column_importances(parts: Sequence[HeldOut], dataset: Dataset) -> list[FeatureImportance]:
    """The telling columns of all classes together and, unless there are just two, of each.

    `dataset` shows which columns nearly repeat each other. A model of one column has no list.
    """
    model = parts[0].model
    columns = columns_read(model, "number", "category", "text")
    if len(columns) < 2:
        return []
    sample, units = _Sample(parts), _alike_together(dataset, columns)
    alpha = ALPHA / (len(units) * len(sample.lists))
    units = _finalists(sample, units)
    shuffled = np.array([sample.shuffled(units) for _ in range(SHUFFLES)])
    found = []
    for name in sample.lists:
        sure = []
        for place, names in enumerate(units):
            fall, by_chance = sample.fall(name, shuffled[:, place])
            doubted = replace(fall, error=max(fall.error, by_chance))
            if fall.value > max(doubted.margin(alpha), _LEAST_FALL):
                sure.append(fall.named(*names))
        found += largest(name, sure)
    return found


class _Sample:
    """Held-out rows, with no more than its share from any class."""

    def __init__(self, parts: Sequence[HeldOut]) -> None:
        self._random = np.random.default_rng(0)
        model = parts[0].model
        schema, size = model.schema, _ROWS_WITH_ENCODER if has_encoder(model) else _ROWS
        size = min(size, _MOST_CELLS // len(schema.columns))
        targets = np.concatenate([part.rows.targets for part in parts])
        order = self._random.permutation(len(targets))
        classes = pd.DataFrame(targets[order])
        turns = np.min([classes.groupby(label).cumcount() for label in classes], axis=0)
        size = max(size, _FEWEST_A_CLASS * len(schema.outcomes))
        chosen = np.sort(order[np.argsort(turns, kind="stable")[:size]])
        starts = np.cumsum([0, *(len(part.rows) for part in parts)])
        self._parts = [
            (part, own)
            for part, start, end in zip(parts, starts, starts[1:], strict=False)
            if len(own := chosen[(chosen >= start) & (chosen < end)] - start)
        ]
        self._groups = np.concatenate([group_ids_of(part.rows) for part in parts])[chosen]
        self._whole = self.shuffled([()])[0]

        has, labels = schema.has_outcomes(targets[chosen]), np.eye(len(schema.labels))
        balanced = has @ (1 / has.sum(axis=0).clip(min=_SMALL_CLASS))
        self.lists: dict[str | None, tuple[Array, Array]] = {
            None: (np.ones(len(has)) if schema.multilabel else balanced, labels.mean(axis=0))
        }
        """By class: the weight of each row in its list, and that of each label."""
        if schema.labels[1:] or len(schema.outcomes) > 2:
            each = zip(schema.outcomes, has.T, schema.outcome_codes[0], strict=True)
            self.lists |= {name: (own * 1.0, labels[i]) for name, own, i in each if own.any()}

    def shuffled(self, units: Sequence[_Names]) -> Array:
        """The true classes' probabilities with each unit shuffled, as (units, rows, labels)."""
        step = max(4 * _MOST_CELLS // self._parts[0][0].rows.features.shape[1] // len(units), 1)
        pieces = [
            self._shuffled(part, rows[start : start + step], units)
            for part, rows in self._parts
            for start in range(0, len(rows), step)
        ]
        return np.concatenate(pieces).swapaxes(0, 1)

    def fall(self, name: str | None, shuffled: Array) -> tuple[Mean, float]:
        """A class's mean fall, from one unit's probabilities as (shuffles, rows, labels).

        The second value is its standard error if the unit were noise. Where a rare value is absent
        from a class, its rows all fall alike, and only their shuffles show what chance can do.
        """
        weights, labels = self.lists[name]
        rows = weights > 0
        tried = np.concatenate([self._whole[None], shuffled])[:, rows] @ labels
        fall = Mean.of(tried[0] - tried[1:].mean(axis=0), weights[rows], self._groups[rows])
        variances = tried.var(axis=0, ddof=1) * (1 + 1 / len(shuffled))
        return fall, float(np.sqrt(weights[rows] ** 2 @ variances) / weights.sum())

    def _shuffled(self, part: HeldOut, rows: Array, units: Sequence[_Names]) -> Array:
        """As (rows, units, labels). A row's shuffled cells are those of another held-out row."""
        features = part.rows.features
        donors = self._random.integers(len(features), size=len(rows))
        turns = {name: turn for turn, names in enumerate(units) for name in names}

        def sources(names: pd.Index) -> Array:
            own_turn = np.arange(len(units))[:, None] == [turns.get(name, -1) for name in names]
            both = donors[:, None, None], rows[:, None, None]
            return np.where(own_turn, *both).reshape(len(rows) * len(units), len(names))

        # A wide table's numbers are taken all at once, since each column costs pandas much time.
        numbers, others = features.select_dtypes("float"), features.select_dtypes(exclude="float")
        table = np.take_along_axis(numbers.to_numpy(), sources(numbers.columns), axis=0)
        taken = zip(others.items(), sources(others.columns).T, strict=True)
        strings = pd.DataFrame({name: values.array.take(own) for (name, values), own in taken})
        varied = pd.concat([pd.DataFrame(table, columns=numbers.columns), strings], axis=1)
        proba = probabilities(part.model, varied)
        truth = np.repeat(part.rows.targets[rows], len(units), axis=0)[..., None]
        return np.take_along_axis(proba, truth, axis=2).reshape(len(rows), len(units), -1)


def _finalists(sample: _Sample, units: list[_Names]) -> list[_Names]:
    """The units that are worth shuffling repeatedly, judged by one shuffle each.

    A wide table's are shuffled in blocks, and only the blocks that matter most are divided.
    """
    while len(units) > _FINALISTS:
        count = min(len(units), _BLOCKS)
        blocks = [units[start::count] for start in range(count)]
        shuffled = sample.shuffled([sum(block, ()) for block in blocks])
        falls = [[sample.fall(name, own[None]) for name in sample.lists] for own in shuffled]
        promise = [round(max(fall.value - 2 * error for fall, error in own), 6) for own in falls]
        best = np.argsort(np.negative(promise), kind="stable")[:_FINALISTS]
        units = [unit for place in sorted(best) for unit in blocks[place]]
    return units


def _alike_together(dataset: Dataset, columns: list[str]) -> list[_Names]:
    """The columns, with those that nearly repeat each other in one unit.

    Shuffled alone, each would hide behind the other, and make rows that cannot occur. They are
    clustered by Spearman's correlation. Categories are numbered as they first appear, so that a
    code and its name get the same numbers.
    """
    texts = dataset.schema.names("text")
    cells = [name for name in columns if name not in texts]
    if not 2 <= len(cells) <= _MOST_CORRELATED:
        return [(name,) for name in columns]
    rows = np.random.default_rng(0).permutation(len(dataset))[:_CORRELATED_ROWS]
    table = dataset.features[cells].iloc[rows]
    coded = {name: table[name].factorize()[0] for name in cells if table[name].dtype.kind != "f"}
    ranks = table.assign(**coded).rank()
    scores = ((ranks - ranks.mean()) / ranks.std(ddof=0)).fillna(0).to_numpy()
    distances = (1 - np.abs(scores.T @ scores) / len(scores)).clip(min=0).round(6)
    clusters = fcluster(
        linkage(squareform(distances, checks=False), "complete"), 1 - _ALIKE, "distance"
    )
    together = pd.Series(cells).groupby(clusters, sort=False).agg(tuple)
    return [*together, *((name,) for name in columns if name in texts)]
