"""What `pilah explain MODEL DATA` prints."""

import sys
from pathlib import Path

from pilah import cells
from pilah.cli.output import note, say
from pilah.cli.use import print_rows, sum_up
from pilah.reports.wording import one_line, shortened
from pilah.workflows.explanation.rows import ExplanationRun

_SHOWN_ROWS, _SHOWN_CHARACTERS = 20, 150


def give_reasons(run: ExplanationRun, model: str, output: Path | None, json: bool) -> None:
    """Write or print the rows as `predict` does. A terminal gets the first few, for reading."""
    more = False
    if output is not None:
        run.write(output)
    elif json or not sys.stdout.isatty():
        print_rows(run, json)
    else:
        more = _preview(run)
    sum_up(run, model, output, json)
    for text in run.notes:
        note(text)
    if more:
        note(f"Only the first {_SHOWN_ROWS} rows were read. Give --output FILE for all of them.")


def _preview(run: ExplanationRun) -> bool:
    """Print the first rows' texts, answers and reasons. Returns whether more rows follow."""
    rows, more = run.first(_SHOWN_ROWS)
    texts = [name for name in rows if cells.key(name) in run.texts]
    for number, row in enumerate(rows.to_dict("records"), 1):
        text = " ".join(cells.spelled(row[name]) for name in texts)
        say(f"{number}. {shortened(text, _SHOWN_CHARACTERS)}".rstrip(), "bold")
        for name in (*run.shown, "review_reason"):
            if value := cells.spelled(row[name]):
                say(f"   {one_line(name)}: {one_line(value)}")
    say()
    return more
