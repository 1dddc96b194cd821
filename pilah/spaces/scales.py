"""Recognising classes that have an order, from their names alone."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

_FEWEST, _MOST = 3, 11
"""Two classes gain nothing from an order, and more numbers than 0 to 10 are probably codes."""

_NUMBERED = re.compile(r"(\D*?)(-?\d+(?:[.,]\d+)?)(\D*)")
_MIDDLE = "netral|neutral|net|neu|biasa|biasa saja|sedang|cukup|average|moderate|medium"
_SCALES = (
    f"negatif|negative|neg < {_MIDDLE}|campuran|mixed < positif|positive|pos",
    f"rendah|low < {_MIDDLE}|menengah|normal|mid|middle < tinggi|high < kritis|critical|urgent",
    f"terrible|awful < buruk|jelek|tidak baik|bad|poor < kurang|kurang baik < {_MIDDLE}|cukup baik"
    "|fair|ok|okay < baik|bagus|good < great < istimewa|excellent",
    f"tidak setuju|disagree < kurang setuju < {_MIDDLE}|ragu|ragu ragu|cukup setuju|undecided"
    "|neither agree nor disagree < setuju|agree",
    f"tidak puas|kecewa|dissatisfied|unsatisfied < kurang puas < {_MIDDLE}|cukup puas"
    " < puas|satisfied",
    "tidak pernah|never < jarang|rarely|seldom < kadang|kadang kadang|sometimes < sering|often"
    " < selalu|always",
    "normal|none|tidak ada < minimal < ringan|mild < sedang|moderate < berat|parah|severe",
    f"kecil|small < {_MIDDLE}|menengah < besar|large",
    f"mudah|easy < {_MIDDLE} < sulit|sukar|hard|difficult",
    "pendek|stunted|stunting < normal < tinggi|tall",
    "buruk < kurang|kurus|wasted|underweight < baik|normal < berisiko lebih|risiko lebih"
    " < lebih|gemuk|overweight < obesitas|obese|obesity",
)
"""Each scale's steps from lowest to highest, with the names that a step may have."""

_STEPS = [
    {name: rank for rank, step in enumerate(scale.split(" < ")) for name in step.split("|")}
    for scale in _SCALES
]
_INTENSIFIERS = {"sangat", "amat", "sekali", "very", "strongly", "extremely", "severely"}
_SOFTENERS = {"agak", "somewhat", "slightly"}


@lru_cache(maxsize=64)
def class_order(classes: tuple[str, ...]) -> tuple[int, ...] | None:
    """The classes' positions from the lowest class to the highest, or None if they have no order.

    They have one if they are evenly spaced numbers, such as 1 to 5 or "bintang 1" to "bintang 5",
    or different steps of one common Indonesian or English scale. Numbers may be mere codes, so
    only a score can tell whether the order is real.
    """
    if not _FEWEST <= len(classes) <= _MOST:
        return None
    ranks = _numbers(classes) or _ranks(classes)
    return None if ranks is None else tuple(sorted(range(len(classes)), key=ranks.__getitem__))


def _numbers(classes: Sequence[str]) -> list[float] | None:
    """Each class's number, if they have the same words around it and leave few gaps."""
    found = [match for name in classes if (match := _NUMBERED.fullmatch(name.casefold()))]
    if len(found) < len(classes) or len({(m[1], m[3].removesuffix("s")) for m in found}) > 1:
        return None
    numbers = [float(match[2].replace(",", ".")) for match in found]
    rising = sorted(numbers)
    step = min(high - low for low, high in pairwise(rising))
    return numbers if rising[-1] - rising[0] < step * _MOST else None


def _ranks(classes: Sequence[str]) -> list[float] | None:
    """Each class's place on the first scale that holds them all."""
    names = [re.findall(r"[^\W_]+", name.casefold()) for name in classes]
    shared = set(names[0]).intersection(*names)
    # Words that all classes have, as in "low risk" and "high risk", may be no part of the scale.
    for ignored in (set(), shared, shared | {"gizi"}):
        for steps in _STEPS:
            ranks = [_rank([w for w in words if w not in ignored], steps) for words in names]
            known = [rank for rank in ranks if rank is not None]
            if len(set(known)) == len(classes):
                return known
    return None


def _rank(words: Sequence[str], steps: dict[str, int]) -> float | None:
    """A name's place on a scale. "Very" moves it outwards, and "somewhat" towards the middle."""
    rank = steps.get(" ".join(word for word in words if word not in _INTENSIFIERS | _SOFTENERS))
    if rank is None:
        return None
    middle = steps.get("netral", steps.get("normal", max(steps.values()) / 2))
    force = bool(_INTENSIFIERS.intersection(words)) - bool(_SOFTENERS.intersection(words))
    return rank + 0.3 * force * (1 if rank > middle else -1)
