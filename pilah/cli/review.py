"""`pilah review`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from pilah.cli.flags import Json, StorageUrl, StudyName, option
from pilah.cli.output import note, say, show_json, show_table
from pilah.reports.summaries.review import review_notes, review_sheet

commands = typer.Typer()

_SHOWN_ROWS = 10


@commands.command()
def review(
    study: StudyName,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="The sheet to write, such as an .xlsx."
        ),
    ] = None,
    top: Annotated[
        int | None, option("N", "How many rows. Default: all that the model doubts.", min=1)
    ] = None,
    storage: StorageUrl = None,
    as_json: Json = False,
) -> None:
    """List the rows most likely to be mislabelled, as a sheet to correct."""
    from pilah.workflows import reviewing

    found = reviewing.review(study, output=output, top=top, storage=storage)
    if as_json:
        counts = {key: getattr(found, key) for key in ("checked", "doubted", "held_out")}
        rows = json.loads(
            found.table.to_json(orient="records", date_format="iso", double_precision=15)
        )
        show_json({"study": study, **counts, "warnings": found.warnings, "rows": rows})
        return
    if found.doubted:
        sheet = review_sheet(found, _SHOWN_ROWS if output else top or _SHOWN_ROWS)
        show_table(sheet.headers, sheet.rows)
        say(sheet.caption + "\n" * bool(sheet.caption), "dim")
    for text, tone in review_notes(found):
        note(text, "yellow") if tone == "doubt" else say(text)
    if output:
        say(f"Wrote {len(found.table):,} rows to {output}.")
    elif found.doubted:
        say("For a sheet, add --output.")
