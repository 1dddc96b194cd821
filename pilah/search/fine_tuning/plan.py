"""Which fits a fine-tuned encoder needs, and how many epochs there is time for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pilah.evaluation.splits import Split, Splits
from pilah.execution.tasks import PlannedFit

_REPLAYED = 0.5
"""For each new row, a fit that continues another sees so many of that one's rows again."""
_CONTINUING_EPOCHS = 0.7
_PREDICTING, _PREDICTING_IN_FULL = 0.4, 0.8
"""The time to predict a row as a share of that to train on it; and that of a saved model."""
_BYTES_PER_SECOND = 100e6
_SECONDS_TO_IMPORT = 10.0


def most_epochs(rows: int, labels: int) -> float:
    """The epochs after which more gain little. Few rows need more, and so do several labels."""
    epochs = np.clip(3 * (8_000 / rows) ** 0.3, 3, 8) * math.sqrt(labels)
    return float(min(round(epochs), 20))


def chain_of(splits: Splits) -> list[PlannedFit]:
    """The fits from the first fold to all rows, of which each continues the one before it.

    Ordered folds are all among them, since each trains on the rows of the one before and more.
    """
    chain = [splits.folds[0]]
    for fold in splits.folds[1:]:
        if not np.isin(chain[-1].train, fold.train).all():
            break
        chain.append(fold)
    chain += [splits.holdout] if len(splits.holdout.valid) else []
    return list(map(planned, [*chain, splits.everything], [None, *chain]))


def planned(split: Split, after: Split | None = None) -> PlannedFit:
    """A fit on this split, which starts from the pretrained weights or continues a fit `after`."""
    if after is None:
        return PlannedFit(split.name, None, split.train, split.train[:0], 0, split.valid, 1.0)
    new = np.setdiff1d(split.train, after.train)
    replayed = min(math.ceil(_REPLAYED * len(new)), len(after.train))
    rows = new, after.train, replayed, split.valid
    return PlannedFit(split.name, after.name, *rows, _CONTINUING_EPOCHS)


@dataclass(frozen=True)
class Pace:
    """What fine-tuning one encoder costs on this machine."""

    row_seconds: float
    """The measured time to train on one row once."""
    model_bytes: int
    probed_rows: int
    """How many rows the finished model will be given before the search ends."""

    def seconds(self, fits: Sequence[PlannedFit], epochs: float) -> float:
        """How long these fits should take, with the saving of the model if one of them gives it."""
        trained = sum(fit.rows_for(epochs) + _PREDICTING * len(fit.valid) for fit in fits)
        moved = len(fits) * self.model_bytes / 2
        probing = 0.0
        if not all(len(fit.valid) for fit in fits):
            moved += 2 * self.model_bytes
            probing = _PREDICTING_IN_FULL * self.probed_rows * self.row_seconds
        probing += _SECONDS_TO_IMPORT if probing else 0.0
        return trained * self.row_seconds + moved / _BYTES_PER_SECOND + probing

    def epochs(self, fits: Sequence[PlannedFit], seconds: float) -> float:
        """The inverse of `seconds`: the epochs with which these fits take that long."""
        each = sum(fit.rows_for(1) for fit in fits) * self.row_seconds
        return max(seconds - self.seconds(fits, 0), 0) / each if each else math.inf
