"""The displays of data: as `inspect` read it, `label` labelled it and `review` doubts it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pilah.records import Dataset
from pilah.reports import wording
from pilah.reports.displays.view import SHOWN_ROWS, Table, View, counts_table, sheet_of
from pilah.reports.summaries import Note
from pilah.reports.summaries import dataset as summaries
from pilah.reports.summaries.labelling import coverage
from pilah.reports.summaries.review import review_notes, review_sheet

if TYPE_CHECKING:
    from pilah.workflows.explanation.rows import ExplainedRows
    from pilah.workflows.inspection import Inspection
    from pilah.workflows.labelling import LabellingResult, LabellingSummary
    from pilah.workflows.reviewing import Review

_PREVIEW_ROWS, _PREVIEW_COLUMNS, _PREVIEW_CHARACTERS = 5, 4, 90


def dataset_view(dataset: Dataset) -> View:
    columns = sheet_of(("Column", "Role", "Missing", "Read as"), summaries.column_rows(dataset))
    kind = "Label" if dataset.schema.multilabel else "Class"
    return View(
        summaries.headline(dataset),
        summaries.finding_notes(dataset.findings) or [Note("No twins, leaks or other findings.")],
        [Table(columns), counts_table(kind, dataset.counts, len(dataset))],
    )


def inspection_view(inspection: Inspection) -> View:
    view = dataset_view(inspection.dataset)
    steps = [sheet_of(("Step", "Text"), summaries.changing_steps(t)) for t in inspection.steps]
    return replace(view, tables=[*view.tables, *map(Table, steps)])


def column_rows(dataset: Dataset) -> list[dict[str, Any]]:
    keys = ("column", "role", "missing", "read_as")
    return [dict(zip(keys, row, strict=True)) for row in summaries.column_rows(dataset)]


def labelling_summary_view(summary: LabellingSummary) -> View:
    counts = ", ".join(f"{count:,} {name}" for name, count in summary.classes.items())
    return View(
        f"Labelled {summary.rows:,} rows: {counts}",
        [Note(summary.caution, "doubt")],
        [counts_table("Label", summary.classes, summary.rows)],
        asides=[Note(line) for line in coverage(summary)],
    )


def labelling_view(result: LabellingResult) -> View:
    """The summary, with the first rows of the first columns and of the two that were added."""
    view, width = labelling_summary_view(result.summary), result.table.shape[1]
    shown = [*range(min(width - 2, _PREVIEW_COLUMNS)), width - 2, width - 1]
    first = result.table.iloc[:_PREVIEW_ROWS, shown]
    rows = [
        [wording.shortened(c, _PREVIEW_CHARACTERS) if isinstance(c, str) else c for c in row]
        for row in first.to_numpy(object).tolist()
    ]
    preview = sheet_of([*map(str, first.columns)], rows, "The first rows.")
    return replace(view, tables=[*view.tables, Table(preview)])


def review_view(found: Review) -> View:
    tables = [Table(review_sheet(found, SHOWN_ROWS))] if found.doubted else []
    return replace(View.of(review_notes(found)), tables=tables)


def explained_view(result: ExplainedRows) -> View:
    """The first rows' predictions and reasons, each beside its row's index."""
    first, unanswered = result.table.head(SHOWN_ROWS), result.summary.unanswered
    names = [*result.shown, *["review_reason"] * bool((first["review_reason"] != "").any())]
    answers = first[names].to_numpy(object, na_value=None).tolist()
    rows = [[str(index), *row] for index, row in zip(first.index, answers, strict=True)]
    caption = "The first rows. `table` has them all." * (len(result) > len(first))
    return View(
        f"Reasons of {result.model}/{result.version} for {len(result):,} rows",
        [Note(f"{unanswered:,} of them got no prediction.", "doubt")] * bool(unanswered),
        [Table(sheet_of(["", *names], rows, caption))],
        asides=[Note(text) for text in result.notes],
    )
