"""Tests of whether two models differ on the same rows, and Holm's correction for making many."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import bdtr

from pilah.evaluation.jackknife import Sample, joined
from pilah.evaluation.metrics import Metric
from pilah.evaluation.metrics.multioutput import PooledMetric
from pilah.records import Array, Predictions

PairedTestName = Literal["mcnemar", "permutation"]

_MOST_SWAPS, _FEWEST_SWAPS = 10_000, 1_000
_AFFORDABLE_COUNTS = 10_000_000
"""Swaps times the kinds of row. A metric that is not a formula of counts gets the fewest swaps."""
_SWAPS_PER_COMPARISON = 50
"""With many comparisons more are drawn, so that a corrected p-value can still reach 0.02."""
_BATCH_COUNTS = 1_000_000
_ROUNDING = 1e-12


def paired_test(
    metric: Metric,
    truth: Array,
    sides: tuple[Predictions, Predictions],
    group_ids: Array,
    seed: int = 0,
    comparisons: int = 1,
) -> tuple[PairedTestName, float]:
    """The test that suits these rows and this metric, and its two-sided, uncorrected p-value.

    Args:
        sides: Two models' predictions for the rows.
        group_ids: Rows with the same value here are not independent.
        comparisons: How many p-values will be corrected together.
    """
    is_accuracy = metric.name.partition(":")[0] == "accuracy" and metric.formula is not None
    if is_accuracy and pd.Index(group_ids).is_unique:
        labels = metric.scope.labels if isinstance(metric, PooledMetric) else slice(None)
        ours, theirs = ((side.predicted == truth)[:, labels].all(axis=1) for side in sides)
        return "mcnemar", mcnemar(int((ours & ~theirs).sum()), int((theirs & ~ours).sum()))
    fewest = max(_FEWEST_SWAPS, _SWAPS_PER_COMPARISON * comparisons)
    most = max(_MOST_SWAPS if metric.formula else 0, fewest)
    return "permutation", permutation_test(metric, truth, sides, group_ids, seed, (fewest, most))


def mcnemar(only_first: int, only_second: int) -> float:
    """McNemar's exact test, given how many rows only the one model or the other gets right."""
    if only_first == only_second:
        return 1.0
    return min(2 * float(bdtr(min(only_first, only_second), only_first + only_second, 0.5)), 1.0)


def permutation_test(
    metric: Metric,
    truth: Array,
    sides: tuple[Predictions, Predictions],
    group_ids: Array,
    seed: int,
    limits: tuple[int, int],
) -> float:
    """How often the scores differ as much if each group's answers are swapped by a coin's toss.

    It takes as many swaps as it can afford, within the `limits`. If there are no more ways to swap
    than that, all are tried. Otherwise they are drawn, the observed one among them, and drawing
    stops once a tenth of that many have differed as much. The p-value stays valid, as in Besag and
    Clifford's sequential test.
    """
    n_rows, groups = len(truth), np.tile(pd.factorize(group_ids)[0], 2)
    # Both models' answers form one sample, in which a model is a set of counts.
    sample, positions = Sample.of(metric, np.concatenate([truth, truth]), (joined(*sides),))
    ours = np.bincount(positions[:n_rows], minlength=len(sample.counts))
    moves, sizes = _kinds(sparse.csr_array((np.repeat([-1, 1], n_rows), (groups, positions))))

    def gaps(swapped: Array) -> Array:
        counts = ours + swapped @ moves
        return np.abs(sample.scores(counts) - sample.scores(sample.counts - counts))

    if not len(sizes):
        return 1.0
    observed = gaps(np.zeros((1, len(sizes)), int))[0] - _ROUNDING
    swaps = int(np.clip(_AFFORDABLE_COUNTS // max(moves.shape), *limits))
    enough = swaps // 10
    batch = int(np.clip(_BATCH_COUNTS // max(moves.shape), 1, enough))
    # A swap on which the metric is undefined counts as extreme, which errs towards a tie.
    if sizes.sum() <= np.log2(swaps):
        return float(np.mean(np.concatenate([~(gaps(b) < observed) for b in _every(sizes, batch)])))
    random, extreme = np.random.default_rng(seed), np.empty(0, bool)
    while len(extreme) < swaps - 1 and extreme.sum() < enough:
        shape = min(batch, swaps - 1 - len(extreme)), len(sizes)
        extreme = np.r_[extreme, ~(gaps(random.binomial(sizes, 0.5, shape)) < observed)]
    if extreme.sum() >= enough:
        return enough / float(np.flatnonzero(extreme)[enough - 1] + 1)
    return (int(extreme.sum()) + 1) / swaps


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values, corrected by Holm's step-down method for how many they are."""
    order, corrected = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    multiplied = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.maximum.accumulate(multiplied).clip(max=1)
    return corrected.tolist()


def _kinds(moves: sparse.csr_array) -> tuple[sparse.csr_array, Array]:
    """The distinct rows that are not all zero, and how often each occurs.

    A row says how swapping one group changes the counts. Only how many groups of a kind are
    swapped matters, so that a large holdout costs little more than a small one.
    """
    hashes = moves @ np.random.default_rng(0).integers(2**40, size=moves.shape[1])
    kinds, first, sizes = np.unique(hashes, return_index=True, return_counts=True)
    return moves[first[kinds != 0]], sizes[kinds != 0]


def _every(sizes: Array, batch: int) -> Iterator[Array]:
    """Every way to swap some of the groups, as how many of each kind, in batches."""
    tosses = np.arange(2 ** sizes.sum())[:, None] >> np.arange(sizes.sum()) & 1
    swapped = np.add.reduceat(tosses, np.cumsum(sizes) - sizes, axis=1)
    yield from np.split(swapped, range(batch, len(swapped), batch))
