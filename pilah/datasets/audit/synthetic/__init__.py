"""Rows that were made from other rows to enlarge a class, before the file was saved.

They flatter a score twice: the model has seen their parents, and the classes' shares are no longer
those of new data. An oversampler leaves the largest class alone, so that class shows what real
rows look like.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilah.datasets.audit.neighbours import measurements
from pilah.datasets.audit.synthetic import appended, lines, precision
from pilah.records import Array

_FEWEST_ROWS, _MOST_CLASSES = 20, 30


@dataclass(frozen=True, eq=False)
class Synthetic:
    """The oversampling that was found in a file."""

    classes: Array
    """The codes of the classes that were enlarged."""
    rows: Array
    """The positions of the rows that were made. Empty if they cannot be told from the others."""
    sign: str
    """What shows it, to follow "they"."""


def interpolated(numbers: pd.DataFrame, classes: Array) -> Synthetic | None:
    """The rows of a table that SMOTE or one of its kin made, if there are any."""
    X, rows = measurements(numbers)
    sizes = np.bincount(classes[rows])
    large = np.argsort(-sizes, kind="stable")[:_MOST_CLASSES]
    members = {c: np.flatnonzero(classes[rows] == c) for c in large[sizes[large] >= _FEWEST_ROWS]}
    measured = X.shape[1] > 1 and len(members) > 1
    if measured and (made := precision.too_precise(X, members)):
        sign = "have far more decimals than measured rows"
        return Synthetic(np.array([*made]), rows[np.concatenate([*made.values()])], sign)
    if len(last := appended.between_earlier_rows(numbers, classes)):
        sign = "end the file, and each lies between two earlier rows of its class"
        return Synthetic(np.unique(classes[last]), last, sign)
    if not measured or not (found := lines.on_lines(X, members)):
        return None
    known = [rows[own] for own in found.values() if own is not None]
    last = np.concatenate(known) if len(known) == len(found) else np.empty(0, np.int64)
    return Synthetic(np.array([*found]), last, "lie on lines between other rows of their class")


def copied(origins: Array, classes: Array) -> Synthetic | None:
    """The copies of rows, or of their texts, if they enlarge some classes and not the largest."""
    repeats = pd.DataFrame({"origin": origins, "class": classes}).duplicated().to_numpy()
    rows = np.bincount(classes)
    originals = np.bincount(classes[~repeats], minlength=len(rows))
    growth = rows / np.maximum(originals, 1)
    usual = growth[originals.argmax()]
    enlarged = np.flatnonzero((growth >= 1.5 * usual) & (rows - originals >= _FEWEST_ROWS))
    enlarged = np.array([c for c in enlarged if _even(origins[classes == c])], dtype=int)
    shares = rows[enlarged] / rows[originals.argmax()]
    if usual > 1.25 or not ((shares > 0.25) & (shares < 1.25)).any():
        return None
    made = np.flatnonzero(repeats & np.isin(classes, enlarged))
    return Synthetic(
        enlarged, made, "copy other rows of their class, as few rows of the largest do"
    )


def _even(origins: Array) -> bool:
    """Whether copies are spread as random draws spread them. What repeats by nature piles up."""
    counts = pd.Series(origins).value_counts()
    extra = counts.mean() - 1
    return bool((counts > 1).mean() >= 0.7 * (1 - np.exp(-extra)) and counts.var() <= 3 * extra)
