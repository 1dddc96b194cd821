"""A study's scores trial by trial, as the coordinates of a small SVG plot.

Unlike a Matplotlib image, it takes the notebook's colours, and is cheap enough to redraw live.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from pilah.records import Trial

_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 548, 26, 138
_MOST_POINTS = 300


class Point(NamedTuple):
    """A complete trial at its place in the plot."""

    x: float
    y: float
    trial: Trial


@dataclass(frozen=True)
class History:
    """Everything is placed in a box of 560 by 160, with y growing downwards."""

    metric: str
    points: Sequence[Point]
    leaders: Sequence[Point]
    """Each trial that was the best so far, in order. The last is the best of all."""
    x_ticks: Sequence[tuple[float, int]]
    y_ticks: Sequence[tuple[float, float]]


def history(trials: Sequence[Trial], metric: str) -> History | None:
    """The plot of these trials; None if fewer than two are complete."""
    complete = sorted((t for t in trials if t.score is not None), key=lambda t: t.number)
    if len(complete) < 2:
        return None
    scores = {trial.number: trial.score or 0.0 for trial in complete}
    low, high, last = min(scores.values()), max(scores.values()), complete[-1].number

    def x(number: int) -> float:
        return round(_LEFT + 8 + (_RIGHT - _LEFT - 16) * number / last, 1)

    def y(score: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * ((score - low) / (high - low or 1)), 1)

    def placed(chosen: Sequence[Trial]) -> list[Point]:
        return [Point(x(trial.number), y(scores[trial.number]), trial) for trial in chosen]

    leaders = accumulate(complete, lambda *pair: min(pair, key=lambda trial: trial.rank))
    return History(
        metric,
        placed(complete[:: len(complete) // _MOST_POINTS + 1]),
        placed([*{trial.number: trial for trial in leaders}.values()]),
        [(x(number), number) for number in range(0, last + 1, last // 10 + 1)],
        [(y(score), score) for score in {low, (low + high) / 2, high}],
    )
