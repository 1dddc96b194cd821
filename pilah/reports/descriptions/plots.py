"""The drawings of a model's description, for a paper."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from pilah.inspection.descriptions.records import MemberDescription
from pilah.reports.descriptions.outline import standing_out
from pilah.reports.descriptions.tables import INFLUENCE_MEASURES, word_text
from pilah.reports.descriptions.tree_plot import TreeLayout
from pilah.reports.displays.view import Mark
from pilah.reports.plots.canvas import COLOURS, MUTED, Plot, label

if TYPE_CHECKING:
    from pilah.workflows.explanation.model import ModelDescription

Panels = dict[str, list[tuple[str, Mark]]]
"""By title, each row's name and figure."""

_MOST_PANELS, _MOST_ROWS, _FEWEST_ROWS = 12, 48, 4
_WRAP = 60


def plots_of(described: ModelDescription) -> list[Plot]:
    """For each label its tree, odds ratios or words. Otherwise what the model leans on."""
    members = described.members
    several = len({member.label for member in members}) > 1
    plots = list(_of_influences(described))
    if not plots and len(members) == len({member.label for member in members}):
        for place, member in enumerate(members, 1):
            plots += _of_member(member, f"{place}-" * several)
    elif not plots:
        by_label = groupby(members, lambda member: member.label)
        panels = {name: [(m.name, Mark(m.weight)) for m in own] for name, own in by_label}
        plots.append(Plot("members", partial(_figure, panels, "Share of the ensemble's weights")))
    return plots


def _of_influences(described: ModelDescription) -> Iterator[Plot]:
    for kind, influences in groupby(described.influences, lambda one: one.kind):
        panels = {
            outcome or "All classes": [(i.name, Mark(i.value, i.low, i.high)) for i in own]
            for outcome, own in groupby(influences, lambda one: one.outcome)
        }
        yield Plot(f"{kind}s", partial(_figure, panels, INFLUENCE_MEASURES[kind]))


def _of_member(member: MemberDescription, prefix: str) -> Iterator[Plot]:
    title = f"{member.label}: " * bool(prefix)
    if member.rules:
        yield Plot(f"{prefix}tree", TreeLayout.fitting(member).figure)
    if member.odds_ratios:
        panels: Panels = {}
        for one in member.odds_ratios:
            row = f"{one.column}, {one.change}", Mark(one.ratio, one.low, one.high)
            panels.setdefault(f"{title}{one.outcome} against {one.against}", []).append(row)
        intervals = ", with descriptive 95% interval" * any(one.low for one in member.odds_ratios)
        yield Plot(f"{prefix}odds", partial(_figure, panels, f"Odds ratio{intervals}", True))
    if words := standing_out(member.words):
        panels = {
            title + outcome: [(word_text(word), Mark(word.weight)) for word in own][:12]
            for outcome, own in groupby(words, lambda word: word.outcome)
        }
        yield Plot(f"{prefix}words", partial(_figure, panels, "Added to the class's log-odds"))


def _figure(panels: Panels, measure: str, ratios: bool = False) -> Figure:
    """A panel for each class on one scale, with as many of its first rows as fit a page."""
    titles = list(panels)[:_MOST_PANELS]
    most = max(_MOST_ROWS // len(titles), _FEWEST_ROWS)
    heights = [min(len(panels[title]), most) + 0.4 for title in titles]
    figure = Figure((3.6, 0.2 * sum(heights) + 0.4 * (len(titles) - 1)))
    gap = 2 * len(titles) / sum(heights)
    grid = figure.add_gridspec(len(titles), height_ratios=heights, hspace=gap, top=1, bottom=0)
    for axes, title in zip(grid.subplots(sharex=True, squeeze=False)[:, 0], titles, strict=True):
        rows = panels[title]
        cut = f" (first {most} of {len(rows)})" * (len(rows) > most)
        axes.set_title(label(title, _WRAP) + cut, weight="bold", size=9, pad=3)
        _panel(axes, rows[:most], ratios)
    left_out = f". The first {len(titles)} of {len(panels)} panels" * (len(panels) > len(titles))
    axes.set_xlabel("\n".join(textwrap.wrap(measure + left_out, 48)))
    if ratios:
        low, high = axes.get_xlim()
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    return figure


def _panel(axes: Axes, rows: Sequence[tuple[str, Mark]], ratios: bool) -> None:
    places, values = range(len(rows)), [mark.value for _, mark in rows]
    if ratios:
        axes.set_xscale("log")
        axes.axvline(1, color=MUTED, lw=0.8)
        axes.plot(values, places, "s", color=COLOURS[0], ms=4)
    else:
        axes.barh(places, values, 0.7, color=COLOURS[0], alpha=0.6)
    for place, (_, mark) in enumerate(rows):
        if mark.low is not None and mark.high is not None:
            axes.plot([mark.low, mark.high], [place, place], color=COLOURS[0], lw=1.2)
    axes.set_yticks(places, [label(name, _WRAP) for name, _ in rows])
    axes.set_ylim(len(rows) - 0.3, -0.7)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
