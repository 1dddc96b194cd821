"""The command that explains a model, or its answers to rows."""

from pathlib import Path
from typing import Annotated

import typer

from pilah.cli.flags import Json, with_option_records
from pilah.cli.use import AnswerAll, ModelReference, Trust
from pilah.options import Reading

commands = typer.Typer()


@commands.command()
@with_option_records
def explain(
    model: ModelReference,
    reading: Reading,
    data: Annotated[
        str | None, typer.Argument(metavar="[DATA]", help="Rows to predict and give reasons for.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A table to write. Without DATA also a page (.html, .md, .txt, .tex) or a drawing "
            "(.png, .svg, .pdf). Default: print.",
        ),
    ] = None,
    answer_all: AnswerAll = False,
    trust: Trust = None,
    json: Json = False,
) -> None:
    """Describe a model in the file's own words, or give each row of DATA its reasons."""
    if data is None:
        from pilah.cli.description import give_description

        give_description(model, output, trust or [], json)
        return
    from pilah.cli.reasons import give_reasons
    from pilah.workflows.explanation.rows import ExplanationRun

    run = ExplanationRun(model, data, trust=trust or (), reading=reading, answer_all=answer_all)
    give_reasons(run, model, output, json)
