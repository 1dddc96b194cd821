"""Which labels the out-of-fold probabilities disagree with."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pilah.evaluation.splitters import SplitSettings
from pilah.evaluation.splitters.shuffled import shuffled_splits
from pilah.records import Array, Dataset, StudyDefinition

_EVIDENCE = 2
"""A doubted row is so many times more typical of another class than of its own. By probability
alone, a weak model would doubt every row of a rare class."""
_CORRECTED_SHARES = (0.02, 0.1, 0.25, 0.5, 1.0)


@dataclass(frozen=True, eq=False)
class Suspects:
    """The rows that another class suits clearly better than their own, the least likely first."""

    rows: Array
    suggested: Array
    """The likeliest class codes, as (rows, labels)."""
    confidence: Array
    """The probability of the row's own class. Of several labels, the least."""

    @classmethod
    def of(cls, targets: Array, probabilities: Array) -> Self:
        """Rows whose probabilities are NaN are passed over."""
        sizes = np.array([np.bincount(own, minlength=probabilities.shape[2]) for own in targets.T])
        codes = np.stack([targets, probabilities.argmax(axis=2)], axis=2)
        own, best = np.take_along_axis(probabilities, codes, axis=2).transpose(2, 0, 1)
        own_size, best_size = np.take_along_axis(sizes[None], codes, axis=2).transpose(2, 0, 1)
        doubted = (own < best) & (_EVIDENCE * own * best_size < best * own_size)
        suggested = np.where(doubted, codes[:, :, 1], targets)
        confidence = np.where(doubted, own, np.inf).min(axis=1)
        rows = np.argsort(confidence, kind="stable")[: doubted.any(axis=1).sum()]
        return cls(rows, suggested[rows], confidence[rows])

    def __getitem__(self, chosen: Array | slice) -> Self:
        return type(self)(self.rows[chosen], self.suggested[chosen], self.confidence[chosen])


def would_be_held_out(suspects: Suspects, dataset: Dataset, study: StudyDefinition) -> Array:
    """Which of the suspects would join the holdout once the list is corrected, in part or whole.

    The holdout takes a share of each class, so a row near its edge may enter it with a new class.
    """
    held = np.zeros(len(suspects.rows), bool)
    if not study.holdout or study.schema.order is not None:
        return held
    grouped = study.split == "grouped"
    settings = SplitSettings(study.folds, 1, study.holdout, grouped, study.seed, False)
    for share in _CORRECTED_SHARES:
        corrected, targets = suspects[: round(share * len(held))], dataset.targets.copy()
        targets[corrected.rows] = corrected.suggested
        holdout = shuffled_splits(replace(dataset, targets=targets), settings).holdout
        held |= ~np.isin(suspects.rows, holdout.train)
    return held
