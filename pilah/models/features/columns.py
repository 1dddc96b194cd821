"""The two ends of a branch: taking columns from the typed rows, and joining the branches."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from pilah.cells import typed
from pilah.records import Array, Column


class _Fixed:
    """A step that learns nothing.

    Every model has one, so it does without scikit-learn's base classes, which are slow to import.
    """

    transform: Callable[[Any], Any]

    def fit(self, X: Any, y: object = None) -> Self:
        return self

    def fit_transform(self, X: Any, y: object = None) -> Any:
        return self.transform(X)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


class Columns(_Fixed):
    """The first step of a pipeline's branch, which takes the named columns as an array.

    They all have one `role`: "number", "category" or "text". Several texts are joined into one.
    """

    def __init__(self, names: Sequence[str] = (), role: str = "number") -> None:
        self.names = names
        self.role = role

    def transform(self, X: pd.DataFrame) -> Array:
        if self.role == "number":
            return X[list(self.names)].to_numpy(np.float64)
        cells = [X[name].to_numpy(object) for name in self.names]
        if self.role == "text":
            return np.array([" ".join(row) for row in zip(*cells, strict=True)], dtype=object)
        table = np.column_stack(cells)
        return np.where(table == "", np.nan, table)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        return np.array(self.names, dtype=object)


class CleanedColumns(Columns):
    """`Columns` for pilah's own branches, in a study whose rows are kept as they were given."""

    def __init__(self, names: Sequence[str], role: str, columns: Sequence[Column]) -> None:
        super().__init__(names, role)
        self.columns = columns

    def transform(self, X: pd.DataFrame) -> Array:
        return super().transform(typed(X, self.columns))


class Records(_Fixed):
    """Takes columns of any roles as one structured array, whose rows can be split into folds."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        self.names = names

    def transform(self, X: pd.DataFrame) -> Array:
        return np.asarray(X[list(self.names)].to_records(index=False))


class Join(_Fixed):
    """Stacks the matrices of a pipeline's branches side by side, as a FeatureUnion does.

    Each is multiplied by its weight. The result is sparse if any of them is.
    """

    def __init__(self, weights: Sequence[float] = ()) -> None:
        self.weights = weights

    def transform(self, X: Sequence[Any]) -> Any:
        blocks = [b if w == 1 else b * w for b, w in zip(X, self.weights, strict=True)]
        if any(sparse.issparse(block) for block in blocks):
            return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")
        return np.hstack(blocks)

    def get_feature_names_out(self, input_features: Sequence[Array]) -> Array:
        return np.concatenate(input_features)


def input_for(estimator: Any, outputs: list[Any]) -> Any:
    """What a step is given, in training and in prediction, of the outputs of those that feed it."""
    return outputs if isinstance(estimator, Join) else outputs[0]


def blank_rows(rows: pd.DataFrame, names: Sequence[str]) -> Array:
    """Which typed rows have nothing in any of these columns."""
    blank = np.ones(len(rows), dtype=bool)
    for name in names:
        column = rows[name]
        blank &= (column.isna() if column.dtype.kind == "f" else column == "").to_numpy()
        if not blank.any():
            break
    return blank
