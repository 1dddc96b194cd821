"""`pilah inspect` and `pilah datasets`."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

import typer

from pilah.cli.flags import DataPaths, Json, option, with_option_records
from pilah.cli.output import note, say, show_json, show_records, show_table
from pilah.options import Data
from pilah.records import Dataset

commands = typer.Typer()

_LANGUAGES = {"id": "Indonesian", "en": "English", "mixed": "Indonesian and English"}
_BRIEF = 8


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
    say(_headline(dataset) + "\n", "bold")
    columns = [(name, role, *_glimpse(dataset, name)) for name, role in dataset.roles.items()]
    show_table(["Column", "Role", "Missing", "Read as"], columns)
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
        changed = [after for before, after in pairwise(trace) if after[1] != before[1]]
        show_table(["Step", "Text"], [trace[0], *changed])


@commands.command()
def datasets(as_json: Json = False) -> None:
    """List the datasets that can be given by name in place of a file."""
    from pilah.datasets.named import NAMED

    keys = ("label", "description", "credit")
    rows = [{"name": name} | {key: getattr(d, key) for key in keys} for name, d in NAMED.items()]
    show_records(rows, as_json)


def show_dataset(dataset: Dataset) -> None:
    """Print a dataset's roles, class counts and findings in a few lines, on standard error."""
    note(_headline(dataset), "bold")
    for role in ("text", "number", "category", "label", "ignored"):
        if names := [name for name, own in dataset.roles.items() if own == role]:
            note(f"  {role:<9}{_brief(names)}")
    counts = sorted(dataset.counts.items(), key=lambda item: -item[1])
    note(f"  {'classes':<9}{_brief([f'{name} {count:,}' for name, count in counts])}")
    for finding in dataset.findings:
        note(f"  {'!' if finding.doubt else '-'} {finding.message}", "yellow" * finding.doubt)


def _headline(dataset: Dataset) -> str:
    schema = dataset.schema
    kinds = f"{len(schema.outcomes)} {'labels' if schema.multilabel else 'classes'}"
    language = f", in {_LANGUAGES[schema.language]}" if schema.names("text") else ""
    group = f", grouped by {schema.group}" if schema.group else ""
    order = f", ordered by {schema.order}" if schema.order else ""
    return f"{dataset.name}: {len(dataset):,} rows, {kinds}{language}{group}{order}"


def _brief(items: Sequence[str]) -> str:
    more = f" and {len(items) - _BRIEF} more" if items[_BRIEF:] else ""
    return ", ".join(items[:_BRIEF]) + more


def _glimpse(dataset: Dataset, name: str) -> tuple[int | None, str]:
    """A feature's missing cells, and enough of the others to show a misreading."""
    if name not in dataset.features:
        return None, ""
    values, role = dataset.features[name], dataset.roles[name]
    filled = values.dropna() if role == "number" else values[values != ""]
    if role == "number":
        shown = " to ".join(f"{round(end, 4):.12g}" for end in (filled.min(), filled.max()))
    elif role == "category":
        shown = _brief([value[:24] for value in filled.value_counts().index])
    else:
        shown = "".join(" ".join(text.split())[:60] for text in filled[:1])
    return len(values) - len(filled), shown
