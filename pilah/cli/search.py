"""`pilah search`."""

import time
from typing import TYPE_CHECKING

import typer

from pilah.cli.flags import DataPaths, Json, with_option_records
from pilah.cli.output import note, say, show_json, spelled_interval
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
@with_option_records
def search(
    sources: DataPaths,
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
    from pilah.workflows.search import launch
    from pilah.workflows.search.request import SearchRequest

    request = SearchRequest(sources, data, goal, splits, search, records)
    try:
        with Progress() as progress:
            result = launch.run(request, [progress], progress.study_designed, started)
    except KeyboardInterrupt:
        note("\nStopped. Every finished trial is kept. To continue, run the same command again:")
        note(f"  {request.command}")
        raise typer.Exit(_INTERRUPTED) from None
    if as_json:
        show_json(_as_json(result))
        for warning in _warnings(result):
            note(warning, "yellow")
    else:
        _show(result)


def _as_json(result: "SearchResult") -> dict[str, object]:
    return {
        "study": result.study.name,
        "metric": result.study.metric,
        "trials": sum(trial.state == "complete" for trial in result.trials),
        "floors": floor_results(result.study, result.verdict),
        "best": result.best,
        "holdout": result.holdout,
        "withheld": result.verdict.withheld,
        "baseline": result.verdict.baseline,
        "model": result.model,
        "findings": result.study.findings,
        "warnings": _warnings(result),
    }


def _show(result: "SearchResult") -> None:
    from pilah.workflows.search.request import command_line

    study, verdict, best = result.study, result.verdict, result.best
    say()
    show_leaderboard(result.trials, study.metric, _SHOWN_TRIALS)
    show_paper_table(study, result.trials)
    say()
    for floor in floor_results(study, verdict):
        say(floor.message, "bold" if floor.met else "bold yellow")
    say(f"Winner: trial {best.number}, {best.name}")
    if verdict.withheld:
        say(verdict.withheld, "bold yellow")
    else:
        _show_score(result)
    for warning in _warnings(result):
        say(warning, "yellow")

    steps = [command_line("ui", study.name), command_line("report", study.name)]
    if model := result.model:
        done = "Registered" if result.fresh else "The winner is unchanged, and still"
        alias = " as challenger" if result.fresh else ""
        say(f"\n{done} {model.name} version {model.version}{alias}.")
        steps.insert(0, command_line("promote", model.name))
    say("\nNext:\n  " + "\n  ".join(steps))


def _show_score(result: "SearchResult") -> None:
    metric, verdict = result.study.metric, result.verdict
    if (score := verdict.holdout) is None:
        say(f"{metric} {result.best.score:.4f} in validation", "bold")
        say("No held-out rows judged it, so this is a validation score, which flatters the best.")
    else:
        where = "test" if verdict.source == "test" else "held-out"
        say(f"{metric} {spelled_interval(score)} on {verdict.rows:,} {where} rows", "bold")
    say(f"Always guessing the largest class scores {verdict.baseline:.4f}.")


def _warnings(result: "SearchResult") -> list[str]:
    warnings = [result.remark] if result.remark else []
    if shortfall := result.best.shortfall:
        goal = "could not meet the floor" if result.study.require else "found no good model"
        warnings.append(f"The search {goal}. Of the best trial: {shortfall}.")
    for floor in floor_results(result.study, result.verdict):
        if floor.met is False and result.holdout and not shortfall:
            warnings.append(
                f"The winner met {floor.floor} in validation but misses it on the rows that judged "
                "it, so `pilah promote` will refuse it there. More labelled rows would help most."
            )
    completed = [trial.params for trial in result.trials if trial.state == "complete"]
    if failed := [t for t in result.trials if t.state == "failed" and t.params not in completed]:
        first = failed[0]
        warnings.append(f"{len(failed)} failed, such as trial {first.number}: {first.reason}")
    return warnings
