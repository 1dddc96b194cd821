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
from pilah.reports.plots.canvas import COLOURS, FAINT, INK, MUTED, blank_axes, label

_MOST_CHOICES, _MOST_OPTIONS = 6, 10
_CROWD = 500
"""More points than this are drawn as pixels, which keeps a page small."""


def class_counts(series: Mapping[str, Mapping[str, float]]) -> Figure:
    """Rows per class in one or more named series. Of very many classes, the extremes."""
    first = next(iter(series.values()))
    names = sorted(first, key=lambda name: -first[name])
    title = "Rows"
    if len(names) > MOST_CLASSES:
        half = MOST_CLASSES // 2
        title = f"Rows in the {half} largest and {half} smallest of {len(names)} classes"
        names = names[:half] + names[-half:]
    height = 0.5 + len(names) * (0.17 if len(names) > 10 else 0.26) * (1 + 0.7 * (len(series) - 1))
    figure, axes = blank_axes(4.2, height)
    values = {key: [counts[name] for name in names] for key, counts in series.items()}
    _bars(axes, [label(name) for name in names], values, "{:,.0f}")
    axes.set_xlabel(title)
    return figure


def history(trials: Sequence[Trial], winner: Trial, metric: str) -> Figure:
    figure, axes = blank_axes(6.4, 2.6)
    complete = [trial for trial in trials if trial.score is not None]
    kinds = {
        "Single model": ([t for t in complete if not t.members], COLOURS[0], "o"),
        "Ensemble or thresholds": ([t for t in complete if t.members], COLOURS[2], "D"),
    }
    crowded = len(complete) > _CROWD
    for name, (chosen, colour, marker) in kinds.items():
        if chosen:
            look: Any = {"s": 5 if crowded else 20, "alpha": 0.7, "lw": 0, "rasterized": crowded}
            axes.scatter(*_points(chosen), color=colour, marker=marker, label=name, **look)
    if complete:
        leaders = accumulate(complete, lambda *pair: min(pair, key=lambda trial: trial.rank))
        numbers, best = _points(complete)[0], _points(list(leaders))[1]
        axes.step(numbers, best, where="post", color=MUTED, lw=1, label="Best so far", zorder=0.9)
    axes.scatter(*_points([winner]), 130, "none", edgecolors=COLOURS[1], lw=1.5, label="Winner")
    if stopped := [trial.number for trial in trials if trial.score is None]:
        along: Any = {"transform": axes.get_xaxis_transform(), "rasterized": len(stopped) > _CROWD}
        axes.plot(stopped, [0.02] * len(stopped), "|", c=MUTED, label="Pruned or failed", **along)
    axes.set(xlabel="Trial", ylabel=f"Validation {label(metric)}", ymargin=0.1)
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
        heading = f"{label(choice.name)}: {choice.share:.0%} of the variance"
        axes.text(0.01, line, heading, weight="bold", va="center", transform=along_left)
        best = sorted(choice.options, key=lambda option: -option.mean)[:_MOST_OPTIONS]
        for option in (option for option in choice.options if option in best):
            line += 1
            heights = line + random.uniform(-0.18, 0.18, count := len(option.scores))
            look: Any = {"alpha": 0.5 if count < 100 else 0.15, "lw": 0, "rasterized": count > 100}
            axes.scatter(option.scores, heights, 14, COLOURS[0], **look)
            axes.plot((option.mean,) * 2, (line - 0.36, line + 0.36), color=COLOURS[1], lw=2)
            places.append(line)
            names.append(label(option.value))
        line += 1.5
    figure.set_figheight(0.22 * line)
    axes.set_yticks(places, names)
    axes.set(
        ylim=(line - 0.8, -0.7), xlabel=f"Validation {label(metric)}: each trial, and the mean"
    )
    axes.grid(axis="y")
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return figure


def weights(members: Sequence[tuple[Trial, float]]) -> Figure:
    figure, axes = blank_axes(3.6, 0.3 + 0.28 * len(members))
    names = [label(f"trial {trial.number}: {trial.name}", 80) for trial, _ in members]
    _bars(axes, names, {"": [weight for _, weight in members]}, "{:.0%}")
    axes.set_xlabel("Share of the weight")
    return figure


def generations(fitness: Sequence[tuple[float, float]]) -> Figure:
    figure, axes = blank_axes(6.4, 2.4)
    best, mean = zip(*fitness, strict=True)
    axes.plot(best, color=COLOURS[0], label="Best")
    axes.plot(mean, color=COLOURS[1], ls="--", lw=1, label="Mean of the population")
    axes.set(xlabel="Generation", ylabel="Fitness")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return figure


def _points(trials: Sequence[Trial]) -> tuple[Any, Any]:
    return [trial.number for trial in trials], [trial.score for trial in trials]


def _bars(axes: Axes, names: Sequence[str], series: Mapping[str, Any], form: str) -> None:
    """Horizontal bars with their values beside them. The last series is the one in colour."""
    thickness = 0.76 / len(series)
    for i, (name, values) in enumerate(series.items()):
        places = np.arange(len(names)) + (i + 0.5) * thickness - 0.38
        colour = COLOURS[0] if i == len(series) - 1 else FAINT
        bars = axes.barh(places, values, thickness, color=colour, label=name)
        axes.bar_label(bars, fmt=form, padding=3, size=8, color=INK)
    axes.set_yticks(range(len(names)), names)
    axes.set(xticks=(), ylim=(len(names) - 0.5, -0.5), xmargin=0.14)
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)
    if len(series) > 1:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=len(series))
