"""Whether simple rules tie columns to the label, too well for chance."""

import re
import warnings
from math import lgamma, log
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from pilah.records import Array

_SCORE = re.compile(
    r"s[ck]or|polarit|compound|sentimen|label|total|(?<![a-z])(z|zs|[hwb]az|whz|nilai)(?![a-z])"
)
_FEWEST_ROWS = 40


def determines(values: pd.Series, codes: Array) -> bool:
    """Whether a simple rule on this typed column gives the label, too well for chance.

    A rule gives each category a class, or cuts a number into at most one more range than there
    are classes. It may make 2% of the mistakes that guessing the largest class makes, and the odds
    that any rule fits shuffled labels so well must be below 1e-10. Under a header that names a
    score, 5% and 1e-2 are enough.
    """
    tolerance, odds = (0.05, 1e-2) if _SCORE.search(str(values.name).lower()) else (0.02, 1e-10)
    numeric = values.dtype.kind == "f"
    held = values.to_numpy()
    rows = np.flatnonzero(~np.isnan(held) if numeric else held != "")
    if not len(rows):
        return False
    levels = pd.factorize(held[rows], sort=numeric)[0]
    _, classes, sizes = np.unique(codes[rows], return_inverse=True, return_counts=True)
    allowed = tolerance * (len(rows) - sizes.max())
    labellings = lgamma(len(rows) + 1) - sum(lgamma(size + 1) for size in sizes)
    fits = _by_ranges(levels, classes, allowed) if numeric else _by_category(levels, classes)
    if numeric and (held[rows] % 1 == 0).all():  # Whole numbers may be codes.
        fits = [*fits, *_by_category(levels, classes)]
    return len(sizes) > 1 and any(
        mistakes <= allowed
        and rules + _log_choose(len(rows), mistakes) + mistakes * log(len(sizes)) - labellings
        < log(odds)
        for mistakes, rules in fits
    )


def follows(levels: Array, codes: Array) -> bool:
    """Whether the label determines a column, given as codes: all rows of a class share a value."""
    return levels.max() <= codes.max() and determines(pd.Series(codes.astype(str)), levels)


def implies(levels: Array, codes: Array, odds: float) -> bool:
    """Whether this is a flag whose rarer value, of two, occurs in one class alone."""
    values, counts = np.unique(levels, return_counts=True)
    if len(values) != 2:
        return False
    flagged = np.bincount(codes[levels == values[counts.argmin()]])
    share = np.mean(codes == flagged.argmax())
    pure = flagged.max() >= 0.99 * flagged.sum() and share < 0.9
    return bool(pure and bdtrc(flagged.max() - 1, flagged.sum(), share) < odds)


def determining(levels: Array, codes: Array) -> list[int]:
    """The columns that a decision tree needs, if with them it nearly always gives the label."""
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(min_impurity_decrease=0.002, random_state=0)
    if not _nearly_perfect(tree, levels, codes):
        return []
    return np.flatnonzero(tree.fit(levels, codes).feature_importances_ > 0.02).tolist()


def weighed_together(numbers: pd.DataFrame, codes: Array) -> bool:
    """Whether sums of these numbers nearly always give the label, as the largest score does."""
    if numbers.shape[1] < 2:
        return False
    from sklearn.linear_model import LogisticRegression

    scaled = ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()
    with warnings.catch_warnings(action="ignore"):
        return _nearly_perfect(LogisticRegression(C=1000), scaled, codes)


def _nearly_perfect(classifier: Any, X: Array, codes: Array) -> bool:
    """Whether it makes a tenth of the mistakes that guessing does, on rows that it never saw."""
    guessing = len(codes) - np.bincount(codes).max()
    if len(codes) < _FEWEST_ROWS or guessing < _FEWEST_ROWS / 4:
        return False
    parts = np.random.default_rng(0).permutation(len(codes)) % 4
    mistakes = sum(
        (classifier.fit(X[~own], codes[~own]).predict(X[own]) != codes[own]).sum()
        for own in (parts == part for part in range(4))
    )
    return bool(mistakes <= 0.1 * guessing)


def _by_category(levels: Array, classes: Array) -> list[tuple[int, float]]:
    """The best rule's mistakes, with the logarithm of how many such rules there are."""
    kinds = classes.max() + 1
    pairs, counts = np.unique(levels * kinds + classes, return_counts=True)
    right = np.maximum.reduceat(counts, np.unique(pairs // kinds, return_index=True)[1])
    return [(len(classes) - int(right.sum()), len(right) * log(kinds))]


def _by_ranges(levels: Array, classes: Array, allowed: float) -> list[tuple[int, float]]:
    """Likewise for each number of ranges; nothing if the classes are plainly interleaved."""
    kinds, places = classes.max() + 1, levels.max() + 1
    changes = np.count_nonzero(np.diff(classes[np.argsort(levels)]))
    if changes > kinds + 2 * allowed:
        return []
    below = np.zeros((kinds, places + 1), np.int32)
    np.add.at(below, (classes, levels + 1), 1)
    below = below.cumsum(axis=1, dtype=np.int32)
    right, fits = below.max(axis=0), []  # right[i]: the most rows below place i that a rule gets
    for cuts in range(1, min(kinds + 1, places)):
        right = (below + np.maximum.accumulate(right - below, axis=1)).max(axis=0)
        rules = _log_choose(places - 1, cuts) + (cuts + 1) * log(kinds)
        fits.append((len(classes) - int(right[-1]), rules))
    return fits


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
