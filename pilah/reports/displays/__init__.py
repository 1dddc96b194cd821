"""How each kind of result is shown: in a notebook, as a repr, and as a flat DataFrame.

`pilah.displayed.Displayed` calls these functions. The tables below go by the name of a result's
class, because importing every class would load every library for the sake of one repr.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pilah.displayed import Listing
from pilah.reports import wording
from pilah.reports.displays import data, models, studies
from pilah.reports.displays.flat import flat
from pilah.reports.displays.view import Table, View, sheet_of
from pilah.reports.summaries import Note
from pilah.reports.summaries.stored import deletion_notes, export_notes
from pilah.reports.tables.leaderboard import leaderboard
from pilah.reports.tables.sheet import Sheet

if TYPE_CHECKING:
    from pandas import DataFrame

_VIEWS: dict[str, Callable[[Any], View]] = {
    "Comparison": studies.comparison_view,
    "Dataset": data.dataset_view,
    "Deletion": lambda done: View.of(deletion_notes(done)),
    "Evaluation": models.evaluation_view,
    "ExplainedRows": data.explained_view,
    "Export": lambda done: View.of(export_notes(done)),
    "Inspection": data.inspection_view,
    "LabellingResult": data.labelling_view,
    "LabellingSummary": data.labelling_summary_view,
    "Leaderboard": studies.leaderboard_view,
    "Model": models.model_view,
    "ModelDescription": models.description_view,
    "Promotion": models.promotion_view,
    "Report": studies.report_view,
    "Review": data.review_view,
    "Rollback": models.rollback_view,
    "SearchResult": studies.search_view,
    "Trial": studies.trial_view,
}
"""Any other result shows its row."""

_LIST_VIEWS: dict[str, Callable[[Any], View]] = {
    "StudySummary": studies.studies_view,
    "Trial": studies.trials_view,
    "VersionSummary": models.versions_view,
}
"""For a `Listing`, by the class of its items."""

_ROWS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "Evaluation": models.evaluation_row,
    "Promotion": models.promotion_row,
    "StudyDefinition": studies.definition_row,
    "StudySummary": studies.study_row,
    "VersionSummary": models.version_row,
}
"""For the results that are one row. Any other such result has a column for each field."""

_FRAMES: dict[str, Callable[[Any], Any]] = {
    "Comparison": studies.comparison_rows,
    "Dataset": data.column_rows,
    "ExplainedRows": lambda result: result.table.copy(),
    "Inspection": lambda inspection: data.column_rows(inspection.dataset),
    "LabellingResult": lambda result: result.table.copy(),
    "Model": models.model_rows,
    "ModelDescription": models.description_rows,
    "Review": lambda result: result.table.copy(),
    "SearchResult": lambda result: leaderboard(result.trials),
    "Trial": lambda trial: leaderboard([trial]),
}
"""For the others: a DataFrame, or its rows."""

_LINE = 100


def html_of(result: Any) -> str:
    return _view(result).html()


def text_of(result: Any) -> str:
    """A line and any doubts, or a few rows if the result is a table. Never the whole record."""
    kind = type(result).__name__
    if kind not in _VIEWS and not isinstance(result, Listing):
        cells = (f"{name}={_literal(value)}" for name, value in _row(result).items())
        return f"{kind}({', '.join(cells)})"
    view = _view(result)
    if isinstance(result, Listing) or kind == "Comparison":
        return _as_text(view.tables[0].sheet) if view.tables else "[]"
    notes = [text for text, tone in view.notes if tone != "plain"] + [view.link] * bool(view.link)
    title = view.title if view.title.startswith(kind) else f"{kind}: {view.title}"
    return "<" + "\n  ".join(map(wording.one_line, [title, *notes])) + ">"


def frame_of(result: Any) -> DataFrame:
    import pandas as pd

    if not isinstance(result, Listing):
        rows = _FRAMES.get(type(result).__name__)
        return pd.DataFrame(rows(result) if rows else [_row(result)])
    if result.kind.__name__ == "Trial":
        return leaderboard(result)
    return pd.DataFrame(map(_row, result)) if result else pd.DataFrame()


def _row(result: Any) -> dict[str, Any]:
    return _ROWS.get(type(result).__name__, flat)(result)


def _view(result: Any) -> View:
    kind = type(result).__name__
    if isinstance(result, Listing):
        view = _LIST_VIEWS[result.kind.__name__]
        return view(result) if result else View("", [Note("The list is empty.")])
    if kind in _VIEWS:
        return _VIEWS[kind](result)
    return View(kind, tables=[Table(sheet_of(("", ""), _row(result).items()))])


def _literal(value: object) -> str:
    if isinstance(value, str):
        return repr(wording.shortened(value, _LINE))
    return f"{value:.4f}" if isinstance(value, float) else repr(value)


def _as_text(sheet: Sheet) -> str:
    lines = [
        [wording.shortened(wording.cell(cell), _LINE // 2) for cell in row]
        for row in (sheet.headers, *sheet.rows)
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = [">" if i in sheet.figures else "<" for i in range(len(widths))]
    layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return "\n".join([*(layout.format(*line).rstrip() for line in lines), sheet.caption]).rstrip()
