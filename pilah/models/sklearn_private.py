"""Every use that pilah's models make of scikit-learn's private names.

None of them reaches a saved model, so a release that changes one needs a change only here.
"""

from typing import Any

import numpy as np

from pilah.records import Array


def training_rows(neighbours: Any) -> tuple[Any, Array]:
    """The rows that a fitted KNeighborsClassifier holds, and each one's position in `classes_`."""
    return neighbours._fit_X, neighbours._y


def compiled_tree(n_features: int, size: int, splits: Array, **fields: Array) -> Any:
    """A scikit-learn tree of `size` nodes, whose `apply` finds each row's leaf in compiled code.

    The nodes at `splits` get these `fields`, which it follows unchecked. The rest are leaves.
    """
    from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF, Tree

    nodes = np.zeros(size, NODE_DTYPE)
    nodes["left_child"] = nodes["right_child"] = TREE_LEAF
    for name, values in fields.items():
        nodes[name][splits] = values
    tree = Tree(n_features, np.ones(1, np.intp), 1)
    values = np.zeros((size, 1, 1))
    tree.__setstate__({"max_depth": size, "node_count": size, "nodes": nodes, "values": values})
    return tree
