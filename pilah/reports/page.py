"""A report's contents as plots and as one HTML page."""

from base64 import b64encode
from collections.abc import Callable
from datetime import date
from functools import partial
from itertools import count

from matplotlib.figure import Figure

from pilah import __version__
from pilah.evaluation.baseline import guessing
from pilah.migration.audits import AuditScope, audit_scope
from pilah.reports.contents import ReportContents
from pilah.reports.languages import current_language, long_date
from pilah.reports.plots import charts, speed
from pilah.reports.plots import winner as plots
from pilah.reports.plots.canvas import Plot
from pilah.reports.plots.importances import importance_plots
from pilah.reports.summaries.dataset import labels_or_classes
from pilah.reports.tables.differences import differences_sheet
from pilah.reports.templating import render

_PAGE_DPI = 150
"""For the few parts of a plot that are drawn as pixels."""

_AUDIT = AuditScope(
    checks="duplicate rows, near-copies of texts, repeated visits of one person, synthesised rows, "
    "columns and words that give the label away, calendar dates, and small classes",
    twins="Twins (duplicate rows, near-copies of a text and visits of one person)",
)


def plots_of(contents: ReportContents) -> dict[str, Plot]:
    """Every plot that the study has the data for, by name. None is drawn yet."""
    study, scores = contents.study, contents.scores
    draws: dict[str, Callable[[], Figure]] = {
        "class_counts": partial(charts.class_counts, {"": study.counts}),
        "search_history": partial(charts.history, contents.trials, contents.winner, study.metric),
        **{plot.name: plot.draw for plot in plots.confusion_plots(scores.confusions)},
        "calibration": partial(plots.reliability, scores.calibration),
        **contents.thesis.plots(),
    }
    if trial := contents.resampled:
        stages = enumerate(("Before resampling", "After"))
        counts = {stage: {c: pair[i] for c, pair in trial.resampled.items()} for i, stage in stages}
        draws["resampling"] = partial(charts.class_counts, counts)
    if contents.unbeaten:
        shown = contents.trials, contents.unbeaten, contents.winner
        draws["speed"] = partial(
            speed.score_against_speed, *shown, study.metric, contents.least_speed
        )
    if contents.choices:
        draws["choices"] = partial(charts.choice_scores, contents.choices, study.metric)
    if scores.curves:
        draws["roc_curves"] = partial(plots.roc_curves, scores.curves)
        draws["precision_recall_curves"] = partial(plots.precision_recall_curves, scores.curves)
    draws |= importance_plots(contents.importances)
    if contents.ensemble:
        draws["ensemble_weights"] = partial(charts.weights, contents.members_of(contents.ensemble))
    if contents.genetic:
        draws["genetic_search"] = partial(charts.generations, contents.genetic.generations)
    return {name: Plot(name, draw) for name, draw in draws.items()}


def page(contents: ReportContents) -> str:
    """The whole report. It holds no script and loads nothing."""
    drawn = plots_of(contents)
    return render(
        "report.html",
        report=contents,
        study=contents.study,
        leaderboard=differences_sheet(contents.leaders, contents.study.metric),
        size=labels_or_classes(contents.study.schema),
        guessing=guessing(len(contents.study.schema.labels)),
        audit=audit_scope(contents.study, _AUDIT),
        svg=lambda name: b64encode(drawn[name].image("svg", _PAGE_DPI)).decode(),
        next_figure=count(1).__next__,
        next_table=count(1).__next__,
        language=current_language(),
        began=long_date(date.fromtimestamp(contents.study.created)),
        version=__version__,
    )
