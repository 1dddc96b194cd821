"""What trials cost together, and how that meets a study's bounds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from pilah.evaluation.bounds import SIZE, SPEED, Bound, costs_of
from pilah.records import Trial

_Cost = TypeVar("_Cost", int, float)


def step_costs(members: Sequence[Trial]) -> tuple[dict[str, float], dict[str, int]]:
    """The seconds for a row, and the bytes, of all their steps. A shared step counts once."""
    # An earlier release recorded only each trial's speed.
    seconds = [t.step_seconds or {str(t.number): 1 / (t.rows_per_second or 1)} for t in members]
    return _largest(seconds), _largest([trial.step_bytes for trial in members])


def fit_within(members: Sequence[Trial], bounds: Sequence[Bound]) -> bool:
    """Whether a model of these members would meet the bounds comfortably."""
    costs = costs_of(*step_costs(members)) if bounds else {}
    return all(bound.allows(costs[bound.name], comfortably=True) for bound in bounds)


def with_costs(
    trial: Trial, seconds: Mapping[str, float], sizes: Mapping[str, int], bounds: Sequence[Bound]
) -> Trial:
    """The scored trial with its speed and size, and marked if it misses a bound or nearly does."""
    seconds = {key: float(f"{spent:.3g}") for key, spent in seconds.items()}
    costs = costs_of(seconds, sizes)
    shortfalls = [trial.shortfall, *(bound.shortfall(costs[bound.name]) for bound in bounds)]
    return replace(
        trial,
        rows_per_second=costs[SPEED],
        megabytes=costs.get(SIZE),
        step_seconds=dict(seconds),
        step_bytes=dict(sizes),
        shortfall="; ".join(filter(None, shortfalls)) or None,
        narrow=trial.narrow or not all(b.allows(costs[b.name], comfortably=True) for b in bounds),
    )


def _largest(each: Sequence[Mapping[str, _Cost]]) -> dict[str, _Cost]:
    keys = dict.fromkeys(key for costs in each for key in costs)
    return {key: max(costs[key] for costs in each if key in costs) for key in keys}
