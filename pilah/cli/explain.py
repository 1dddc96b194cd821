"""The command that explains a model, or its answers to rows."""

from pathlib import Path
from typing import Annotated

import typer

from pilah.cli.flags import Json
from pilah.cli.output import say, show_json
from pilah.cli.use import ModelReference, Trust

commands = typer.Typer()


@commands.command()
def explain(
    model: ModelReference,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A file to write. Default: print."),
    ] = None,
    trust: Trust = None,
    json: Json = False,
) -> None:
    """Describe a model in the file's own columns, categories and units."""
    _describe(model, output, trust or [], json)


def _describe(model: str, output: Path | None, trust: list[str], json: bool) -> None:
    from pilah.workflows.explanation.model import describe_model

    described = describe_model(model, output=output, trust=trust)
    if json:
        show_json(described)
    else:
        say("\n".join(described.members))
