"""The rows that each fit of a study learns from, and the rows that it predicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pilah.fingerprints import fingerprint
from pilah.records import Array


@dataclass(frozen=True, eq=False)
class Split:
    """The sorted positions of the rows to fit on and to predict. Equal names mean equal rows."""

    name: str
    train: Array
    valid: Array


@dataclass(frozen=True, eq=False)
class Splits:
    """Every split of a study, as a splitter made them.

    A trial's out-of-fold predictions are kept in one array: those for each fold's rows in turn, and
    then those for the inner folds.
    """

    holdout: Split
    """The rows that the search uses, and those that judge its winner."""
    folds: tuple[Split, ...]
    """The splits that score a trial."""
    inner: tuple[Split, ...]
    """Further splits that score nothing, where the folds leave a head too little to learn from."""
    head_folds: tuple[Split, ...]
    """Positions among the predictions: those that fit a head, and the scored ones it predicts."""
    head_rows: Array
    """The positions of the predictions that fit the final head, one for each row at most."""
    group_ids: Array
    """For each row, a value that it shares with the rows of which it is not independent."""

    @cached_property
    def everything(self) -> Split:
        return Split("all", np.arange(len(self.group_ids)), np.arange(0))

    @cached_property
    def named(self) -> dict[str, Split]:
        return {s.name: s for s in (*self.folds, *self.inner, self.holdout, self.everything)}

    @cached_property
    def predicted_rows(self) -> Array:
        """The row behind each out-of-fold prediction."""
        return np.concatenate([split.valid for split in self.folds + self.inner])

    @cached_property
    def rows(self) -> Array:
        """The row behind each prediction that is scored."""
        return self.predicted_rows[: self.fold_slices[-1].stop]

    @cached_property
    def fold_slices(self) -> tuple[slice, ...]:
        edges = np.cumsum([0, *(len(fold.valid) for fold in self.folds)]).tolist()
        return tuple(map(slice, edges, edges[1:]))

    @property
    def fingerprint(self) -> str:
        """Equal for two studies of the same rows if their scores are paired."""
        return fingerprint([(split.train, split.valid) for split in (self.holdout, *self.folds)])

    def to_arrays(self) -> dict[str, Any]:
        """Named arrays for an .npz file, in which a set of positions takes a bit for each."""
        arrays = {"head_rows": _bits(self.head_rows), "group_ids": self.group_ids}
        for kind in ("holdout", "folds", "inner", "head_folds"):
            for split in [self.holdout] if kind == "holdout" else getattr(self, kind):
                arrays[f"{kind} {split.name} train"] = _bits(split.train)
                arrays[f"{kind} {split.name} valid"] = _bits(split.valid)
        return arrays

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Array]) -> Self:
        def positions(key: str) -> Array:
            return np.flatnonzero(np.unpackbits(stored[key]))

        def splits(kind: str) -> tuple[Split, ...]:
            own = (key.removeprefix(f"{kind} ") for key in stored if key.startswith(f"{kind} "))
            names = dict.fromkeys(key.rpartition(" ")[0] for key in own)
            keys = ((name, f"{kind} {name}") for name in names)
            return tuple(
                Split(n, positions(f"{k} train"), positions(f"{k} valid")) for n, k in keys
            )

        [holdout], folds, inner, heads = map(splits, ("holdout", "folds", "inner", "head_folds"))
        return cls(holdout, folds, inner, heads, positions("head_rows"), stored["group_ids"])


def folds_within(folds: Sequence[slice], predictions: int) -> list[slice]:
    """The folds that a trial's predictions cover. A fine-tuned encoder may have the first only."""
    return [fold for fold in folds if fold.stop <= predictions]


def subsample(split: Split, targets: Array, most: int, seed: int) -> Split:
    """The split with about `most` training rows, the classes' shares kept and none left out."""
    if len(split.train) <= most:
        return split
    rows = np.random.default_rng(seed).permutation(split.train)
    classes = pd.Series(targets[rows, 0])
    quota = np.maximum(classes.map(classes.value_counts()) * most / len(rows), 10)
    kept = classes.groupby(classes).cumcount() < quota
    return Split(f"{split.name}/{most}", np.sort(rows[kept.to_numpy()]), split.valid)


def rarest_outcomes(targets: Array) -> Array:
    """For labels with classes of their own: a number for the rarest that each row has in any."""
    numbers = targets + np.arange(targets.shape[1]) * (targets.max() + 1)
    rarest = np.bincount(numbers.ravel())[numbers].argmin(axis=1)
    return numbers[np.arange(len(numbers)), rarest]


def _bits(positions: Array) -> Array:
    return np.packbits(np.bincount(positions) > 0)
