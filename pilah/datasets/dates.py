"""Calendar dates, which are no features, and the spans of time between them, which are."""

from itertools import combinations

import pandas as pd

from pilah.records import Column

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
