"""Which fits a fine-tuned encoder needs, and how many epochs there is time for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pilah.evaluation.splits import Split
from pilah.execution.tasks import PlannedFit
from pilah.records import Setting
from pilah.search.study import Study

_REPLAYED = 0.5
"""For each new row, a fit that continues another sees so many of that one's rows again."""
_CONTINUING_EPOCHS = 0.7
_PREDICTING, _PREDICTING_IN_FULL = 0.4, 0.8
"""The time to predict a row as a share of that to train on it; and that of a saved model."""
_BYTES_PER_SECOND = 100e6
_SECONDS_TO_IMPORT = 10.0


@dataclass(frozen=True)
class Plan:
    """An encoder's fits, in the order in which they run."""

    validating: tuple[PlannedFit, ...]
    """Those without which it has no score."""
    further: tuple[PlannedFit, ...]
    """Those on the other folds, which are run only if they are of use and there is time."""
    final: tuple[PlannedFit, ...]
    """The one that any holdout judges, and the one on all rows."""

    @classmethod
    def of(cls, study: Study) -> Self:
        splits, n_folds = study.splits, study.definition.folds
        final = [splits.holdout] * bool(len(splits.holdout.valid)) + [splits.everything]
        if study.definition.schema.order is not None:
            # Each split trains on the rows of the one before it and more, so all are one chain.
            chain = [*splits.inner, *splits.folds, *final]
            fits = tuple(map(_planned, chain, [None, *chain]))
            return cls(fits[: -len(final)], (), fits[-len(final) :])
        folds = tuple(map(_planned, splits.folds[:n_folds]))
        # A fold that lacks a class which the metric needs is scored together with the next.
        needed = sum(part.start < study.scored_folds[0].stop for part in splits.fold_slices)
        continued = tuple(map(_planned, final, [splits.folds[0], *final]))
        return cls(folds[:needed], folds[needed:], continued)

    def before(self, fit: PlannedFit) -> PlannedFit | None:
        """The fit that this one continues."""
        return next((one for one in self.validating + self.final if one.name == fit.after), None)

    def after(self, fit: PlannedFit) -> tuple[PlannedFit, ...]:
        """The fits that must still be run once this one has been."""
        needed = self.validating + self.final
        return needed[needed.index(fit) + 1 :] if fit in needed else self.final


def most_epochs(study: Study, params: Mapping[str, Setting]) -> float:
    """The epochs that a trial with these settings gets if there is time.

    Unless they name a number, few rows get more, and so do several labels.
    """
    rows, labels = 0.8 * len(study.splits.holdout.train), study.truth.shape[1]
    epochs = np.clip(3 * (8_000 / rows) ** 0.3, 3, 8) * math.sqrt(labels)
    return float(params.get("fine-tune.epochs") or min(round(epochs), 20))


def _planned(split: Split, after: Split | None = None) -> PlannedFit:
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
