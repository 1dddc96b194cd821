"""Choosing a value for each setting: by TPE, or at random. And telling when two draws are alike.

TPE learns from a copy of the trials in memory. That keeps heads and rejected draws out of its
sight, the storage off its path, and its cost level however long the study grows.
"""

import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from pilah.records import Setting
from pilah.search.storage.trials import Choices
from pilah.spaces.candidates import Choose
from pilah.spaces.settings import Distribution, Range, rounded

_Drawn = TypeVar("_Drawn")
_STARTUP_TRIALS = 4
_REMEMBERED_BEST, _REMEMBERED_LATEST = 40, 120
_NEAR_SHARE, _NEAR_FACTOR = 0.1, 1.5


class TPE:
    """Optuna's TPE over the trials of one family."""

    def __init__(self) -> None:
        self._memory = optuna.create_study(direction="maximize")
        self._observations: list[FrozenTrial] = []

    def observe(self, choices: Choices, value: float | None) -> None:
        """Learn a trial's value, which is None if it was pruned or failed."""
        observation = optuna.trial.create_trial(
            state=TrialState.PRUNED if value is None else TrialState.COMPLETE,
            value=value,
            params={name: chosen for name, (_, chosen) in choices.items()},
            distributions={name: distribution for name, (distribution, _) in choices.items()},
        )
        self._observations.append(observation)
        self._memory.add_trial(observation)
        if len(self._observations) > _REMEMBERED_BEST + 1.5 * _REMEMBERED_LATEST:
            self._forget()

    def guide(self, draw: Callable[[Choose], _Drawn], random: np.random.Generator) -> _Drawn:
        """The result of `draw`, with TPE making each of its choices."""
        with warnings.catch_warnings(action="ignore"):
            self._memory.sampler = optuna.samplers.TPESampler(
                seed=int(random.integers(2**31)),
                n_startup_trials=_STARTUP_TRIALS,
                multivariate=False,
                constant_liar=False,
            )
        trial = self._memory.ask()
        drawn = draw(partial(_suggested, trial))
        self._memory.tell(trial, state=TrialState.FAIL)
        return drawn

    def _forget(self) -> None:
        older, latest = (
            self._observations[:-_REMEMBERED_LATEST],
            self._observations[-_REMEMBERED_LATEST:],
        )
        older.sort(
            key=lambda observation: math.inf if observation.value is None else -observation.value
        )
        self._observations = older[:_REMEMBERED_BEST] + latest
        self._memory = optuna.create_study(direction="maximize")
        self._memory.add_trials(self._observations)


def is_near(value: Setting, other: Setting, distribution: Distribution | None) -> bool:
    """Whether two values of a setting are too alike to be worth a trial each.

    Numbers from a range are if they lie within a tenth of it, and on a log scale also within a
    factor of 1.5. Any other values must be equal.
    """
    if value == other or not isinstance(distribution, Range):
        return value == other
    if not (isinstance(value, int | float) and isinstance(other, int | float)):
        return False
    low, high = distribution.low, distribution.high
    if not distribution.log:
        return abs(value - other) < _NEAR_SHARE * (high - low)
    return max(value, other) < min(value, other) * min((high / low) ** _NEAR_SHARE, _NEAR_FACTOR)


def in_optuna(distribution: Distribution) -> BaseDistribution:
    if not isinstance(distribution, Range):
        return CategoricalDistribution(distribution)
    if distribution.whole:
        return IntDistribution(int(distribution.low), int(distribution.high), log=distribution.log)
    return FloatDistribution(distribution.low, distribution.high, log=distribution.log)


def _suggested(trial: optuna.Trial, name: str, distribution: Distribution) -> Setting:
    if not isinstance(distribution, Range):
        return trial.suggest_categorical(name, distribution)
    if distribution.whole:
        return trial.suggest_int(
            name, int(distribution.low), int(distribution.high), log=distribution.log
        )
    return _tidy(
        trial.suggest_float(name, distribution.low, distribution.high, log=distribution.log),
        distribution,
    )


def at_random(random: np.random.Generator, name: str, distribution: Distribution) -> Setting:
    if not isinstance(distribution, Range):
        return distribution[random.integers(len(distribution))]
    low, high = distribution.low, distribution.high + distribution.whole
    value = (
        math.exp(random.uniform(*np.log([low, high])))
        if distribution.log
        else random.uniform(low, high)
    )
    return _tidy(value, distribution)


def _tidy(value: float, distribution: Range) -> float:
    return min(
        max(math.floor(value) if distribution.whole else rounded(value), distribution.low),
        distribution.high,
    )
