"""A search as a scikit-learn classifier."""

from dataclasses import field, fields, make_dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pilah import cells
from pilah.cells.frames import Rows, as_frame
from pilah.datasets.columns.classes import NO_LABEL
from pilah.datasets.columns.labels import BLANK, coded
from pilah.errors import InputError
from pilah.models.model import side_by_side
from pilah.options import SEARCH_OPTIONS, Reading, RecordsOptions
from pilah.records import Array, Schema
from pilah.reports.progress import progress_display
from pilah.reports.tables.leaderboard import leaderboard
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.text.stems.stemming import saving_stems
from pilah.workflows.search.launch import run, run_in_memory
from pilah.workflows.search.request import SearchRequest

_NOT_FOR_ESTIMATORS = {"label", "merge", "test", *(option.name for option in fields(Reading))}

# scikit-learn reads an estimator's parameters from the signature of its __init__.
_Parameters: Any = make_dataclass(
    "_Parameters",
    [(name, bool, field(default=False)) for name in ("track", "progress")]
    + [
        (option.name, option.type, field(default=option.default))
        for group in SEARCH_OPTIONS
        for option in fields(group)
        if option.name not in _NOT_FOR_ESTIMATORS
    ],
    kw_only=True,
    repr=False,
    eq=False,
)


class AutoClassifier(ClassifierMixin, _Parameters, BaseEstimator):
    """A classifier whose `fit` searches preprocessing, features, classifiers and ensembles.

    It takes raw rows: a list of texts, a Series, records, an array or a DataFrame.

    Parameters
    ----------
    track : bool, default=False
        Store the study, log it to MLflow and register its winner, as `pilah.search` does.
        Otherwise nothing is written to disk.
    progress : bool, default=False
        Show the search as it goes, as `pilah.search` does.
    **options
        The flags of `pilah search`, such as `time="30s"`, `trials=20` or `metric="accuracy"`,
        except for those that describe a file. With `trials`, the same seed gives the same model.

    Attributes
    ----------
    classes_ : ndarray, or a list of them
        The classes, in the order of `predict_proba`'s columns. For a `y` with several columns, it
        and `predict_proba` are lists with an array for each, as in scikit-learn's forests.
    leaderboard_ : DataFrame
        Every trial, best first, with its validation score and its settings.
    holdout_ : Interval or None
        The winner's score on rows that the search never saw, with its 95% interval.
    findings_ : tuple of Finding
        What the audit found in the rows, such as twins and columns that were left out.
    model_ : Model
        The winner, fitted on all rows. Its `answers` say which rows need a person's review.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> classifier = pilah.AutoClassifier(trials=4, jobs=1).fit(X, y)
    >>> classifier.predict(X[:2])
    array([0, 0])
    """

    def fit(self, X: Rows, y: Any) -> Self:
        """Search for the model that suits these rows, and fit it on all of them."""
        validate_data(self, _checked(X), y, skip_check_array=True)
        labels, frame = _label_columns(y), as_frame(X)
        for column in labels:
            check_classification_targets(column)
        self._classes = [np.unique(column) for column in labels]
        self.classes_ = self._classes if labels[1:] else self._classes[0]
        self._columns = tuple(map(str, frame.columns))
        if not labels[1:]:
            y = labels[0]

        options = self.get_params(deep=False)
        track, shown = options.pop("track"), options.pop("progress")
        request = SearchRequest.of(frame, options, y)
        if not track and request.records != RecordsOptions():
            names = ", ".join(option.name for option in fields(RecordsOptions))
            raise InputError(f"These options say where to track, and need track=True: {names}.")
        with progress_display(shown) as progress, saving_stems(track):
            if track:
                name = run(request, [progress], progress.study_designed).study.name
                study = Study.open(name, Storage(request.records.storage))
            else:
                study = run_in_memory(request, progress)

        final = study.final()
        assert final is not None
        self.model_, self.holdout_ = study.model(final), final.verdict.holdout
        self.leaderboard_, self.findings_ = leaderboard(study.ranked()), study.definition.findings
        schema = self.model_.schema
        self._positions = [_positions(own, schema, i) for i, own in enumerate(self._classes)]
        return self

    def predict(self, X: Rows) -> Array:
        """Each row's class. If the winner has thresholds, that need not be the likeliest one."""
        each = zip(self._predictions(X).predicted.T, self._classes, self._positions, strict=True)
        columns = [classes[positions[codes]] for codes, classes, positions in each]
        return side_by_side(columns) if columns[1:] else columns[0]

    def predict_proba(self, X: Rows) -> Any:
        """Each row's calibrated probability of each of `classes_`."""
        known, each = self._predictions(X).probabilities, []
        for label, positions in enumerate(self._positions):
            each.append(np.zeros((len(known), len(self._classes[label]))))
            each[-1][:, positions] = known[:, label, : len(positions)]
        return each if each[1:] else each[0]

    def score(self, X: Rows, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. With several labels, that is the share of rows with all of them right."""
        if not (labels := _label_columns(y))[1:]:
            return float(super().score(X, y, sample_weight))
        right = (self.predict(X) == side_by_side(labels)).all(axis=1)
        return float(np.average(right, weights=sample_weight))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.multi_output = True
        tags.non_deterministic = self.trials is None or self.time is not None
        return tags

    def _predictions(self, X: Rows) -> Any:
        check_is_fitted(self, "model_")
        # Named columns are found by their names, so their number and order are free.
        if isinstance(checked := _checked(X), np.ndarray) and checked.ndim == 2:
            validate_data(self, checked, reset=False, skip_check_array=True)
        with saving_stems(self.track):
            return self.model_.predict_or_warn(as_frame(X, self._columns))


def _label_columns(y: Any) -> list[Array]:
    """The columns of `y`, each in its own dtype."""
    if not isinstance(y, pd.DataFrame | list | tuple):
        y = np.asarray(y)
    if np.ndim(y) != 2 or np.shape(y)[1] == 1:
        return [column_or_1d(y, warn=True)]
    return [column.to_numpy() for _, column in pd.DataFrame(y).infer_objects().items()]


def _positions(values: Array, schema: Schema, label: int) -> Array:
    """Where the class of each of a label's codes is among the values that `y` had for it."""
    spellings = [" ".join(cells.spelled(value).split()) for value in values]
    if not schema.multilabel:
        places = {name: i for i, name in enumerate(spellings)}
        places.setdefault(
            BLANK, int(np.argmax([cells.label_key(s) in NO_LABEL for s in spellings]))
        )
        return np.array([places[name] for name in schema.classes_of(label)])
    # Yes-or-no labels share one spelling, which need not be this label's.
    codes = coded(pd.DataFrame(dict.fromkeys(schema.labels, spellings)), schema).targets[:, 0]
    return np.array([np.argmax(codes == code) for code in (0, 1)])


def _checked(X: Any) -> Any:
    """An array of numbers as scikit-learn checks it, to raise its usual errors. Others as given."""
    if isinstance(X, pd.DataFrame | dict):
        return as_frame(X)
    array = X if hasattr(X, "dtype") else np.asarray(X[:1] if isinstance(X, list) else X)
    if isinstance(X, pd.Series) or array.dtype.kind in "OUST":
        return X
    return check_array(X, dtype=None, ensure_all_finite=False)
