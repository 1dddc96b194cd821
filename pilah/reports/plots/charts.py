"""Plots of a study: its classes, its search and what its winner is made of."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pilah.inspection.diagnosis import MOST_CLASSES
from pilah.records import Trial
from pilah.reports.choices import SettingEffect
from pilah.reports.languages import _, with_marks
from pilah.reports.languages.stored import retold
from pilah.reports.plots.canvas import (
    COLOURS,
    FAINT,
    FEW_NAMES,
    INK,
    MUTED,
    blank_axes,
    label,
    labels,
)
from pilah.reports.terms import full_setting_name, metric_name, value_name
from pilah.reports.wording import distinct

_MOST_CHOICES, _MOST_OPTIONS = 6, 10
_CROWD = 500
"""More points than this are drawn as pixels, which keeps a page small."""


def class_counts(series: Mapping[str, Mapping[str, float]]) -> Figure:
    """Rows per class in one or more named series. Of very many classes, the extremes."""
    first = next(iter(series.values()))
    names = sorted(first, key=lambda name: -first[name])
    title = _("Rows")
    if len(names) > MOST_CLASSES:
        half = MOST_CLASSES // 2
        title = _("Rows in the {half} largest and {half} smallest of {n}", half=half, n=len(names))
        names = names[:half] + names[-half:]
    line = 0.17 if len(names) > FEW_NAMES else 0.32
    height = 0.5 + len(names) * line * (1 + 0.7 * (len(series) - 1))
    figure, axes = blank_axes(3.2, height)
    values = {key: [counts[name] for name in names] for key, counts in series.items()}
    _bars(axes, labels(names), values, "{:,.0f}")
    axes.set_xlabel(title)
    return figure


def history(trials: Sequence[Trial], winner: Trial, metric: str) -> Figure:
    figure, axes = blank_axes(6.4, 2.6)
    complete = [trial for trial in trials if trial.score is not None]
    kinds = {
        _("Single model"): ([t for t in complete if not t.members], COLOURS[0], "o"),
        _("Ensemble or thresholds"): ([t for t in complete if t.members], COLOURS[2], "D"),
    }
    crowded = len(complete) > _CROWD
    for name, (chosen, colour, marker) in kinds.items():
        if chosen:
            look: Any = {"s": 5 if crowded else 20, "alpha": 0.7, "lw": 0, "rasterized": crowded}
            axes.scatter(*_points(chosen), color=colour, marker=marker, label=name, **look)
    if complete:
        leaders = accumulate(complete, lambda *pair: min(pair, key=lambda trial: trial.rank))
        numbers, best = _points(complete)[0], _points(list(leaders))[1]
        axes.step(
            numbers, best, where="post", color=MUTED, lw=1, label=_("Best so far"), zorder=0.9
        )
    axes.scatter(*_points([winner]), 130, "none", edgecolors=COLOURS[1], lw=1.5, label=_("Winner"))
    if stopped := [trial.number for trial in trials if trial.score is None]:
        along: Any = {"transform": axes.get_xaxis_transform(), "rasterized": len(stopped) > _CROWD}
        axes.plot(
            stopped, [0.02] * len(stopped), "|", c=MUTED, label=_("Pruned or failed"), **along
        )
    axes.set(xlabel=_("Trial"), ylabel=validation_axis(metric), ymargin=0.1)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.grid(axis="y")
    axes.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=5, columnspacing=1, handletextpad=0.3
    )
    return figure


def choice_scores(choices: Sequence[SettingEffect], metric: str) -> Figure:
    """The scores under each value of the settings that mattered most, on one scale."""
    figure, axes = blank_axes(5.2, 1)
    places, names, line = [], [], 0.0
    random, along_left = np.random.default_rng(0), axes.get_yaxis_transform()
    for choice in choices[:_MOST_CHOICES]:
        heading = _(
            "{setting}: {share:.0%} of the variance",
            setting=label(full_setting_name(choice.name), 50),
            share=choice.share,
        )
        axes.text(0.01, line, heading, weight="bold", va="center", transform=along_left)
        best = sorted(choice.options, key=lambda option: -option.mean)[:_MOST_OPTIONS]
        shown = [option for option in choice.options if option in best]
        names += distinct([value_name(choice.name, option.value) for option in shown], 38)
        for option in shown:
            line += 1
            heights = line + random.uniform(-0.18, 0.18, count := len(option.scores))
            look: Any = {"alpha": 0.5 if count < 100 else 0.15, "lw": 0, "rasterized": count > 100}
            axes.scatter(option.scores, heights, 14, COLOURS[0], **look)
            axes.plot((option.mean,) * 2, (line - 0.36, line + 0.36), color=COLOURS[1], lw=2)
            places.append(line)
        line += 1.5
    figure.set_figheight(0.22 * line)
    axes.set_yticks(places, names)
    axes.set(
        ylim=(line - 0.8, -0.7),
        xlabel=_("{score}: each trial, and the mean", score=validation_axis(metric)),
    )
    axes.grid(axis="y")
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return figure


def weights(members: Sequence[tuple[Trial, float]]) -> Figure:
    figure, axes = blank_axes(3.6, 0.3 + 0.28 * len(members))
    names = [
        label(_("trial {n}: {name}", n=trial.number, name=retold(trial.name, "trial")), 80)
        for trial, _weight in members
    ]
    _bars(axes, names, {"": [weight for _, weight in members]}, "{:.0%}")
    axes.set_xlabel(_("Share of the weight"))
    return figure


def generations(fitness: Sequence[tuple[float, float]]) -> Figure:
    figure, axes = blank_axes(6.4, 2.4)
    best, mean = zip(*fitness, strict=True)
    axes.plot(best, color=COLOURS[0], label=_("Best"))
    axes.plot(mean, color=COLOURS[1], ls="--", lw=1, label=_("Mean of the population"))
    axes.set(xlabel=_("Generation"), ylabel=_("Fitness"))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return figure


def validation_axis(metric: str) -> str:
    """The title of an axis of validation scores."""
    return _("Validation {metric}", metric=label(metric_name(metric), 44))


def _points(trials: Sequence[Trial]) -> tuple[Any, Any]:
    return [trial.number for trial in trials], [trial.score for trial in trials]


def _bars(axes: Axes, names: Sequence[str], series: Mapping[str, Any], form: str) -> None:
    """Horizontal bars with their values beside them. The last series is the one in colour."""
    thickness = 0.76 / len(series)
    for i, (name, values) in enumerate(series.items()):
        places = np.arange(len(names)) + (i + 0.5) * thickness - 0.38
        colour = COLOURS[0] if i == len(series) - 1 else FAINT
        bars = axes.barh(places, values, thickness, color=colour, label=name)
        axes.bar_label(
            bars, fmt=lambda value: with_marks(form.format(value)), padding=3, size=8, color=INK
        )
    axes.set_yticks(range(len(names)), names)
    axes.set(xticks=(), ylim=(len(names) - 0.5, -0.5), xmargin=0.14)
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)
    if len(series) > 1:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=len(series))
