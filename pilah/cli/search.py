"""`pilah search`."""

import time
from typing import TYPE_CHECKING

import typer

from pilah.cli.flags import DataPaths, Json, with_option_records
from pilah.cli.output import note, say, show_json
from pilah.cli.reports import show_paper_table
from pilah.cli.studies import show_leaderboard
from pilah.options import Data, GoalOptions, RecordsOptions, SearchOptions, SplitsOptions
from pilah.reports.console import STYLES
from pilah.reports.floors import floor_results
from pilah.reports.summaries import Note
from pilah.reports.summaries.search import (
    cost_notes,
    floor_notes,
    registration,
    score_notes,
    warnings_of,
)
from pilah.reports.tables.leaderboard import leaders_sheet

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
    from pilah.reports.progress.terminal import TerminalProgress
    from pilah.workflows.search import launch
    from pilah.workflows.search.request import SearchRequest

    request = SearchRequest(sources, data, goal, splits, search, records)
    try:
        with TerminalProgress() as progress:
            result = launch.run(request, [progress], progress.study_designed, started)
    except KeyboardInterrupt:
        note("\nStopped. Every finished trial is kept. To continue, run the same command again:")
        note(f"  {request.command}")
        raise typer.Exit(_INTERRUPTED) from None
    if as_json:
        show_json(_as_json(result))
        for warning in warnings_of(result):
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
        "against": result.against,
        "model": result.model,
        "findings": result.study.findings,
        "warnings": warnings_of(result),
    }


def _show(result: "SearchResult") -> None:
    from pilah.workflows.search.request import command_line

    study, best = result.study, result.best
    say()
    show_leaderboard(leaders_sheet(result.trials, study.metric, _SHOWN_TRIALS))
    show_paper_table(study, result.trials)
    say()
    winner = Note(f"Winner: trial {best.number}, {best.name}")
    for text, tone in (*floor_notes(result), winner, *score_notes(result), *cost_notes(result)):
        say(text, STYLES[tone])
    for warning in warnings_of(result):
        say(warning, "yellow")

    steps = [command_line("ui", study.name), command_line("report", study.name)]
    if model := result.model:
        say(f"\n{registration(result)}")
        steps.insert(0, command_line("promote", model.name))
        if result.against:
            steps.insert(0, command_line("explain", f"{model.name}/{model.version}"))
    say("\nNext:\n  " + "\n  ".join(steps))
