"""Finding the leaves of many trees in NumPy.

For a few rows that is sooner done than importing a library's compiled trees and building them.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from pilah.records import Array

_FEW_VISITS, _FEW_CELLS = 5_000, 1_000_000
_visits_before_importing = 1_500_000
"""About as many as `descend` makes in the time that scikit-learn takes to import."""


def is_small(X: Any, n_trees: int) -> bool:
    """Whether these are few enough rows for `descend`. More are, until importing would pay."""
    global _visits_before_importing
    visits = X.shape[0] * n_trees
    if X.shape[0] * X.shape[1] > _FEW_CELLS:
        return False
    if visits <= _FEW_VISITS:
        return True
    _visits_before_importing -= visits
    return "sklearn" not in sys.modules and _visits_before_importing > 0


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
