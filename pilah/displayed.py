"""How a result shows itself: as a short repr, as HTML in a notebook, and as a DataFrame."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from pandas import DataFrame

_Item = TypeVar("_Item")


class Displayed:
    """A base for what the public functions return. A dataclass must be declared with `repr=False`.

    List it before any other base that is a dataclass, whose repr would otherwise be used.
    `pilah.reports.displays` says what is shown for each class, and by default shows its fields.
    """

    def to_frame(self) -> DataFrame:
        """The result as a flat DataFrame, in which each cell is one number or one text."""
        from pilah.reports.displays import frame_of

        return frame_of(self)

    # The copy of pilah inside a saved model has no displays, so there these two do as objects do.

    def __repr__(self) -> str:
        with suppress(ModuleNotFoundError):
            from pilah.reports.displays import text_of

            return text_of(self)
        return object.__repr__(self)

    def _repr_html_(self) -> str | None:
        with suppress(ModuleNotFoundError):
            from pilah.reports.displays import html_of

            return html_of(self)
        return None


class Listing(Displayed, list[_Item], Generic[_Item]):
    """A list of results that displays as one table, and whose `to_frame` has a row for each."""

    def __init__(self, kind: type[_Item], items: Iterable[_Item] = ()) -> None:
        super().__init__(items)
        self.kind = kind

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Listing(self.kind, found) if isinstance(index, slice) else found
