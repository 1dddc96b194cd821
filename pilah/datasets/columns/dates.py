"""Calendar dates, which are no features, and the spans of time between them, which are."""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING

import pandas as pd

from pilah import cells
from pilah.cells import quantities
from pilah.records import Array, Column

if TYPE_CHECKING:
    from pilah.datasets.columns.features import Cells

_MOST_DATES, _FEWEST_STARTS = 4, 10


def spans(dates: pd.DataFrame) -> list[Column]:
    """A column for each pair of dates of which one comes first, as a birth does before a visit.

    The first date must vary from row to row, or else the span is only the second in disguise.
    """
    filled = dates.count().nlargest(_MOST_DATES).index
    found = []
    for start, end in combinations(dates[filled].median().sort_values(kind="stable").index, 2):
        days = (dates[end] - dates[start]).dropna()
        varies = dates[start].nunique() > min(_FEWEST_STARTS, len(dates) // 2)
        if varies and 4 * dates[start].std() >= dates[end].std() and (days >= 0).mean() >= 0.95:
            found.append(Column(f"days from {start} to {end}", "number", "days", (start, end)))
    return found


def moments(file: Cells, name: str) -> Array:
    """A column of dates, months or numbers as numbers that rise with time, with NaN for a gap."""
    months = cells.mapped(file.raw[name], quantities.first_of_month)
    if (months != "").mean() > 0.5:
        return cells.numbers(months).to_numpy()
    return file.typed([Column(name, "number")])[name].to_numpy()
