"""Finding the header among the first rows of a grid, and making names of it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

from pilah import cells
from pilah.cells import quantities, units

Row = list[Any]
"""A row of a grid: "" is an empty cell, and [] is a blank line."""

_MOST_TITLES, _SEVERAL = 50, 5
_UNIT = re.compile(r"[-%]|[(\[]\D.*[)\]]|(?:[km]?g|mmol)/\w+|mmhg|°c|rp", re.IGNORECASE)


def unnamed(column: str) -> bool:
    return column.startswith("Unnamed: ")


def count_filled(row: Row) -> int:
    return sum(not isinstance(cell, str) or bool(cell.strip()) for cell in row)


def looks_like_header(row: Row) -> bool:
    names = [cell for cell in row if count_filled([cell])]
    words = all(isinstance(name, str) and not quantities.is_quantity(name) for name in names)
    return bool(names) and words and not _is_remark(row)


def header_position(rows: list[Row], wanted: Sequence[str]) -> int:
    """The first row with the wanted names, or else the first that spans most of the data."""
    uses = Counter(i for row in rows[:100] for i, cell in enumerate(row) if count_filled([cell]))
    most = max(uses.values())
    busy = sum(2 * count > most for count in uses.values())
    keys = set(map(cells.key, wanted))
    naming = (
        i
        for i, row in enumerate(rows if keys else [])
        if 2 * count_filled(row) > min(busy, 3) and keys <= set(map(cells.key, row))
    )
    if (i := next(naming, None)) == 0:
        return 0
    # A header may come again, but a name that stands in many different rows is a value.
    if i and len({tuple(map(cells.key, rows[j])) for j in islice(naming, 10)}) < 3:
        if whole_header(rows[i - 1 : i + 2])[1] == 2:
            return i - 1
        if i < _MOST_TITLES or looks_like_header(rows[i]):
            return i
    for i, row in enumerate(rows[:_MOST_TITLES]):
        saved_index = 0 in uses and not count_filled(row[:1])
        count = count_filled(row) + saved_index
        if 2 * count > busy and not _is_remark(row):
            below = rows[i + 1 : i + 3]
            return i + (count < busy and _heads_numbers(below) and count_filled(below[0]) >= busy)
    return 0


def are_units(rows: list[Row]) -> bool:
    """Whether the first of two rows holds nothing but units, such as "kg", above numbers."""
    marks = {i: cells.spelled(rows[0][i]).strip() for i, _ in _shape(rows[0])} if rows[1:] else {}
    if not marks or not {(i, True) for i in marks} <= set(_shape(rows[1])):
        return False
    if set(marks.values()) == {"-"}:  # Dashes in every column are a row of missing values.
        return 1 < len(marks) < count_filled(rows[1])
    return len(rows[1]) > 1 and all(
        _UNIT.fullmatch(mark) or (mark.isalpha() and units.in_header(f"({mark})"))
        for mark in marks.values()
    )


def first_data_row(above: list[Row], below: list[Row]) -> int:
    """Where the data starts among the rows above a header, as in exports that were pasted together.

    Such rows have their numbers, words and gaps where rows below the header have them. A title may
    too, so they must also share a value with a column below, or be several with numbers or repeats.
    """
    shapes = set(map(_shape, below[:100] or above[-1:]))
    alike = [i for i, row in enumerate(above) if count_filled(row) > 1 and _shape(row) in shapes]
    alike = [i for i in alike if not _is_remark(above[i])]
    known = {place for row in below for place in enumerate(row) if place[1] != ""} if alike else ()
    places = Counter(place for i in alike for place in enumerate(above[i]) if place[1] != "")
    values = {value for _, value in known}
    repeats = any(n > 2 and value not in values for (_, value), n in places.items())
    numbers = len(alike) >= _SEVERAL and any(number for _, number in _shape(above[alike[0]]))
    if repeats or numbers or any(place in known for place in places):
        busy = (i for i, row in enumerate(above) if i in alike or _fills(row, above[alike[0]]))
        return next(busy)
    return len(above)


def whole_header(rows: list[Row]) -> tuple[Row, int]:
    """The header that starts these rows, and its height. Merged cells spread one over two rows."""
    if _heads_numbers(rows[1:]) and count_filled(rows[0]) > 1:
        pairs = list(zip(rows[0], rows[1], strict=False))
        shapes = [(count_filled([upper]), count_filled([lower])) for upper, lower in pairs]
        if (0, 1) in shapes[1:] and (1, 0) in shapes:
            return [lower if count_filled([lower]) else upper for upper, lower in pairs], 2
    return rows[0], 1


def _shape(row: Row) -> tuple[tuple[int, bool], ...]:
    """The position of each filled cell, and whether it holds a number."""
    filled = ((i, cells.spelled(cell)) for i, cell in enumerate(row) if count_filled([cell]))
    return tuple((i, quantities.is_quantity(cell)) for i, cell in filled)


def _fills(row: Row, data: Row) -> bool:
    """Whether a row has more than half as many cells as a row of data, and is no remark."""
    return 2 * count_filled(row) > count_filled(data) and not _is_remark(row)


def _heads_numbers(rows: list[Row]) -> bool:
    return len(rows) > 1 and looks_like_header(rows[0]) and not looks_like_header(rows[1])


def _is_remark(row: Row) -> bool:
    """A comment, or a line such as "Posyandu: | Melati" above a table."""
    first, second = [*(str(cell).strip() for cell in row if count_filled([cell])), "", ""][:2]
    labelled = first.endswith(":") and bool(second) and not second.endswith(":")
    return first.startswith("# ") or second.startswith(":") or labelled
