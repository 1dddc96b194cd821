"""Printing a model's description."""

from pathlib import Path

from pilah.cli.output import err, note, out, say, show_json, show_table
from pilah.reports.console import STYLES
from pilah.reports.descriptions.outline import Drawing, Heading, Rules, outline
from pilah.reports.descriptions.text import lines_of
from pilah.reports.displays.view import Table
from pilah.reports.summaries import Note
from pilah.reports.tables.sheet import Sheet
from pilah.reports.wording import cell
from pilah.workflows.explanation.model import ModelDescription, describe_model


def give_description(model: str, output: Path | None, trust: list[str], json: bool) -> None:
    with err.status("Reading the model"):
        described = describe_model(model, output=output, trust=trust)
    if json:
        show_json(described)
    elif output is None:
        _show(described)
    else:
        say(f"Wrote {', '.join(map(str, described.files))}.")
    if described.missing and (json or output is not None):
        note(described.missing, "yellow")


def _show(described: ModelDescription) -> None:
    previous: object = None
    for block in outline(described, brief=True):
        sentences = isinstance(previous, Note) and isinstance(block, Note)
        if not (previous is None or sentences or isinstance(previous, Heading)):
            say()
        if isinstance(block, Heading):
            say(block.text, "bold underline")
        elif isinstance(block, Table):
            _show_sheet(block.sheet)
        elif isinstance(block, Drawing | Rules):
            say("\n".join(lines_of(block, out.options.ascii_only)))
        else:
            say(block.text, STYLES[block.tone])
        previous = block


def _show_sheet(sheet: Sheet) -> None:
    """Its figures are rounded already, and so are texts, which would stand to the left."""
    if sheet.caption:
        say(sheet.caption, "bold")
    columns = [
        [cell(value) for value in own] for own in zip(sheet.headers, *sheet.rows, strict=True)
    ]
    for index in sheet.figures:
        width = max(map(len, columns[index]))
        columns[index] = [text.rjust(width) for text in columns[index]]
    headers, *rows = zip(*columns, strict=True)
    show_table(headers, rows)
