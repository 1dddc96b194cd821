"""Telling words and columns as bars with their intervals."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pilah.inspection.importances import FeatureImportance
from pilah.reports.importances import TrialImportances
from pilah.reports.languages import _
from pilah.reports.plots.canvas import COLOURS, INK, label
from pilah.reports.wording import distinct

_PANELS = 4
"""As many full lists as fit on a printed page."""
_LONGEST_NAME, _MOST_NAMES = 50, 3


def importance_plots(found: TrialImportances) -> dict[str, Callable[[], Figure]]:
    """How to draw each plot, by its name. Many classes take several plots."""
    draws: dict[str, Callable[[], Figure]] = {}
    for kind, lists in (("words", found.words or []), ("columns", found.columns or [])):
        for part, start in enumerate(range(0, len(lists), _PANELS), 1):
            name = f"telling_{kind}" + (f"_{part}" if len(lists) > _PANELS else "")
            draws[name] = partial(_figure, lists[start : start + _PANELS], kind)
    return draws


def _figure(lists: Sequence[FeatureImportance], kind: str) -> Figure:
    """A panel for each class, all on one scale."""
    heights = [sum(map(_lines, (effect.names for effect in one.effects))) for one in lists]
    figure = Figure((4.4, 0.2 * sum(heights) + 0.4 * len(lists)))
    gap = 0.4 / (0.2 * float(np.mean(heights)))
    grid = figure.add_gridspec(len(lists), height_ratios=heights, hspace=gap, top=1, bottom=0)
    panels = grid.subplots(sharex=True, squeeze=False)[:, 0]
    classes = [_("All classes") if one.class_name is None else one.class_name for one in lists]
    for axes, one, title in zip(panels, lists, distinct(classes, 60), strict=True):
        _panel(axes, one, title)
    panels[-1].set_xlabel(
        _("Fall in the class's log-odds when the word is deleted (95% interval)")
        if kind == "words"
        else _("Fall in the true class's probability when the column is shuffled (95% interval)")
    )
    return figure


def _panel(axes: Axes, one: FeatureImportance, title: str) -> None:
    lines = np.array([_lines(effect.names) for effect in one.effects])
    places = lines.cumsum() - lines / 2
    values = [effect.value for effect in one.effects]
    margins = [effect.high - effect.value for effect in one.effects]
    whiskers = {"ecolor": INK, "lw": 1, "capsize": 2}
    axes.barh(places, values, 0.7, xerr=margins, color=COLOURS[0], alpha=0.7, error_kw=whiskers)
    axes.set_yticks(places, [_named(effect.names) for effect in one.effects])
    axes.set_ylim(lines.sum(), 0)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    axes.set_title(title, weight="bold", loc="left", size=9, pad=3)


def _named(names: Sequence[str]) -> str:
    shown = [label(name, _LONGEST_NAME) for name in names[:_MOST_NAMES]]
    return "\n+ ".join([*shown, "…"] if names[_MOST_NAMES:] else shown)


def _lines(names: Sequence[str]) -> float:
    return 1 + 0.7 * _named(names).count("\n")
