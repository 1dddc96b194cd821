"""A summary of a model's training data. It holds counts and ranges, and nobody's row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilah.models.checks.categories import CategoryProfile
from pilah.models.checks.numbers import NumberProfile
from pilah.models.checks.texts import TextProfile
from pilah.records import Array, Column, Dataset

_MOST_CLASS_ROWS = 2_000


@dataclass(frozen=True)
class ColumnProfile:
    """What one column held in training, against which new rows' cells are checked."""

    name: str
    role: str
    title: str
    """What messages call it."""
    gaps: int
    """The training rows in which it was missing."""
    reliance: float
    """How much erasing it changes the answers. From 1 upwards, the model relies on it."""
    values: NumberProfile | CategoryProfile | TextProfile


@dataclass(frozen=True)
class Profile:
    """A summary of the training data, by which a model notices rows and files unlike it."""

    rows: int
    columns: tuple[ColumnProfile, ...]
    """In the order of the schema's."""
    predicted: tuple[tuple[int, ...], ...]
    """For each label, how many validation rows were given each class."""
    width: int = 0
    """How many columns the training file had, whether or not they were used."""


def profile_of(data: Dataset, predicted: Array, reliance: Mapping[str, float]) -> Profile:
    """Summarise training rows. `predicted` has the classes that the model gave in validation."""
    classes = list(_class_rows(data.targets))
    columns = tuple(
        _column(column, data, classes, reliance.get(column.name, 0.0))
        for column in data.schema.columns
    )
    counts = (np.bincount(codes, minlength=data.schema.n_classes) for codes in predicted.T)
    return Profile(len(data), columns, tuple(tuple(c.tolist()) for c in counts), len(data.roles))


def gaps_of(values: pd.Series) -> int:
    """How many of a typed column's cells are missing."""
    return int((values.isna() if values.dtype.kind == "f" else values == "").sum())


def next_to_none(gaps: int, rows: int) -> bool:
    """Whether training had too few gaps in a column for a model to learn what one means."""
    return gaps <= max(0.01 * rows, min(9, 0.05 * rows))


def _column(column: Column, data: Dataset, classes: list[Array], reliance: float) -> ColumnProfile:
    values = data.features[column.name]
    described: NumberProfile | CategoryProfile | TextProfile
    if column.role == "number":
        numbers = values.to_numpy()
        described = NumberProfile.of(numbers, [numbers[rows] for rows in classes])
    elif column.role == "text":
        described = TextProfile.of(values, data.schema.language)
    else:
        described = CategoryProfile.of(values, _owners(data))
    title = "the time from {} to {}".format(*column.between) if column.between else column.name
    return ColumnProfile(column.name, column.role, title, gaps_of(values), reliance, described)


def _owners(data: Dataset) -> Array | None:
    """For each row, a value that the other rows of the same person share."""
    return None if data.schema.by_row else data.origins


def _class_rows(targets: Array) -> Iterator[Array]:
    for codes in targets.T:
        for rows in pd.Series(codes).groupby(codes).indices.values():
            yield rows[:: len(rows) // _MOST_CLASS_ROWS + 1]
