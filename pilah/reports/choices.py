"""Which settings went with the differences between trials' scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pilah.records import Array, Setting, Trial
from pilah.reports.languages import _
from pilah.reports.tables.settings import in_order, settings_of
from pilah.reports.wording import setting

_MOST_VALUES, _RANGES = 5, 3
_LEAST_SHARE = 0.01


@dataclass(frozen=True)
class ValueScores:
    """The scores of the trials that had one value of a setting, or one range of its values."""

    value: str
    scores: tuple[float, ...]

    @property
    def mean(self) -> float:
        return float(np.mean(self.scores))


@dataclass(frozen=True)
class SettingEffect:
    """How much one setting mattered to the trials' scores, with the scores under each value."""

    name: str
    share: float
    """The share of the scores' variance that it explains beyond chance: epsilon squared."""
    options: tuple[ValueScores, ...]
    aliases: tuple[str, ...] = ()
    """Settings that always changed together with it, so that no trial can tell them apart."""


def choices(trials: Sequence[Trial]) -> list[SettingEffect]:
    """The settings that explain some of the scores of complete single models, the most first.

    Each is judged alone, by epsilon squared, among the trials that have it.
    """
    single = [trial for trial in trials if trial.state == "complete" and not trial.members]
    scores = np.array([trial.score for trial in single], dtype=float)
    if len(single) < 3 or np.ptp(scores) == 0:
        return []
    settings = [settings_of(trial) for trial in single]
    keys = dict.fromkeys(key for own in settings for key in own)
    found: dict[bytes, SettingEffect] = {}
    for key in sorted(keys, key=lambda key: (key == "pipeline", "." in key)):
        having = np.flatnonzero([key in own for own in settings])
        groups, names = _grouped([settings[i][key] for i in having])
        if not 1 < len(names) < len(having):
            continue
        partition = having.tobytes() + pd.factorize(groups)[0].tobytes()
        if alike := found.get(partition):
            found[partition] = replace(alike, aliases=(*alike.aliases, key))
            continue
        own = scores[having]
        options = [
            ValueScores(name, tuple(own[groups == i].tolist())) for i, name in enumerate(names)
        ]
        within = sum(np.var(option.scores) * len(option.scores) for option in options)
        explained = own.var() * len(own) - within * (len(own) - 1) / (len(own) - len(options))
        share = float(explained / scores.var() / len(scores))
        found[partition] = SettingEffect(key, share, tuple(options))
    return sorted((c for c in found.values() if c.share >= _LEAST_SHARE), key=lambda c: -c.share)


def _grouped(values: list[Setting]) -> tuple[Array, list[str]]:
    """Each value's group and the groups' names. Many different numbers are cut into ranges."""
    distinct = in_order(values)
    numbers = [value for value in values if isinstance(value, int | float)]
    names = {value: setting(value) for value in distinct}
    if len(set(numbers)) > _MOST_VALUES:
        parts = pd.Series(numbers).groupby(pd.qcut(numbers, _RANGES, False, duplicates="drop"))
        for _place, part in parts:
            low, high = map(setting, part.agg(["min", "max"]).tolist())
            span = low if low == high else _("{low} to {high}", low=low, high=high)
            names |= dict.fromkeys(part.tolist(), span)
    places = {name: i for i, name in enumerate(dict.fromkeys(names.values()))}
    return np.array([places[names[value]] for value in values]), list(places)
