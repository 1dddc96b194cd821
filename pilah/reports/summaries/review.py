"""What `review` found."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pilah.reports import wording
from pilah.reports.summaries import Note
from pilah.reports.tables.sheet import Sheet

if TYPE_CHECKING:
    from pilah.workflows.reviewing import Review

_CELL_CHARACTERS, _SHOWN_CELLS = 110, 6


def review_notes(found: Review) -> list[Note]:
    head = f"The models doubt the labels of {found.doubted:,} of {found.checked:,} rows."
    notes = [Note(head, "strong"), *(Note(warning, "doubt") for warning in found.warnings)]
    if found.doubted:
        notes.append(
            Note(
                "They err too, more so further down. Judge each row yourself, and stop once "
                "most labels are right. Then correct the file, and search again."
            )
        )
    if found.held_out:
        reason = "since correcting them towards the model would flatter the score"
        notes.append(Note(f"{found.held_out:,} rows of the holdout are left out, {reason}."))
    else:
        advice = "Judge the next model on rows that this study did not have."
        notes.append(Note(f"Corrections will flatter the scores on these rows. {advice}", "doubt"))
    return notes


def review_sheet(found: Review, rows: int) -> Sheet:
    """The first rows, each with a few of its other cells in one column."""
    from pilah.cells import spelled  # It imports pandas, which `--help` must not wait for.

    first = found.table.head(rows)
    labels = [name for name in first if name in found.schema.labels]
    ours = [name for name in first if name == "suggested" or name.startswith("suggested_")]
    shown = [*(name for name in ("row", "source") if name in first.columns[:2]), *labels, *ours]
    shown.append("label_probability")
    others = [name for name in found.schema.inputs if name in first][:_SHOWN_CELLS]
    lines = []
    for line, cells in zip(
        first[shown].to_numpy(object), first[others].to_numpy(object), strict=True
    ):
        pairs = (
            f"{name}: " * bool(others[1:]) + spelled(cell)
            for name, cell in zip(others, cells, strict=True)
        )
        lines.append(
            (*line, wording.shortened(wording.one_line(", ".join(pairs)), _CELL_CHARACTERS))
        )
    caption = f"The first {len(lines)} of {found.doubted:,}." * (len(lines) < found.doubted)
    headers = (*shown, "cells" if others[1:] else "".join(others))
    return Sheet(headers, tuple(lines), caption, frozenset({0, len(shown) - 1}))
