"""Rows in any of the shapes that Python programs hold them in, as a DataFrame."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pilah import cells
from pilah.errors import InputError
from pilah.records import Array

Rows: TypeAlias = pd.DataFrame | pd.Series | Mapping[str, Any] | Sequence[Any] | Array
"""A DataFrame, a Series, texts, records, a dict of columns, or a two-dimensional array."""


def named(headers: Sequence[Any]) -> list[str]:
    """Headers without stray spaces, none of them blank and no two alike."""
    names: dict[str, str] = {}
    for i, header in enumerate(headers):
        name = first = " ".join(cells.spelled(header).replace("\ufeff", "").split())
        name, copies = name or f"Unnamed: {i}", 1
        while cells.key(name) in names:
            copies += 1
            name = f"{first} ({copies})"
        names[cells.key(name)] = name
    return list(names.values())


def as_frame(rows: Rows, columns: Sequence[str] = ()) -> pd.DataFrame:
    """The rows as a DataFrame whose headers all differ. A single text or record is one row.

    Columns that come without names are taken to be the expected `columns`, in order. If none are
    expected, a list is called text and an array's columns are `numbered`.
    """
    if hasattr(rows, "toarray"):
        raise InputError("pilah makes features itself. Give it the raw rows, not a sparse matrix.")
    if isinstance(rows, pd.Series) and columns and set(columns) <= set(rows.index[:10_000]):
        rows = rows.to_dict()
    if isinstance(rows, Mapping):
        rows = pd.DataFrame(dict(rows) if any(map(np.ndim, rows.values())) else [rows])
    if not isinstance(rows, pd.DataFrame):
        rows = _unnamed([rows] if isinstance(rows, str) else rows, columns)
    if len(set(map(cells.key, rows.columns))) == rows.shape[1]:
        return rows
    return rows.set_axis(named(list(rows.columns)), axis=1)


def numbered(width: int) -> list[str]:
    """Names for the columns of an array, unlike any that a user would give."""
    return [f"array[{i}]" for i in range(width)]


def with_labels(rows: Rows, y: Any) -> tuple[pd.DataFrame, list[str]]:
    """The rows with `y` beside them, matched by position, and the names of its columns."""
    frame = as_frame(rows).reset_index(drop=True)
    if isinstance(y, pd.Series):
        y = y.to_frame(y.name if isinstance(y.name, str) else "label")
    elif not isinstance(y, pd.DataFrame):
        y = pd.DataFrame(y)
        y.columns = ["label"] if y.shape[1] == 1 else [f"label{i}" for i in y.columns]
    if len(y) != len(frame):
        raise InputError(f"There are {len(frame):,} rows but {len(y):,} labels. Give one for each.")
    names = named([*frame.columns, *y.columns])
    joined = pd.concat([frame, y.reset_index(drop=True)], axis=1).set_axis(names, axis=1)
    joined.attrs = frame.attrs
    return joined, names[frame.shape[1] :]


def _unnamed(rows: Any, columns: Sequence[str]) -> pd.DataFrame:
    if isinstance(rows, pd.Series):
        name = rows.name if isinstance(rows.name, str) else "text"
        return rows.to_frame(columns[0] if len(columns) == 1 else name)
    rows = np.asarray(rows) if hasattr(rows, "__array__") else list(rows)
    if not len(rows) and columns:
        return pd.DataFrame(columns=list(columns))
    frame = pd.DataFrame(rows).infer_objects()
    if not isinstance(frame.columns, pd.RangeIndex):  # These are records, which name their cells.
        return frame
    width = frame.shape[1]
    if not columns:
        texts = width == 1 and isinstance(rows[0], str)
        return frame.set_axis(["text"] if texts else numbered(width), axis=1)
    if width != len(columns):
        raise InputError(
            f"Each row has {width} {'value' if width == 1 else 'values'}, but the model reads "
            f"{len(columns)}: {', '.join(columns[:20])}. Give those in that order, or a DataFrame."
        )
    return frame.set_axis(list(columns), axis=1)
