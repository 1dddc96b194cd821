"""Judged rows as a weighted sample, which can be scored with rows added or left out."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from pilah.evaluation.metrics import Metric
from pilah.records import Array, Predictions

_FEWEST_PARTS, _MOST_PARTS = 200, 2_000
_BATCH_COUNTS = 1_000_000


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows, each with its true classes, its predictions and the number of times that it counts."""

    metric: Metric
    truth: Array
    sides: tuple[Predictions, ...]
    """One model's predictions, and perhaps those of a rival, whose score is subtracted."""
    counts: Array

    @classmethod
    def of(cls, metric: Metric, truth: Array, sides: tuple[Predictions, ...]) -> tuple[Self, Array]:
        """The sample, and each row's position in it. Rows that score alike share a position."""
        first = positions = np.arange(len(truth))
        if not metric.needs_probabilities:
            sides = tuple(Predictions(side.predicted) for side in sides)
            outcomes = pd.DataFrame(np.hstack([truth, *(side.predicted for side in sides)]))
            hashes = pd.util.hash_pandas_object(outcomes, index=False).to_numpy()
            _, first, positions = np.unique(hashes, return_index=True, return_inverse=True)
        kept = tuple(side[first] for side in sides)
        return cls(metric, truth[first], kept, np.bincount(positions)), positions

    def plus(self, truth: Array, sides: tuple[Predictions, ...], count: int) -> Self:
        """The sample with these rows at its end, each counting `count` times."""
        return replace(
            self,
            truth=np.concatenate([self.truth, truth]),
            sides=tuple(map(joined, self.sides, sides)),
            counts=np.concatenate([self.counts, np.full(len(truth), count)]),
        )

    def score(self) -> float:
        return float(self.scores(self.counts[None])[0])

    def scores_with_each(self, rows: Array, change: int) -> Array:
        """The score when one of these rows counts `change` times more, for each of them in turn."""
        counts = np.tile(self.counts, (len(rows), 1))
        counts[np.arange(len(rows)), rows] += change
        return self.scores(counts)

    def jackknife(self, positions: Array, group_ids: Array) -> tuple[float, float]:
        """The variance and the bias of the score, found by leaving out one group at a time.

        `positions` and `group_ids` give, for each judged row, its place in the sample and its
        group, numbered from zero. Where groups are many, random parts of them are left out instead.
        """
        affordable = _BATCH_COUNTS // len(self.truth) if self.metric.formula else 0
        n_parts = np.clip(affordable, _FEWEST_PARTS, _MOST_PARTS)
        parts = np.random.default_rng(0).permutation(group_ids.max() + 1)[group_ids] % n_parts
        if not parts.any():
            return 0.0, 0.0
        counts = np.tile(self.counts.astype(np.int32), (parts.max() + 1, 1))
        np.subtract.at(counts, (parts, positions), np.int32(1))
        # Without its only rows of a class, a ROC area is undefined, which says nothing of spread.
        moves = np.nan_to_num(self.scores(counts) - self.score())
        return (len(moves) - 1) * moves.var(), (len(moves) - 1) * moves.mean()

    def scores(self, counts: Array) -> Array:
        """The score for each set of counts, given as (sets, rows)."""
        size = max(1, _BATCH_COUNTS // len(self.truth))
        batches = np.split(counts, range(size, len(counts), size))
        ours, *rival = (
            np.concatenate([self.metric.of_resamples(self.truth, side, b) for b in batches])
            for side in self.sides
        )
        return ours - sum(rival)


def joined(first: Predictions, second: Predictions) -> Predictions:
    """The first predictions, and then the second."""
    predicted = np.concatenate([first.predicted, second.predicted])
    if first.probabilities is None or second.probabilities is None:
        return Predictions(predicted)
    return Predictions(predicted, np.concatenate([first.probabilities, second.probabilities]))
