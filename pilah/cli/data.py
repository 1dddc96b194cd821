"""`pilah inspect` and `pilah datasets`."""

from typing import Annotated

import typer

from pilah.cli.flags import DataPaths, Json, option, with_option_records
from pilah.cli.output import say, show_json, show_records, show_table
from pilah.options import Data
from pilah.reports.summaries.dataset import changing_steps, column_rows, headline

commands = typer.Typer()


@commands.command()
@with_option_records
def inspect(
    sources: DataPaths,
    data: Data,
    group: Annotated[
        str | None, option("COL", "Rows that share this value belong together.")
    ] = None,
    order: Annotated[
        str | None, option("COL", "Read the rows as ordered by this date or number.")
    ] = None,
    test: Annotated[str | None, option("FILE", "Look for rows shared with this test file.")] = None,
    steps: Annotated[
        bool, typer.Option("--steps", help="Show a few texts after each step that changes them.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show what is read: columns and their roles, classes, twins and suspected leaks."""
    from pilah.workflows import inspection

    result = inspection.inspect(
        sources, group=group, order=order, test=test, steps=steps, **vars(data)
    )
    dataset = result.dataset
    if as_json:
        show_json(
            {
                "rows": len(dataset),
                "columns": dict(dataset.roles),
                "classes": dataset.counts,
                "findings": dataset.findings,
                "language": dataset.schema.language if dataset.schema.names("text") else None,
                "fingerprint": dataset.fingerprint,
                "test": result.test and {"rows": len(result.test), "classes": result.test.counts},
                "steps": [[{"step": s, "text": t} for s, t in trace] for trace in result.steps],
            }
        )
        return
    say(headline(dataset) + "\n", "bold")
    show_table(["Column", "Role", "Missing", "Read as"], column_rows(dataset))
    say()
    counts = [(name, n, f"{n / len(dataset):6.1%}") for name, n in dataset.counts.items()]
    show_table(["Label" if dataset.schema.multilabel else "Class", "Rows", "Share"], counts)
    say()
    for finding in dataset.findings:
        say(f"{'!' if finding.doubt else '-'} {finding.message}", "yellow" if finding.doubt else "")
    if not dataset.findings:
        say("No twins, leaks or other findings.")
    for trace in result.steps:
        say()
        show_table(["Step", "Text"], changing_steps(trace))


@commands.command()
def datasets(as_json: Json = False) -> None:
    """List the datasets that can be given by name in place of a file."""
    from pilah.datasets.named import NAMED

    keys = ("label", "description", "credit")
    rows = [{"name": name} | {key: getattr(d, key) for key in keys} for name, d in NAMED.items()]
    show_records(rows, as_json)
