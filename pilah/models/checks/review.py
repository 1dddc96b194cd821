"""Checking each row against the profile: which a model cannot judge, and which deserve a look."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from pilah import cells
from pilah.models.checks.profile import ColumnProfile, Profile, next_to_none
from pilah.models.head import Head
from pilah.records import Array, Predictions

EMPTY, NEAR_TIE, NOT_CHECKED = "the row is empty", "near tie", "not checked"

NO_PROFILE = (
    "This version has no profile of its training data, so its rows are not checked. "
    "Search again under a new --name for a model that checks them."
)

_FEW_ROWS = 200
_OVERFLOWING = 1e30
"""A larger number may overflow the 32-bit floats that trees and scores are kept in."""
_SELDOM, _DECISIVE = 0.05, 4
"""Gaps in this share of training rows do not make up for a column of this much reliance."""
_TIE_RATIO = 1.25
"""A runner-up that comes within this factor of the chosen class is a near tie: 55% to 45%."""


@dataclass(eq=False)
class Review:
    """What the checks found in some rows. Every array has a boolean for each row."""

    declined: Array
    """The rows that the model cannot judge."""
    marks: dict[str, Array] = field(default_factory=dict)
    """The rows to which each reason applies."""
    ignorable: dict[str, Array] = field(default_factory=dict)
    """By column, the implausible cells of columns that the model does not rely on."""

    def mark(self, reason: str, rows: Array) -> None:
        if rows.any():
            self.marks[reason] = rows

    def reasons(self) -> pd.api.extensions.ExtensionArray:
        """Each row's reasons as one text, which is empty if it has none."""
        texts, codes = [""], np.zeros(len(self.declined), dtype=np.intp)
        for reason, rows in self.marks.items():
            earlier = np.flatnonzero(np.bincount(before := codes[rows]))
            codes[rows] = len(texts) + np.searchsorted(earlier, before)
            texts += [f"{texts[code]}; {reason}" if code else reason for code in earlier.tolist()]
        # By way of pandas this would take longer than all the checks of a small batch.
        return cells.STRING.__from_arrow__(pa.array(texts, pa.large_string()).take(codes))


def review_cells(profile: Profile, rows: pd.DataFrame, raw: pd.DataFrame) -> Review:
    """Check typed rows. The `raw` ones tell a cell that is no number from one that is missing."""
    review = Review(np.zeros(len(rows), dtype=bool))
    gaps: list[tuple[ColumnProfile, Array]] = []
    # Taking one column from a frame costs as much as checking hundreds of cells.
    few = len(rows) <= _FEW_ROWS
    arrays = rows.to_numpy(object).T if few else [values.array for _, values in rows.items()]
    for column, values in zip(profile.columns, arrays, strict=True):
        for fault, found in column.values.faults(values):
            if not found.any():
                continue
            if fault == "missing":
                gaps.append((column, found))
                continue
            review.mark(f"{column.title} {column.values.describe(fault)}", found)
            if fault == "implausible" and column.reliance >= 1:
                review.declined |= found
            elif fault == "implausible":
                review.ignorable[column.name] = found
                review.declined |= found & (np.abs(np.asarray(values, dtype=float)) > _OVERFLOWING)
    if gaps:
        _review_gaps(review, gaps, profile, raw)
    return review


def near_ties(judged: Predictions, heads: Sequence[Head]) -> Array:
    """The rows in which some label's runner-up nearly won, allowing for the head's thresholds."""
    assert judged.probabilities is not None
    tied = np.zeros(len(judged.predicted), dtype=bool)
    for label, head in enumerate(heads):
        proba = judged.probabilities[:, label, : len(head.offsets)]
        weighted = np.multiply(proba.T, np.exp(head.offsets)[:, None], order="C")
        tied |= (weighted > weighted.max(axis=0) / _TIE_RATIO).sum(axis=0, dtype=np.int16) > 1
    return tied


def _review_gaps(
    review: Review, gaps: Sequence[tuple[ColumnProfile, Array]], profile: Profile, raw: pd.DataFrame
) -> None:
    empty = np.zeros_like(review.declined)
    if len(gaps) == len(profile.columns):
        empty = np.logical_and.reduce([missing for _, missing in gaps])
    lost = np.zeros(len(empty))
    positions = cells.positions_by_key(raw)
    unread = np.zeros_like(empty)
    for column, missing in gaps:
        position = positions.get(cells.key(column.name)) if column.role == "number" else None
        unreadable, measured = _unreadable(raw, position, missing)
        unread |= unreadable
        review.mark(f"{column.title} is not a number", unreadable & ~measured)
        review.mark(f"{column.title} cannot be read as in training", measured)
        seldom = column.gaps <= _SELDOM * profile.rows
        rare = next_to_none(column.gaps, profile.rows) or (seldom and column.reliance >= _DECISIVE)
        if rare or (seldom and column.reliance >= 1):
            review.mark(f"{column.title} is missing", missing & ~unreadable & ~empty)
        # Columns that matter little one by one may matter together.
        lost[missing if rare else measured] += column.reliance
    review.mark(EMPTY, empty & ~unread)
    review.declined |= empty | (lost >= 1)


def _unreadable(raw: pd.DataFrame, position: int | None, missing: Array) -> tuple[Array, Array]:
    """Which of a raw column's missing numbers held something, and which of those held a digit.

    A cell such as ">100" is a measurement, and so is nothing like the gaps that training had.
    """
    unreadable, measured = np.zeros_like(missing), np.zeros_like(missing)
    if position is not None and (values := raw.iloc[:, position]).dtype.kind != "f":
        held = values.array[missing]
        if any(map(cells.spelled, held.tolist())):
            texts = cells.texts(pd.Series(held))
            unreadable[missing], measured[missing] = texts != "", texts.str.contains(r"\d")
    return unreadable, measured
