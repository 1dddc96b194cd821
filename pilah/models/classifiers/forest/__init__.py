"""A random forest built for sparse text."""

import math
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_random_state, check_scalar
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pilah.models.classifiers.forest.arrays import Matrix, Rules, Tree, Workspace
from pilah.models.predictors.forest import Forest
from pilah.records import Array

_MOST = int(np.iinfo(np.int32).max)
_SPREAD = 0x9E3779B97F4A7C15
"""Turns a seed of 31 bits into a state of 64."""
_INPUT: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float32}
_CHOICES = {"criterion": ("gini", "entropy", "log_loss"), "splitter": ("best", "random")}


class SparseForest(ClassifierMixin, BaseEstimator):
    """scikit-learn's RandomForestClassifier, many times faster on sparse rows.

    The settings mean what they mean there, and one `random_state` gives both the same bootstrap
    samples, though not the same columns. Weights are the rows' chances of being drawn, or without
    `bootstrap` their weights in every tree. With `splitter="random"` and no `bootstrap` it is
    ExtraTreesClassifier. It takes no missing values.

    It needs Numba, whose first use on a machine compiles for some seconds. What `plain_form`
    returns predicts without it.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | int | float | None = "sqrt",
        bootstrap: bool = True,
        class_weight: str | dict[Any, float] | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.splitter = splitter
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        grown: list[Tree] = getattr(self, "estimators_", []) if self.warm_start else []
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=max(len(grown), 1))
        X, y = validate_data(self, X, y, reset=not grown, **_INPUT)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if grown and not np.array_equal(classes, self.classes_):
            raise ValueError("A warm start needs the classes that the forest was fitted on.")
        self.classes_: Array = classes
        weights = self._weights(labels, sample_weight)
        rules = self._rules(
            len(y), X.shape[1], len(y) if self.bootstrap or weights is None else weights.sum()
        )
        matrix = Matrix.of(_canonical(X))
        seeds = check_random_state(self.random_state).randint(_MOST, size=self.n_estimators)
        lots = np.array_split(seeds[len(grown) :], effective_n_jobs(self.n_jobs))
        parts = Parallel(len(lots), require="sharedmem")(
            delayed(self._trees)(matrix, labels, weights, rules, lot) for lot in lots
        )
        self.estimators_ = grown + [tree for part in parts for tree in part]
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        X = _canonical(validate_data(self, X, reset=False, **_INPUT))
        from pilah.models.classifiers.forest.compiled import add_shares

        rows = X.indptr.astype(np.uint32), X.indices.astype(np.uint32), X.data
        sums = np.zeros((X.shape[0], len(self.classes_)))
        add_shares(*rows, np.zeros(X.shape[1], np.float32), *self._joined(), sums)
        return sums / len(self.estimators_)

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def plain_form(self) -> Forest:
        """The record that a saved model holds, which predicts alike."""
        nodes, shares, starts = self._joined()
        sizes = np.diff(starts[:, 0], append=len(nodes))
        is_split = nodes["feature"] >= 0
        splits, counts = nodes[is_split], nodes["count"][~is_split]
        firsts = (np.repeat(starts[:, 1], sizes) + nodes["child"])[~is_split]
        indptr = np.append(0, np.cumsum(counts))
        shares = shares[np.repeat(firsts - indptr[:-1], counts) + np.arange(indptr[-1])]
        return Forest(
            self.classes_,
            self.n_features_in_,
            sizes,
            is_split,
            splits["feature"].astype(np.intp),
            splits["threshold"].copy(),
            np.zeros(len(splits), dtype=bool),
            splits["child"].astype(np.intp),
            sparse.csr_matrix(
                (shares["share"].copy(), shares["label"], indptr), (len(counts), len(self.classes_))
            ),
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _trees(
        self, matrix: Matrix, labels: Array, weights: Array | None, rules: Rules, seeds: Array
    ) -> list[Tree]:
        from pilah.models.classifiers.forest.compiled import grow

        n_rows, trees = len(labels), []
        space, sampler = Workspace.of(matrix, labels, len(self.classes_)), np.random.RandomState(0)
        chances = None if weights is None else weights / weights.sum()
        sample = np.ones(n_rows) if weights is None else weights
        for seed in seeds:
            if self.bootstrap:
                sampler.seed(seed)
                drawn = sampler.choice(n_rows, n_rows, p=chances)
                sample = np.bincount(drawn, minlength=n_rows).astype(np.float64)
            space.random[0] = int(seed) * _SPREAD % 2**64
            n_nodes, n_shares = grow(matrix, space, rules, sample)
            trees.append(Tree(space.laid_out[:n_nodes].copy(), space.shares[:n_shares].copy()))
        return trees

    def _joined(self) -> tuple[Array, Array, Array]:
        """All the trees' nodes, all their shares, and where in those each tree starts."""
        lengths = np.array([(len(nodes), len(shares)) for nodes, shares in self.estimators_])
        nodes, shares = (
            np.frombuffer(bytearray().join(arrays), arrays[0].dtype)
            for arrays in zip(*self.estimators_, strict=True)
        )
        return nodes, shares, (lengths.cumsum(axis=0) - lengths).astype(np.int64)

    def _rules(self, n_rows: int, n_columns: int, tree_weight: float) -> Rules:
        for name, allowed in _CHOICES.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {allowed}, not {getattr(self, name)!r}.")
        named: dict[Any, float] = {
            "sqrt": math.sqrt(n_columns),
            "log2": math.log2(n_columns),
            None: n_columns,
        }
        features = named.get(self.max_features)
        if features is None:
            features = _amount(self.max_features, "max_features", n_columns)
        depth = _MOST if self.max_depth is None else self.max_depth
        lightest = self.min_weight_fraction_leaf
        check_scalar(lightest, "min_weight_fraction_leaf", Real, min_val=0, max_val=0.5)
        return Rules(
            max_features=min(max(int(features), 1), n_columns),
            max_depth=int(check_scalar(depth, "max_depth", Integral, min_val=1)),
            min_samples_split=math.ceil(
                _amount(self.min_samples_split, "min_samples_split", n_rows)
            ),
            min_samples_leaf=math.ceil(_amount(self.min_samples_leaf, "min_samples_leaf", n_rows)),
            min_weight_leaf=float(lightest * tree_weight),
            entropy=self.criterion != "gini",
            random_thresholds=self.splitter == "random",
        )

    def _weights(self, labels: Array, sample_weight: Any) -> Array | None:
        """Each row's weight times its class's, or None if neither is given."""
        if sample_weight is None and self.class_weight is None:
            return None
        weights = np.ones(len(labels))
        if sample_weight is not None:
            weights = check_array(
                sample_weight,
                dtype=np.float64,
                ensure_2d=False,
                ensure_non_negative=True,
                input_name="sample_weight",
            )
        if weights.shape != labels.shape:
            raise ValueError(f"sample_weight has the shape {weights.shape}, not {labels.shape}.")
        if self.class_weight == "balanced":
            totals = np.bincount(labels, weights)
            factors = totals.sum() / (len(totals) * np.where(totals > 0, totals, 1))
        else:
            y = self.classes_[labels]
            factors = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        weights = weights * factors[labels]
        if not ((weights >= 0).all() and 0 < weights.sum() < np.inf):
            raise ValueError("The weights must be finite and not negative, and not all zero.")
        return weights


def _amount(setting: Any, name: str, whole: int) -> float:
    """A setting that is either a count, or a share of `whole`."""
    if isinstance(setting, Integral):
        return int(check_scalar(setting, name, Integral, min_val=1))
    return whole * check_scalar(
        setting, name, Real, min_val=0, max_val=1, include_boundaries="right"
    )


def _canonical(X: Any) -> Any:
    """A copy as a CSR matrix that stores no zero and no cell twice."""
    X = sparse.csr_array(X, copy=True)
    # Compiled code follows its indices without checking them.
    X.check_format()
    if X.nnz > _MOST:
        raise ValueError(f"The forest takes at most {_MOST:,} values other than zero.")
    X.sum_duplicates()
    X.eliminate_zeros()
    return X
