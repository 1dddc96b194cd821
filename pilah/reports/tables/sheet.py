"""A table as it is printed, whatever the format."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sheet:
    """A table ready to print in the terminal, or to write as HTML, Markdown, LaTeX or Excel."""

    headers: tuple[str, ...]
    rows: tuple[tuple[str | int | float | None, ...], ...]
    caption: str
    figures: frozenset[int] = frozenset()
    """The columns that hold numbers, which stand to the right."""
    best: frozenset[tuple[int, int]] = frozenset()
    """The row and column of each cell to emphasise."""
    wrapped: frozenset[int] = frozenset()
    """The columns that hold running text, which LaTeX must be told to break into lines."""
    legend: str = "The best."
    """What the emphasis means."""
