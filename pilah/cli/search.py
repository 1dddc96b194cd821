"""`pilah search`."""

import time
from typing import TYPE_CHECKING

import typer

from pilah.cli.flags import Json, Sources, with_groups
from pilah.cli.output import note, say, show_json
from pilah.cli.reports import show_paper_table
from pilah.cli.studies import show_leaderboard
from pilah.options import Data, GoalOptions, RecordsOptions, SearchOptions, SplitsOptions
from pilah.reports.floors import floor_results

if TYPE_CHECKING:
    from pilah.workflows.search.conduct import SearchResult

commands = typer.Typer()

_SHOWN_TRIALS = 10
_INTERRUPTED = 130
_LAUNCH_SECONDS = 0.2
"""About how long Python took to get here, which --time counts too."""


@commands.command()
@with_groups
def search(
    sources: Sources,
    data: Data,
    goal: GoalOptions,
    splits: SplitsOptions,
    search: SearchOptions,
    records: RecordsOptions,
    as_json: Json = False,
) -> None:
    """Run or continue a study, then register its winner under the alias challenger."""
    started = time.monotonic() - _LAUNCH_SECONDS
    from pilah.cli.progress import Progress
    from pilah.workflows.search import entry as searching
    from pilah.workflows.search.request import SearchRequest

    request = SearchRequest(sources, data, goal, splits, search, records)
    try:
        with Progress() as progress:
            outcome = searching.run(request, [progress], progress.study_designed, started)
    except KeyboardInterrupt:
        note("\nStopped. Every finished trial is kept. To continue, run the same command again:")
        note(f"  {request.command}")
        raise typer.Exit(_INTERRUPTED) from None
    if as_json:
        show_json(_as_json(outcome))
        for warning in _warnings(outcome):
            note(warning, "yellow")
    else:
        _show(outcome)


def _as_json(outcome: "SearchResult") -> dict[str, object]:
    return {
        "study": outcome.study.name,
        "metric": outcome.study.metric,
        "trials": sum(trial.state == "complete" for trial in outcome.trials),
        "floors": floor_results(outcome.study, outcome.verdict),
        "best": outcome.best,
        "holdout": outcome.holdout,
        "withheld": outcome.verdict.withheld,
        "baseline": outcome.verdict.baseline,
        "model": outcome.model,
        "findings": outcome.study.findings,
        "warnings": _warnings(outcome),
    }


def _show(outcome: "SearchResult") -> None:
    from pilah.workflows.search.request import command_line

    study, verdict, best = outcome.study, outcome.verdict, outcome.best
    say()
    show_leaderboard(outcome.trials, study.metric, _SHOWN_TRIALS)
    show_paper_table(study, outcome.trials)
    say()
    for floor in floor_results(study, verdict):
        say(floor.message, "bold" if floor.met else "bold yellow")
    say(f"Winner: trial {best.number}, {best.name}")
    if verdict.withheld:
        say(verdict.withheld, "bold yellow")
    else:
        _show_score(outcome)
    for warning in _warnings(outcome):
        say(warning, "yellow")

    steps = [command_line("ui", study.name), command_line("report", study.name)]
    if model := outcome.model:
        done = "Registered" if outcome.fresh else "The winner is unchanged, and still"
        say(
            f"\n{done} {model.name} version {model.version}"
            + " as challenger" * outcome.fresh
            + "."
        )
        steps.insert(0, command_line("promote", model.name))
    say("\nNext:\n  " + "\n  ".join(steps))


def _show_score(outcome: "SearchResult") -> None:
    metric, verdict = outcome.study.metric, outcome.verdict
    if (score := verdict.holdout) is None:
        say(f"{metric} {outcome.best.score:.4f} in validation", "bold")
        say("No held-out rows judged it, so this is a validation score, which flatters the best.")
    else:
        where = "test" if verdict.source == "test" else "held-out"
        headline = f"{metric} {score.score:.4f} (95% interval {score.low:.4f} to {score.high:.4f})"
        say(f"{headline} on {verdict.rows:,} {where} rows", "bold")
    say(f"Always guessing the largest class scores {verdict.baseline:.4f}.")


def _warnings(outcome: "SearchResult") -> list[str]:
    warnings = [outcome.remark] if outcome.remark else []
    if shortfall := outcome.best.shortfall:
        goal = "could not meet the floor" if outcome.study.require else "found no good model"
        warnings.append(f"The search {goal}. Of the best trial: {shortfall}.")
    for floor in floor_results(outcome.study, outcome.verdict):
        if floor.met is False and outcome.holdout and not shortfall:
            warnings.append(
                f"The winner met {floor.floor} in validation but misses it on the rows that judged "
                "it, so `pilah promote` will refuse it there. More labelled rows would help most."
            )
    completed = [trial.params for trial in outcome.trials if trial.state == "complete"]
    if failed := [t for t in outcome.trials if t.state == "failed" and t.params not in completed]:
        warnings.append(
            f"{len(failed)} failed, such as trial {failed[0].number}: {failed[0].reason}"
        )
    return warnings
