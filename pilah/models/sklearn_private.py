"""Every use that pilah makes of scikit-learn's private names.

None of them reaches a saved model, so a release that changes one needs a change only here.
"""

from typing import Any, NamedTuple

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


class ScorerParts(NamedTuple):
    """What `make_scorer` was given. Calling the scorer itself fails on rows that lack a class."""

    function: Any
    kwargs: dict[str, Any]
    sign: int
    takes_probabilities: bool
    pos_label: Any


def is_scorer(function: Any) -> bool:
    """Whether `make_scorer` made this."""
    return hasattr(function, "_score_func")


def scorer_parts(scorer: Any) -> ScorerParts:
    parts = scorer._score_func, dict(scorer._kwargs), scorer._sign
    return ScorerParts(*parts, scorer._response_method != "predict", scorer._get_pos_label())


def arff_parser() -> Any:
    """scikit-learn's copy of the module liac-arff."""
    from sklearn.externals import _arff

    return _arff
