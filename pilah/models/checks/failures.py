"""Finding the rows on which a user's own pipeline fails, so that the others are still answered."""

from collections.abc import Callable

import numpy as np

from pilah.errors import InputError
from pilah.records import Array

_MOST_FAILURES = 500
_LONGEST_REASON = 120


def failing_rows(predict: Callable[[Array], object], rows: Array) -> dict[str, list[int]]:
    """By reason, those of these positions on which `predict` raises. They are found by halving."""
    found: dict[str, list[int]] = {}
    waiting, failures = [rows], 0
    while waiting:
        try:
            predict(some := waiting.pop())
        except Exception as error:
            said = f"{type(error).__name__}: {error}".partition("\n")[0][:_LONGEST_REASON]
            if (failures := failures + 1) > _MOST_FAILURES:
                raise InputError(f"The model's own pipeline fails on many rows. {said}") from error
            if len(some) > 1:
                waiting += np.array_split(some, 2)
            else:
                found.setdefault(f"the pipeline fails on it ({said})", []).append(int(some[0]))
    return found
