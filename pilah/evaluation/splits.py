"""The holdout and the folds. Rows of one origin or group never cross a split."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pilah.datasets.origins import merged
from pilah.datasets.origins.graphs import first_of_each
from pilah.errors import InputError
from pilah.records import Array, Dataset

PARTS = 5
"""`--folds 1` validates on one of this many parts, and heads are cross-fitted over as many."""

AMPLE_ROWS = 4_000
"""With this many validation rows in a single split, heads need no inner folds."""


@dataclass(frozen=True, eq=False)
class Split:
    """Rows to fit on and rows to predict. Equal names mean equal rows."""

    name: str
    train: Array
    valid: Array


@dataclass(frozen=True, eq=False)
class Plan:
    """Every split of a study.

    Out-of-fold predictions are kept in one array: the folds' rows in turn, then the inner folds'.
    """

    parts: Array
    """For each repeat and row, the part that validates it, or -1 in the holdout.

    It is -2 for a held-out row that cannot judge a model, because it has a twin in the search.
    """
    blocks: Array
    """Likewise, the block that a head is cross-fitted over, or -1 where no prediction is made."""
    n_folds: int
    units: Array
    """Rows with the same value are left out together when an interval is estimated."""

    @cached_property
    def holdout(self) -> Split:
        part = self.parts[0]
        return Split("holdout", np.flatnonzero(part >= 0), np.flatnonzero(part == -1))

    @cached_property
    def everything(self) -> Split:
        return Split("all", np.arange(len(self.units)), np.arange(0))

    @cached_property
    def folds(self) -> tuple[Split, ...]:
        """The splits that score a trial."""
        return tuple(
            Split(f"{r}.{k}", np.flatnonzero((part >= 0) & (part != k)), np.flatnonzero(part == k))
            for r, part in enumerate(self.parts)
            for k in range(self.n_folds)
        )

    @cached_property
    def inner(self) -> tuple[Split, ...]:
        """Under `--folds 1`, folds within the training rows, on which heads are fitted."""
        splits = []
        for r, (part, block) in enumerate(zip(self.parts, self.blocks, strict=True)):
            inside = (part >= self.n_folds) & (block >= 0)
            for k in np.unique(block[inside]):
                rows = np.flatnonzero(inside & (block != k)), np.flatnonzero(inside & (block == k))
                splits.append(Split(f"{r}.inner{k}", *rows))
        return tuple(splits)

    @cached_property
    def rows(self) -> Array:
        """The row behind each scored prediction."""
        return np.concatenate([fold.valid for fold in self.folds])

    @cached_property
    def fold_slices(self) -> tuple[slice, ...]:
        edges = np.cumsum([0, *(len(fold.valid) for fold in self.folds)]).tolist()
        return tuple(map(slice, edges, edges[1:]))

    @cached_property
    def entries(self) -> tuple[Array, Array, Array]:
        """The row, repeat and block of every prediction, inner ones included."""
        splits = self.folds + self.inner
        rows = np.concatenate([split.valid for split in splits])
        repeats = np.concatenate([np.full(len(s.valid), int(s.name.split(".")[0])) for s in splits])
        return rows, repeats, self.blocks[repeats, rows]

    @property
    def fingerprint(self) -> str:
        cut = np.minimum(self.parts, self.n_folds).astype("<i2")
        return hashlib.sha256(cut.tobytes()).hexdigest()[:16]


@dataclass(frozen=True)
class Recipe:
    """How to split."""

    folds: int = 5
    repeats: int = 1
    holdout: float = 0.2
    grouped: bool = True
    seed: int = 0
    heads: bool = False
    """Whether heads will be cross-fitted."""


def units_of(dataset: Dataset) -> Array:
    """A hash for each row, shared by the rows of one origin, by twins and by a group."""
    return _joined(_origins(dataset), dataset.twins, dataset.groups)


def plan_splits(dataset: Dataset, recipe: Recipe) -> Plan:
    """Set the holdout aside and deal the rest into shuffled, stratified folds.

    The holdout follows the file's own origins, so that other flags give the same one.
    """
    origins, whole = _origins(dataset), units_of(dataset)
    if not recipe.grouped:
        repeat = pd.Series(origins).groupby(origins).cumcount().to_numpy(np.uint64)
        origins = np.where(repeat > 0, pd.util.hash_array(origins + repeat), origins)
    units = whole if recipe.grouped else _joined(origins, origins, dataset.groups)
    held = _holdout(_joined(origins, origins, dataset.groups), dataset.targets, recipe.holdout)
    tainted = with_twins_outside(dataset, held) & recipe.grouped
    if 2 * tainted.sum() > held.sum():
        # The flags leave most rows a twin. If twins share their labels they are copies, which must
        # decide the holdout. If not, they are different people who are equal by chance.
        if _twins_agree(dataset):
            held = _holdout(units, dataset.targets, recipe.holdout)
        tainted = with_twins_outside(dataset, held)
        tainted &= 2 * tainted.sum() <= held.sum()

    rows = np.flatnonzero(~held)
    unit = np.unique(units[rows], return_inverse=True)[1]
    sizes, strata = np.bincount(unit), _strata(dataset.targets, rows, unit)
    n_parts = recipe.folds if recipe.folds > 1 else PARTS
    if len(sizes) < n_parts:
        what = "groups" if dataset.groups is not None else "distinct rows or people"
        raise InputError(
            f"{len(sizes)} {what} are too few for {n_parts} folds. "
            "Add rows, or lower --folds or --holdout."
        )

    parts = np.tile(np.where(tainted, -2, -1).astype(np.int16), (recipe.repeats, 1))
    blocks = np.full_like(parts, -1)
    for repeat in range(recipe.repeats):
        random = np.random.default_rng([recipe.seed, repeat])
        part = _deal(sizes, strata, n_parts, random)
        block = np.where(part < recipe.folds, part, -1)
        if recipe.folds == 1 and recipe.heads:
            ample = sizes[part == 0].sum() >= AMPLE_ROWS
            dealt = part == 0 if ample else part > 0
            block[dealt] = 1 + _deal(sizes[dealt], strata[dealt], PARTS, random)
        parts[repeat, rows], blocks[repeat, rows] = part[unit], block[unit]
    return Plan(parts, blocks, recipe.folds, whole)


def with_twins_outside(dataset: Dataset, held: Array) -> Array:
    """Which of the `held` rows have a twin, or a row of their origin, among the others."""
    keys = dataset.twins, _origins(dataset)
    return held & np.any([pd.Series(own).isin(own[~held]) for own in keys], axis=0)


def subsample(split: Split, targets: Array, most: int, seed: int) -> Split:
    """The split with about `most` training rows, the classes' shares kept and none left out."""
    if len(split.train) <= most:
        return split
    rows = np.random.default_rng(seed).permutation(split.train)
    classes = pd.Series(targets[rows, 0])
    quota = np.maximum(classes.map(classes.value_counts()) * most / len(rows), 10)
    kept = classes.groupby(classes).cumcount() < quota
    return Split(f"{split.name}/{most}", np.sort(rows[kept.to_numpy()]), split.valid)


def _twins_agree(dataset: Dataset) -> bool:
    firsts, targets = first_of_each(dataset.twins), dataset.targets
    later = firsts != np.arange(len(firsts))
    by_chance = (targets != np.random.default_rng(0).permutation(targets)).mean()
    return bool((targets[later] != targets[firsts[later]]).sum() <= 0.2 * by_chance * later.sum())


def _origins(dataset: Dataset) -> Array:
    return dataset.twins if dataset.origins is None else dataset.origins


def _joined(origins: Array, twins: Array, groups: Array | None) -> Array:
    """A hash for each row, shared by equal origins, twins or groups as far as `merged` allows."""
    if not np.array_equal(origins, twins):
        origins = origins[first_of_each(merged(origins, twins))]
    if groups is None:
        return origins
    return pd.Series(groups).groupby(merged(groups, origins)).transform("min").to_numpy()


def _strata(targets: Array, rows: Array, unit: Array) -> Array:
    """Each unit's rarest class, given the units of some rows.

    With several labels, a row's class is its rarest label.
    """
    if targets.shape[1] > 1:
        rarity = np.where(targets == 1, targets.sum(axis=0), len(targets))
        classes = np.where(targets.any(axis=1), rarity.argmin(axis=1) + 1, 0)
    else:
        classes = targets[:, 0]
    rank = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
    strata = np.full(unit.max() + 1, len(rank))
    np.minimum.at(strata, unit, rank[classes[rows]])
    return strata


def _holdout(units: Array, targets: Array, share: float) -> Array:
    """Which rows are held out: from each class, the units of lowest hash that fill its share."""
    unit = np.unique(units, return_inverse=True)[1]
    sizes, strata = np.bincount(unit), _strata(targets, np.arange(len(unit)), unit)
    by_class = pd.Series(sizes).groupby(strata)
    quota = share * by_class.transform("sum")
    # One enormous unit must not swallow the holdout, nor block the units after it.
    small = sizes <= 2 * quota
    before = pd.Series(sizes * small).groupby(strata).cumsum() - sizes
    spare = by_class.transform("size") - by_class.cumcount() > 2
    return (small & (before + sizes / 2 <= quota) & spare).to_numpy()[unit]


def _deal(sizes: Array, strata: Array, n_parts: int, random: np.random.Generator) -> Array:
    """A part for each unit, so that parts get like numbers of each class's rows."""
    order = random.permutation(len(sizes))
    parts = np.empty(len(sizes), dtype=np.int16)
    totals = np.zeros(n_parts)
    for stratum in np.unique(strata):
        members = order[strata[order] == stratum]
        loads = np.zeros(n_parts)
        # The large units go first, one by one, each to the emptiest part.
        members = members[np.argsort(-sizes[members], kind="stable")]
        uneven = members[sizes[members] > 1][: 200 * n_parts]
        for member in uneven:
            parts[member] = emptiest = np.lexsort((totals + loads, loads))[0]
            loads[emptiest] += sizes[member]
        rest = members[len(uneven) :]
        parts[rest] = _level(loads, totals, sizes[rest])
        totals += np.bincount(parts[members], sizes[members], n_parts)
    return parts


def _level(loads: Array, totals: Array, sizes: Array) -> Array:
    """Parts for many small units, each going to the part that holds least so far."""
    step = sizes.mean() if len(sizes) else 1
    by_total = np.argsort(totals + loads, kind="stable")
    heights = loads[by_total] + step * np.arange(len(sizes))[:, None]
    return by_total[np.argsort(heights.ravel(), kind="stable")[: len(sizes)] % len(loads)]
