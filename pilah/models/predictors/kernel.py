"""A fitted kernel SVM, and kernels computed with matrix products."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from pilah.records import Array

_BLOCK_CELLS = 500_000
_COMMON_SHARE = 0.04


@dataclass(frozen=True, eq=False)
class SupportVectors:
    """An SVM for each pair of classes. The arrays are laid out as libsvm's are.

    A class scores its narrowest margin against any other class.
    """

    classes_: Array
    kernel: str
    gamma: float
    degree: int
    n_support: Array
    vectors_: Any
    """The training rows that it rests on, dense or sparse, one class after another."""
    dual_coef: Array
    intercept: Array

    def decision_function(self, X: Any) -> Array:
        X = X.tocsr() if sparse.issparse(X) else np.asarray(X)
        margins = self.margins(X.astype(np.float64, copy=False))
        return margins[:, -1] if len(self.classes_) == 2 else margins

    def margins(self, X: Any) -> Array:
        """A column for each class."""
        blocks = kernel_blocks(X, self.vectors_, self.kernel, self.gamma, self.degree)
        return np.concatenate([self._one_vs_one(block) for _, block in blocks])

    def _one_vs_one(self, kernel: Array) -> Array:
        owned = stretches(self.n_support)
        sums = [kernel[:, vectors] @ self.dual_coef[:, vectors].T for vectors in owned]
        margins = np.full((len(self.classes_), len(kernel)), np.inf)
        for pair, (i, j) in enumerate(zip(*np.triu_indices(len(owned), 1), strict=True)):
            margin = sums[i][:, j - 1] + sums[j][:, i] + self.intercept[pair]
            margins[i], margins[j] = np.minimum(margins[i], margin), np.minimum(margins[j], -margin)
        return margins.T


def kernel_blocks(
    X: Any, Y: Any, kernel: str, gamma: float, degree: int
) -> Iterator[tuple[slice, Array]]:
    """The kernel between X's rows and Y's, a block of X at a time."""
    x_norms, y_norms = _squared_norms(X), _squared_norms(Y)
    for rows, block in _products(X, Y):
        if kernel == "rbf":
            block -= x_norms[rows, None] / 2
            block -= y_norms / 2
            np.exp(np.multiply(block, 2 * gamma, out=block), out=block)
        elif kernel == "poly":
            block = reduce(np.multiply, [gamma * block] * degree)
        elif kernel == "sigmoid":
            block = np.tanh(gamma * block)
        yield rows, block


def stretches(sizes: Array) -> list[slice]:
    """Slices of these sizes, one after another."""
    edges = [0, *np.cumsum(sizes).tolist()]
    return list(map(slice, edges, edges[1:]))


def _products(X: Any, Y: Any) -> Iterator[tuple[slice, Array]]:
    """The dot products of X's rows with Y's, a block of X at a time."""
    size = max(64, _BLOCK_CELLS // Y.shape[0])
    batches = [slice(start, start + size) for start in range(0, X.shape[0], size)]
    if not (sparse.issparse(X) and sparse.issparse(Y)) or X.shape[0] < 50:
        for rows in batches:
            yield rows, _dense(Y @ X[rows].T).T
        return
    from sklearn.utils.extmath import safe_sparse_dot

    # A term costs the square of its frequency in a sparse product, so common ones go to BLAS.
    common = np.bincount(Y.indices, minlength=Y.shape[1]) > _COMMON_SHARE * Y.shape[0]
    x_common, y_common = X[:, common], Y[:, common].toarray().T
    x_rare, y_rare = X[:, ~common], Y[:, ~common].T.tocsr()
    for rows in batches:
        block = x_common[rows].toarray() @ y_common
        if not common.all():
            block += safe_sparse_dot(x_rare[rows], y_rare, dense_output=True)
        yield rows, block


def _squared_norms(X: Any) -> Array:
    if not sparse.issparse(X):
        return np.einsum("ij,ij->i", X, X)
    squares = sparse.csr_matrix((X.data**2, X.indices, X.indptr), X.shape)
    return squares @ np.ones(X.shape[1], X.dtype)


def _dense(product: Any) -> Array:
    return product.toarray() if sparse.issparse(product) else np.asarray(product)
