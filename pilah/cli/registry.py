"""The commands that show the store and move a model's aliases."""

from typing import TYPE_CHECKING, Annotated

import typer

from pilah.cli.flags import Json, option, with_option_records
from pilah.cli.output import note, say, show_json, show_table, spelled_interval
from pilah.cli.use import Port, Trust, announce
from pilah.options import Reading
from pilah.reports import wording
from pilah.reports.console import STYLES
from pilah.reports.summaries.promotion import (
    DECISION_HEADERS,
    decision_notes,
    decision_row,
    judged_on,
    sides,
)

if TYPE_CHECKING:
    from pilah.workflows.registry.promotion import Promotion
    from pilah.workflows.ui import Leaderboard

commands = typer.Typer()

ModelName = Annotated[str, typer.Argument(metavar="MODEL", help="A name from `pilah models`.")]

_REFUSED = 3
_KEEP_VIEW = 'Press "Override saved view" there, or a reload or Back will hide the scores.'
_NO_STUDY = "No study has run here yet:"


@commands.command()
def ui(
    study: Annotated[
        str | None, typer.Argument(metavar="[STUDY]", help="Default: the study that ran last.")
    ] = None,
    port: Port = None,
    json: Json = False,
) -> None:
    """Start the MLflow UI on this machine, and print the link to a study's leaderboard."""
    from pilah.workflows.ui import serve_ui

    def ready(board: "Leaderboard") -> None:
        title = f"The leaderboard of {board.study}:" if board.study else _NO_STUDY
        hint = [_KEEP_VIEW] if board.study and not board.served else []
        announce(board, json, [title, board.url, *hint], running=board.served)

    serve_ui(study, port, ready)


@commands.command()
def models(
    model: Annotated[
        str | None, typer.Argument(metavar="[MODEL]", help="Default: every model.")
    ] = None,
    json: Json = False,
) -> None:
    """List registered versions, their aliases, and every promotion, refusal and rollback."""
    from pilah.workflows.registry import versions

    found = versions.versions(model)
    if json:
        show_json(found)
        return
    if not found:
        say("No model is registered here. `pilah search` registers its winner.")
        return
    show_table(
        ["model", "aliases", "metric", "validation", "holdout", "study", "trial", "MB"],
        [
            (
                *(f"{v.name}/{v.version}", ", ".join(v.aliases), v.metric, v.validation),
                *(v.holdout, v.study, v.trial, wording.megabytes(v.megabytes)),
            )
            for v in found
        ],
    )
    if decisions := sorted((d for v in found for d in v.history), key=lambda d: d["when"]):
        say()
        show_table(DECISION_HEADERS, map(decision_row, decisions))


@commands.command()
@with_option_records
def promote(
    model: ModelName,
    reading: Reading,
    version: Annotated[
        int | None, option("N", "The version to judge. Default: the challenger.")
    ] = None,
    on: Annotated[
        list[str] | None, option("FILE", "Judge on these labelled rows, not the holdout. Repeats.")
    ] = None,
    min_gain: Annotated[
        float, option("GAIN", 'The interval must lie above this; -0.01 accepts "no worse".')
    ] = 0.0,
    require: Annotated[
        list[str] | None,
        typer.Option(metavar="FLOOR", help='A floor besides the study\'s, as in "accuracy>=0.8".'),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Judge, and change nothing.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Promote whatever the verdict.")] = False,
    trust: Trust = None,
    json: Json = False,
) -> None:
    """Make the challenger the champion, if rows that neither has seen show it to be better.

    A refusal exits with status 3.
    """
    from pilah.workflows.registry import promotion

    result = promotion.promote(
        model,
        version=version,
        on=on or None,
        min_gain=min_gain,
        require=require or (),
        dry_run=dry_run,
        force=force,
        trust=trust or (),
        **vars(reading),
    )
    if json:
        show_json(result)
    else:
        _show_promotion(result)
    for remark in result.notes:
        note(remark, "yellow")
    if result.decision != "promoted":
        raise typer.Exit(_REFUSED)


@commands.command()
def rollback(model: ModelName, json: Json = False) -> None:
    """Restore the previous champion. Repeat it to go further back."""
    from pilah.workflows.registry import versions

    result = versions.rollback(model)
    if json:
        show_json(result)
    else:
        name = result.model
        replaced = f", in place of {name}/{result.champion}" if result.champion else ""
        say(f"{name}/{result.version} is the champion again{replaced}.")


def _show_promotion(result: "Promotion") -> None:
    ours, theirs = sides(result)
    if result.gain:
        say(f"{judged_on(result)}:")
        say(f"  {ours} {result.score:.4f}, {theirs} {result.against:.4f}")
        say(f"  gain {spelled_interval(result.gain, '+.4f')}")
        for check in result.floors:
            say(f"  floor {check.floor}: {check.spelled}, {'met' if check.met else 'missed'}")
        say()
        show_table(
            ["class", "rows", f"right: {ours}", f"right: {theirs}"],
            [(name, n.rows, n.challenger, n.against) for name, n in result.classes.items()],
        )
        say()
    for text, tone in decision_notes(result):
        say(text, STYLES[tone])
