"""Fitted LightGBM trees, and their translation from and to LightGBM's text format."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pilah.models.predictors.trees import descend, is_small
from pilah.records import Array
from pilah.text.sequences import places

_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8
"""The bits of `decision_type`. The first marks a split on a set of categories."""
_ZERO = float(np.float32(1e-35))
"""LightGBM takes any smaller number for 0."""


@dataclass(frozen=True, eq=False)
class Booster:
    """Boosted trees, whose leaf values add up to each class's margin.

    The arrays have the names and meanings of the lines in a LightGBM model file, and hold the
    values of one tree after another. Three or more classes take the trees in turn.
    """

    classes_: Array
    n_features: int
    num_leaves: Array
    split_feature: Array
    threshold: Array
    decision_type: Array
    left_child: Array
    right_child: Array
    leaf_value: Array
    cat_sizes: Array
    """For each split on categories, how many values of `cat_threshold` make up its set."""
    cat_threshold: Array

    @classmethod
    def parse(cls, text: str, classes: Array, n_features: int) -> Self:
        """Take what prediction needs from the result of LightGBM's `model_to_string`."""

        def lines(name: str) -> list[str]:
            return re.findall(rf"\n{name}=(.*)", text)

        def values(name: str, dtype: type = np.int64) -> Array:
            return np.array(" ".join(lines(name)).split(), dtype=dtype)

        sizes = [np.diff(np.array(line.split(), np.int64)) for line in lines("cat_boundaries")]
        return cls(
            classes,
            n_features,
            values("num_leaves"),
            values("split_feature"),
            values("threshold", np.float64),
            values("decision_type"),
            values("left_child"),
            values("right_child"),
            values("leaf_value", np.float64),
            np.concatenate([np.zeros(0, np.int64), *sizes]),
            values("cat_threshold"),
        )

    def __post_init__(self) -> None:
        # Compiled code follows these indices without checking them.
        per_split = (self.split_feature, self.decision_type, self.left_child, self.right_child)
        counts = (self.num_leaves, self.cat_sizes, self.cat_threshold)
        _require(
            all(a.dtype.kind == "i" and a.ndim == 1 for a in (*per_split, *counts))
            and ((self.num_leaves > 0) & (self.num_leaves <= len(self.leaf_value))).all()
            and ((self.cat_sizes > 0) & (self.cat_sizes <= len(self.cat_threshold))).all()
            and self.leaf_value.shape == (self.num_leaves.sum(),)
            and len(self.cat_threshold) == self.cat_sizes.sum()
            and len(self.num_leaves) % self._outputs == 0
        )
        splits = self.num_leaves - 1
        _require(all(a.shape == (splits.sum(),) for a in (*per_split, self.threshold)))
        size, place = np.repeat(splits, splits), places(splits)
        for child in (self.left_child, self.right_child):
            _require(np.where(child < 0, ~child <= size, (place < child) & (child < size)).all())
        named = self.decision_type & _CATEGORICAL > 0
        _require(
            ((self.split_feature >= 0) & (self.split_feature < self.n_features)).all()
            and len(self.cat_sizes) == named.sum()
            and np.array_equal(self.threshold[named], places(self._num_cat))
        )

    def decision_function(self, X: Any) -> Array:
        if X.shape[1] != self.n_features:
            raise ValueError(f"The booster takes {self.n_features} columns, not {X.shape[1]}.")
        if not is_small(X, len(self.num_leaves)) or "_compiled" in vars(self):
            return np.asarray(self._compiled.predict(X, raw_score=True, num_threads=1))
        leaves = descend(X, self._nodes[0], self.split_feature, self._child)
        # Added up one tree after another, as LightGBM does, they give the same bits.
        margins = self.leaf_value[leaves].reshape(len(leaves), -1, self._outputs).cumsum(axis=1)
        return margins[:, -1] if self._outputs > 1 else margins[:, -1, 0]

    def _child(self, splits: Array, values: Array) -> Array:
        _, left, right = self._nodes
        kinds, gaps = self.decision_type[splits], np.isnan(values)
        numbers = np.where(np.abs(values) > _ZERO, values, 0).astype(np.float64)
        missing = (gaps & (kinds & _NAN_IS_MISSING > 0)) | (
            (numbers == 0) & (kinds & _ZERO_IS_MISSING > 0)
        )
        goes_left = np.where(missing, kinds & _DEFAULT_LEFT > 0, numbers <= self.threshold[splits])
        if (named := kinds & _CATEGORICAL > 0).any():
            goes_left[named] = self._in_set(splits[named], numbers[named]) & ~gaps[named]
        return np.where(goes_left, left[splits], right[splits])

    def _in_set(self, splits: Array, codes: Array) -> Array:
        """Whether each category is in its split's set, which has a bit for each, 32 to a value."""
        sets = np.flatnonzero(self.decision_type & _CATEGORICAL).searchsorted(splits)
        sizes = self.cat_sizes[sets]
        inside = (codes > -1) & (codes < 32 * sizes)
        word, bit = np.divmod(np.where(inside, codes, 0).astype(np.int64), 32)
        firsts = np.cumsum(self.cat_sizes)[sets] - sizes
        return inside & (self.cat_threshold[firsts + word] >> bit & 1 > 0)

    @cached_property
    def _nodes(self) -> tuple[Array, ...]:
        """The roots, and each split's left and right child, as `descend` numbers them."""
        splits = self.num_leaves - 1
        split_at, leaf_at = np.cumsum(splits) - splits, np.cumsum(self.num_leaves) - self.num_leaves
        children = (
            child + np.where(child < 0, -leaf_at.repeat(splits), split_at.repeat(splits))
            for child in (self.left_child, self.right_child)
        )
        return np.where(splits > 0, split_at, ~leaf_at), *children

    @property
    def _outputs(self) -> int:
        return len(self.classes_) if len(self.classes_) > 2 else 1

    @property
    def _num_cat(self) -> Array:
        trees = np.repeat(np.arange(len(self.num_leaves)), self.num_leaves - 1)
        named = self.decision_type & _CATEGORICAL > 0
        return np.bincount(trees[named], minlength=len(self.num_leaves))

    @cached_property
    def _compiled(self) -> Any:
        import lightgbm

        per_split = ("split_feature", "threshold", "decision_type", "left_child", "right_child")
        num_cat = self._num_cat
        sets = np.r_[0, np.cumsum(num_cat)]
        words = np.r_[0, np.cumsum(self.cat_sizes)]
        firsts = np.repeat(sets[:-1], num_cat + 1)
        lines = {
            "num_leaves": self.num_leaves.tolist(),
            "num_cat": num_cat.tolist(),
            **{name: _joined(getattr(self, name), self.num_leaves - 1) for name in per_split},
            "leaf_value": _joined(self.leaf_value, self.num_leaves),
            "cat_boundaries": _joined(
                words[firsts + places(num_cat + 1)] - words[firsts], num_cat + 1
            ),
            "cat_threshold": _joined(self.cat_threshold, np.diff(words[sets])),
        }
        header = (
            f"tree\nversion=v4\nnum_class={self._outputs}\n"
            f"num_tree_per_iteration={self._outputs}\nlabel_index=0\n"
            f"max_feature_idx={self.n_features - 1}\n"
            f"feature_names={'x ' * self.n_features}\nfeature_infos={'none ' * self.n_features}\n"
        )
        tree = "Tree={}\n" + "".join(f"{name}={{}}\n" for name in lines)
        trees = map(tree.format, range(len(num_cat)), *lines.values())
        return lightgbm.Booster(model_str="\n".join([header, *trees, "end of trees\n"]))


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("a booster's nodes do not form trees")


def _joined(values: Array, lengths: Array) -> list[str]:
    """Runs of these lengths, each as numbers separated by spaces. Arrow's digits are exact."""
    offsets = np.r_[0, np.cumsum(lengths)].astype(np.int32)
    runs = pa.ListArray.from_arrays(offsets, pa.array(values).cast(pa.string()))
    return pc.binary_join(runs, " ").to_pylist()
