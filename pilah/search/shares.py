"""The part that each finished trial is likely to have in a study's winner.

This reads out-of-fold scores, so it stands on the objective's side. The sampler gets only numbers.
"""

import math
from collections.abc import Sequence

import numpy as np

from pilah.ensembles.selection import best_encoder, shortlist
from pilah.models.features.columns import blank_rows
from pilah.records import Array, Trial
from pilah.search.objective import Objective
from pilah.spaces.space import Space

_MOST_SCORES = 8_000
"""The pool is fitted between two trials, so it sees only about this many scores of each member."""

_LEAST_ROWS = 200
_NEAR = 0.02
"""Where one trial wins alone, another's share falls by a factor of e for each such gap in score."""


class Shares:
    """Gives trials' shares by number. The same trials always get the same ones."""

    def __init__(self, objective: Objective, space: Space) -> None:
        self._objective, self._study = objective, objective.study
        self._pooled = any(ensemble.members == "shortlist" for ensemble in space.ensembles)
        self._weights: dict[int, float] = {}

    def __call__(self, trials: Sequence[Trial]) -> dict[int, float]:
        """Their weights in a pool of the shortlist, if the space has such an ensemble.

        Otherwise the best trial has a share of 1, and the best of each other family has less.
        """
        ranked = sorted(trials, key=lambda trial: trial.rank)
        within_bounds = shortlist(ranked, math.inf, self._study.goal.bounds)
        leaders = (within_bounds or shortlist(ranked, math.inf)) + best_encoder(ranked)
        if not self._pooled or len(leaders) < 2:
            scores = {trial.number: trial.score or 0.0 for trial in leaders}
            best = max(scores.values(), default=0.0)
            return {number: math.exp((score - best) / _NEAR) for number, score in scores.items()}
        numbers = sorted(trial.number for trial in leaders)
        if numbers != list(self._weights):
            self._weights = dict(zip(numbers, self._pool(numbers), strict=True))
        return self._weights

    def _pool(self, numbers: Sequence[int]) -> tuple[float, ...]:
        from pilah.ensembles.fitting import OutOfFoldScores, fit_heads

        study = self._study
        scores = [self._objective.raw_scores(number) for number in numbers]
        # A costly member may have predicted only the first folds.
        kept = self._sample(min(map(len, scores)), scores[0][0].size)
        rows = study.splits.predicted_rows[kept]
        features = study.dataset.features.iloc[rows]
        blank = np.array([blank_rows(features, study.candidate(n).columns) for n in numbers])
        stacked = np.array([member[kept] for member in scores])
        oof = OutOfFoldScores(stacked, blank, study.dataset.targets[rows])
        return fit_heads({"head": "pool"}, oof, study.goal, study.definition.seed).weights

    def _sample(self, n_rows: int, scores_per_row: int) -> Array:
        random = np.random.default_rng(self._study.definition.seed)
        return random.permutation(n_rows)[: max(_MOST_SCORES // scores_per_row, _LEAST_ROWS)]
