"""The usual splitter: a stratified holdout by row hash, and shuffled, stratified folds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pilah.errors import InputError
from pilah.evaluation.splits import Split, Splits, rarest_outcomes
from pilah.evaluation.splitters import PARTS, SplitSettings
from pilah.evaluation.splitters.groups import (
    combined_ids,
    group_ids_of,
    origins_of,
    twins_agree,
    with_twins_outside,
)
from pilah.records import Array, Dataset

_AMPLE_ROWS = 4_000
"""With this many validation rows in a single split, heads need no inner folds."""


def shuffled_splits(dataset: Dataset, settings: SplitSettings) -> Splits:
    """Set the holdout aside and deal the rest into shuffled, stratified folds.

    The holdout follows the file's own origins, so that other flags give the same one.
    """
    origins, whole, targets = origins_of(dataset), group_ids_of(dataset), dataset.targets
    if dataset.schema.multioutput:
        targets = rarest_outcomes(targets)[:, None]
    if not settings.grouped:
        repeat = pd.Series(origins).groupby(origins).cumcount().to_numpy(np.uint64)
        origins = np.where(repeat > 0, pd.util.hash_array(origins + repeat), origins)
    group_ids = whole if settings.grouped else combined_ids(origins, origins, dataset.groups)
    held = _holdout(combined_ids(origins, origins, dataset.groups), targets, settings.holdout)
    tainted = with_twins_outside(dataset, held) & settings.grouped
    if 2 * tainted.sum() > held.sum():
        # The flags leave most rows a twin. If twins share their labels they are copies, which must
        # decide the holdout. If not, they are different people who are equal by chance.
        if twins_agree(dataset):
            held = _holdout(group_ids, targets, settings.holdout)
        tainted = with_twins_outside(dataset, held)
        tainted &= 2 * tainted.sum() <= held.sum()

    rows = np.flatnonzero(~held)
    group = np.unique(group_ids[rows], return_inverse=True)[1]
    sizes, strata = np.bincount(group), group_strata(targets, rows, group)
    n_parts = settings.folds if settings.folds > 1 else PARTS
    if len(sizes) < n_parts:
        what = "groups" if dataset.groups is not None else "distinct rows or people"
        raise InputError(
            f"{len(sizes)} {what} are too few for {n_parts} folds. "
            "Add rows, or lower --folds or --holdout."
        )

    parts = np.tile(np.where(tainted, -2, -1).astype(np.int16), (settings.repeats, 1))
    blocks = np.full_like(parts, -1)
    for repeat in range(settings.repeats):
        random = np.random.default_rng([settings.seed, repeat])
        part = _deal(sizes, strata, n_parts, random)
        block = np.where(part < settings.folds, part, -1)
        if settings.folds == 1 and settings.heads:
            ample = sizes[part == 0].sum() >= _AMPLE_ROWS
            among = part == 0 if ample else part > 0
            block[among] = 1 + _deal(sizes[among], strata[among], PARTS, random)
        parts[repeat, rows], blocks[repeat, rows] = part[group], block[group]
    return splits_from_parts(parts, blocks, settings.folds, whole)


def splits_from_parts(parts: Array, blocks: Array, n_folds: int, group_ids: Array) -> Splits:
    """The splits of rows that have been dealt into parts, given as (repeats, rows).

    The first `n_folds` parts are validated. Part -1 is the holdout, and -2 is held out but judges
    nothing. `blocks` deals the rows likewise for cross-fitting heads; -1 gets no prediction.
    """
    folds, inner = [], []
    for r, (part, block) in enumerate(zip(parts, blocks, strict=True)):
        for k in range(n_folds):
            folds.append(_split(f"{r}.{k}", part >= 0, part == k))
        inside = (part >= n_folds) & (block >= 0)
        inner += [_split(f"{r}.inner{k}", inside, block == k) for k in np.unique(block[inside])]
    rows = np.concatenate([split.valid for split in folds + inner])
    repeat = np.concatenate(
        [np.full(len(s.valid), int(s.name.split(".")[0])) for s in folds + inner]
    )
    block, scored = blocks[repeat, rows], sum(len(fold.valid) for fold in folds)
    heads = []
    for r, k in np.unique(np.c_[repeat, block][:scored], axis=0):
        split = _split(f"{r}.{k}", repeat == r, block == k)
        # One split with no inner folds occurs only where the head just calibrates, which changes
        # no predicted class. So that head may be fitted on the rows that it predicts.
        heads.append(split if len(split.train) else replace(split, train=split.valid))
    holdout = _split("holdout", parts[0] >= -1, parts[0] == -1)
    return Splits(holdout, (*folds,), (*inner,), (*heads,), np.flatnonzero(repeat == 0), group_ids)


def _split(name: str, among: Array, valid: Array) -> Split:
    return Split(name, np.flatnonzero(among & ~valid), np.flatnonzero(among & valid))


def group_strata(targets: Array, rows: Array, group: Array) -> Array:
    """Each group's rarest class, given the groups of some rows.

    With several yes-or-no labels, a row's class is its rarest label.
    """
    if targets.shape[1] > 1:
        rarity = np.where(targets == 1, targets.sum(axis=0), len(targets))
        classes = np.where(targets.any(axis=1), rarity.argmin(axis=1) + 1, 0)
    else:
        classes = targets[:, 0]
    rank = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
    strata = np.full(group.max() + 1, len(rank))
    np.minimum.at(strata, group, rank[classes[rows]])
    return strata


def _holdout(group_ids: Array, targets: Array, share: float) -> Array:
    """Which rows are held out: from each class, the groups of lowest hash that fill its share."""
    group = np.unique(group_ids, return_inverse=True)[1]
    sizes, strata = np.bincount(group), group_strata(targets, np.arange(len(group)), group)
    by_class = pd.Series(sizes).groupby(strata)
    quota = share * by_class.transform("sum")
    # One enormous group must not swallow the holdout, nor block the groups after it.
    small = sizes <= 2 * quota
    before = pd.Series(sizes * small).groupby(strata).cumsum() - sizes
    spare = by_class.transform("size") - by_class.cumcount() > 2
    return (small & (before + sizes / 2 <= quota) & spare).to_numpy()[group]


def _deal(sizes: Array, strata: Array, n_parts: int, random: np.random.Generator) -> Array:
    """A part for each group, so that parts get like numbers of each class's rows."""
    order = random.permutation(len(sizes))
    parts = np.empty(len(sizes), dtype=np.int16)
    totals = np.zeros(n_parts)
    for stratum in np.unique(strata):
        members = order[strata[order] == stratum]
        loads = np.zeros(n_parts)
        # The large groups go first, one by one, each to the emptiest part.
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
    """Parts for many small groups, each going to the part that holds least so far."""
    step = sizes.mean() if len(sizes) else 1
    by_total = np.argsort(totals + loads, kind="stable")
    heights = loads[by_total] + step * np.arange(len(sizes))[:, None]
    return by_total[np.argsort(heights.ravel(), kind="stable")[: len(sizes)] % len(loads)]
