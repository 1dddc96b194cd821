"""The nearest-neighbour search that resamplers use."""

from typing import Self

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import gen_batches

from pilah.models.contingency import Array, Matrix, row_of_each, stored

_MOST_COLUMNS_FOR_A_TREE = 15
_DISTANCES_AT_ONCE = 2_000_000


class Nearest(BaseEstimator):
    """Euclidean neighbours, with any two codes of a categorical column equally far apart.

    `arity` is each column's number of categories. Only indices are found, never distances.
    `n_jobs` and `kneighbors_graph` are here because imbalanced-learn requires them.
    """

    def __init__(self, n_neighbors: int, arity: Array | None = None, n_jobs: None = None) -> None:
        self.n_neighbors = n_neighbors
        self.arity = arity
        self.n_jobs = n_jobs

    def fit(self, X: Matrix, y: None = None) -> Self:
        self.points_ = self._placed(X)
        self.search_: KDTree | None = None
        return self

    def kneighbors(self, X: Matrix, return_distance: bool = False) -> Array:
        queries, count = self._placed(X), self.n_neighbors
        if sparse.issparse(queries):
            return _among_sparse(self.points_, queries, count)
        if queries.shape[1] > _MOST_COLUMNS_FOR_A_TREE:
            search = NearestNeighbors(n_neighbors=count).fit(self.points_)
            return search.kneighbors(queries, return_distance=False)
        if self.search_ is None:
            self.search_ = KDTree(self.points_, balanced_tree=False)
        return self.search_.query(queries, count)[1].reshape(-1, count)

    def kneighbors_graph(self, X: Matrix) -> Matrix:
        return _marks(self.kneighbors(X), self.points_.shape[0])

    def _placed(self, X: Matrix) -> Matrix:
        """X with an indicator column for each code of the columns that have more than two."""
        if self.arity is None or not (many := self.arity > 2).any():
            return X
        arity, cells = self.arity[many], stored(X[:, many])
        codes = np.zeros(cells.shape, dtype=np.intp)
        codes[row_of_each(cells), cells.indices] = cells.data
        # At this height, two codes are as far apart as 0 and 1.
        flags = _marks(codes + np.cumsum(arity) - arity, arity.sum()) * np.sqrt(0.5)
        if sparse.issparse(X):
            return sparse.hstack([X[:, ~many], flags], format="csr")
        return np.hstack([X[:, ~many], flags.toarray()])


def _marks(places: Array, width: int) -> Matrix:
    """A sparse matrix with ones at each row's places."""
    starts = np.arange(0, places.size + 1, places.shape[1])
    return sparse.csr_array((np.ones(places.size), places.ravel(), starts), (len(places), width))


def _among_sparse(points: Matrix, queries: Matrix, count: int) -> Array:
    """One sparse product per batch, which visits only the pairs of rows that share a term."""
    points, queries = stored(points), stored(queries)
    half_square, by_term = points.multiply(points).sum(axis=1) / 2, points.T.tocsr()
    found = np.empty((queries.shape[0], count), dtype=np.intp)
    for batch in gen_batches(len(found), max(1, _DISTANCES_AT_ONCE // points.shape[0])):
        closeness = (queries[batch] @ by_term).toarray()
        closeness -= half_square
        for rank in range(count):
            found[batch, rank] = best = closeness.argmax(axis=1)
            closeness[np.arange(len(best)), best] = -np.inf
    return found
