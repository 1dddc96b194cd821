"""Choosing the next candidate.

The sampler learns from a copy of the study in memory. That keeps heads and rejected draws out of
its sight, the storage off its path, and its cost level however long the study grows.
"""

import math
import warnings
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from pilah.ensembles.selection import family_leaders
from pilah.records import Setting, Trial
from pilah.spaces.assembly import UnworkableError
from pilah.spaces.candidates import Candidates, Choose
from pilah.spaces.settings import Distribution, Range, rounded
from pilah.spaces.steps import Candidate

_GUIDED_DRAWS, _RANDOM_DRAWS = 2, 2_000
_REMEMBERED_BEST, _REMEMBERED_LATEST = 40, 120
_ENLARGED, _ENLARGEMENT = 3, 3
_PRICE_OF_DOUBLING = 0.002
"""Under a time budget, the score that a candidate must gain to be worth twice the time."""


class Sampler:
    """Gives candidates: a grid's or a space's start list, and then TPE's or random draws."""

    def __init__(self, candidates: Candidates, kind: str, seed: int, timed: bool) -> None:
        self._candidates, self._kind, self._seed, self._timed = candidates, kind, seed, timed
        self._listed = deque(candidates.grid() if kind == "grid" else candidates.start())
        self.n_listed = len(self._listed)
        self.seen: set[str] = set()
        """Keys of the candidates that must not be proposed again."""
        self._exhausted = kind == "grid"
        self._memory = optuna.create_study(direction="maximize")
        self._observations: list[FrozenTrial] = []

    def listed(self) -> Candidate | None:
        """The next candidate of the grid or of the space's start list."""
        while self._listed:
            if (candidate := self._listed.popleft()).key not in self.seen:
                return candidate
        return None

    def upcoming(self, most: float) -> list[Candidate]:
        """The next candidates that `listed` will give."""
        unseen = (candidate for candidate in self._listed if candidate.key not in self.seen)
        return [candidate for place, candidate in enumerate(unseen) if place < most]

    def enlarged(self, known: Iterable[Trial], seconds: float) -> Candidate | None:
        """A leading trial that was fitted on a sample, on more rows, if `seconds` allow that."""
        rows = self._candidates.fold_rows
        ranked = sorted(known, key=lambda trial: trial.rank) if self._kind != "grid" else []
        for trial in family_leaders(ranked, ["fields", "pipeline", "classifier"])[:_ENLARGED]:
            params = dict(trial.settings)
            sample = params.pop("sample", None)
            if not isinstance(sample, int) or sample >= rows:
                continue
            if _ENLARGEMENT * sample < rows:
                params["sample"] = _ENLARGEMENT * sample
            growth = min(_ENLARGEMENT, rows / sample) ** 1.2
            own = trial.fit_seconds - sum(trial.refit_shared.values())
            cost = growth * (own + trial.refit_seconds)
            if cost < seconds and (larger := self._candidates.build(params)).key not in self.seen:
                return larger
        return None

    def drawn(self, number: int) -> Candidate | None:
        """A new candidate, the same for the same number and observations, or None at the end."""
        if self._exhausted:
            return None
        random = np.random.default_rng([self._seed, number])
        guided = (self._guided(random) for _ in range(_GUIDED_DRAWS * (self._kind == "tpe")))
        blind = (self._candidates.draw(partial(_blind, random)) for _ in range(_RANDOM_DRAWS))
        for params in chain(guided, blind):
            with suppress(UnworkableError):
                if (candidate := self._candidates.build(params)).key not in self.seen:
                    return candidate
        if not self.seen:
            self._candidates.refuse()
        self._exhausted = True
        return None

    def choices(self, params: Mapping[str, Setting]) -> dict[str, tuple[BaseDistribution, Setting]]:
        """A candidate's settings in Optuna's terms."""
        made = self._candidates.choices(params).items()
        return {name: (_in_optuna(distribution), value) for name, (distribution, value) in made}

    def observe(self, trials: Iterable[Trial]) -> None:
        for trial in trials if self._kind == "tpe" else ():
            if trial.members or not (choices := self.choices(trial.settings)):
                continue
            observation = optuna.trial.create_trial(
                state=TrialState.PRUNED if trial.score is None else TrialState.COMPLETE,
                value=self._worth(trial),
                params={name: value for name, (_, value) in choices.items()},
                distributions={name: distribution for name, (distribution, _) in choices.items()},
            )
            self._observations.append(observation)
            self._memory.add_trial(observation)
            if len(self._observations) > _REMEMBERED_BEST + 1.5 * _REMEMBERED_LATEST:
                self._forget()

    def _worth(self, trial: Trial) -> float | None:
        if trial.score is None:
            return None
        price = _PRICE_OF_DOUBLING * math.log2(1 + trial.fit_seconds) if self._timed else 0.0
        return trial.score - price - (0.1 if trial.shortfall else 0.0)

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

    def _guided(self, random: np.random.Generator) -> dict[str, Setting]:
        with warnings.catch_warnings(action="ignore"):
            self._memory.sampler = optuna.samplers.TPESampler(
                seed=int(random.integers(2**31)),
                n_startup_trials=8,
                multivariate=False,
                constant_liar=False,
            )
        trial = self._memory.ask()
        choose: Choose = partial(_suggested, trial)
        params = self._candidates.draw(choose)
        self._memory.tell(trial, state=TrialState.FAIL)
        return params


def _in_optuna(distribution: Distribution) -> BaseDistribution:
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


def _blind(random: np.random.Generator, name: str, distribution: Distribution) -> Setting:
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
