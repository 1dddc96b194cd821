"""A report's contents as plots and as one HTML page."""

import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import count

from matplotlib.figure import Figure

from pilah import __version__
from pilah.records import Schema
from pilah.reports.audit import audit_of
from pilah.reports.contents import ReportContents
from pilah.reports.languages import _, current_language, long_date
from pilah.reports.methods import methods_of
from pilah.reports.plots import charts, speed
from pilah.reports.plots import winner as plots
from pilah.reports.plots.canvas import Plot
from pilah.reports.plots.importances import importance_plots
from pilah.reports.tables.named import leaders_table, settings_table
from pilah.reports.templating import render
from pilah.reports.terms import baseline_name

_PAGE_DPI = 150
"""For the few parts of a plot that are drawn as pixels."""

_LEGIBLE_PIXELS = 9.5
"""On a narrow screen a plot shrinks until its smallest text has this size, and then scrolls."""


@dataclass(frozen=True)
class _Image:
    """A plot as an SVG in base 64, with the least width in pixels at which it can be read."""

    data: str
    least_width: int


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
        stages = enumerate((_("Before resampling"), _("After")))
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
        leaderboard=leaders_table(contents.leaders, contents.trials, contents.study.metric),
        paper_table=contents.table and settings_table(contents.table),
        size=_size(contents.study.schema),
        guessing=baseline_name(contents.study.schema),
        audit=audit_of(contents.study),
        methods=methods_of(contents),
        image=lambda name: _image(drawn[name]),
        next_figure=count(1).__next__,
        next_table=count(1).__next__,
        language=current_language(),
        began=long_date(date.fromtimestamp(contents.study.created)),
        version=__version__,
    )


def _image(plot: Plot) -> _Image:
    svg = plot.image("svg", _PAGE_DPI)
    # The width and the font sizes are both in points, so their ratio holds at any scale.
    width = float(next(iter(re.findall(rb'<svg [^>]*?width="([\d.]+)pt"', svg)), 0))
    sizes = map(float, re.findall(rb'<text style="[^"]*?font[^"]*?([\d.]+)px', svg))
    least = width * _LEGIBLE_PIXELS / min(sizes, default=float("inf"))
    return _Image(b64encode(svg).decode(), round(least))


def _size(schema: Schema) -> str:
    if schema.multioutput:
        fewest, most = min(map(len, schema.label_classes)), schema.n_classes
        classes = most if fewest == most else _("{low} to {high}", low=fewest, high=most)
        return _("{n} labels of {classes} classes", n=len(schema.labels), classes=classes)
    if schema.multilabel:
        return _("{n} labels", n=len(schema.labels))
    return _("{n} classes", n=len(schema.classes))
