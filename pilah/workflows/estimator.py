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
from pilah.errors import InputError
from pilah.options import SEARCH_OPTIONS, Reading, RecordsOptions
from pilah.records import Array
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
    classes_ : ndarray
        The classes, in the order of `predict_proba`'s columns.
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
        y, frame = column_or_1d(y, warn=True), as_frame(X)
        check_classification_targets(y)
        self.classes_, self._columns = np.unique(y), tuple(map(str, frame.columns))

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
        spellings = [" ".join(cells.spelled(value).split()) for value in self.classes_]
        self._positions = np.array([spellings.index(c) for c in self.model_.schema.classes])
        return self

    def predict(self, X: Rows) -> Array:
        """Each row's class. If the winner has thresholds, that need not be the likeliest one."""
        predicted = self._predictions(X).predicted[:, 0]
        return np.asarray(self.classes_[self._positions[predicted]])

    def predict_proba(self, X: Rows) -> Array:
        """Each row's calibrated probability of each of `classes_`."""
        known = self._predictions(X).probabilities[:, 0]
        probabilities = np.zeros((len(known), len(self.classes_)))
        probabilities[:, self._positions] = known
        return probabilities

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.non_deterministic = self.trials is None or self.time is not None
        return tags

    def _predictions(self, X: Rows) -> Any:
        check_is_fitted(self, "model_")
        # Named columns are found by their names, so their number and order are free.
        if isinstance(checked := _checked(X), np.ndarray) and checked.ndim == 2:
            validate_data(self, checked, reset=False, skip_check_array=True)
        with saving_stems(self.track):
            return self.model_.predict_or_warn(as_frame(X, self._columns))


def _checked(X: Any) -> Any:
    """An array of numbers as scikit-learn checks it, to raise its usual errors. Others as given."""
    if isinstance(X, pd.DataFrame | dict):
        return as_frame(X)
    array = X if hasattr(X, "dtype") else np.asarray(X[:1] if isinstance(X, list) else X)
    if isinstance(X, pd.Series) or array.dtype.kind in "OUST":
        return X
    return check_array(X, dtype=None, ensure_all_finite=False)
