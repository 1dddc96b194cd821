"""Whether a winner meets its study's floors. The terminal, JSON and the report all say this."""

from dataclasses import dataclass

from pilah.evaluation.bounds import Bound, bound_named, bounds_among, spelled_score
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
    """Every floor and bound, the missed ones first. A withheld verdict has only the bounds."""
    floors = [] if verdict.withheld else [text for text in study.require if not bound_named(text)]
    results = [_result(floor, verdict) for floor in floors]
    results += [_bound_result(bound, verdict) for bound in bounds_among(study.require)]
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


def _bound_result(bound: Bound, verdict: HoldoutResult) -> FloorResult:
    if (cost := verdict.costs.get(bound.name)) is None:
        message = f"The bound {bound.text} was not measured, because no model has been saved."
        return FloorResult(bound.text, None, None, message)
    met, spelled = bound.allows(cost), spelled_score(bound.text, cost)
    word = "met" if met else "missed"
    message = f"The bound {bound.text} is {word} by the saved model, with {spelled}."
    return FloorResult(bound.text, cost, met, message)
