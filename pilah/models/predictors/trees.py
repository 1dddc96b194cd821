"""Finding the leaves of many trees in NumPy.

For a few rows that is sooner done than importing a library's compiled trees and building them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from pilah.records import Array

_FEW_VISITS, _FEW_CELLS = 5_000, 1_000_000


def is_small(X: Any, n_trees: int) -> bool:
    """Whether these are few enough rows for `descend`."""
    return X.shape[0] * n_trees <= _FEW_VISITS and X.shape[0] * X.shape[1] <= _FEW_CELLS


def descend(X: Any, roots: Array, feature: Array, child: Callable[[Array, Array], Array]) -> Array:
    """The leaf that each row reaches in each tree, as (rows, trees).

    A node is a split's number, or `~n` for leaf n. `feature` has each split's column, and `child`
    gives the nodes to which some splits send their values.
    """
    X = X.toarray() if sparse.issparse(X) else np.asarray(X)
    nodes = np.tile(roots, len(X))
    active = np.flatnonzero(nodes >= 0)
    while len(active):
        splits = nodes[active]
        nodes[active] = reached = child(splits, X[active // len(roots), feature[splits]])
        active = active[reached >= 0]
    return ~nodes.reshape(len(X), len(roots))
