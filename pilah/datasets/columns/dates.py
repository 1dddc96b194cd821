"""Calendar dates, which are no features, and the spans of time between them, which are."""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING

import pandas as pd

from pilah import cells
from pilah.cells import quantities
from pilah.errors import InputError
from pilah.records import Array, Column

if TYPE_CHECKING:
    from pilah.datasets.columns.features import Cells

_MOST_DATES, _FEWEST_STARTS = 4, 10
_YEAR = r"(?:19|20)\d\d"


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
    cure = "Write dates as 2024-03-31 or months as 2024-03, or give a number that rises with time."
    spelled = cells.texts(file.raw[name])
    filled = spelled[spelled != ""]
    if _hides_its_order(filled.drop_duplicates()):
        raise InputError(f"--order cannot tell how to sort {spelled.max()!r} in {name!r}. {cure}")
    months = cells.mapped(spelled, quantities.first_of_month)
    if (months != "").mean() > 0.5:
        return cells.numbers(months).to_numpy()
    if filled.head(200).map(quantities.is_quantity).astype(float).mean() < 0.5:
        raise InputError(f"--order cannot read {spelled.max()[:40]!r} in {name!r}. {cure}")
    return file.typed([Column(name, "number")])[name].to_numpy()


def _hides_its_order(values: pd.Series) -> bool:
    """Whether these distinct cells are dates that would be read as other numbers or other dates."""
    if values.str.fullmatch(rf"{_YEAR}\.(?:[1-9]|1[0-2])").all():  # 2024.2 is above 2024.11.
        return bool(values.str.contains(r"\.1\d").any() and values.str.contains(r"\.[2-9]").any())
    if values.str.fullmatch(r"\d\d[-/.]\d\d[-/.]\d\d").all():  # The year may come first.
        return values.str[-2:].nunique() > max(12, values.str[:2].nunique())
    year_last = values.str.fullmatch(rf"(?:\d\d?\.(?:19|20)\d\d?|[0-3]?\d[0-3]\d{_YEAR})").all()
    return bool(year_last and not values.str.fullmatch(rf"{_YEAR}[01]\d[0-3]\d").all())
