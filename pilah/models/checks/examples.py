"""Invented rows that show what a model takes."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from pilah.cells import units
from pilah.models.checks.categories import CategoryProfile
from pilah.models.checks.numbers import NumberProfile
from pilah.models.checks.profile import Profile
from pilah.models.checks.texts import TextProfile
from pilah.records import Column, Schema

_ROWS = 3
_FIRST_DAY = date(2020, 1, 1)
_SENTENCE_WORDS = 6


def invented_rows(schema: Schema, profile: Profile | None) -> pd.DataFrame:
    """Three rows of `schema.inputs`, made of rounded quantiles and common categories and words."""
    described = {column.name: column.values for column in profile.columns} if profile else {}
    rows: list[dict[str, Any]] = [{} for _ in range(_ROWS)]
    for position, column in enumerate(schema.columns):
        values = _typical(column, described.get(column.name))
        for number, row in enumerate(rows):
            # Each column starts elsewhere, so that a row is not everyone's low or middle value.
            value = values[(number + position) % len(values)]
            if column.between:
                _add_dates(row, *column.between, timedelta(days=round(value)))
            else:
                row[column.name] = _written(value, column.unit)
    return pd.DataFrame(rows, columns=list(schema.inputs))


def _typical(column: Column, described: object) -> Sequence[Any]:
    match described:
        case NumberProfile(edges=edges, counts=counts) if edges:
            quantiles = np.searchsorted(counts, np.array([0.4, 0.5, 0.6]) * counts[-1])
            return [edges[index] for index in quantiles]
        case CategoryProfile(names=names) if names:
            return names[:_ROWS]
        case TextProfile(words=words) if len(words) >= _ROWS:
            return [" ".join(words[start::_ROWS][:_SENTENCE_WORDS]) for start in range(_ROWS)]
    return [1.0] if column.role == "number" else ["example"]


def _written(value: Any, unit: str | None) -> Any:
    if unit == units.MIXED_AGES:
        return f"{value:g} months"
    return f"{100 * value:g}%" if unit == units.PERCENTAGES else value


def _add_dates(row: dict[str, Any], start: str, end: str, span: timedelta) -> None:
    """Give a row both dates of a span, keeping one that another span has given it already."""
    known = {n: date.fromisoformat(row[n]) for n in (start, end) if isinstance(row.get(n), str)}
    first = known.get(start) or (known[end] - span if end in known else _FIRST_DAY)
    row[start], row[end] = first.isoformat(), known.get(end, first + span).isoformat()
