"""The part that each finished trial is likely to have in a study's winner.

This reads out-of-fold scores, so it stands on the objective's side. The sampler gets only numbers.
"""

import math
from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from pilah.ensembles.selection import best_encoder, shortlist
from pilah.evaluation.goal import Goal
from pilah.models.features.columns import blank_rows
from pilah.models.head import calibrated_log_proba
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
        """Their parts in a pool of the shortlist, if the space has such an ensemble.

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

    def _pool(self, numbers: Sequence[int]) -> list[float]:
        """The members' shares. Several labels count as one, so that they take no longer."""
        from pilah.ensembles.fitting import OutOfFoldScores, fit_heads

        study, schema = self._study, self._study.definition.schema
        scores = [self._objective.raw_scores(number) for number in numbers]
        # A costly member may have predicted only the first folds.
        places, labels = self._sample(min(map(len, scores)))
        rows = study.splits.predicted_rows[places]
        features = study.dataset.features.iloc[rows]
        oof = OutOfFoldScores(
            np.array([member[places, labels, None] for member in scores]),
            np.array([blank_rows(features, study.candidate(n).columns) for n in numbers]),
            study.dataset.targets[rows, labels, None],
        )
        goal = Goal.of("f1_macro", (), schema.only(labels[0]))
        with threadpool_limits(1):  # The workers have the other cores.
            [head] = fit_heads({"head": "pool"}, oof, goal, study.definition.seed).heads
        # A member that says the same of every row can have any weight, and still has no say.
        logs = calibrated_log_proba(oof.scores[:, :, 0], head.scales, oof.blank)
        says = head.weights * (logs - logs.mean(axis=2, keepdims=True)).std(axis=1).mean(axis=1)
        return (says / (says.sum() or 1.0)).tolist()

    def _sample(self, n_rows: int) -> tuple[Array, Array]:
        """Some pairs of a prediction's position and a label, of the labels with most classes."""
        schema, seed = self._study.definition.schema, self._study.definition.seed
        sizes = [len(schema.classes_of(label)) for label in range(len(schema.labels))]
        widest = np.flatnonzero(np.array(sizes) == schema.n_classes)
        cells = np.random.default_rng(seed).permutation(n_rows * len(widest))
        cells = cells[: max(_MOST_SCORES // schema.n_classes, _LEAST_ROWS)]
        return cells // len(widest), widest[cells % len(widest)]
