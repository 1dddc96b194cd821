"""A fitted model: raw rows in, classes and probabilities out."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pilah import cells
from pilah.cells.frames import Rows, as_frame, numbered
from pilah.displayed import Displayed
from pilah.models.checks.failures import failing_rows
from pilah.models.checks.profile import Profile
from pilah.models.checks.review import (
    NEAR_TIE,
    NO_PROFILE,
    NOT_CHECKED,
    Review,
    near_ties,
    review_cells,
)
from pilah.models.features.columns import Columns, blank_rows, input_for
from pilah.models.head import Head, predict_labels, raw_scores
from pilah.models.requirements import requirements_of
from pilah.records import Array, Predictions, Schema

_BATCH_ROWS, _BATCH_SCORES = 5_000, 1_000_000
_BATCH_CHARACTERS = 1_000_000


@dataclass(frozen=True, eq=False)
class FittedStep:
    """A fitted transformer or classifier, as one node in a model's graph of steps.

    It is given the outputs of the steps whose keys are in `inputs`. With no inputs it is given the
    rows themselves, after `pilah.cells.typed` has parsed them into numbers, categories and texts.
    """

    key: str
    estimator: Any
    inputs: tuple[str, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        """A user's estimator goes by value, as its class may exist in one notebook only."""
        module = type(self.estimator).__module__
        if module.startswith("pilah.") and module != "pilah.models.own":
            return FittedStep, (self.key, self.estimator, self.inputs)
        from pilah.models.persistence.pickles import ByValue

        return FittedStep, (self.key, ByValue(self.estimator), self.inputs)


@dataclass(frozen=True, eq=False)
class Member:
    """One trial's pipeline within a model. Only an ensemble has more than one member."""

    name: str
    columns: tuple[str, ...]
    """The columns that it reads."""
    classifiers: tuple[str, ...]
    """The key of its classifier for each label."""


@dataclass(frozen=True, eq=False)
class Reviewed:
    """What `Model.review` returns: parsed rows, their predictions, and what the checks found."""

    rows: pd.DataFrame
    predictions: Predictions
    """An unanswered row has the class code -1, and NaN for its probabilities."""
    review: Review

    @property
    def unanswered(self) -> Array:
        return self.predictions.predicted[:, 0] < 0


@dataclass(frozen=True, eq=False, repr=False)
class Model(Displayed):
    """A fitted pipeline, or an ensemble of them, that predicts from raw rows.

    Each member's classifier gives raw scores, and a `Head` for each label combines those into
    probabilities and a class. A step that several members share is kept, and run, once.

    Rows may be a DataFrame, records, a Series, a list of texts, or an array of `schema.inputs`.
    """

    schema: Schema
    steps: tuple[FittedStep, ...]
    """Each after the steps that feed it."""
    members: tuple[Member, ...]
    heads: tuple[Head, ...]
    profile: Profile | None = None
    """What it was trained on. Without one, rows are not checked."""
    libraries: tuple[tuple[str, str], ...] = ()
    """For a loaded model: each of its `requirements`, with the version that it was saved under."""

    def predict_with_proba(self, frame: pd.DataFrame) -> Predictions:
        """Class codes and probabilities for every raw row, with no checks."""
        return self._in_batches(cells.typed(frame, self.schema.columns))

    def predict_typed(self, rows: pd.DataFrame, outputs: dict[str, Any]) -> Predictions:
        """`predict_with_proba` for one batch of typed rows.

        `outputs` gains each step's output under its key. A step that is in it already is not run.
        """
        for step in self.steps:
            if step.key not in outputs:
                outputs[step.key] = self.output_of(step, rows, outputs)
        blank = np.array([blank_rows(rows, member.columns) for member in self.members])
        scores = np.array([[outputs[key] for key in m.classifiers] for m in self.members])
        return predict_labels(self.heads, scores.transpose(0, 2, 1, 3), blank)

    def output_of(self, step: FittedStep, rows: pd.DataFrame, outputs: dict[str, Any]) -> Any:
        """What a step makes of typed rows, given the outputs of the steps before it by key."""
        X = input_for(step.estimator, [outputs[key] for key in step.inputs] or [rows])
        if step.key in self._classifiers:
            return raw_scores(step.estimator, X, self.schema.n_classes)
        return step.estimator.transform(X)

    def text_steps(self, without: Collection[str] = ()) -> set[str]:
        """The keys of the steps that depend only on texts, and on none of the columns `without`.

        They are the slow ones, so their outputs are worth reusing while other cells are varied.
        """
        keys: set[str] = set()
        for step in self.steps:
            taker = step.estimator
            if isinstance(taker, Columns):
                stays = taker.role == "text" and not any(name in without for name in taker.names)
            else:
                stays = bool(step.inputs) and keys.issuperset(step.inputs)
            if stays:
                keys.add(step.key)
        return keys

    def review(self, frame: pd.DataFrame, *, answer_all: bool = False) -> Reviewed:
        """Check raw rows, and predict those that can be judged, or with `answer_all` every one."""
        rows = cells.typed(frame, self.schema.columns, lenient=self.profile is not None)
        if self.profile is None:
            review = Review(np.zeros(len(rows), dtype=bool))
            review.mark(NOT_CHECKED, ~review.declined)
            return Reviewed(rows, self._in_batches(rows), review)
        review = review_cells(self.profile, rows, frame)
        try:
            found = self._judged(rows, review, answer_all, np.zeros(len(rows), dtype=bool))
        except Exception:
            if not self.schema.layout:
                raise
            found = self._judged(rows, review, answer_all, self._failing(rows, review))
        review.mark(NEAR_TIE, near_ties(found, self.heads) & ~review.declined)
        return Reviewed(rows, found, review)

    def predict(self, frame: Rows) -> Array:
        """Each row's class. With several labels, a column for each.

        It warns if some rows cannot be judged, to which `answers` would give no class.
        """
        predicted = self.predict_or_warn(frame).predicted
        columns = [own[codes] for own, codes in zip(self._label_values, predicted.T, strict=True)]
        return side_by_side(columns) if columns[1:] else columns[0]

    def predict_proba(self, frame: Rows) -> Array:
        """A column for each of `schema.outcomes`. It warns as `predict` does."""
        return self._outcome_proba(self.predict_or_warn(frame))

    def answers(self, frame: Rows, *, answer_all: bool = False) -> pd.DataFrame:
        """The columns that `pilah predict` adds, on the frame's own index.

        A row that cannot be judged has only its `review_reason`, unless `answer_all` is set.
        """
        frame = as_frame(frame, self.positional_columns())
        return self.tabulate(self.review(frame, answer_all=answer_all), frame.index)

    def tabulate(self, reviewed: Reviewed, index: pd.Index) -> pd.DataFrame:
        """The `answers` for rows that have been reviewed."""
        predicted, unanswered = reviewed.predictions.predicted, reviewed.unanswered
        schema, gaps = self.schema, bool(unanswered.any())
        pairs = zip(self._label_values, predicted.T, strict=True)
        chosen = [_classes_at(values, codes, gaps) for values, codes in pairs]
        columns: dict[str, Any] = {} if schema.multioutput else {"prediction": chosen[0]}
        if schema.multilabel:
            labels = np.array(schema.labels, dtype=object)
            named = [None if row[0] < 0 else ", ".join(labels[row == 1]) for row in predicted]
            columns["prediction"] = pd.array(named, dtype=cells.STRING)
        if schema.labels[1:]:
            columns |= {f"prediction_{name}": chosen[i] for i, name in enumerate(schema.labels)}
        proba = self._outcome_proba(reviewed.predictions).T
        columns |= zip(probability_columns(schema), proba, strict=True)
        columns["review_reason"] = reviewed.review.reasons()
        return pd.DataFrame(columns, index=index)

    def requirements(self) -> list[str]:
        """The distributions that loading and running this model needs."""
        return requirements_of(self.schema, (step.estimator for step in self.steps))

    @property
    def classes_(self) -> Any:
        """The classes, which with one label are in the order of `predict_proba`'s columns.

        If several labels have classes of their own, it is a list of such arrays, one for each.
        """
        each = [values.copy() for values in self._label_values]
        return each if self.schema.multioutput else each[0]

    @cached_property
    def _label_values(self) -> list[Array]:
        each = (self.schema.only(label).values for label in range(len(self.schema.labels)))
        return [np.array(v, dtype=object if isinstance(v[0], str) else None) for v in each]

    def positional_columns(self) -> Sequence[str]:
        """What an array's columns are: those of the array it was trained on, or else its inputs."""
        inputs, width = self.schema.inputs, self.profile.width if self.profile else 0
        trained = numbered(width - len(self.schema.labels))
        return trained if set(inputs) <= set(trained) else inputs

    def _outcome_proba(self, predictions: Predictions) -> Array:
        assert predictions.probabilities is not None
        return self.schema.outcome_values(predictions.probabilities)

    def predict_or_warn(self, frame: Rows) -> Predictions:
        """Class codes and probabilities for every row, with a warning if some cannot be judged."""
        reviewed = self.review(as_frame(frame, self.positional_columns()), answer_all=True)
        declined, marks = reviewed.review.declined, reviewed.review.marks
        if self.profile is None:
            warnings.warn(NO_PROFILE, stacklevel=3)
        elif declined.any():
            reasons = [r for r, rows in marks.items() if rows[declined].any()]
            warnings.warn(
                f"{declined.sum():,} of {len(declined):,} rows cannot be judged, so their answers "
                f"are guesses: {'; '.join(reasons[:5])}. Model.answers says which rows.",
                stacklevel=3,
            )
        return reviewed.predictions

    def _judged(
        self, rows: pd.DataFrame, review: Review, answer_all: bool, failing: Array
    ) -> Predictions:
        """The predictions. With `answer_all`, a row that is `failing` gets even probabilities."""
        review.declined |= failing
        if review.ignorable:
            review.declined |= self._decided_by_outlier(rows, review)
        found = self._in_batches(rows, failing if answer_all else review.declined)
        if answer_all and found.probabilities is not None:
            sizes = np.array([[len(head.bias)] for head in self.heads])
            even = (np.arange(self.schema.n_classes) < sizes) / sizes
            found.predicted[failing], found.probabilities[failing] = 0, even
        return found

    def _failing(self, rows: pd.DataFrame, review: Review) -> Array:
        """The rows on which a user's own estimator fails, which are marked with its error."""
        every = np.arange(len(rows))
        found = failing_rows(lambda some: self._in_batches(rows.iloc[some]), every)
        for reason, positions in found.items():
            review.mark(reason, np.isin(every, positions))
        return np.isin(every, [position for some in found.values() for position in some])

    def _decided_by_outlier(self, rows: pd.DataFrame, review: Review) -> Array:
        """The rows whose class an implausible value decides, in a column that seldom matters."""
        odd = np.logical_or.reduce(list(review.ignorable.values())) & ~review.declined
        erased = {name: rows[name].mask(found) for name, found in review.ignorable.items()}
        with_it = self._in_batches(rows, ~odd)
        try:
            without = self._in_batches(rows.assign(**erased), ~odd)
        except Exception:  # A user's own pipeline may take no gaps.
            return odd
        return (with_it.predicted != without.predicted).any(axis=1)

    def _in_batches(self, rows: pd.DataFrame, skipped: Array | None = None) -> Predictions:
        predicted = np.full((len(rows), len(self.heads)), -1)
        probabilities = np.full((*predicted.shape, self.schema.n_classes), np.nan)
        for start, end in pairwise(self.batch_bounds(rows)):
            batch: Any = slice(start, end)
            if skipped is not None and skipped[batch].any():
                batch = start + np.flatnonzero(~skipped[batch])
            if len(taken := rows.iloc[batch]):
                found = self.predict_typed(taken, {})
                predicted[batch], probabilities[batch] = found.predicted, found.probabilities
        return Predictions(predicted, probabilities)

    def batch_bounds(self, rows: pd.DataFrame) -> list[int]:
        """Where batches begin and end. The n-grams of a character take about a hundred bytes."""
        size = min(_BATCH_ROWS, _BATCH_SCORES // self.schema.n_classes)
        starts = set(range(0, len(rows), size))
        if len(rows) > 1 and (texts := self.schema.names("text")):
            lengths = np.sum([rows[name].str.len().to_numpy(int) for name in texts], axis=0)
            starts.update(np.flatnonzero(np.diff(lengths.cumsum() // _BATCH_CHARACTERS)) + 1)
        return [*sorted(starts), len(rows)]

    @cached_property
    def _classifiers(self) -> set[str]:
        return {key for member in self.members for key in member.classifiers}


def prediction_columns(schema: Schema) -> list[str]:
    """The first columns of a model's answers, which between them hold its whole prediction."""
    if schema.multioutput:
        return [f"prediction_{label}" for label in schema.labels]
    return ["prediction"]


def probability_columns(schema: Schema) -> list[str]:
    """The name of the column of probabilities for each of the schema's outcomes."""
    if schema.multioutput:
        pairs = zip(schema.labels, schema.label_classes, strict=True)
        return [f"probability_{label}_{name}" for label, classes in pairs for name in classes]
    return [f"probability_{name}" for name in schema.outcomes]


def side_by_side(columns: Sequence[Array]) -> Array:
    """Several labels' classes as one array, of objects if NumPy would otherwise convert some."""
    alike = len({column.dtype for column in columns}) == 1
    return np.column_stack([column if alike else column.astype(object) for column in columns])


def _classes_at(values: Any, codes: Array, gaps: bool) -> Any:
    """A column of the classes with these codes, in which -1 gives a missing value."""
    # NumPy's whole numbers and booleans cannot be missing, but pandas' own can.
    if (words := values.dtype == object) or gaps:
        values = pd.array(values, dtype=cells.STRING if words else None)
    return pd.api.extensions.take(values, codes, allow_fill=True)
