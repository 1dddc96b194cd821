"""A study's goal applied to predictions: the score, and whether the model is sound."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pilah.evaluation.bounds import Bound, bound_named, bounds_among
from pilah.evaluation.metrics import Floor, Metric, floor_named, metric_named, summary
from pilah.evaluation.metrics.denominators import denominator
from pilah.records import Array, Predictions, Schema

_SAFE_MARGIN = 1.0
"""A trial that clears every floor by this many standard errors outranks those that do not."""

_MOST_ROWS_PER_GROUP = 6
"""The rows of a larger group, such as a whole clinic, are far from all alike."""

_GUARDS = {
    "recall": ("specificity", 0.5),
    "precision": ("recall", 0.1),
    "specificity": ("recall", 0.5),
}
"""Each of these goals is met by predicting its class always or hardly ever, unless held back."""


@dataclass(frozen=True)
class ValidationScores:
    """A trial's scores on the folds. The fields are those of `Trial` with the same names."""

    folds: tuple[float, ...]
    metrics: dict[str, float]
    shortfall: str | None
    narrow: bool


@dataclass(frozen=True, eq=False)
class Goal:
    """The metric that a study maximises, and the floors that its winner must meet."""

    schema: Schema
    metric: Metric
    floors: tuple[Floor, ...]
    guards: tuple[Floor, ...]
    """pilah's own floors for a one-class goal, unless the user sets one on another metric."""
    rows_per_group: float = 1.0
    """How many rows count as one in a floor's standard error."""
    bounds: tuple[Bound, ...] = ()
    """What `--require` asks of the winner's speed and size."""

    @classmethod
    def of(
        cls,
        metric: str,
        require: Sequence[str],
        schema: Schema,
        counts: Mapping[str, int] | None = None,
    ) -> Self:
        """The goal with these names. A new study gives `counts`, as `metric_named` explains."""
        goal = metric_named(metric, schema, counts)
        floors = tuple(
            floor_named(text, schema, counts) for text in require if not bound_named(text)
        )
        guards: tuple[Floor, ...] = ()
        balanced = any(floor.metric.name != goal.name for floor in floors)
        if goal.class_index is not None and not balanced and goal.name.split(":")[0] in _GUARDS:
            other, least = _GUARDS[goal.name.split(":")[0]]
            class_name = goal.name.partition(":")[2] or schema.outcomes[goal.class_index]
            guards = (Floor(metric_named(f"{other}:{class_name}", schema), least),)
        return cls(schema, goal, floors, guards, bounds=bounds_among(require))

    def for_groups(self, group_ids: Array) -> Self:
        """The goal with its floors' margins widened for the mean size of these groups.

        Mistakes on one person's visits go together, so the visits are fewer rows than they seem.
        """
        mean_size = len(group_ids) / len(np.unique(group_ids))
        return replace(self, rows_per_group=min(mean_size, _MOST_ROWS_PER_GROUP))

    @property
    def require(self) -> tuple[str, ...]:
        """The floors and the bounds, as a study stores them."""
        return (*(floor.text for floor in self.floors), *(bound.text for bound in self.bounds))

    @property
    def needs_probabilities(self) -> bool:
        return any(m.needs_probabilities for m in (self.metric, *(f.metric for f in self.floors)))

    def score(
        self, truth: Array, predictions: Predictions, folds: Sequence[slice], repeats: int = 1
    ) -> ValidationScores:
        """Score out-of-fold predictions, which hold each row `repeats` times.

        The goal and the overall metrics are averaged over the folds. Per-class metrics and floors
        pool them, and each floor's value is kept as "pooled_" and its metric's name.
        """
        metrics = summary(truth, predictions, self.schema)
        for name in [name for name in metrics if ":" not in name]:
            scores = fold_scores(metric_named(name, self.schema), truth, predictions, folds)
            metrics[name] = float(np.mean(scores))
        by_fold = fold_scores(self.metric, truth, predictions, folds)
        if not np.isfinite(by_fold).all():
            raise ValueError(
                f"{self.metric.name} is undefined on the validation rows, which may lack a class. "
                "Try other --folds, or add rows of the rare classes."
            )
        metrics[self.metric.name] = float(np.mean(by_fold))
        narrow, margin = False, _SAFE_MARGIN * np.sqrt(repeats * self.rows_per_group)
        for floor in self.floors:
            if np.isfinite(value := floor.metric(truth, predictions)):
                metrics[f"pooled_{floor.metric.name}"] = value
            if floor.metric.formula is not None:
                narrow |= bool(value < _raised(floor, truth, predictions.predicted, margin)[0])
        return ValidationScores(by_fold, metrics, self.shortfall(truth, predictions), narrow)

    def shortfall(self, truth: Array, predictions: Predictions) -> str | None:
        if (predictions.predicted == predictions.predicted[0]).all():
            return "gives every row the same class"
        for floor in self.floors + self.guards:
            if np.isnan(value := floor.metric(truth, predictions)):
                return f"{floor.metric.name} is undefined on the validation rows"
            if value < floor.value:
                return f"{floor.metric.name} is {value:.3f}, below {floor.value:g}"
        return None

    def fitness(self, truth: Array, predicted: Array, margin: float) -> Array:
        """The metric of each set of predicted classes, less a steep price for missing a floor.

        Floors are raised by `margin` standard errors, so that new rows meet them too.
        """
        metric = self.metric
        if metric.needs_probabilities:
            metric = metric_named("f1_macro", self.schema)
        fitness = np.nan_to_num(metric.of_sets(truth, predicted))
        for floor in self.floors + self.guards:
            if not floor.metric.needs_probabilities:
                target = _raised(floor, truth, predicted, margin * np.sqrt(self.rows_per_group))
                gap = np.nan_to_num(target - floor.metric.of_sets(truth, predicted))
                fitness = fitness - 100 * gap.clip(0)
        return fitness


def fold_scores(
    metric: Metric, truth: Array, predictions: Predictions, folds: Sequence[slice]
) -> tuple[float, ...]:
    """The metric on each fold. One that lacks a class it needs is scored with its neighbour."""
    return tuple(metric(truth[f], predictions[f]) for f in metric.joined_folds(truth, folds))


def _raised(floor: Floor, truth: Array, predicted: Array, margin: float) -> Array:
    """For each set of predicted classes, the floor plus `margin` standard errors of its metric."""
    rows = denominator(floor.metric, floor.metric.counts(truth, predicted))
    error = np.sqrt(max(floor.value * (1 - floor.value), 0) / rows)
    return np.minimum(floor.value + margin * error, max(floor.value, 1))
