"""What a notebook shows for a result, as data. templates/display.html lays it out."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from pilah.reports.summaries import Note
from pilah.reports.tables.sheet import Sheet

if TYPE_CHECKING:
    from pilah.reports.displays.history import History

SHOWN_ROWS = 20


class Mark(NamedTuple):
    """A figure to draw beside its row: a bar, or with `low` and `high` a point in its range."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Table:
    """A sheet, with a column of marks on one scale after the column `marked`."""

    sheet: Sheet
    marks: Sequence[Mark | None] = ()
    marked: int = 0
    line: float | None = None
    """A value to rule a line at, such as a difference of zero."""

    def percent(self, value: float) -> float:
        """A value's place on the scale, which starts at zero if it holds bars."""
        marks = [mark for mark in self.marks if mark]
        values = [end for mark in marks for end in mark if end is not None]
        values += [0.0] * any(mark.low is None for mark in marks)
        values += [] if self.line is None else [self.line]
        low, high = min(values), max(values)
        return round(3 + 94 * (value - low) / (high - low), 1) if high > low else 3


@dataclass(frozen=True)
class View:
    """The parts of a display. Every text in it is plain text, which the template escapes."""

    title: str
    notes: Sequence[Note] = ()
    tables: Sequence[Table] = ()
    history: History | None = None
    images: Mapping[str, bytes] = field(default_factory=dict)
    """PNG files, by their captions."""
    asides: Sequence[Note] = ()
    """Shown last, and smaller."""
    progress: tuple[float | None, str] | None = None
    """The share that is done, if it is known, and a status."""
    link: str | None = None
    frame: str | None = None
    """The address of a page to show in a frame."""
    page: str | None = None
    """Or the HTML of one, in which no script will run."""

    @classmethod
    def of(cls, notes: Sequence[Note]) -> View:
        """Sentences alone, of which the first is the title."""
        return cls(notes[0].text, notes[1:])

    def html(self) -> str:
        from pilah.reports.templating import render

        images = {caption: b64encode(png).decode() for caption, png in self.images.items()}
        return render("display.html", view=self, images=images)


def sheet_of(headers: Sequence[str], rows: Iterable[Sequence[Any]], caption: str = "") -> Sheet:
    """The first rows as a sheet, whose caption says how many there are if some are left out."""
    every = [tuple(row) for row in rows]
    shown = tuple(every[:SHOWN_ROWS])
    if len(every) > len(shown):
        caption = f"{caption} The first {len(shown)} of {len(every):,} rows.".strip()
    figures = (i for i in range(len(headers)) if any(type(r[i]) in (int, float) for r in shown))
    return Sheet(tuple(headers), shown, caption, frozenset(figures))


def counts_table(kind: str, counts: Mapping[str, int], total: int) -> Table:
    """Rows per class, commonest first, with a bar for each."""
    ranked = sorted(counts.items(), key=lambda item: -item[1])
    rows = [(name, count, f"{count / max(total, 1):.1%}") for name, count in ranked]
    sheet = replace(sheet_of((kind, "Rows", "Share"), rows), figures=frozenset({1, 2}))
    return Table(sheet, [Mark(count) for _, count in ranked[:SHOWN_ROWS]], marked=2)
