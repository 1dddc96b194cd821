"""Whether a file as a whole differs from the training data by enough to matter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilah.models.checks.profile import Profile
from pilah.records import Array, Schema

_LEAST_EFFECT = 0.3
"""In Cohen's h, the difference between two shares that matters: 50% to 65%, or 5% to 13%."""
_STANDARD_ERRORS = 3.3
"""By how much it must be exceeded, so that chance does not explain it."""
_FEWEST_ROWS = 10


@dataclass(frozen=True)
class Drift:
    """A column that differs from training. The predicted classes are the column `prediction`."""

    column: str
    message: str


class DriftMonitor:
    """Counts a file's values a chunk at a time, and compares the totals with the profile."""

    def __init__(self, profile: Profile, schema: Schema) -> None:
        self._profile, self._schema = profile, schema
        self._rows = 0
        self._filled = [0] * len(profile.columns)
        self._counts = [np.zeros(len(column.values.counts), int) for column in profile.columns]
        self._predicted = np.zeros(np.shape(profile.predicted), int)

    def add(self, rows: pd.DataFrame, predicted: Array) -> None:
        """Count typed rows, and the class codes of those that were answered."""
        self._rows += len(rows)
        for i, column in enumerate(self._profile.columns):
            filled, counts = column.values.count(rows[column.name].array)
            self._filled[i] += filled
            self._counts[i] += counts
        for totals, codes in zip(self._predicted, predicted.T, strict=True):
            totals += np.bincount(codes, minlength=len(totals))

    def drift(self) -> tuple[Drift, ...]:
        return (*self._columns(), *self._classes())

    def _columns(self) -> Iterator[Drift]:
        trained = self._profile.rows
        columns = zip(self._profile.columns, self._schema.columns, strict=True)
        for (column, source), filled, counts in zip(
            columns, self._filled, self._counts, strict=True
        ):
            values, parts = column.values, []
            if found := _largest(counts, filled, values.counts, trained - column.gaps):
                parts.append(f"{values.counted(found[0])} {found[1]}")
            if found := _largest([self._rows - filled], self._rows, [column.gaps], trained):
                parts.append(f"is missing {found[1]}")
            if parts:
                name = source.between[1] if source.between else column.name
                title = column.title.replace("t", "T", 1) if source.between else repr(name)
                yield Drift(name, f"{title} {', and '.join(parts)}.")

    def _classes(self) -> Iterator[Drift]:
        schema, several = self._schema, len(self._schema.labels) > 1
        for i, label in enumerate(schema.labels):
            counts, before = self._predicted[i], self._profile.predicted[i]
            if found := _largest(counts, counts.sum(), before, sum(before)):
                name = f"prediction_{label}" if several else "prediction"
                subject = f"The prediction{f' of {label!r}' * several}"
                yield Drift(name, f"{subject} is {schema.classes_of(i)[found[0]]!r} {found[1]}.")


def _largest(
    counts: Sequence[int] | Array, rows: int, before: Sequence[int], rows_before: int
) -> tuple[int, str] | None:
    """If any share has changed by enough: the position of the one to show, and its two values."""
    if min(rows, rows_before) < _FEWEST_ROWS or not len(counts):
        return None
    effects = _angles(counts, rows) - _angles(before, rows_before)
    least = _LEAST_EFFECT + _STANDARD_ERRORS * np.sqrt(1 / rows + 1 / rows_before)
    if np.abs(effects).max() <= least:
        return None
    # A share that grew says more than the ones that shrank to make room for it.
    index = int(effects.argmax() if effects.max() > least else effects.argmin())
    now, then = counts[index] / rows, before[index] / rows_before
    return index, f"in {now:.0%} of these rows, against {then:.0%} in training"


def _angles(counts: Sequence[int] | Array, rows: int) -> Array:
    """Anscombe's transform, under which a share's variance is 1 / rows whatever the share."""
    return 2 * np.arcsin(np.sqrt((np.asarray(counts) + 3 / 8) / (rows + 3 / 4)))
