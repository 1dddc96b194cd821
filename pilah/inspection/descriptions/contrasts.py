"""The changes to a cell for which odds ratios are given, and what each does to the features."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilah.inspection.descriptions.features import CategoryFeature, Features, NumberFeature
from pilah.inspection.descriptions.naming import Names
from pilah.models.predictors.transformers import (
    Imputation,
    MinMaxScaling,
    QuantileScaling,
    StandardScaling,
)

_LEAST_SPAN, _MOST_SPAN = 1, 400
"""A column whose usual values span this much has its odds ratio for a step of 1."""
_NAMED = 3
_CATEGORY_SPREAD = 0.3


@dataclass(frozen=True, eq=False)
class Contrast:
    """One change to one column."""

    column: str
    text: str
    moves: dict[int, float]
    """How far it moves each feature, by position."""
    spread: float
    """About how many such changes lie between two rows, by which columns can be ranked."""
    categories: tuple[str, ...] = ()
    """Those that it changes to. "" stands for a missing cell, in a column of numbers too."""

    def shown_by(self, cells: pd.Series) -> pd.Series:
        """Which of a column's typed cells show the change. A number does unless it is the mode."""
        if cells.dtype.kind != "f":
            return cells.isin(self.categories)
        if self.categories:
            return cells.isna()
        return cells.notna() & ~cells.isin(cells.mode()[:1])


def contrasts_of(features: Features, names: Names) -> list[Contrast]:
    """The contrasts of every number and category column that the features depend on."""
    columns: dict[str, list[tuple[int, NumberFeature | CategoryFeature]]] = {}
    for place, feature in (*features.placed(NumberFeature), *features.placed(CategoryFeature)):
        columns.setdefault(feature.column, []).append((place, feature))
    found: list[Contrast] = []
    for column, own in columns.items():
        if numbers := {place: f for place, f in own if isinstance(f, NumberFeature)}:
            found += _of_number(column, numbers, names)
        else:
            categories = {place: f for place, f in own if isinstance(f, CategoryFeature)}
            found += _of_category(column, categories, names)
    return [contrast for contrast in found if any(contrast.moves.values())]


def _of_number(column: str, own: dict[int, NumberFeature], names: Names) -> Iterator[Contrast]:
    for place, feature in own.items():
        if feature.flags_gap:
            yield _of_gap(column, own, names)
        elif ranks := feature.step(QuantileScaling):
            yield _between_quartiles(place, feature, ranks, names)
        else:
            yield _per_step(place, feature, names)


def _of_gap(column: str, own: dict[int, NumberFeature], names: Names) -> Contrast:
    """A missing cell against the mean, with which the model fills it, rounded as it is printed."""
    imputers = [step for feature in own.values() if (step := feature.step(Imputation))]
    mean = float(f"{imputers[0].fill[0]:.3g}") if imputers else 0.0
    rival = f"{names.number(column, mean)}, the mean" if imputers else "any value"
    moves = {place: float(np.diff(f.of([mean, np.nan]))[0]) for place, f in own.items()}
    return Contrast(column, f"missing against {rival}", moves, _CATEGORY_SPREAD, ("",))


def _per_step(place: int, feature: NumberFeature, names: Names) -> Contrast:
    slope, span = 1.0, names.usual_span(feature.column)
    if standard := feature.step(StandardScaling):
        slope = 1 / float(standard.scale[0])
        span = max(span or 0, 2 / slope)
    elif ranged := feature.step(MinMaxScaling):
        slope = float(ranged.scale[0])
        span = span or 1 / slope
    step = 1.0
    if span and not _LEAST_SPAN <= span <= _MOST_SPAN and not _is_flag(feature):
        step = 10.0 ** math.floor(math.log10(span / 4))
    text = "1 against 0" if _is_flag(feature) else f"per +{names.amount(feature.column, step, 1)}"
    moves = {place: slope * feature.weight * step}
    return Contrast(feature.column, text, moves, (span or 4) / 4 / step)


def _is_flag(feature: NumberFeature) -> bool:
    """Whether the column held only 0 and 1, which alone give this mean this deviation."""
    if (standard := feature.step(StandardScaling)) is None:
        return False
    mean, deviation = float(standard.mean[0]), float(standard.scale[0])
    return math.isclose(deviation**2, mean * (1 - mean), rel_tol=1e-6)


def _between_quartiles(
    place: int, feature: NumberFeature, ranks: QuantileScaling, names: Names
) -> Contrast:
    """A model of ranks has no one odds ratio for each unit, so two values are compared."""
    ends = np.interp([0.25, 0.75], ranks.shares, ranks.quantiles[:, 0])
    ends = ends if ends[0] < ends[1] else ranks.quantiles[[0, -1], 0]
    low, high = (float(f"{end:.4g}") for end in ends)
    before, after = feature.of([low, high])
    text = f"{names.number(feature.column, high)} against {names.number(feature.column, low)}"
    return Contrast(feature.column, text, {place: float(after - before)}, 0.7)


def _of_category(column: str, own: dict[int, CategoryFeature], names: Names) -> Iterator[Contrast]:
    """Each category against the commonest. Those that the model cannot tell apart are one."""
    known = next(iter(own.values())).values
    common = [name for name in names.commonest(column) if name in known]
    groups: dict[tuple[float, ...], list[str]] = {}
    for name in dict.fromkeys([*common, *sorted(known, key=lambda name: not name)]):
        groups.setdefault(tuple(f.values[name] for f in own.values()), []).append(name)
    (base, reference), *others = groups.items()
    for values, group in others:
        moves = {place: new - old for place, new, old in zip(own, values, base, strict=True)}
        text = f"{_listed(column, group, names)} against {_listed(column, reference, names)}"
        yield Contrast(column, text, moves, _CATEGORY_SPREAD, tuple(group))


def _listed(column: str, group: list[str], names: Names) -> str:
    spelled = names.categories(column, filter(None, group))
    if len(spelled) > _NAMED:
        spelled[1:] = [f"{len(spelled) - 1} more"]
    *first, last = spelled + ["missing"] * ("" in group)
    return f"{', '.join(first)} or {last}" if first else last
