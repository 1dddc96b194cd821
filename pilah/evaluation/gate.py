"""Whether a challenger has earned the alias `champion`, given paired predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from pandas import DataFrame

from pilah.evaluation.baseline import guessing
from pilah.evaluation.bounds import bound_named, bounds_among, spelled_score
from pilah.evaluation.intervals import always, interval, largest_classes
from pilah.evaluation.metrics import Metric, floor_named, metric_named
from pilah.evaluation.metrics.counts import PER_CLASS
from pilah.records import Array, Interval, Predictions, Schema

Decision = Literal["promoted", "worse", "inconclusive", "below_floor"]

FEWEST_ROWS = 20


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two sets of predictions for the same rows, in the class codes of `schema`."""

    schema: Schema
    truth: Array
    group_ids: Array
    challenger: Predictions
    against: Predictions
    """The champion's, or else those of always guessing the largest class."""
    left_out: int
    """Rows that one of the versions had seen."""
    features: DataFrame | None = None
    """The rows' cells, on which a speed can be measured."""
    looked_at: int = 0
    """Further rows that are left out, because scores on them may have chosen the challenger."""


@dataclass(frozen=True)
class GateRules:
    """What a challenger must show: a gain of over `min_gain` in the metric, and these floors."""

    metric: str
    floors: Sequence[str]
    min_gain: float
    first: bool
    """There is no champion, so the rival is always guessing the largest class."""
    costs: Mapping[str, float] = field(default_factory=dict)
    """The challenger's speed and size, as far as there are bounds on them among the floors."""


@dataclass(frozen=True)
class ClassCount:
    """A class's rows in the evidence, and how many of them each side got right."""

    rows: int
    challenger: int
    against: int


@dataclass(frozen=True)
class FloorCheck:
    """The challenger's score in the metric of one floor, and whether that is enough."""

    floor: str
    score: float
    met: bool

    @property
    def spelled(self) -> str:
        """The score as people read it."""
        return spelled_score(self.floor, self.score)


@dataclass(frozen=True)
class GateResult:
    """Whether to promote, why, and the figures behind that as far as they could be measured."""

    decision: Decision
    reason: str
    metric: str | None = None
    score: float | None = None
    against: float | None = None
    """The champion's score, or else that of always guessing the largest class."""
    gain: Interval | None = None
    rows: int = 0
    left_out: int = 0
    classes: dict[str, ClassCount] = field(default_factory=dict)
    floors: tuple[FloorCheck, ...] = ()
    looked_at: int = 0
    """The rows that do not count, because other trials' scores on them had been seen."""


def judge(pairing: Pairing, rules: GateRules) -> GateResult:
    """Decide whether the challenger is promoted."""
    schema, truth = pairing.schema, pairing.truth
    metric = metric_named(rules.metric, schema)
    floors = [floor_named(text, schema) for text in rules.floors if not bound_named(text)]
    costs = [(bound, rules.costs[bound.name]) for bound in bounds_among(rules.floors)]
    facts = GateResult(
        "inconclusive",
        "",
        rows=len(truth),
        left_out=pairing.left_out,
        classes=_counts(pairing),
        looked_at=pairing.looked_at,
    )
    if shortage := _shortage(pairing, facts, [metric, *(floor.metric for floor in floors)]):
        return replace(facts, reason=shortage)

    balanced = _balanced(metric, schema)
    if balanced and rules.first and metric(truth, pairing.against) == 1:
        metric = balanced  # Nothing beats the recall of always guessing that very class.
    gain = interval(metric, truth, pairing.challenger, pairing.group_ids, pairing.against)
    scores = [floor.metric(truth, pairing.challenger) for floor in floors]
    if not np.isfinite([gain.score, gain.low, gain.high, *scores]).all():
        return replace(facts, reason=f"{metric.name} is undefined on these rows. Give --on FILE.")
    facts = replace(
        facts,
        metric=metric.name,
        score=metric(truth, pairing.challenger),
        against=metric(truth, pairing.against),
        gain=gain,
        floors=tuple(
            FloorCheck(floor.text, score, score >= floor.value)
            for floor, score in zip(floors, scores, strict=True)
        )
        + tuple(FloorCheck(bound.text, cost, bound.allows(cost)) for bound, cost in costs),
    )
    decision, reason = _decided(pairing, rules, gain, facts.floors, balanced)
    return replace(facts, decision=decision, reason=reason)


def _decided(
    pairing: Pairing,
    rules: GateRules,
    gain: Interval,
    floors: Sequence[FloorCheck],
    balanced: Metric | None,
) -> tuple[Decision, str]:
    rival = guessing(len(pairing.schema.labels)) if rules.first else "the champion"
    least = max(rules.min_gain, 0) if rules.first else rules.min_gain
    if missed := [f"{check.floor} with {check.spelled}" for check in floors if not check.met]:
        return "below_floor", f"It misses the floor {' and '.join(missed)}."
    if gain.high < 0 and gain.low <= least:
        return "worse", f"It is worse than {rival}."
    if len(np.unique(pairing.challenger.predicted, axis=0)) == 1:
        return (
            "inconclusive",
            "It gives every row the same answer, which is no better than guessing.",
        )
    if gain.low <= least:
        margin = f" by more than {least:g}" if least else ""
        return "inconclusive", (
            f"These rows do not show that it beats {rival}{margin}. "
            "More labelled rows, given with --on FILE, would narrow the interval."
        )
    if balanced:
        truth, n_classes = pairing.truth, pairing.schema.n_classes
        guess = always(largest_classes(truth), len(truth), n_classes)
        if interval(balanced, truth, pairing.challenger, pairing.group_ids, guess).low <= 0:
            return "inconclusive", (
                f"Its {rules.metric} could come from guessing: it does not tell that class from "
                'the rest. Search again with a floor, such as --require "accuracy>=0.7".'
            )
    if gain.low > 0:
        return "promoted", f"It beats {rival}."
    return "promoted", f"It is no more than {-least:g} behind the champion."


def _balanced(metric: Metric, schema: Schema) -> Metric | None:
    """For a metric of one class: the mean of its recall and specificity, 0.5 for any guess."""
    kind, colon, outcome = metric.name.partition(":")
    if kind not in PER_CLASS:
        return None
    recall, specificity = (
        metric_named(name + colon + outcome, schema).formula for name in ("recall", "specificity")
    )
    assert recall and specificity
    name = f"balanced_accuracy{colon}{outcome}"
    return replace(metric, name=name, formula=lambda t: (recall(t) + specificity(t)) / 2)


def _shortage(pairing: Pairing, facts: GateResult, metrics: Sequence[Metric]) -> str | None:
    supply = "Give --on FILE, with labelled rows that are new to every version compared."
    distinct = len(np.unique(pairing.group_ids))
    if distinct < FEWEST_ROWS:
        seen = f" ({facts.left_out} others were seen in training)" if facts.left_out else ""
        return (
            f"Only {distinct} independent rows can judge it{seen}, "
            f"and at least {FEWEST_ROWS} are needed. {supply}"
        )
    if len(np.unique(pairing.truth, axis=0)) == 1:
        return f"All the rows that can judge it have the same class. {supply}"
    for metric in metrics:
        count = facts.classes.get(outcome := metric.name.partition(":")[2])
        if count and not count.rows:
            return f"{metric.name} cannot be judged without rows of {outcome!r}. {supply}"
    return None


def _counts(pairing: Pairing) -> dict[str, ClassCount]:
    schema, marks = pairing.schema, pairing.schema.has_outcomes
    actual = marks(pairing.truth)
    ours, theirs = (actual & marks(s.predicted) for s in (pairing.challenger, pairing.against))
    sums = (found.sum(axis=0).tolist() for found in (actual, ours, theirs))
    return {name: ClassCount(*n) for name, *n in zip(schema.outcomes, *sums, strict=True)}
