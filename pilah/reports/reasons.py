"""A row's reasons as one line, in the headers and spellings of the user's own file."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from pilah import cells
from pilah.inspection.reasons import Reason
from pilah.records import Array, Schema
from pilah.reports.wording import one_line, shortened

HOW_TO_READ = (
    "Each figure is about how much that word or cell adds to the probability of the prediction, "
    "compared with leaving the word out or having a typical value. Reasons show what the model "
    "used, not what is true."
)
AGAINST_GAPS = (
    "This model has no record of typical values, so each cell is compared with a missing one. "
    "Search again under a new --name for a model that has."
)
FAILED = "unknown: the model's own code fails when this row is varied"
NOTHING = "nothing stands out"

_LONGEST = 60
_MANY_DECIMALS = re.compile(r"^(-?\d{1,6})([.,])(\d{7,})$")


class ReasonWriter:
    """Spells the reasons of some rows, which it is given both `raw` and `typed`."""

    def __init__(self, schema: Schema, raw: pd.DataFrame, typed: pd.DataFrame) -> None:
        self._labels, positions = schema.labels, cells.positions_by_key(raw)
        self._columns: dict[str, tuple[str, Any, Array, str]] = {}
        """By name: the header, the cells, which of those are missing, and their unit."""
        for column in (column for column in schema.columns if column.role != "text"):
            values, place = typed[column.name], positions.get(cells.key(column.name))
            missing = (values.isna() if column.role == "number" else values == "").to_numpy()
            if place is None and column.between:
                title = "{} to {}".format(*column.between)
                self._columns[column.name] = title, values.array, missing, " days"
            elif place is not None:
                header = one_line(raw.columns[place])
                self._columns[column.name] = header, raw.iloc[:, place].array, missing, ""

    def text(self, row: int, reasons: Sequence[Reason]) -> str:
        """As in `"not good" (+0.41); delay = 9 (+0.12); despite "friendly" (-0.20)`."""
        parts = [self._part(row, reason) for reason in reasons if reason.effect > 0] or [NOTHING]
        parts += [f"despite {self._part(row, one)}" for one in reasons if one.effect < 0]
        return "; ".join(parts)

    def for_labels(self, texts: Sequence[str | None], predicted: Sequence[int]) -> str | None:
        """The texts of the yes-or-no labels that a row was given. None if it has no answer."""
        each = zip(self._labels, texts, predicted, strict=True)
        given = [f"{label}: {text}" for label, text, code in each if code == 1]
        return None if predicted[0] < 0 else " | ".join(given)

    def _part(self, row: int, reason: Reason) -> str:
        size = format(reason.effect, "+.2f" if abs(reason.effect) >= 0.01 else "+.1g")
        if reason.is_word:
            return f'"{shortened(reason.name, _LONGEST)}" ({size})'
        header, values, missing, unit = self._columns[reason.name]
        if missing[row]:
            return f"{header} is missing ({size})"
        value = _MANY_DECIMALS.sub(_rounded, cells.spelled(values[row]))
        return f"{header} = {shortened(value, _LONGEST)}{unit} ({size})"


def _rounded(number: re.Match[str]) -> str:
    """A computed value, such as a mean, to six figures and with its own decimal mark."""
    return format(float(f"{number[1]}.{number[3]}"), ".6g").replace(".", number[2])
