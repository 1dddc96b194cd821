"""Every table of a report as a `Sheet` to export, with its numbers as numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import cast

from pilah.inspection.importances import FeatureImportance
from pilah.reports.contents import ReportContents
from pilah.reports.languages import _, number
from pilah.reports.languages.stored import retold
from pilah.reports.plots.winner import matrix_names
from pilah.reports.scores import Mistake
from pilah.reports.tables.named import leaders_table, settings_table
from pilah.reports.tables.sheet import Sheet
from pilah.reports.terms import metric_name
from pilah.reports.wording import capitalised, shortened

_LONGEST_TEXT = 360

_Row = Sequence[str | int | float | None]


def sheets_of(contents: ReportContents) -> dict[str, Sheet]:
    """The tables that the study has the data for, by name, in the order of the page."""
    thesis, found, metric = contents.thesis, contents.importances, contents.study.metric
    leaders = leaders_table(contents.leaders, contents.trials, metric)
    scored = {
        "settings": contents.table and settings_table(contents.table),
        "leaderboard": replace(
            leaders, headers=(*map(capitalised, leaders.headers),), wrapped=frozenset({1})
        ),
        "speed": _unbeaten(contents),
        "scores_by_label": _by_label(contents),
        "scores_by_class": _by_class(contents),
        "overall_scores": _overall(contents),
        **_confusions(contents),
        "telling_words": _importances(found.words or (), _("The most telling words")),
        "telling_columns": _importances(found.columns or (), _("The most telling columns")),
        "ensemble": _members(contents),
        "mistakes": _mistakes(contents),
        "learning_curve": thesis.learning and thesis.learning.sheet(),
    }
    if contents.verdict.withheld:  # Out of the page, a table has no verdict above it.
        doubt = _("Do not quote these figures: no score on these rows can be trusted.")
        scored = {n: s and replace(s, caption=f"{s.caption} {doubt}") for n, s in scored.items()}
    sheets = {
        "class_counts": thesis.counts,
        "preprocessing": thesis.examples and thesis.examples.stages_sheet(),
        "term_weights": thesis.examples and thesis.examples.weights_sheet(),
        **scored,
    }
    return {
        name: replace(
            sheet,
            legend=_("The best."),
        )
        for name, sheet in sheets.items()
        if sheet and sheet.rows
    }


def _sheet(
    headers: Sequence[str], rows: Iterable[_Row], caption: str, wrapped: Iterable[int] = ()
) -> Sheet:
    """A table in which any column that holds a number stands to the right."""
    cells = tuple(map(tuple, rows))
    figures = {j for row in cells for j, cell in enumerate(row) if isinstance(cell, int | float)}
    return Sheet(tuple(headers), cells, caption, frozenset(figures), wrapped=frozenset(wrapped))


def _judged(contents: ReportContents, title: str) -> str:
    """A caption that says whose predictions a table describes, and for which rows."""
    scores, trial = contents.scores, contents.trial
    where = {
        "holdout": _("{n:,} held-out rows", n=scores.rows),
        "test": _("{n:,} rows of the test file", n=scores.rows),
        "validation": _("{n:,} out-of-fold predictions", n=scores.predictions),
    }
    return _(
        "{title}, for trial {number} ({name}) on {rows}.",
        title=title,
        number=trial.number,
        name=retold(trial.name, "trial"),
        rows=where[scores.source],
    )


def _metric_headers(*metrics: str) -> list[str]:
    return [capitalised(metric_name(metric)) for metric in metrics]


def _unbeaten(contents: ReportContents) -> Sheet:
    headers = _("Trial"), *_metric_headers(contents.study.metric), _("Rows a second"), _("Model")
    rows = (
        (t.number, t.score, round(float(f"{t.rows_per_second:.2g}")), retold(t.name, "trial"))
        for t in contents.unbeaten
    )
    return _sheet(
        headers, rows, _("The trials that nothing beats on both score and speed") + ".", [3]
    )


def _by_label(contents: ReportContents) -> Sheet:
    headers = _("Label"), *_metric_headers("accuracy", "f1_macro")
    rows = cast(list[_Row], contents.scores.labels)
    return _sheet(headers, rows, _judged(contents, _("Accuracy and macro-F1 of each label")))


def _by_class(contents: ReportContents) -> Sheet:
    scores, kind, title = (
        contents.scores,
        _("Class"),
        _("Precision, recall, F1 and AUC of each class"),
    )
    if contents.study.schema.multilabel:
        kind, title = _("Label"), _("Precision, recall, F1 and AUC of each label")
    size = _("Answers") if scores.shared else _("Rows")
    size = _("Predictions") if scores.predictions > scores.rows else size
    rows = (
        (c.name, c.rows, *(v if c.rows else None for v in (c.precision, c.recall, c.f1)), c.auc)
        for c in scores.shared + scores.classes
    )
    headers = kind, size, *_metric_headers("precision", "recall", "f1"), "AUC"
    return _sheet(headers, rows, _judged(contents, title))


def _overall(contents: ReportContents) -> Sheet:
    scores = contents.scores
    title = _("Means over the folds") if scores.source == "validation" else _("Overall scores")
    rows = zip(_metric_headers(*scores.overall), scores.overall.values(), strict=True)
    return _sheet((_("Metric"), _("Score")), rows, _judged(contents, title))


def _confusions(contents: ReportContents) -> dict[str, Sheet]:
    """Named as their plots are."""
    sheets = {}
    for place, (label, matrix) in enumerate(contents.scores.confusions.items(), 1):
        names, columns = matrix_names(matrix)
        corner = _("Label") if matrix.multilabel else _("True \\ predicted")
        title = _("Confusion matrix of {name}", name=label) if label else _("Confusion matrix")
        rows = ((name, *counts) for name, counts in zip(names, matrix.counts.tolist(), strict=True))
        key = f"confusion_matrix_{place}" if label else "confusion_matrix"
        sheets[key] = _sheet((corner, *columns), rows, _judged(contents, title))
    return sheets


def _importances(by_class: Iterable[FeatureImportance], title: str) -> Sheet:
    rows = (
        (one.class_name or _("All classes"), " + ".join(e.names), e.value, e.low, e.high)
        for one in by_class
        for e in one.effects
    )
    headers = _("Class"), _("Feature"), _("Importance"), _("95% low"), _("95% high")
    return _sheet([*map(capitalised, headers)], rows, f"{title}.")


def _members(contents: ReportContents) -> Sheet | None:
    if contents.ensemble is None:
        return None
    rows = (
        (member.number, retold(member.name, "trial"), member.score, weight)
        for member, weight in contents.members_of(contents.ensemble)
    )
    caption = _(
        "The members of trial {number} ({name}), and their shares of the weight.",
        number=contents.ensemble.number,
        name=retold(contents.ensemble.name, "trial"),
    )
    return _sheet((_("Trial"), _("Member"), _("Score alone"), _("Weight")), rows, caption, [1])


def _mistakes(contents: ReportContents) -> Sheet:
    schema = contents.study.schema

    def cells(one: Mistake) -> str:
        if len(schema.columns) == 1 and one.texts:
            return shortened(one.texts[schema.columns[0].name], _LONGEST_TEXT)
        values = {n: _("empty") if v is None else v for n, v in (one.texts | one.values).items()}
        spelled = {n: v if isinstance(v, str) else number(v, ".10g") for n, v in values.items()}
        return "; ".join(f"{n}: {shortened(v, _LONGEST_TEXT)}" for n, v in spelled.items())

    several = len(schema.labels) > 1
    labels = [_("Label")] * several
    headers = _("Row"), _("Cells"), *labels, _("True"), _("Predicted"), _("Probability")
    rows = (
        (
            f"{one.row} ({one.table})" if one.table else one.row,
            cells(one),
            *[one.label] * several,
            one.truth,
            one.predicted,
            one.confidence,
        )
        for one in contents.scores.mistakes
    )
    title = _("Wrong predictions with the highest probability")
    first = int(all(one.row is None for one in contents.scores.mistakes))  # In an older study.
    kept = (row[first:] for row in rows)
    return _sheet(headers[first:], kept, _judged(contents, title), [1 - first])
