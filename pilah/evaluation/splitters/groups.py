"""Which rows are not independent of each other: twins, rows of one origin, and a `--group`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pilah.datasets.audit.origins import merged
from pilah.datasets.audit.origins.graphs import first_of_each
from pilah.records import Array, Dataset


def group_ids_of(dataset: Dataset) -> Array:
    """A hash for each row, shared by the rows of one origin, by twins and by a group."""
    return combined_ids(origins_of(dataset), dataset.twins, dataset.groups)


def with_twins_outside(dataset: Dataset, held: Array) -> Array:
    """Which of the `held` rows have a twin, or a row of their origin, among the others."""
    return held & shares_any([dataset.twins, origins_of(dataset)], ~held)


def shares_any(keys: Sequence[Array], train: Array) -> Array:
    """Which rows have the same value, in any of these arrays, as one of the `train` rows."""
    return np.any([pd.Series(own).isin(own[train]) for own in keys], axis=0)


def twins_agree(dataset: Dataset) -> bool:
    """Whether twins share their labels, as copies do and people who are equal by chance do not."""
    firsts, targets = first_of_each(dataset.twins), dataset.targets
    later = firsts != np.arange(len(firsts))
    by_chance = (targets != np.random.default_rng(0).permutation(targets)).mean()
    return bool((targets[later] != targets[firsts[later]]).sum() <= 0.2 * by_chance * later.sum())


def origins_of(dataset: Dataset) -> Array:
    return dataset.twins if dataset.origins is None else dataset.origins


def combined_ids(origins: Array, twins: Array, groups: Array | None) -> Array:
    """A hash for each row, shared by equal origins, twins or groups as far as `merged` allows."""
    if not np.array_equal(origins, twins):
        origins = origins[first_of_each(merged(origins, twins))]
    if groups is None:
        return origins
    return pd.Series(groups).groupby(merged(groups, origins)).transform("min").to_numpy()
