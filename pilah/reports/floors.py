"""Whether a winner meets its study's floors. The terminal, JSON and the report all say this."""

from dataclasses import dataclass

from pilah.evaluation.bounds import Bound, bound_named, bounds_among, spelled_score
from pilah.records import HoldoutResult, StudyDefinition
from pilah.reports.languages import _, with_marks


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


def judged_where(verdict: HoldoutResult) -> str:
    """On which rows a verdict's scores were measured, to end a sentence."""
    return {
        "holdout": _("on the held-out rows"),
        "test": _("on the test rows"),
        "validation": _("in validation"),
    }[verdict.source]


def _result(floor: str, verdict: HoldoutResult) -> FloorResult:
    name, _sign, least = floor.rpartition(">=")
    about = {"floor": f"{name}>={with_marks(least)}", "where": judged_where(verdict)}
    # In validation a floor is judged on all folds together, and not on their mean.
    score = verdict.metrics.get(f"pooled_{name}", verdict.metrics.get(name))
    if score is None:
        return FloorResult(
            floor, None, None, _("The floor {floor} was not measured {where}.", **about)
        )
    if met := score >= float(least):
        message = _("The floor {floor} is met {where}, with {x:.4f}.", x=score, **about)
    else:
        message = _("The floor {floor} is missed {where}, with {x:.4f}.", x=score, **about)
    return FloorResult(floor, score, met, message)


def _bound_result(bound: Bound, verdict: HoldoutResult) -> FloorResult:
    text = with_marks(bound.text)
    if (cost := verdict.costs.get(bound.name)) is None:
        message = _(
            "The bound {bound} was not measured, because no model has been saved.", bound=text
        )
        return FloorResult(bound.text, None, None, message)
    about = {"bound": text, "cost": with_marks(spelled_score(bound.text, cost))}
    if met := bound.allows(cost):
        message = _("The bound {bound} is met by the saved model, with {cost}.", **about)
    else:
        message = _("The bound {bound} is missed by the saved model, with {cost}.", **about)
    return FloorResult(bound.text, cost, met, message)
