"""A table as it is printed, whatever the format."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sheet:
    headers: tuple[str, ...]
    rows: tuple[tuple[str | int | float | None, ...], ...]
    caption: str
    figures: frozenset[int] = frozenset()
    """The columns that hold numbers, which stand to the right."""
    best: frozenset[tuple[int, int]] = frozenset()
    """The row and column of each cell to emphasise."""
