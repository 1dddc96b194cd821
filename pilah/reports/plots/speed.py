"""Each trial's score against its speed, and the trials that nothing beats on both."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from pilah.records import Trial
from pilah.reports.languages import _, number
from pilah.reports.plots.canvas import COLOURS, INK, MUTED, blank_axes
from pilah.reports.plots.charts import validation_axis

_CROWD = 500
"""More points than this are drawn as pixels, which keeps a page small."""
_LABEL_GAP = 0.05
"""The share of the plot's width or height that must lie between two labelled trials."""


def score_against_speed(
    trials: Sequence[Trial], front: Sequence[Trial], winner: Trial, metric: str, least: float | None
) -> Figure:
    """`front` holds the unbeaten trials, slowest first, and `least` is the bound on speed."""
    figure, axes = blank_axes(6.4, 3)
    axes.set_xscale("log")
    timed = [trial for trial in trials if trial.score is not None and trial.rows_per_second]
    look: Any = {"s": 5 if len(timed) > _CROWD else 20, "lw": 0, "rasterized": len(timed) > _CROWD}
    kinds = {
        _("Single model"): (False, COLOURS[0], "o"),
        _("Ensemble or thresholds"): (True, COLOURS[2], "D"),
    }
    for name, (combined, colour, marker) in kinds.items():
        if chosen := [trial for trial in timed if bool(trial.members) == combined]:
            axes.scatter(
                *_points(chosen), color=colour, marker=marker, alpha=0.6, label=name, **look
            )
    line: Any = {"drawstyle": "steps-pre", "lw": 1, "ms": 6.5, "mfc": "none"}
    axes.plot(*_points(front), "o-", color=INK, label=_("Unbeaten"), **line)
    axes.scatter(*_points([winner]), 170, "none", edgecolors=COLOURS[1], lw=1.5, label=_("Winner"))
    if least is not None:
        axes.axvline(least, color=MUTED, ls="--", lw=1, label=_("Bound"))
    axes.set(xlabel=_("Rows a second"), ylabel=validation_axis(metric))
    axes.margins(0.08, 0.12)
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axes.xaxis.set_major_formatter(lambda speed, _: number(speed, ",.0f" if speed >= 1 else "g"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    last = np.full(2, np.inf)
    for trial, point in zip(front, zip(*_points(front), strict=True), strict=True):
        place = (axes.transScale + axes.transLimits).transform(point)
        if np.abs(place - last).max() > _LABEL_GAP:
            axes.annotate(str(trial.number), point, (6, 6), textcoords="offset points", size=8)
            last = place
    axes.grid(axis="y")
    axes.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=5, columnspacing=1, handletextpad=0.3
    )
    return figure


def _points(trials: Sequence[Trial]) -> tuple[Any, Any]:
    return [trial.rows_per_second for trial in trials], [trial.score for trial in trials]
