"""What a study has learnt about each family of candidates, and which one to draw from next."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from pilah.records import Trial

_WORTHWHILE = 0.0005
"""A trial improves the winner if its family's share, times its gain in score, is this much."""

_LEAST_PATIENCE, _PATIENCE, _PATIENCE_PER_SHARE = 3, 0.3, 4.0
_LEAST_SHARE = 0.02
"""A family that the winner does not use yet might earn a place with other settings."""

_LEAST_SECONDS = 0.1
_PRICE_OF_SHORTFALL = 0.1


def worth_of(trial: Trial) -> float | None:
    """A complete trial's score, less a price if it misses a floor or a bound."""
    if trial.score is None:
        return None
    return trial.score - (_PRICE_OF_SHORTFALL if trial.shortfall else 0.0)


@dataclass(eq=False)
class Family:
    """The pipelines of a space that share a name, or one without a name, and their trials."""

    pipelines: tuple[int, ...]
    """Their positions in the space."""
    breadth: int = 0
    """How much there is to tune: 3 for each range, and for each list its length less one."""
    begun: int = 0
    trials: list[Trial] = field(default_factory=list)
    """Those that have been observed, in order. The others that were begun are still running."""


@dataclass(frozen=True)
class Prospect:
    """What more trials of a family promise."""

    family: Family
    gain: float
    """Proportional to what the winner may gain from one more trial, or from one more second."""
    settled: bool


def prospects(
    families: Iterable[Family], shares: Mapping[int, float], timed: bool, since: int = 0
) -> list[Prospect]:
    """Each family's prospect, best first. One that was never tried leads, and settled ones trail.

    `shares` gives, by number, the part that each trial has in the likely winner. Trials numbered
    below `since` were drawn from another space, so they do not count against a family. Costs count
    only if the search is `timed`, because they differ from run to run.
    """
    each = (_prospect(family, shares, timed, since) for family in families)
    return sorted(each, key=lambda prospect: (prospect.settled, -prospect.gain))


def _prospect(family: Family, shares: Mapping[int, float], timed: bool, since: int) -> Prospect:
    trials = family.trials
    share = min(sum(shares.get(trial.number, 0.0) for trial in trials), 1.0)
    running = max(family.begun - len(trials), 0)
    fruitless = running + _fruitless(trials, share, since)
    patience = max(_LEAST_PATIENCE, family.breadth * (_PATIENCE + _PATIENCE_PER_SHARE * share))
    if not trials:
        # Its cost is unknown until its first trial ends, and may be minutes.
        return Prospect(family, 0.0 if running else math.inf, fruitless >= patience)
    gain = (share + _LEAST_SHARE) / (1 + fruitless)
    if timed:
        spent = sum(trial.fit_seconds or trial.finished - trial.started for trial in trials)
        gain /= _LEAST_SECONDS + spent / len(trials)
    return Prospect(family, gain, fruitless >= patience)


def _fruitless(trials: Iterable[Trial], share: float, since: int) -> int:
    """How many trials have ended since the last one that improved the winner."""
    best: dict[object, float] = {}
    count = 0
    for trial in trials:
        # A trial on a sample competes only with those on as many rows.
        worth, rows = worth_of(trial), trial.settings.get("sample")
        if worth is not None and (rows not in best or share * (worth - best[rows]) >= _WORTHWHILE):
            best[rows], count = worth, 0
        elif trial.number >= since:
            count += 1
    return count
