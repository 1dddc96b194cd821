"""The displays of a search, of trials and studies, and of their comparison and report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from pilah.records import StudyDefinition, Trial
from pilah.reports import wording
from pilah.reports.displays.flat import flat
from pilah.reports.displays.history import history
from pilah.reports.displays.view import SHOWN_ROWS, Mark, Table, View, sheet_of
from pilah.reports.summaries import Note
from pilah.reports.summaries.dataset import finding_notes
from pilah.reports.summaries.looks import look_notes, looked_notes
from pilah.reports.summaries.search import all_notes
from pilah.reports.tables.leaderboard import leaderboard_sheet, leaders_sheet, leading_trials
from pilah.reports.tables.sheet import Sheet

if TYPE_CHECKING:
    from pilah.workflows.comparison import Comparison
    from pilah.workflows.reporting import Report
    from pilah.workflows.search.conduct import SearchResult
    from pilah.workflows.studies import StudySummary
    from pilah.workflows.ui import Leaderboard

_LEADING_TRIALS = 8


def search_view(result: SearchResult) -> View:
    from pilah.reports.tables.pivot import paper_table

    study, best = result.study, result.best
    tables = [leaders_table(result.trials, study.metric, _LEADING_TRIALS)]
    if table := paper_table(study, result.trials):
        tables.append(Table(table.sheet()))
    rows = {"holdout": "held-out", "test": "test", "validation": "validation"}[
        result.verdict.source
    ]
    return View(
        f"{study.name}: trial {best.number} wins, {best.name}",
        all_notes(result),
        tables,
        history(result.trials, study.metric),
        {
            f"{name.removesuffix('.png').replace('_', ' ').capitalize().replace('Roc', 'ROC')} "
            f"on the {rows} rows": image
            for name, image in result.plots.items()
            if not result.verdict.withheld
        },
        finding_notes(finding for finding in study.findings if not finding.doubt),
    )


def leaders_table(ranked: Sequence[Trial], metric: str, most: int) -> Table:
    """The best trials of each family."""
    return _with_marks(leaders_sheet(ranked, metric, most), leading_trials(ranked, most))


def _with_marks(sheet: Sheet, shown: Sequence[Trial]) -> Table:
    """Draw each trial's mean score, with a standard deviation to either side."""
    marks = [
        None if t.score is None else Mark(t.score, t.score - (t.std or 0), t.score + (t.std or 0))
        for t in shown
    ]
    caption = f"{sheet.caption}. Validation scores, as mean and standard deviation over the folds."
    return Table(replace(sheet, caption=caption), marks, marked=2)


def trials_view(trials: Sequence[Trial]) -> View:
    sheet = leaderboard_sheet(trials, "Score", SHOWN_ROWS)
    return View("", tables=[_with_marks(sheet, trials[:SHOWN_ROWS])])


def trial_view(trial: Trial) -> View:
    outcome = trial.state if trial.score is None else f"{trial.score:.4f} in validation"
    fault = trial.reason or wording.doubt(trial.shortfall, trial.narrow)
    settings = ", ".join(f"{name}={wording.setting(value)}" for name, value in trial.params.items())
    scores = {name: score for name, score in trial.metrics.items() if ":" not in name}
    return View(
        f"Trial {trial.number}, {trial.name}: {outcome}",
        [Note(fault, "doubt")] if fault else [],
        [Table(sheet_of([*scores], [[*scores.values()]]))] if scores else [],
        asides=[Note(settings)],
    )


def definition_row(study: StudyDefinition) -> dict[str, Any]:
    about = {name: getattr(study, name) for name in ("name", "data", "space", "metric")}
    return about | {"created": f"{datetime.fromtimestamp(study.created):%Y-%m-%d %H:%M}"}


def study_row(summary: StudySummary) -> dict[str, Any]:
    best = summary.best
    leader = {"score": best and best.score, "best": best and best.name}
    return definition_row(summary.study) | flat(summary, "study", "best", "looks") | leader


def studies_view(summaries: Sequence[StudySummary]) -> View:
    rows = [study_row(one) | {"megabytes": wording.megabytes(one.megabytes)} for one in summaries]
    sheet = sheet_of([*rows[-1]], [[*row.values()] for row in reversed(rows)], "Latest first.")
    figures = sheet.figures | {sheet.headers.index("megabytes")}
    return View("", tables=[Table(replace(sheet, figures=figures))], asides=looked_notes(summaries))


def comparison_view(comparison: Comparison) -> View:
    """The paired differences are drawn with their intervals, against a line at zero."""
    tables = [Table(comparison.table.sheet())] if comparison.table else []
    title = f"{', '.join(comparison.studies)}: {comparison.trials} complete trials"
    if comparison.holdout:
        return _holdout_view(comparison, title)
    if differences := comparison.differences[:SHOWN_ROWS]:
        sheet = comparison.sheets()[-1]
        more = f" These are the first {len(differences)} of {len(sheet.rows)} rows."
        caption = sheet.caption + more * (len(sheet.rows) > len(differences))
        marks = [Mark(one.difference, one.low, one.high) for one in differences]
        sheet = replace(sheet, rows=sheet.rows[:SHOWN_ROWS], caption=caption)
        tables.append(Table(sheet, marks, sheet.headers.index("95% high"), line=0.0))
    return View(title, tables=tables)


def _holdout_view(comparison: Comparison, title: str) -> View:
    from pilah.reports.tables.holdout_sheets import confusion_sheets

    sheets = [*comparison.sheets(), *confusion_sheets(comparison.holdout)]
    notes = look_notes(comparison.holdout, comparison.looks)
    notes += [Note(warning, "doubt") for warning in comparison.warnings]
    return View(title, notes, [Table(sheet) for sheet in sheets])


def comparison_rows(comparison: Comparison) -> list[dict[str, Any]]:
    """A row for each cell of the table, or else for each difference or each holdout score."""
    if comparison.holdout and (comparison.differences or comparison.table is None):
        return [
            flat(one, "scores", "confusion", "interval", "tests")
            | one.scores
            | {f"{name}_{k}": v for name, test in one.tests.items() for k, v in vars(test).items()}
            for one in comparison.holdout
        ]
    if (table := comparison.table) is None:
        return [flat(difference) for difference in comparison.differences]
    settings = table.layout.rows + table.layout.columns
    return [
        dict(zip(settings, cell.row + cell.column, strict=True))
        | flat(cell, "row", "column", "scores")
        | {metric: spread.mean for metric, spread in cell.scores.items()}
        | {f"{metric}_std": spread.std for metric, spread in cell.scores.items()}
        for cell in table.cells
    ]


def report_view(report: Report) -> View:
    plots = f", and {len(report.plots)} plots in {report.plots[0].parent}" if report.plots else ""
    warnings = [Note(warning, "doubt") for warning in report.warnings]
    page = report.path.read_text("utf-8") if report.path.is_file() else ""
    # Without a base of its own, a link within the page would load the notebook into the frame.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    more = f" and {len(report.tables) - 1} more files" if report.tables[1:] else ""
    tables = f". Its tables are in {report.tables[0]}{more}" if report.tables else ""
    return View(f"Wrote {report.path}{plots}{tables}", warnings, page=page)


def leaderboard_view(board: Leaderboard) -> View:
    title = f"The leaderboard of {board.study}" if board.study else "No study has run here yet"
    running = Note("The UI runs until you call this result's stop(), or Python ends.")
    return View(title, link=board.url, asides=[running] * board.served)
