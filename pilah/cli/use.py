"""The commands that use a registered or exported model."""

import sys
import tempfile
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pilah.cli.flags import DataPaths, Json, option, with_option_records
from pilah.cli.output import err, note, say, show_json, show_table, spelled_interval
from pilah.options import Reading
from pilah.records import Interval
from pilah.reports import wording
from pilah.reports.summaries import baseline_note
from pilah.reports.summaries.labels import LABEL_HEADERS, label_rows
from pilah.reports.summaries.stored import export_notes

if TYPE_CHECKING:
    from pandas import DataFrame

    from pilah.workflows.use.checking import Checks
    from pilah.workflows.use.prediction import PredictionRun
    from pilah.workflows.use.serving import Endpoint

commands = typer.Typer()

_VERSION = "A name (its champion), name@alias or name/3"
ModelReference = Annotated[
    str, typer.Argument(metavar="MODEL", help=f"{_VERSION}; or a folder from `pilah export`.")
]
Trust = Annotated[
    list[str] | None, option("TYPE", "A class of your own that the model may hold. Repeats.")
]
AnswerAll = Annotated[
    bool, typer.Option("--answer-all", help="Answer even the rows that the model cannot judge.")
]
Port = Annotated[int | None, option("N", "The port on 127.0.0.1. Default: a free one.")]

_SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 70
_SHOWN_COLUMNS = 3


@commands.command()
@with_option_records
def predict(
    model: ModelReference,
    data: Annotated[str, typer.Argument(metavar="DATA", help="A file or a dataset's name.")],
    reading: Reading,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .csv, .tsv, .xlsx, .parquet or .jsonl file to write. Default: print the rows.",
        ),
    ] = None,
    answer_all: AnswerAll = False,
    trust: Trust = None,
    json: Json = False,
) -> None:
    """Write a file's rows again, with predictions, probabilities and reasons for review."""
    from pilah.workflows.use.prediction import PredictionRun

    run = PredictionRun(model, data, trust=trust or (), reading=reading, answer_all=answer_all)
    if output is None:
        print_rows(run, json)
    else:
        with err.status("Predicting") as status:
            run.write(output, lambda rows: status.update(f"Predicted {rows:,} rows"))
    sum_up(run, model, output, json)


def sum_up(run: "PredictionRun", model: str, output: Path | None, json: bool) -> None:
    """Say what a finished run predicted, and what its checks found."""
    found = run.summary()
    if output is not None and json:
        show_json({"model": model, "output": output} | vars(found))
    elif output is not None:
        ranked = list(found.predictions.items())
        if rest := ranked[_SHOWN_ROWS:]:
            ranked[_SHOWN_ROWS:] = [(f"({len(rest)} more)", sum(n for _, n in rest))]
        ranked += [("(no answer)", found.unanswered)] * bool(found.unanswered)
        show_table(["prediction", "rows"], ranked)
        say(f"\nWrote {_rows(found.rows)} to {output}.")
    sys.stdout.flush()
    for name, count in found.unreadable.items():
        note(f"{name!r} is not a number in {_rows(count)}, where it counts as missing.", "yellow")
    _note_checks(found, "got no prediction")
    if found.trained_on:
        note(f"{_trained_on(found.trained_on)}, which flatters it.", "yellow")


@commands.command()
@with_option_records
def evaluate(
    model: ModelReference,
    data: DataPaths,
    reading: Reading,
    metric: Annotated[
        str | None, option("NAME", "Default: the metric of the model's study.")
    ] = None,
    answer_all: AnswerAll = False,
    trust: Trust = None,
    json: Json = False,
) -> None:
    """Score a model on labelled rows, with a 95% interval."""
    from pilah.workflows.use import scoring

    found = scoring.evaluate(
        model, data, metric=metric, answer_all=answer_all, trust=trust or (), **vars(reading)
    )
    for finding in found.findings:
        note(finding.message, "yellow")
    _note_checks(found, "counted as wrong")
    if json:
        show_json(found)
        return
    scores, kinds = found.metrics, ("precision", "recall", "f1")
    show_table(
        ["class", "rows", *kinds],
        [(c, n, *(scores[f"{k}:{c}"] for k in kinds)) for c, n in found.classes.items()],
    )
    if by_label := label_rows(found.labels, scores):
        say()
        show_table(LABEL_HEADERS, by_label)
    say("\n" + ", ".join(f"{name} {x:.4f}" for name, x in scores.items() if ":" not in name))
    whole = spelled_interval(Interval(found.score, found.low, found.high))
    say(f"\n{found.model}/{found.version}: {found.metric} {whole} on {found.rows:,} rows", "bold")
    say(baseline_note(found.baseline, len(found.labels)).text)
    if found.trained_on is None:
        say(wording.NO_TRAINING_RECORD)
        return
    if not found.trained_on:
        say("The model was trained on none of these rows.")
        return
    rest = f" On the others it scores {spelled_interval(found.unseen)}." if found.unseen else ""
    say(f"{_trained_on(found.trained_on)}, which flatters it.{rest}")


@commands.command()
def serve(
    model: ModelReference,
    port: Port = None,
    max_megabytes: Annotated[
        float, option("N", "A larger request is refused with status 413.")
    ] = 10.0,
    answer_all: AnswerAll = False,
    trust: Trust = None,
    json: Json = False,
) -> None:
    """Answer predictions over HTTP on this machine, with MLflow's scoring server."""
    from pilah.workflows.use import serving

    def ready(endpoint: "Endpoint") -> None:
        lines = [
            f"{endpoint.model}/{endpoint.version} answers at {endpoint.url}",
            'POST JSON such as {"dataframe_records": [{...}]}, with the columns: '
            + ", ".join(endpoint.columns),
            f"A request may hold {endpoint.max_megabytes:g} MB and {_rows(endpoint.max_rows)}.",
        ]
        _note_model(endpoint.checked, endpoint.thresholds)
        announce(endpoint, json, lines)

    serving.serve(model, port, trust or (), ready, answer_all, max_megabytes)


@commands.command()
def export(
    model: Annotated[str, typer.Argument(metavar="MODEL", help=f"{_VERSION}.")],
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A new or empty folder, or an earlier export.")
    ],
    trust: Trust = None,
    json: Json = False,
) -> None:
    """Write a model as a folder that predicts without pilah, MLflow or this project."""
    from pilah.workflows.use import exporting

    done = exporting.export(model, folder, trust=trust or ())
    if json:
        show_json(done)
    for text, tone in export_notes(done):
        if tone == "doubt":
            note(text, "yellow")
        elif not json:
            say(text)


def announce(server: object, json: bool, lines: Sequence[str], running: bool = True) -> None:
    """Print a server's address, and flush it, because the command may never end."""
    if json:
        show_json(server)
    else:
        say("\n".join(lines))
    sys.stdout.flush()
    if running:
        note("Press Ctrl-C to stop.", "dim")


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _trained_on(count: int) -> str:
    return f"The model was trained on {count:,} of these rows"


def _note_model(checked: bool, thresholds: Sequence[str]) -> None:
    from pilah.models.checks.review import NO_PROFILE

    for threshold in thresholds:
        note(threshold)
    if not checked:
        note(NO_PROFILE, "yellow")


def _note_checks(found: "Checks", fate: str) -> None:
    """Say what the checks found. `fate` says what became of the rows that cannot be judged."""
    _note_model(found.checked, found.thresholds)
    if found.marked:
        reasons = [f"{count:>7,}  {reason}" for reason, count in found.reasons.items()]
        note(f"Marked {_rows(found.marked)} for review:\n{_listed(reasons)}")
    if found.unanswered:
        cure = "--answer-all answers every row regardless."
        note(f"{_rows(found.unanswered)} could not be judged, and {fate}. {cure}", "yellow")
    if found.drift:
        drifts = _listed([f"  {drift.message}" for drift in found.drift])
        warning = "These rows differ from the training data, so answers may be wrong:"
        note(f"{warning}\n{drifts}", "yellow")


def _listed(lines: Sequence[str]) -> str:
    more = len(lines) - _SHOWN_ROWS
    return "\n".join(lines[:_SHOWN_ROWS]) + f"\n  and {more:,} more" * (more > 0)


def print_rows(run: "PredictionRun", json: bool) -> None:
    if json:
        opening = "["
        for piece in run.pieces():
            if len(piece):
                records = piece.to_json(orient="records", date_format="iso", double_precision=15)
                sys.stdout.write(opening + records[1:-1])
                opening = ","
        sys.stdout.write("[]\n" if opening == "[" else "]\n")
    elif sys.stdout.isatty():
        first = next(pieces := run.pieces())
        _preview(first, run.prediction_columns)
        with err.status("Checking the other rows"):
            deque(pieces, maxlen=0)
    else:
        with tempfile.TemporaryDirectory() as folder:
            run.write(path := Path(folder, "rows.csv"))
            # As bytes, because Windows gives a pipe an encoding that lacks most characters.
            with path.open(encoding="utf-8-sig") as file:
                sys.stdout.buffer.writelines(line.encode() for line in file)


def _preview(rows: "DataFrame", answers: Sequence[str] = ("prediction",)) -> None:
    """Print the first rows' answers, after the few input columns with the most distinct text."""
    names, top = list(rows), rows.head(_SHOWN_ROWS)
    inputs = names[: names.index(answers[0])]
    others = [name for name in inputs if f"prediction_{name}" not in answers]
    most_varied = sorted(others, key=lambda name: -len("".join(map(str, set(top[name].tolist())))))
    probabilities = [name for name in names[len(inputs) :] if str(name).startswith("probability_")]
    shown = [name for name in inputs if name in most_varied[:_SHOWN_COLUMNS]]
    shown += [*answers, *(probabilities if len(probabilities) <= _SHOWN_COLUMNS else ())]
    shown += ["review_reason"] * bool((top["review_reason"] != "").any())
    show_table(
        [str(name).replace("probability_", "p:") for name in shown],
        [
            [
                wording.shortened(cell, _SHOWN_CHARACTERS) if isinstance(cell, str) else cell
                for cell in row
            ]
            for row in top[shown].to_numpy(dtype=object, na_value=None)
        ],
    )
    if len(top) < len(rows) or set(names) - {*shown, "review_reason"}:
        note("This is a preview. Give --output FILE to write every row and column.")
