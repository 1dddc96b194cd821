"""A user's own pipeline or feature step as a step of a model, given its columns as they came."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from pilah.cells.given import restored
from pilah.models.head import raw_scores
from pilah.records import Array, Column, Header

_PIPELINES = ("sklearn.pipeline", "imblearn.pipeline")


class OwnStep(BaseEstimator):
    """Hands `Records` to a user's estimator in the `form` of "texts", a "frame" or an "array".

    A frame has all the headers in `layout`, so that positions hold. Those that are not among its
    `columns` hold one value. The estimator is told `labels[code]` for each class code.
    """

    def __init__(
        self,
        estimator: Any = None,
        form: str = "frame",
        columns: Sequence[Column] = (),
        layout: Sequence[Header] = (),
        labels: Sequence[Any] = (),
    ) -> None:
        self.estimator = estimator
        self.form = form
        self.columns = columns
        self.layout = layout
        self.labels = labels

    def _training(self, X: Array, y: Array) -> tuple[Any, Array]:
        # As a Pipeline it is stored whole, even if it is a class that pilah would store in part.
        if type(self.estimator).__module__ not in _PIPELINES:
            self.estimator = Pipeline([("own", self.estimator)])
        return self._given(X), pd.Series(self.labels).to_numpy()[y]

    def _given(self, X: Array) -> Any:
        found = {c.name: restored(pd.Series(X[c.name]), c.given) for c in self.columns if c.given}
        if self.form == "texts":
            first, *others = found.values()
            return first.str.cat(others, sep=" ", na_rep="") if others else first
        fills = {h.name: np.nan if h.fill is None else h.fill for h in self.layout}
        frame = pd.DataFrame(fills | found).set_axis([h.given for h in self.layout], axis=1)
        return frame.to_numpy() if self.form == "array" else frame


class OwnFeatures(OwnStep):
    """A user's transformer, whose output is joined to the other branches as by a FeatureUnion."""

    def fit_transform(self, X: Array, y: Array) -> Any:
        given, labels = self._training(X, y)
        return _matrix(self.estimator.fit_transform(given, labels), len(X))

    def transform(self, X: Array) -> Any:
        return _matrix(_through(self.estimator.steps, self._given(X)), len(X))


class OwnClassifier(OwnStep):
    """A user's whole pipeline, from raw columns to classes."""

    @property
    def classes_(self) -> Array:
        return np.arange(len(self.labels))

    def fit(self, X: Array, y: Array) -> Self:
        given, labels = self._training(X, y)
        self.estimator.fit(given, labels)
        return self

    def decision_function(self, X: Array) -> Array:
        """Raw scores for every class, highest for the one that the pipeline predicts."""
        *first, (_, last) = self.estimator.steps
        return raw_scores(last, _through(first, self._given(X)), len(self.labels), self.labels)


def _through(steps: Sequence[tuple[str, Any]], X: Any) -> Any:
    """New rows after a pipeline's transformers. They go straight past a resampler."""
    for _, step in steps:
        X = step.transform(X) if hasattr(step, "transform") else X
    return X


def _matrix(output: Any, rows: int) -> Any:
    if not sparse.issparse(output):
        output = np.asarray(output, dtype=float)
        output = output[:, None] if output.ndim == 1 else output
    if output.shape[0] != rows:
        raise ValueError(f"The feature step made {output.shape[0]} rows of {rows}.")
    return sparse.csr_matrix(output, dtype=float) if sparse.issparse(output) else output
