"""The parts of a model's description."""

from dataclasses import dataclass, field
from typing import Literal

OR_MISSING = " or is missing"
"""Ends a condition that an empty cell meets too."""


@dataclass(frozen=True)
class Rule:
    """The path to one leaf of a tree, and what the model answers there."""

    number: int
    conditions: tuple[str, ...]
    """All must hold. One fails on an empty cell, unless it says "missing"."""
    prediction: str
    probability: float
    """The model's probability for that class. With thresholds, another may be likelier."""
    rows: int | None = None
    """The training rows that meet the conditions. None without the study, as is `right`."""
    right: int | None = None
    """How many of those have the predicted class."""
    votes: dict[str, float] = field(default_factory=dict)
    """For C4.5: the leaf's share of each class."""
    if_missing: dict[str, float] = field(default_factory=dict)
    """For C4.5: by column, the part of a row without that cell that still comes this way."""

    @property
    def premise(self) -> str:
        """The conditions as one line."""
        several = len(self.conditions) > 1
        parts = (f"({c})" if several and c.endswith(OR_MISSING) else c for c in self.conditions)
        return " AND ".join(parts) or "any row"


@dataclass(frozen=True)
class TreeNode:
    """A node of a tree as it is drawn. A tree lists its nodes depth first, from the root."""

    depth: int
    answer: str
    """The branch that leads to it, with its numbers rounded. Empty at the root."""
    question: str = ""
    """What it tests. Empty at a leaf."""
    rule: int | None = None
    """The number of a leaf's rule."""


@dataclass(frozen=True)
class OddsRatio:
    """By what factor one change in one column multiplies the odds of a class against another."""

    outcome: str
    against: str
    column: str
    change: str
    """Such as "per +1 kg", or '"female" against "male"'."""
    ratio: float
    low: float | None = None
    """With `high`, a descriptive 95% interval. None if no bootstrap could give one."""
    high: float | None = None
    clear: bool | None = None
    """Whether it differs from 1 by more than chance would among so many. None if unknown."""


@dataclass(frozen=True)
class Word:
    """A term that speaks for a class in a linear model."""

    outcome: str
    term: str
    """As the model counts it, which may be a stem, a pair of words or a piece of a word."""
    text: str
    """The column that it is counted in."""
    weight: float
    """What it adds to the log-odds of its class, on average over the other classes."""
    ratio: float | None = None
    """The same as an odds ratio, if the model asks only whether a text has the term."""
    written: tuple[str, ...] = ()
    """How the training texts spell it, commonest first, if the model changes spellings."""
    rows: int | None = None
    """The training rows that have it. None without the study, as is `clear`."""
    clear: bool | None = None
    """Whether it goes with its class more often than chance would among so many terms."""


@dataclass(frozen=True)
class MemberDescription:
    """What one of a model's pipelines does for one label."""

    name: str
    label: str
    weight: float
    """Its share of the head's weights for that label, which is 1 outside an ensemble."""
    summary: str
    notes: tuple[str, ...] = ()
    """How to read the rest."""
    tree: tuple[TreeNode, ...] = ()
    rules: tuple[Rule, ...] = ()
    odds_ratios: tuple[OddsRatio, ...] = ()
    """For each class, the strongest columns first."""
    words: tuple[Word, ...] = ()
    """For each class, the strongest first."""

    @property
    def printed(self) -> bool:
        """Whether more can be said of it than its summary."""
        return bool(self.rules or self.odds_ratios or self.words)


@dataclass(frozen=True)
class Influence:
    """How much a whole model leans on a column or a word, measured on held-out rows."""

    kind: Literal["column", "word"]
    outcome: str | None
    """The class that it was measured for. None for all classes together."""
    name: str
    value: float
    """For a column, the fall in the true class's probability when it is shuffled. For a word, the
    fall in the class's log-odds when it is deleted."""
    low: float
    high: float
