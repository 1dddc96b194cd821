"""The plot of a learning curve."""

from matplotlib.figure import Figure

from pilah.inspection.learning.curve import LearningCurve
from pilah.reports.languages import _, number
from pilah.reports.plots.canvas import COLOURS, blank_axes, label
from pilah.reports.wording import capitalised


def learning_curve(curve: LearningCurve, metric: str) -> Figure:
    """Scores with their intervals, on an axis where each doubling of the rows is one step."""
    figure, axes = blank_axes(3.5, 2.4)
    rows, scores = [p.rows for p in curve.points], [p.score for p in curve.points]
    lows, highs = [score.low for score in scores], [score.high for score in scores]
    axes.fill_between(
        rows, lows, highs, color=COLOURS[0], alpha=0.15, lw=0, label=capitalised(_("95% interval"))
    )
    axes.plot(rows, [score.score for score in scores], "o-", color=COLOURS[0], ms=4)
    for place, score in zip(rows, scores, strict=True):
        text, point = number(score.score, ".3f"), (place, score.score)
        axes.annotate(text, point, (0, 6), textcoords="offset points", ha="center", size=8.5)
    if (ahead := curve.forecast).outlook == "helps":
        ends, end = (rows[-1], 2 * rows[-1]), scores[-1].score
        name = _("Forecast for twice the rows")
        axes.plot(ends, (end, end + ahead.about), "--", color=COLOURS[1], lw=1.2, label=name)
        reach = [[ahead.about - ahead.least], [ahead.most - ahead.about]]
        axes.errorbar(ends[1], end + ahead.about, reach, color=COLOURS[1], lw=1.2, capsize=3)
        rows.append(ends[1])
    axes.set_xscale("log", base=2)
    axes.set_xticks(rows, [number(size, ",") for size in rows])
    axes.minorticks_off()
    axes.set(xlabel=_("Training rows"), xmargin=0.08, ymargin=0.1)
    axes.set_ylabel(_("Validation {metric}", metric=label(metric)))
    axes.grid(axis="y")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1))
    return figure
