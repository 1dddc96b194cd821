"""`pilah studies`, `trials`, `register`, `delete` and `spaces`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from pilah.cli.flags import Json, StorageUrl, StudyName, option
from pilah.cli.output import note, say, show_json, show_records, show_table
from pilah.errors import InputError
from pilah.reports import wording
from pilah.reports.summaries.looks import looked_notes
from pilah.reports.summaries.stored import deletion_notes
from pilah.reports.tables.leaderboard import leaderboard_sheet
from pilah.reports.tables.sheet import Sheet

commands = typer.Typer()

_SHOWN_TRIALS = 30


@commands.command()
def studies(storage: StorageUrl = None, as_json: Json = False) -> None:
    """List the studies."""
    from pilah.workflows import studies

    summaries = studies.studies(storage)
    rows = [
        {
            "name": summary.study.name,
            "data": summary.study.data,
            "space": summary.study.space,
            "metric": summary.study.metric,
            "trials": summary.trials,
            "score": summary.best and summary.best.score,
            "megabytes": summary.megabytes if as_json else wording.megabytes(summary.megabytes),
            "created": f"{datetime.fromtimestamp(summary.study.created):%Y-%m-%d %H:%M}",
        }
        | ({"looks": summary.looks} if as_json else {})
        for summary in summaries
    ]
    if rows or as_json:
        show_records(rows, as_json)
    else:
        say("There are no studies here yet. Try: pilah search example")
    for text, _ in [] if as_json else looked_notes(summaries):
        say(text, "dim")


@commands.command()
def trials(
    study: StudyName,
    sort: Annotated[str | None, option("KEY", "time, speed, std, a metric or a setting.")] = None,
    where: Annotated[
        list[str] | None, option("TEST", 'As in "classifier=svm" or "score>0.7". Repeats.')
    ] = None,
    top: Annotated[
        int | None, option("N", "How many. Default: 30; all with --json.", min=1)
    ] = None,
    storage: StorageUrl = None,
    as_json: Json = False,
) -> None:
    """Show a study's leaderboard, with each trial's fit time and prediction speed."""
    from pilah.workflows import studies

    found = studies.trials(study, sort=sort, where=where or (), storage=storage, runs=as_json)
    if as_json:
        show_json(found[:top])
    else:
        show_leaderboard(leaderboard_sheet(found, "Score", top or _SHOWN_TRIALS))


@commands.command()
def register(
    study: StudyName,
    trial: Annotated[int | None, option("N", "The trial's number. Default: the best.")] = None,
    model: Annotated[str | None, option("NAME", "The model's name. Default: the study's.")] = None,
    storage: StorageUrl = None,
    as_json: Json = False,
) -> None:
    """Fit another trial on all rows and register it as the challenger."""
    from pilah.workflows import studies
    from pilah.workflows.search.request import command_line

    version = studies.register(study, trial, model=model, storage=storage)
    if as_json:
        show_json(version)
    else:
        say(f"{version.name} version {version.version} is the challenger.")
        say(f"Next: {command_line('promote', version.name)}")


@commands.command()
def delete(
    study: StudyName,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask on a terminal.")] = False,
    storage: StorageUrl = None,
    as_json: Json = False,
) -> None:
    """Remove a study and its MLflow runs for good, and free their disk. Its versions stay."""
    from pilah.workflows import deletion, studies

    if not yes and _on_a_terminal():
        count = len(studies.trials(study, storage=storage, runs=False))
        question = f"Delete the study {study} and its {count:,} trials for good? Its versions stay."
        typer.confirm(question, abort=True, err=True)
    done = deletion.delete(study, storage=storage)
    if as_json:
        show_json(done)
        return
    for text, tone in deletion_notes(done):
        (note if tone == "doubt" else say)(text)


@commands.command()
def spaces(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Write this space out as YAML.")
    ] = None,
    output: Annotated[Path | None, option("FILE", "Write it to a new file, to edit.")] = None,
    as_json: Json = False,
) -> None:
    """List the built-in spaces, or write one out as YAML to edit."""
    from pilah.spaces.document import built_in
    from pilah.spaces.parsing import load_space

    if name is None:
        listed = {space.name: space.description for space in map(load_space, built_in())}
        if as_json:
            show_json([{"name": key, "description": text} for key, text in listed.items()])
        else:
            show_table(["Space", "Description"], listed.items())
        return
    space = load_space(name)
    if output is not None:
        try:
            with output.open("x", encoding="utf-8") as file:
                file.write(space.yaml)
        except OSError as error:
            problem = f"Cannot write {output}: {error.strerror}."
            raise InputError(f"{problem} Give another file.") from error
    if as_json:
        show_json({"name": space.name, "description": space.description, "yaml": space.yaml})
    else:
        say(space.yaml.rstrip() if output is None else f"Edit {output}, then search with --space.")


def show_leaderboard(sheet: Sheet) -> None:
    show_table(sheet.headers, sheet.rows)
    say(sheet.caption, "dim")


def _on_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()
