"""A dataset that keeps its cells as they were given, for the user's own estimators."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pilah import cells
from pilah.cells import quantities
from pilah.cells.frames import named
from pilah.cells.given import given_as
from pilah.datasets.columns.roles import Guess
from pilah.datasets.labelled import Labelled
from pilah.errors import InputError
from pilah.options import Data
from pilah.records import AskedColumns, Dataset, Header, Schema, Setting


def keeping(rows: Labelled, asked: AskedColumns, options: Data, taken: Iterable[str]) -> Data:
    """The options with `--keep` for each column that the user's estimators ask for.

    Code may mention a column just to drop it, so a mention keeps only a date, which is left out
    for being one. On a text that is read anyway, `--keep` would restore words that leak the label.
    """
    selected, mentioned = set(map(cells.key, asked.selected)), set(map(cells.key, asked.mentioned))
    spoken_for = set(map(cells.key, (*taken, *options.ignore, *options.text)))
    kept = [
        name
        for name in rows.raw.columns
        if (key := cells.key(name)) in selected | mentioned and key not in spoken_for
        if (guess := rows.cells.guess(name)) != Guess("text")
        if key in selected or guess.holds == "dates"
    ]
    return replace(options, keep=(*options.keep, *kept))


def given_schema(
    rows: Labelled, schema: Schema, asked: AskedColumns, ignored: Collection[str], source: Any
) -> Schema:
    """The schema with a record of how each column was given, and of where it stood."""
    from_frame = isinstance(source, pd.DataFrame)
    headers: dict[str, str | int] = {cells.key(name): name for name in sorted(asked.selected)}
    if from_frame and source.columns.is_unique:
        own = zip(named(list(source.columns)), source.columns.tolist(), strict=True)
        tidied = {cells.key(n): header for n, header in own if header != n}
        headers |= {key: header for key, header in tidied.items() if isinstance(header, str | int)}
    absent, used = {cells.key(name) for name in (*schema.labels, *ignored)}, set(schema.inputs)
    layout = tuple(
        Header(name, headers.get(cells.key(name), name), _fill(rows, name, from_frame, used))
        for name in rows.raw.columns
        if cells.key(name) not in absent
    )
    columns = []
    for column in schema.columns:
        if not column.between:
            _check_single_values(values := rows.raw[column.name])
            dates = rows.cells.guess(column.name).holds == "dates"
            column = replace(column, given=given_as(values, column, dates, from_frame))
        columns.append(column)
    return replace(schema, columns=tuple(columns), layout=layout)


def _fill(rows: Labelled, name: str, from_frame: bool, used: Collection[str]) -> Setting:
    """What stands in for a column that is left out: its only value, or else a blank of its type."""
    if name in used:
        return 0
    values = rows.raw[name]
    first, spelled = values.iloc[0], cells.mapped(values, str)
    if spelled.nunique() > 1:
        numeric = values.dtype.kind in "biuf" or rows.cells.guess(name).role == "number"
        return 0 if numeric else ""
    if not from_frame and quantities.is_quantity(spelled.iloc[0]):
        return float(cells.numbers(values.head(1), "point").iloc[0])
    if pd.isna(first) is True or not (from_frame or spelled.iloc[0]):
        return None
    first = first.item() if isinstance(first, np.generic) else first
    return first if isinstance(first, str | int | float) else 0


def _check_single_values(values: pd.Series) -> None:
    if values.dtype == object and any(map(pd.api.types.is_list_like, values.head(1000))):
        raise InputError(
            f"The cells of {values.name!r} hold lists, which pilah cannot store. Join tokens with "
            "spaces, or give each number a column of its own."
        )


def as_given(rows: Labelled, data: Dataset, schema: Schema) -> Dataset:
    """The dataset with this schema's columns. Its hashes and findings stay those of clean cells."""
    schema = replace(data.schema, columns=schema.columns, layout=schema.layout)
    return replace(data, schema=schema, features=rows.cells.typed(schema.columns))
