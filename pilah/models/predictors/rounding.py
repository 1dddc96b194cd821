"""Classifiers of many sparse terms, with their weights rounded so that they take little room.

Rounding moves a score by a few thousandths. A final fit is rounded before it predicts anything,
so the holdout judges the very arithmetic that is saved.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from pilah.models.predictors.classifiers import CountBayes, LinearModel, NeuralNetwork
from pilah.models.predictors.conversion import plain_form
from pilah.records import Array

_WEIGHTS = ("coef_", "coefs_", "feature_log_prob_")
_FEW_WEIGHTS = 20_000
"""So few are left exact."""
_MANY_CLASSES = 20
_NEGLIGIBLE = 0.002
"""With many classes, a weight is dropped if it adds less than this share of a class's strongest."""
_SAMPLED_TERMS, _BLOCK_WEIGHTS = 2_000, 2_000_000


@dataclass(frozen=True, eq=False)
class RoundedLinearModel:
    """A linear classifier whose weights are half-precision numbers, times one `scale`.

    Terms with equal weights share a row of `table`, as most of the terms that only one training
    text held do. Among many classes the table is sparse, because a term speaks for few of them.
    """

    classes_: Array
    rows: Array
    """For each term, its row of `table`."""
    table: Any
    """A column for each class, or one column for two classes."""
    scale: float
    common: Array
    """For each column of the table, a weight that every term has besides its own."""
    intercept: Array

    def __post_init__(self) -> None:
        # Compiled code follows these indices without checking them.
        inside = (self.rows >= 0) & (self.rows < self.table.shape[0])
        if self.rows.dtype.kind != "i" or not inside.all():
            raise ValueError("a linear model's terms lead outside its weights")

    def decision_function(self, X: Any) -> Array:
        X = X.tocsr()
        parts = X.data.astype(np.float32), self.rows[X.indices], X.indptr
        own = sparse.csr_matrix(parts, (X.shape[0], self.table.shape[0])) @ self.table
        margins = (own.toarray() if sparse.issparse(own) else own).astype(float) * self.scale
        if self.common.any():
            margins += np.asarray(X.sum(axis=1)) * self.common
        margins += self.intercept
        return margins[:, 0] if margins.shape[1] == 1 else margins


def rounded(classifier: Any, X: Any) -> Any | None:
    """A small record that scores nearly as this fitted classifier does, or None if there is none.

    `X` holds the rows that it was fitted on.
    """
    if not sparse.issparse(X) or not any(hasattr(classifier, name) for name in _WEIGHTS):
        return None
    match plain := plain_form(classifier):
        case LinearModel(classes, weights, intercept) | CountBayes(classes, weights, intercept):
            if weights.size > _FEW_WEIGHTS:
                return _linear(classes, weights.T, intercept, X)
        case NeuralNetwork(weights=(first, *others)) if first.size > _FEW_WEIGHTS:
            halved = first.astype(np.float16).astype(first.dtype)
            return replace(plain, weights=(halved, *others))
    return None


def _linear(classes: Array, weights: Array, intercept: Array, X: Any) -> RoundedLinearModel:
    """`weights` has a row for each term. It may be huge, so it is taken a block at a time."""
    n_terms, width = weights.shape
    size = _BLOCK_WEIGHTS // width + 1
    blocks = [slice(start, start + size) for start in range(0, n_terms, size)]
    common = np.zeros(width)
    if width > 1:
        common = np.median(_centred(weights[:: n_terms // _SAMPLED_TERMS + 1]), axis=0)
    # Centring at most doubles the weights' range, and half precision reaches nearly 2**16.
    scale = float(max(weights.max(), 0) - min(weights.min(), 0)) / 2**14 or 1.0
    largest, least = abs(X).max(axis=0).toarray().T, 0.0
    if width > _MANY_CLASSES:
        # An unscaled number beside the terms would make them all seem negligible.
        usual = largest.clip(max=np.quantile(largest, 0.99))
        effects = (np.abs(_centred(weights[b] - common, np.mean)) * usual[b] for b in blocks)
        least = _NEGLIGIBLE * np.median(np.max([part.max(axis=0) for part in effects], axis=0))
    places: dict[bytes, int] = {}
    rows = []
    for block in blocks:
        own = _centred(weights[block] - common) if width > 1 else weights[block]
        halves = np.where(np.abs(own) * largest[block] < least, 0, own / scale).astype(np.float16)
        each = np.ascontiguousarray(halves).view(f"V{2 * width}").ravel().tolist()
        rows += [places.setdefault(row, len(places)) for row in each]
    table: Any = np.frombuffer(b"".join(places), np.float16).reshape(-1, width).astype(np.float32)
    # A sparse weight takes twice the room of a dense one.
    if width > _MANY_CLASSES and 2 * np.count_nonzero(table) < table.size:
        table = sparse.csr_matrix(table)
    return RoundedLinearModel(classes, np.array(rows, np.int32), table, scale, common, intercept)


def _centred(weights: Array, middle: Any = np.median) -> Array:
    """What a term adds to all classes alike changes no probability, and only costs precision."""
    return weights - middle(weights, axis=1, keepdims=True)
