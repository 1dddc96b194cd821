"""Plots of a model's predictions."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from pilah.inspection import diagnosis
from pilah.inspection.diagnosis import CalibrationCurve, ClassCurves, ConfusionMatrix
from pilah.records import Array, Predictions, Schema
from pilah.reports.languages import _, number
from pilah.reports.plots.canvas import (
    COLOURS,
    DASHES,
    FAINT,
    INK,
    MUTED,
    Plot,
    blank_axes,
    label,
    labels,
)

_MOST_NUMBERS = 200
"""Each number written in a confusion matrix costs a millisecond of the search."""

_MOST_MATRICES = 8
"""A search draws those of so many labels, and the report all of them."""

_NAMED_AMONG_MANY = 5
_SCREEN_DPI = 110
_STEADY_ROWS = 10
"""A line through points with fewer rows behind them would show only noise."""


def winner_plots(truth: Array, predictions: Predictions, schema: Schema) -> dict[str, bytes]:
    """PNG files by name: the confusion matrix and, given probabilities, the ROC curves.

    `schema` is that of the judged rows, so it may have classes that the model never saw.
    """
    matrices = diagnosis.confusions(truth, predictions.predicted, schema)
    plots = confusion_plots(matrices, _MOST_NUMBERS)[:_MOST_MATRICES]
    has_proba = predictions.probabilities is not None
    if has_proba and (curves := diagnosis.curves(truth, predictions, schema)):
        plots.append(Plot("roc_curves", partial(roc_curves, curves)))
    return {f"{plot.name}.png": plot.image("png", _SCREEN_DPI) for plot in plots}


def confusion_plots(
    matrices: Mapping[str, ConfusionMatrix], numbers: int | None = None
) -> list[Plot]:
    """A plot of each label's matrix. Several are numbered, since a label is no name for a file."""
    return [
        Plot(
            f"confusion_matrix_{place}" if title else "confusion_matrix",
            partial(confusion_matrix, matrix, numbers, title),
        )
        for place, (title, matrix) in enumerate(matrices.items(), 1)
    ]


def confusion_matrix(
    matrix: ConfusionMatrix, numbers: int | None = None, title: str = ""
) -> Figure:
    """A heat map with the counts written in. `numbers` limits them to so many of the largest."""
    n_rows, n_columns = matrix.counts.shape
    square = not matrix.multilabel
    cell = float(np.clip(4.2 / n_rows, 0.24, (0.75 if title else 0.9) if square else 0.45))
    width = cell if square else 1.2
    figure, axes = blank_axes(width * n_columns, cell * n_rows)
    edges = np.arange(n_columns + 1) - 0.5, np.arange(n_rows + 1) - 0.5
    # The root keeps rare mistakes visible beside a strong diagonal.
    shades = np.sqrt(matrix.shares)
    axes.pcolormesh(*edges, shades, cmap="Blues", vmin=0, vmax=1.1, edgecolors="white", lw=0.6)
    axes.invert_yaxis()

    largest = np.argsort(-matrix.counts, axis=None, kind="stable")[:numbers]
    for row, column in zip(*np.unravel_index(largest, matrix.counts.shape), strict=True):
        if (count := matrix.counts[row, column]) or n_rows <= 8:
            size = min(11, 105 * width / max(len(str(count)), 3))
            colour = "white" if shades[row, column] > 0.66 else INK
            text = axes.text(column, row, str(count), ha="center", va="center", c=colour, size=size)
            text.set_in_layout(False)

    rows, names = matrix_names(matrix, labels)
    if max(len(line) for name in names for line in name.split("\n")) > 13 * width:
        axes.set_xticks(range(n_columns), names, rotation=45, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(range(n_columns), names)
    axes.set_yticks(range(n_rows), rows)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if square:
        axes.set(xlabel=_("Predicted class"), ylabel=_("True class"))
    if title:
        axes.set_title(label(title, 60))
    return figure


def matrix_names(
    matrix: ConfusionMatrix, shown: Callable[[Sequence[str]], list[str]] = list
) -> tuple[list[str], list[str]]:
    """The names of its rows and of its columns. Users' names pass through `shown`."""
    if matrix.multilabel:
        yes = [_("yes, found"), _("yes, missed")]
        return shown(matrix.rows), [*yes, _("no, false alarm"), _("no, left alone")]
    if not matrix.others:
        return shown(matrix.rows), shown(matrix.columns)
    own, rest = shown(matrix.rows[:-1]), _("({n} other classes)", n=matrix.others)
    right, wrong = _("{classes}, right", classes=rest), _("{classes}, wrong", classes=rest)
    return [*own, rest], [*own, right, wrong]


def roc_curves(curves: Sequence[ClassCurves]) -> Figure:
    figure, axes = _unit_square(_("False positive rate"), _("True positive rate"))
    axes.plot((0, 1), (0, 1), color=FAINT, lw=1, ls="--")
    _lines(axes, [(one.auc, one.name, one.roc) for one in curves], "AUC")
    return figure


def precision_recall_curves(curves: Sequence[ClassCurves]) -> Figure:
    figure, axes = _unit_square("Recall", _("Precision"))
    _lines(axes, [(one.average_precision, one.name, one.precision_recall) for one in curves], "AP")
    return figure


def reliability(calibration: CalibrationCurve) -> Figure:
    titles = _("Probability given to the answer"), _("Share of answers that are right")
    figure, axes = _unit_square(*titles)
    axes.plot((0, 1), (0, 1), color=FAINT, lw=1, ls="--")
    points = calibration.claimed, calibration.observed
    steady = calibration.counts >= _STEADY_ROWS
    axes.plot(points[0][steady], points[1][steady], color=COLOURS[0], lw=1)
    sizes = 10 + 160 * calibration.counts / calibration.counts.max()
    axes.scatter(*points, sizes, COLOURS[0], edgecolors="white", zorder=3, clip_on=False)
    return figure


def _unit_square(x: str, y: str) -> tuple[Figure, Axes]:
    figure, axes = blank_axes(3.5, 3.2)
    ticks, limits = (0, 0.25, 0.5, 0.75, 1), (-0.015, 1.015)
    axes.set(xlabel=x, ylabel=y, xticks=ticks, yticks=ticks, xlim=limits, ylim=limits)
    axes.grid()
    return figure, axes


def _lines(axes: Axes, lines: list[tuple[float, str, Array]], measure: str) -> None:
    """Name every line if there are colours enough, and otherwise the weakest."""
    others: list[tuple[float, str, Array]] = []
    short = labels([line[1] for line in lines])
    lines = [(area, name, points) for (area, _name, points), name in zip(lines, short, strict=True)]
    if len(lines) > len(COLOURS):
        lines = sorted(lines, key=lambda line: line[0])
        lines, others = lines[:_NAMED_AMONG_MANY], lines[_NAMED_AMONG_MANY:]
    handles: list[Artist] = [
        axes.plot(*points.T, color=COLOURS[i], ls=DASHES[i % len(DASHES)], lw=1.5)[0]
        for i, (_, _, points) in enumerate(lines)
    ]
    names = [f"{name} ({measure} {number(area, '.3f')})" for area, name, _points in lines]
    if others:
        paths = [points for _, _, points in others]
        rest = LineCollection(paths, color=MUTED, lw=0.6, alpha=0.3, zorder=1)
        handles.append(axes.add_collection(rest))
        span = {"measure": measure, "low": others[0][0], "high": others[-1][0]}
        names.append(_("{n} others ({measure} {low:.3f} to {high:.3f})", n=len(others), **span))
    axes.legend(handles, names, loc="upper left", bbox_to_anchor=(0, -0.16), borderaxespad=0)
