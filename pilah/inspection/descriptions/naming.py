"""How a description spells the file's numbers, categories and terms."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

from pilah.cells import units
from pilah.models.checks.categories import CategoryProfile
from pilah.models.checks.numbers import NumberProfile
from pilah.models.checks.profile import ColumnProfile
from pilah.models.model import Model
from pilah.records import Column
from pilah.text.words.negation import NEGATED

_EDGES = {"<s>": "[start]", "</s>": "[end]"}
_UNNAMED = (None, units.BARE, units.FRACTION)
_UNIT_NAMES = {units.MIXED_AGES: "months", units.PER_CENT: "%"}


@dataclass(frozen=True, eq=False)
class Names:
    """Spells the values of a model's columns, and knows what its profile says of each."""

    model: Model
    spellings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By column, how the file writes each category. A model keeps them in lower case."""

    def number(self, column: str, value: float, digits: int | None = None) -> str:
        """A value with all its digits, or so many, and with its unit unless the header has that."""
        unit = self._columns[column].unit
        if unit != units.PERCENTAGES and units.in_header(column):
            return plain_number(value, digits)
        return self.amount(column, value, digits)

    def amount(self, column: str, value: float, digits: int | None = None) -> str:
        """A value with its unit, if that is known."""
        unit = self._columns[column].unit
        if unit == units.PERCENTAGES:
            return f"{plain_number(value, digits, shift=2)}%"
        if unit is None or unit in _UNNAMED:
            return plain_number(value, digits)
        name = _UNIT_NAMES.get(unit, unit)
        name = name.removesuffix("s") if value == 1 and unit in units.AGES else name
        return f"{plain_number(value, digits)} {name}"

    def categories(self, column: str, names: Iterable[str]) -> list[str]:
        """These categories as the file writes them, in quotation marks."""
        written = self._given(column) | dict(self.spellings.get(column, {}))
        return [quoted(written.get(name, name)) for name in names]

    def had_gaps(self, column: str) -> bool:
        """Whether the column had empty cells in training, or may have had."""
        return column not in self._profiles or self._profiles[column].gaps > 0

    def usual_span(self, column: str) -> float | None:
        """The width of the range that held nearly all of a number column's training values."""
        values = self._profiles[column].values if column in self._profiles else None
        if not isinstance(values, NumberProfile):
            return None
        span = values.ranges.usual[1] - values.ranges.usual[0]
        return span if 0 < span < math.inf else None

    def commonest(self, column: str) -> tuple[str, ...]:
        """A column's common categories, commonest first, if the model has a profile."""
        values = self._profiles[column].values if column in self._profiles else None
        return values.names if isinstance(values, CategoryProfile) else ()

    def _given(self, column: str) -> dict[str, str]:
        """The spellings that the model itself holds."""
        own = self._columns[column]
        kept = [label for _, label in own.value_labels] + [
            *(own.given.spellings if own.given else ())
        ]
        return {name.casefold(): name for name in reversed(kept)}

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.model.schema.columns}

    @cached_property
    def _profiles(self) -> dict[str, ColumnProfile]:
        return {c.name: c for c in self.model.profile.columns} if self.model.profile else {}


def plain_number(value: float, digits: int | None = None, shift: int = 0) -> str:
    """The shortest decimal that reads back as this value, or so many digits, times 10**shift."""
    exact = Decimal(repr(float(value) + 0.0) if digits is None else f"{value + 0.0:.{digits}g}")
    number = exact.scaleb(shift).normalize()
    return f"{number:f}" if abs(number.adjusted()) < 16 else f"{number:e}"


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def term_text(term: str, in_pieces: bool) -> str:
    """A term with its markers spelled out. In a piece of a word, _ stands for the word's edge."""
    if in_pieces:
        return term.replace(" ", "_")
    words = [_EDGES.get(word, word) for word in term.split(" ")]
    text = " ".join(word.removeprefix(NEGATED) for word in words)
    return f"[not] {text}" if words[0].startswith(NEGATED) else text


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
