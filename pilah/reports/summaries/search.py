"""What a search found: its winner's score, the floors, and the reasons to doubt it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pilah.evaluation.bounds import bound_named
from pilah.reports.floors import floor_results
from pilah.reports.summaries import Note, baseline_note, spelled_interval

if TYPE_CHECKING:
    from pilah.workflows.search.conduct import SearchResult

_FLATTERED = "No held-out rows judged it, so this is a validation score, which flatters the best."


def all_notes(result: SearchResult) -> list[Note]:
    """The score, the floors, every reason for doubt, and what was registered."""
    doubts = [finding.message for finding in result.study.findings if finding.doubt]
    return [
        *score_notes(result),
        *floor_notes(result),
        *cost_notes(result),
        *(Note(doubt, "doubt") for doubt in (*doubts, *warnings_of(result))),
        *(Note(text, "strong") for text in [registration(result)] if text),
    ]


def floor_notes(result: SearchResult) -> list[Note]:
    floors = floor_results(result.study, result.verdict)
    return [Note(floor.message, "good" if floor.met else "doubt") for floor in floors]


def score_notes(result: SearchResult) -> list[Note]:
    """The score to quote and the baseline, or else why there is none."""
    metric, verdict = result.study.metric, result.verdict
    if verdict.withheld:
        return [Note(verdict.withheld, "doubt")]
    baseline = baseline_note(verdict.baseline, len(result.study.schema.labels))
    if (score := verdict.holdout) is None:
        validated = Note(f"{metric} {result.best.score:.4f} in validation", "strong")
        return [validated, Note(_FLATTERED, "doubt"), baseline]
    where = "test" if verdict.source == "test" else "held-out"
    judged = f"{metric} {spelled_interval(score)} on {verdict.rows:,} {where} rows"
    return [Note(judged, "strong"), baseline]


def cost_notes(result: SearchResult) -> list[Note]:
    """What keeping to the study's space costs against another, and just what was compared."""
    if (found := result.against) is None:
        return []
    cost, metric, other = found.cost, result.study.metric, found.space
    verdict = f"Against {other}, the winner gives up {spelled_interval(cost)} of {metric}"
    if cost.score <= 0:
        verdict = f"Against {other}, the winner gives up nothing: {other}'s {metric} differs by "
        verdict += spelled_interval(cost, "+.4f")
    verdict += ", which may be chance." if cost.low <= 0 <= cost.high else "."
    trials = f"{found.trials} trial{'s' * (found.trials != 1)}"
    compared = (
        f"On the same validation folds it scores {found.own_score:.4f}, and the best of the "
        f"{trials} that {other} completed in {found.seconds:,.1f} s scores {found.score:.4f} "
        f"({found.name}). A longer search of {other} may score more."
    )
    if found.shortfall:
        compared += f" Of that trial: {found.shortfall}."
    return [Note(verdict, "strong"), Note(compared)]


def warnings_of(result: SearchResult) -> list[str]:
    warnings = [result.remark] if result.remark else []
    if shortfall := result.best.shortfall:
        goal = "could not meet the floor" if result.study.require else "found no good model"
        warnings.append(f"The search {goal}. Of the best trial: {shortfall}.")
    for floor in floor_results(result.study, result.verdict):
        if floor.met is False and not shortfall and bound_named(floor.floor):
            warnings.append(
                f"The winner's saved model misses {floor.floor}, so `pilah promote` will refuse "
                "it. Register another trial, or search again with a tighter bound."
            )
        elif floor.met is False and result.holdout and not shortfall:
            warnings.append(
                f"The winner met {floor.floor} in validation but misses it on the rows that judged "
                "it, so `pilah promote` will refuse it there. More labelled rows would help most."
            )
    completed = [trial.params for trial in result.trials if trial.state == "complete"]
    if failed := [t for t in result.trials if t.state == "failed" and t.params not in completed]:
        first = failed[0]
        warnings.append(f"{len(failed)} failed, such as trial {first.number}: {first.reason}")
    return warnings


def registration(result: SearchResult) -> str | None:
    if (model := result.model) is None:
        return None
    done = "Registered" if result.fresh else "The winner is unchanged, and still"
    return f"{done} {model.name} version {model.version}{' as challenger' * result.fresh}."
