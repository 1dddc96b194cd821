"""Whether a winner meets its study's floors. The terminal, JSON and the report all say this."""

from dataclasses import dataclass

from pilah.records import HoldoutResult, StudyDefinition

_ROWS = {
    "holdout": "on the held-out rows",
    "test": "on the test rows",
    "validation": "in validation",
}


@dataclass(frozen=True)
class FloorResult:
    """Whether the winner met one `--require` floor, with a sentence that says so."""

    floor: str
    score: float | None
    """None if those rows cannot measure the floor's metric, as when they lack its class."""
    met: bool | None
    message: str


def floor_results(study: StudyDefinition, verdict: HoldoutResult) -> list[FloorResult]:
    """Every floor, the missed ones first. There are none if the verdict withholds its scores."""
    results = [] if verdict.withheld else [_result(floor, verdict) for floor in study.require]
    return sorted(results, key=lambda result: (result.met is not False, result.met is True))


def _result(floor: str, verdict: HoldoutResult) -> FloorResult:
    name, _, least = floor.rpartition(">=")
    rows = _ROWS[verdict.source]
    # In validation a floor is judged on all folds together, and not on their mean.
    score = verdict.metrics.get(f"pooled_{name}", verdict.metrics.get(name))
    if score is None:
        return FloorResult(floor, None, None, f"The floor {floor} was not measured {rows}.")
    met = score >= float(least)
    message = f"The floor {floor} is {'met' if met else 'missed'} {rows}, with {score:.4f}."
    return FloorResult(floor, score, met, message)
