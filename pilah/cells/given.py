"""Columns as the user gave them, for estimators of their own.

pilah's steps see cleaned cells, in which "Male " and "MALE" are one category. A user's pipeline
must see what scikit-learn would hand it, so a column that it reads carries a `Given`, and
`pilah.cells.typed` then leaves its spellings alone.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pilah import cells
from pilah.cells.quantities import DAY_ZERO
from pilah.records import Column, Given

_DATES = "datetime64[ns]"
_INFERRED = {"boolean": "bool", "integer": "int64", "floating": "float64"}
_INFERRED["mixed-integer-float"] = "float64"
_BOOLEANS = {"True": "1", "False": "0"}


def given_as(values: pd.Series, column: Column, dates: bool, from_frame: bool) -> Given:
    """How a training column was given. A file's cells count as pandas would read them."""
    levels = values.cat.categories if isinstance(values.dtype, pd.CategoricalDtype) else None
    held = values if levels is None else levels
    dtype = getattr(held.dtype, "numpy_dtype", held.dtype)
    if dates:
        return Given(_DATES)
    if dtype.kind in "biuf":
        name = dtype.name
    elif column.role == "number":
        name = "float64"
    elif (inferred := pd.api.types.infer_dtype(held)) in _INFERRED:
        name = _INFERRED[inferred]
    elif column.role == "text":
        name = "object" if from_frame and values.isna().any() else "string"
    else:
        name = "string" if from_frame and (values == "").any() else "object"
    if levels is not None:
        return Given(name, tuple(map(cells.spelled, levels)), ordered=bool(values.cat.ordered))
    counts = cells.mapped(values, str).value_counts() if column.role == "category" else None
    return Given(name, () if counts is None else tuple(counts.index))


def cleaned(columns: Sequence[Column]) -> tuple[Column, ...]:
    """The columns as pilah's own steps read them."""
    return tuple(replace(column, given=None) for column in columns)


def restored(values: pd.Series, given: Given) -> pd.Series:
    """A typed column in the dtype that it was given in, as far as its gaps and fractions allow."""
    plain = _in_dtype(values, given.dtype)
    if given.ordered is None:
        return plain
    levels = _in_dtype(pd.Series(given.spellings, dtype=object), given.dtype)
    return plain.where(plain.isin(levels)).astype(pd.CategoricalDtype(levels, given.ordered))


def _in_dtype(values: pd.Series, dtype: str) -> pd.Series:
    if dtype == _DATES:
        return pd.to_datetime(values, unit="D", origin=DAY_ZERO).dt.round("ms")
    if dtype in ("string", "object"):
        return (values if dtype == "string" else values.mask(values == "")).infer_objects()
    if values.dtype.kind != "f":
        values = pd.to_numeric(values.map(lambda cell: _BOOLEANS.get(cell, cell)), errors="coerce")
    with np.errstate(invalid="ignore"):
        cast = values.to_numpy(float).astype(dtype)
    exact = cast.dtype.kind == "f" or (cast == values.to_numpy(float)).all()
    return pd.Series(cast) if exact else values.astype(float)
