"""`pilah label`."""

import shlex
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pilah.cli.flags import DataPaths, Json, option, with_option_records
from pilah.cli.output import note, say, show_json, show_table
from pilah.options import Data, Reading
from pilah.reports.summaries.labelling import coverage
from pilah.text.settings import SKIPS, Tokenizer

if TYPE_CHECKING:
    from pilah.workflows.labelling import LabellingSummary

commands = typer.Typer()

_STEPS = "Preprocessing"


def _as_in_search(name: str) -> Any:
    """The flag of this name that `pilah search` has, with the same help."""
    (field,) = (field for field in fields(Data) if field.name == name)
    return typer.Option(rich_help_panel=_STEPS, show_default=False, **field.metadata)


@commands.command()
@with_option_records
def label(
    data: DataPaths,
    reading: Reading,
    text: Annotated[str, option("COL", "The column that holds the texts.")],
    output: Annotated[str, option("OUT", "The labelled file to write.")],
    lexicon: Annotated[
        list[str] | None,
        option(
            "inset|FILE",
            "InSet, or a file of words and weights. Repeats, and weights add. Default: inset.",
        ),
    ] = None,
    negation: Annotated[
        bool, typer.Option("--negation", help="Reverse the two words after tidak, bukan or not.")
    ] = False,
    column: Annotated[str, option("COL", "The new column's name.")] = "label",
    skip: Annotated[
        list[str] | None,
        option("STEP", f"Switch a step off: {', '.join(SKIPS)}. Repeats.", rich_help_panel=_STEPS),
    ] = None,
    all_stop_words: Annotated[
        bool,
        typer.Option(
            "--all-stop-words",
            help="Drop even tidak, baik and the like, as most papers do.",
            rich_help_panel=_STEPS,
        ),
    ] = False,
    tokenizer: Annotated[
        Tokenizer, typer.Option(help="pilah's own, or one of NLTK's.", rich_help_panel=_STEPS)
    ] = "regex",
    language: Annotated[Literal["id", "en"] | None, _as_in_search("language")] = None,
    slang: Annotated[str | None, _as_in_search("slang")] = None,
    stop_words: Annotated[str | None, _as_in_search("stop_words")] = None,
    protected_words: Annotated[str | None, _as_in_search("protected_words")] = None,
    as_json: Json = False,
) -> None:
    """Label texts positive, neutral or negative with a sentiment lexicon.

    Writes every row and column of DATA, and adds label and lexicon_score.
    """
    from pilah.workflows import labelling

    summary = labelling.label(
        data,
        text,
        lexicon or "inset",
        output,
        column=column,
        negation=negation,
        skip=skip or (),
        all_stop_words=all_stop_words,
        tokenizer=tokenizer,
        language=language,
        slang=slang,
        stop_words=stop_words,
        protected_words=protected_words,
        **vars(reading),
    ).summary
    if as_json:
        show_json({"output": output, **asdict(summary)})
        note(summary.caution, "yellow")
    else:
        _show(summary, output)
        search = ["pilah", "search", output, "--label", column, "--only", text]
        say(f"\nNext: {shlex.join(search)}")


def _show(summary: "LabellingSummary", output: str) -> None:
    say(f"Labelled {summary.rows:,} rows and wrote {output}.\n", "bold")
    show_table(
        ("label", "rows", "share"),
        [(name, n, f"{n / max(summary.rows, 1):6.1%}") for name, n in summary.classes.items()],
    )
    say("\n" + "\n".join(coverage(summary)))
    say(f"\n{summary.caution}", "yellow")
