"""Ways to split a dataset. None lets rows of one origin or group cross a split."""

from dataclasses import dataclass
from typing import Protocol

from pilah.evaluation.splits import Splits
from pilah.records import Dataset

PARTS = 5
"""`--folds 1` validates on one of this many parts, and heads are cross-fitted over as many."""


@dataclass(frozen=True)
class SplitSettings:
    """What every splitter is told, from the flags and the space's defaults."""

    folds: int = 5
    repeats: int = 1
    holdout: float = 0.2
    grouped: bool = True
    """False under `--split random`, which lets twins cross."""
    seed: int = 0
    heads: bool = False
    """Whether heads will be cross-fitted, which may need inner folds."""


class Splitter(Protocol):
    """Makes the splits of a study, once, before it starts. `workflows.search.design` picks one."""

    def __call__(self, dataset: Dataset, settings: SplitSettings) -> Splits:
        """Raises InputError if the rows are too few."""
