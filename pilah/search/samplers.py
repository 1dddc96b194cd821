"""Choosing the next candidate: from a list, on more rows, or by a draw."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from pilah.ensembles.selection import family_leaders
from pilah.records import Setting, StudyDefinition, Trial
from pilah.search.budget import Budget
from pilah.search.draws import TPE, at_random, in_optuna, is_near
from pilah.search.families import Family, prospects, worth_of
from pilah.search.storage.trials import Choices
from pilah.spaces.assembly import UnworkableError
from pilah.spaces.candidates import Candidates, Choose
from pilah.spaces.settings import Distribution, Range
from pilah.spaces.steps import Candidate

_GUIDED_DRAWS, _RANDOM_DRAWS_IN_FAMILY, _RANDOM_DRAWS = 3, 40, 2_000
_ENLARGED, _ENLARGEMENT = 3, 3
_PRICE_OF_DOUBLING = 0.002
"""Under a time budget, the score that a candidate must gain to be worth twice the time."""


@dataclass(frozen=True)
class _Draw:
    """Drawn settings, and by setting the distribution of each one that had to be chosen."""

    params: dict[str, Setting]
    distributions: dict[str, Distribution]

    def repeats(self, settings: Mapping[str, Setting]) -> bool:
        """Whether a candidate with these settings is the same, or nearly."""
        return settings.get("sample") == self.params.get("sample") and all(
            name == "pipeline" or is_near(value, settings.get(name), self.distributions.get(name))
            for name, value in reversed(self.params.items())  # The last ones differ most often.
        )


class Sampler:
    """Gives candidates: a grid's or a space's start list, and then draws.

    A `random` study draws from the whole space. A `tpe` study takes the family from which the
    winner can gain most, and lets TPE choose within it. `shares` tells it, by number, the part
    that each of some trials has in the likely winner.
    """

    def __init__(
        self,
        candidates: Candidates,
        study: StudyDefinition,
        budget: Budget,
        shares: Callable[[Sequence[Trial]], Mapping[int, float]],
    ) -> None:
        self._candidates, self._study, self._budget = candidates, study, budget
        self._kind, self._shares = study.sampler, shares
        self._listed = deque(candidates.grid() if self._kind == "grid" else candidates.start())
        self.n_listed = len(self._listed)
        self.seen: dict[str, Mapping[str, Setting]] = {}
        """The settings of the candidates that must not be proposed again, by key."""
        self.settled = False
        """Whether the last call of `drawn` gave nothing because no family promised a gain."""
        self._exhausted = self._kind == "grid"
        families = candidates.families() if self._kind == "tpe" else {}
        self._families = {name: Family(pipelines) for name, pipelines in families.items()}
        self._tpe = {family: TPE() for family in self._families.values()}
        self._observed: list[Trial] = []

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
        """A new candidate, the same for the same number and observations, or None if there is none.

        If the user has asked for a number of trials, settled families and at last near-repeats
        make it up.
        """
        self.settled = False
        if self._exhausted:
            return None
        random = np.random.default_rng([self._study.seed, number])
        has_model = any(trial.score is not None for trial in self._observed)
        may_stop = self._kind == "tpe" and has_model and self._budget.trials == math.inf
        repeats = []
        for draw in self._promising(random, may_stop):
            if any(map(draw.repeats, self.seen.values())):
                repeats.append(draw.params)
            elif candidate := self._first_new([draw.params]):
                return candidate
        blind = (self._candidates.draw(partial(at_random, random)) for _ in range(_RANDOM_DRAWS))
        if (candidate := self._first_new(chain(repeats, blind))) is None:
            if not self.seen:
                self._candidates.refuse()
            self._exhausted = True
        self.settled = may_stop and candidate is not None
        return None if self.settled else candidate

    def choices(self, params: Mapping[str, Setting]) -> Choices:
        """A candidate's settings in Optuna's terms."""
        made = self._candidates.choices(params).items()
        return {name: (in_optuna(distribution), value) for name, (distribution, value) in made}

    def note(self, candidate: Candidate) -> None:
        """Learn that a candidate has been begun, or given up, so that it is not proposed again."""
        if candidate.key not in self.seen and (family := self._family(candidate.settings)):
            family.begun += 1
        self.seen[candidate.key] = candidate.settings

    def observe(self, trials: Iterable[Trial]) -> None:
        """Learn how these trials ended."""
        for trial in trials if self._kind == "tpe" else ():
            if trial.members:
                continue
            self._observed.append(trial)
            if family := self._family(trial.settings):
                family.trials.append(trial)
                made = self._candidates.choices(trial.settings)
                family.breadth = max(family.breadth, _breadth(made))
                if made:
                    self._tpe[family].observe(self.choices(trial.settings), self._value(trial))

    def _family(self, settings: Mapping[str, Setting]) -> Family | None:
        if not self._families:
            return None
        return self._families.get(self._candidates.family_of(settings))

    def _value(self, trial: Trial) -> float | None:
        """What TPE maximises."""
        if (worth := worth_of(trial)) is None or not self._budget.timed:
            return worth
        return worth - _PRICE_OF_DOUBLING * math.log2(1 + trial.fit_seconds)

    def _promising(self, random: np.random.Generator, may_stop: bool) -> Iterator[_Draw]:
        """Draws from each family in turn, the most promising first: by TPE, and then at random."""
        if not self._families:
            return
        shares, since = self._shares(self._observed), self._study.edited_at
        for prospect in prospects(self._families.values(), shares, self._budget.timed, since):
            if prospect.settled and may_stop:
                return
            draw = partial(self._draw, prospect.family, random)
            yield from (
                self._tpe[prospect.family].guide(draw, random) for _ in range(_GUIDED_DRAWS)
            )
            yield from (draw(partial(at_random, random)) for _ in range(_RANDOM_DRAWS_IN_FAMILY))

    def _draw(self, family: Family, random: np.random.Generator, choose: Choose) -> _Draw:
        distributions: dict[str, Distribution] = {}

        def within_family(name: str, distribution: Distribution) -> Setting:
            if name == "pipeline":
                return at_random(random, name, family.pipelines)
            distributions[name.rpartition("/")[2]] = distribution
            return choose(name, distribution)

        return _Draw(self._candidates.draw(within_family), distributions)

    def _first_new(self, draws: Iterable[Mapping[str, Setting]]) -> Candidate | None:
        for params in draws:
            with suppress(UnworkableError):
                if (candidate := self._candidates.build(params)).key not in self.seen:
                    return candidate
        return None


def _breadth(made: Mapping[str, tuple[Distribution, Setting]]) -> int:
    """As in `Family`, from the choices that one of its trials made."""
    chosen = (distribution for name, (distribution, _) in made.items() if name != "pipeline")
    return sum(3 if isinstance(one, Range) else len(one) - 1 for one in chosen)
