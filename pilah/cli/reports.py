"""`pilah compare` and `pilah report`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pilah.cli.flags import Json, StorageUrl, StudyName, option
from pilah.cli.output import note, say, show_json, show_table
from pilah.records import StudyDefinition, Trial
from pilah.reports.console import STYLES
from pilah.reports.tables.sheet import Sheet

if TYPE_CHECKING:
    from pilah.workflows.comparison import Comparison

commands = typer.Typer()

_SHOWN_TRIALS, _SAVED_TRIALS = 20, 100


@commands.command()
def compare(
    studies: Annotated[list[str], typer.Argument(metavar="STUDY...", help="One, or several.")],
    rows: Annotated[
        list[str] | None, option("SETTINGS", "Tabulate by these, as in classifier or stem,C.")
    ] = None,
    columns: Annotated[
        list[str] | None, option("SETTINGS", "And by these. `study` and `model` count as settings.")
    ] = None,
    metrics: Annotated[
        list[str] | None, option("NAMES", "As in accuracy,recall:CLASS. Default: the study's.")
    ] = None,
    paired: Annotated[
        bool, typer.Option("--paired", help="Only the differences, without the space's own table.")
    ] = False,
    on_holdout: Annotated[
        bool,
        typer.Option(
            "--on-holdout",
            help="Add holdout scores, p-values and confusion matrices. The look is recorded.",
        ),
    ] = False,
    top: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help=f"How many trials to set against the best. Default: {_SHOWN_TRIALS}; "
            f"{_SAVED_TRIALS} with --json or --output, unless --on-holdout.",
        ),
    ] = None,
    output: Annotated[
        Path | None, option("FILE", "Save as .xlsx, .csv, .md or .tex; matrices also as .png.")
    ] = None,
    storage: StorageUrl = None,
    as_json: Json = False,
) -> None:
    """Show which trials cannot be told from the best, or the table that papers print."""
    from pilah.workflows import comparison

    found = comparison.compare(
        studies,
        rows=rows or (),
        columns=columns or (),
        metrics=metrics or (),
        paired=paired,
        on_holdout=on_holdout,
        top=top or (None if as_json or output or on_holdout else _SHOWN_TRIALS),
        output=output,
        storage=storage,
    )
    if as_json:
        show_json(found)
    elif on_holdout:
        _show_holdout(found)
    else:
        for sheet in found.sheets()[: 1 if output else None]:
            _show(sheet)
    listed = len(found.differences) // len(found.metrics)
    if on_holdout and listed and len(found.holdout) < found.trials:
        note(f"These are {len(found.holdout)} of {found.trials:,} trials. For more, raise --top.")
    elif not on_holdout and 0 < listed < found.trials and not (output and found.table):
        note(f"These are the first {listed} of {found.trials:,} trials. For more, raise --top.")
    for warning in found.warnings:
        note(warning, "yellow")
    if found.files:
        first, *others = map(str, found.files)
        more = f" and {len(others) - 2} more" if len(others) > 2 else ""
        note(f"Wrote {', '.join([first, *others[:2]])}{more}")


@commands.command()
def report(
    study: StudyName,
    trial: Annotated[
        int | None, option("N", "Explain this trial, not the winner. The look is recorded.")
    ] = None,
    in_: Annotated[
        Literal["en", "id"], typer.Option("--in", help="The language: English or Indonesian.")
    ] = "en",
    output: Annotated[Path | None, option("FILE", "The page. Default: STUDY-report.html.")] = None,
    plots: Annotated[Path | None, option("FOLDER", "Also save each plot here, for print.")] = None,
    plot_format: Annotated[
        Literal["png", "pdf", "svg"], typer.Option(help="For --plots. PNG is at 300 dpi.")
    ] = "png",
    tables: Annotated[
        Path | None, option("FILE", "Also save every table: .xlsx, .md, .tex, .csv or .tsv.")
    ] = None,
    examples: Annotated[
        str | None, option("ROWS", "Show these rows' texts at each step, as in 12,40.")
    ] = None,
    storage: StorageUrl = None,
    as_json: Json = False,
) -> None:
    """Explain a study and its winner in one HTML page that needs no network."""
    from pilah.workflows import reporting

    written = reporting.report(
        study,
        trial=trial,
        in_=in_,
        output=output,
        plots=plots,
        plot_format=plot_format,
        tables=tables,
        examples=examples or (),
        storage=storage,
    )
    if as_json:
        show_json(written)
    else:
        also = f", and {len(written.plots)} plots in {plots}" if plots else ""
        say(f"Wrote {written.path}{also}")
        if files := written.tables:
            say(
                f"Wrote its tables to {files[0]}"
                + f" and {len(files) - 1} more files" * bool(files[1:])
            )
        say(f"Open it: {written.path.resolve().as_uri()}")
    for warning in written.warnings:
        note(warning, "yellow")


def show_paper_table(study: StudyDefinition, trials: Sequence[Trial]) -> None:
    """Print the table that the study's space defines, or nothing if it defines none."""
    from pilah.reports.tables.pivot import paper_table

    if table := paper_table(study, trials):
        _show(table.sheet())


def _show(sheet: Sheet) -> None:
    rows = [list(row) for row in sheet.rows]
    for i, j in sheet.best:
        rows[i][j] = f"{rows[i][j]} *"
    say()
    show_table(sheet.headers, rows)
    say(sheet.caption + f" * {sheet.legend}" * bool(sheet.best), "dim")


def _show_holdout(found: "Comparison") -> None:
    """The matrices come first, so that the scores are what stays on the screen."""
    from pilah.reports.summaries.looks import look_notes
    from pilah.reports.tables.holdout_sheets import confusion_sheets

    for sheet in [] if found.files else confusion_sheets(found.holdout):
        say(f"\n{sheet.caption}")
        show_table(sheet.headers, sheet.rows)
    for sheet in reversed(found.sheets()):
        _show(sheet)
    say()
    for text, tone in look_notes(found.holdout, found.looks):
        say(text, STYLES[tone])
