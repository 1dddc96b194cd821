"""Evening out the classes of training rows, with imbalanced-learn."""

from contextlib import suppress
from typing import Any, ClassVar, Self

import numpy as np
from imblearn.base import BaseSampler
from imblearn.over_sampling import ADASYN, SMOTE, RandomOverSampler
from imblearn.under_sampling import EditedNearestNeighbours, RandomUnderSampler, TomekLinks
from imblearn.utils import check_target_type
from scipy import sparse
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import validate_data

from pilah.models.contingency import Array, Matrix, arities, is_code, row_of_each, stored
from pilah.models.resampling.neighbours import Nearest

_COPYING = {"oversample": RandomOverSampler, "undersample": RandomUnderSampler}
_ENN_NEIGHBOURS = 3


class Resampler(BaseSampler):
    """Brings every class to the size of the largest or, for "undersample", of the smallest.

    "oversample" repeats rows. "smote" and "adasyn" make rows between a row and one of its
    `neighbours` in the class, or as many as the class has; a class of one row is repeated. A made
    row has all the categories of one real row of its class. ADASYN makes most rows where classes
    meet, and is plain SMOTE for a class where it would make none.

    "smote-enn" then drops rows that their three nearest outvote, and "smote-tomek" mutually
    nearest rows of different classes. `clean` says whether "all" classes lose such rows or only
    the one that was "largest". A class that would lose more than half its rows loses none.
    """

    # What BaseSampler expects of a sampler that works out its own class sizes.
    _sampling_type = "bypass"
    sampling_strategy = "auto"
    _parameter_constraints: ClassVar[dict[str, Any]] = {}

    def __init__(
        self,
        method: str = "smote",
        neighbours: int = 5,
        clean: str = "all",
        random_state: int | None = None,
    ) -> None:
        self.method = method
        self.neighbours = neighbours
        self.clean = clean
        self.random_state = random_state

    def fit(self, X: Matrix, y: Array, categorical: Array | None = None) -> Self:
        """Only checks the input. Callers read from this signature what `fit_resample` takes."""
        return super().fit(X, y)

    def fit_resample(
        self, X: Matrix, y: Array, categorical: Array | None = None
    ) -> tuple[Matrix, Array]:
        """`categorical` marks the columns that hold codes 0, 1, 2 and so on."""
        return super().fit_resample(X, y, categorical=categorical)

    def _check_X_y(self, X: Matrix, y: Array) -> tuple[Matrix, Array, bool]:
        y, one_hot = check_target_type(y, indicate_one_vs_all=True)
        finite = "allow-nan" if self.method in _COPYING else True
        floats = [np.float64, np.float32]
        X, y = validate_data(
            self, X, y, accept_sparse="csr", dtype=floats, ensure_all_finite=finite
        )
        return X, y, one_hot

    def _fit_resample(self, X: Matrix, y: Array, categorical: Array | None) -> tuple[Matrix, Array]:
        classes, y = np.unique(y, return_inverse=True)
        if self.method in _COPYING:
            X, y = _COPYING[self.method](random_state=self.random_state).fit_resample(X, y)
            return X, classes[y]
        arity, sizes = arities(X, categorical), np.bincount(y)
        short = np.flatnonzero(sizes < sizes.max())
        made = [self._made(X, y, label, arity) for label in short.tolist()]
        y = np.append(y, np.repeat(short, [rows.shape[0] for rows in made]))
        X = sparse.vstack([X, *made], format="csr") if sparse.issparse(X) else np.vstack([X, *made])
        if self.method in ("smote-enn", "smote-tomek"):
            cleaned = list(range(len(sizes))) if self.clean == "all" else [int(sizes.argmax())]
            kept = self._kept(X, y, cleaned, arity)
            X, y = X[kept], y[kept]
        return X, classes[y]

    def _made(self, X: Matrix, y: Array, label: int, arity: Array) -> Matrix:
        """The new rows of one class."""
        real, target = X[y == label], int(np.bincount(y).max())
        if real.shape[0] == 1:
            return real[np.zeros(target - 1, dtype=np.intp)]
        nearest = Nearest(min(self.neighbours + 1, real.shape[0]), arity)
        seed = check_random_state(self.random_state)
        settings = {"sampling_strategy": {label: target}, "random_state": seed}
        grown = None
        if self.method == "adasyn":
            # It refuses a class that meets no other, or whose every quota rounds to nothing.
            with suppress(RuntimeError, ValueError):
                grown = ADASYN(n_neighbors=nearest, **settings).fit_resample(X, y)[0]
        if grown is None:
            grown = SMOTE(k_neighbors=nearest, **settings).fit_resample(X, y)[0]
        return _with_real_categories(grown[len(y) :], real, arity > 0)

    def _kept(self, X: Matrix, y: Array, cleaned: list[int], arity: Array) -> Array:
        """Which rows survive cleaning."""
        if self.method == "smote-tomek":
            partner = Nearest(2, arity).fit(X).kneighbors(X)[:, 1]
            kept = ~TomekLinks.is_tomek(y, partner, cleaned)
        else:
            nearest = Nearest(min(_ENN_NEIGHBOURS + 1, len(y)), arity)
            editor = EditedNearestNeighbours(
                sampling_strategy=cleaned, n_neighbors=nearest, kind_sel="mode"
            )
            editor.fit_resample(X, y)
            kept = np.zeros(len(y), dtype=bool)
            kept[editor.sample_indices_] = True
        # Most of a class cannot be noise. In text, made rows are near everything and outvote it.
        spared = np.bincount(y, kept) < np.bincount(y) / 2
        return kept | spared[y]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.method in _COPYING
        return tags


def _with_real_categories(made: Matrix, real: Matrix, named: Array) -> Matrix:
    """Give each row made between different categories those of the real row nearest to it."""
    cells = stored(made[:, named])
    mixed = np.unique(row_of_each(cells)[~is_code(cells.data)])
    if not len(mixed):
        return made
    donors = real[Nearest(1).fit(real).kneighbors(made[mixed])[:, 0]]
    if not sparse.issparse(made):
        made[np.ix_(mixed, named)] = donors[:, named]
        return made
    mended = made[mixed].multiply(~named).tocsr() + donors.multiply(named).tocsr()
    order = np.arange(made.shape[0])
    order[mixed] = len(order) + np.arange(len(mixed))
    return sparse.vstack([made, mended], format="csr")[order]
