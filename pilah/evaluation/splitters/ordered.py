"""The splitter of `--order`: every model is judged on later rows than it was fitted on."""

import numpy as np

from pilah.errors import InputError
from pilah.evaluation.splits import Split, Splits
from pilah.evaluation.splitters import PARTS, SplitSettings
from pilah.evaluation.splitters.groups import group_ids_of, shares_any
from pilah.records import Array, Dataset

_LEAST_NEW = 0.1
"""The least share of a split's later rows that must be of origins that it was not fitted on."""


def ordered_splits(dataset: Dataset, settings: SplitSettings) -> Splits:
    """Hold out the latest rows, and validate each fold on the rows that follow its training rows.

    Rows with the same value in `dataset.order` stay on one side. A later row whose origin or group
    is among a split's training rows is not predicted there.
    """
    assert dataset.order is not None
    if settings.repeats > 1:
        raise InputError("--order gives one set of folds, so it cannot be used with --repeats.")
    _, moments, sizes = np.unique(dataset.order, return_inverse=True, return_counts=True)
    group_ids = group_ids_of(dataset)
    apart = group_ids if settings.grouped else dataset.groups

    def split(name: str, start: int, stop: int) -> Split:
        train = np.flatnonzero(moments < start)
        valid = later = np.flatnonzero((moments >= start) & (moments < stop))
        if apart is not None:
            valid = later[~shares_any([apart], train)[later]]
        if len(valid) < _LEAST_NEW * len(later):
            cure = "leave out --group" if dataset.groups is not None else "add --split random"
            raise InputError(
                "Under --order, nearly all later rows are twins of earlier ones, or of their "
                f"groups. To judge a model on later rows of the same people or texts, {cure}."
            )
        return Split(name, train, valid)

    first = 1 + settings.heads
    if len(sizes) < (needed := first + settings.folds + bool(settings.holdout)):
        raise InputError(
            f"The --order column has {len(sizes)} different values, and {settings.folds} folds "
            f"need {needed}. Lower --folds, or give a finer column."
        )
    end = _cuts(sizes, [1 - settings.holdout], needed - 1)[0] if settings.holdout else len(sizes)
    shares = np.arange(1, settings.folds + 1) / (settings.folds + 1)
    edges = [*_cuts(sizes[:end], shares if settings.folds > 1 else [1 - 1 / PARTS], first), end]
    folds = tuple(split(f"0.{k}", *edges[k : k + 2]) for k in range(settings.folds))

    # A head too may learn only from earlier rows, so the first fold's needs an inner split.
    inner: tuple[Split, ...] = ()
    if settings.heads:
        inner = (split("0.inner0", _cuts(sizes[: edges[0]], [2 / 3])[0], edges[0]),)
    predicted = moments[np.concatenate([one.valid for one in folds + inner])]
    heads = []
    for fold, start, stop in zip(folds, edges, edges[1:], strict=False):
        scored = np.flatnonzero((predicted >= start) & (predicted < stop))
        earlier = np.flatnonzero(predicted < start)
        # Without ensembles a head only calibrates, which changes no predicted class.
        heads.append(Split(fold.name, earlier if len(earlier) else scored, scored))
    holdout = split("holdout", end, len(sizes))
    return Splits(holdout, folds, inner, (*heads,), np.arange(len(predicted)), group_ids)


def _cuts(sizes: Array, shares: Array | list[float], least: int = 1) -> list[int]:
    """Positions that cut the distinct order values, of these sizes, at about these shares of rows.

    At least `least` values come before the first cut, and one after each.
    """
    before, cuts = np.cumsum(sizes)[:-1] / sizes.sum(), [least - 1]
    for i, share in enumerate(shares):
        nearest = 1 + int(np.abs(before - share).argmin())
        cuts.append(min(max(nearest, cuts[-1] + 1), len(sizes) - len(shares) + i))
    return cuts[1:]
