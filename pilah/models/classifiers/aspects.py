"""One linear model for several labels that share their classes, as the aspects of a review do."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression

from pilah.models.classifiers.linear import OneAgainstRest, log_count_ratios
from pilah.models.classifiers.margins import MarginClassifier
from pilah.models.predictors.aspects import AspectScores, evidence
from pilah.records import Array

_INNER_FOLDS = 4
_AMPLE_ROWS = 1_000
"""Once so many rows have out-of-fold margins, the other inner folds are not fitted."""
_LABEL_BIAS = 0.3
"""The size of the column that tells a cell's label, beside rows of about unit length."""
_CERTAIN = 12.0
"""The margin of a question to which all training rows gave one answer."""


class AspectModel(TransformerMixin, BaseEstimator):
    """Learns for each label whether a row mentions it, and for all labels at once what it says.

    A label is mentioned unless it has the class that is commonest over all labels, such as
    "neutral". The other classes are opinions. A label may have only a few rows of "negative", but
    the words that mean it are much the same for all labels. So each opinion has one logistic
    regression, fitted on every mentioned cell, in which a label has weights of its own beside the
    shared ones (Daumé, 2007). `own` scales those: at 0, all weights are shared.

    A row that mentions no other label is likelier to mention this one. How much likelier is learnt
    from out-of-fold margins.

    `y` has a column of class codes for each label, and `classes` names each label's codes. `bayes`
    is as in `OneAgainstRest`. The output has a column for each label and class, which
    `OneLabel` picks from.
    """

    def __init__(
        self,
        classes: Sequence[Sequence[str]] = (),
        C: float = 1.0,
        bayes: float = 1.0,
        own: float = 0.5,
        random_state: int | None = None,
    ) -> None:
        self.classes = classes
        self.C = C
        self.bayes = bayes
        self.own = own
        self.random_state = random_state

    def fit(self, X: Any, y: Array, twins: Array | None = None) -> Self:
        """Rows with the same value in `twins` stay in one inner fold."""
        X, labels = sparse.csr_matrix(X, dtype=np.float64), np.arange(y.shape[1])
        numbers = self._class_numbers()
        cells = numbers[labels, y]
        present = np.zeros(numbers.shape, dtype=bool)
        present[labels, y] = True
        sizes = np.bincount(cells.ravel(), minlength=numbers.max() + 1)
        silent = np.where(present, sizes[numbers], -1).argmax(axis=1)
        opinions, mentioned = (
            present & (np.arange(len(present.T)) != silent[:, None]),
            y != silent,
        )

        fits = [self._binary(X, chosen, self.bayes) for chosen in mentioned.T]
        fits += self._opinions(X, np.where(mentioned, cells, -1), np.where(opinions, numbers, -1))
        # Half precision moves a margin by a thousandth, and halves the saved model.
        weights = np.column_stack([own for own, _ in fits]).astype(np.float16).astype(np.float32)
        intercepts = np.array([intercept for _, intercept in fits])
        corrections = self._corrections(X, mentioned, twins)
        self.scores_ = AspectScores(weights, intercepts, corrections, silent, opinions)
        return self

    def transform(self, X: Any) -> Array:
        return self.scores_.transform(X)

    def _class_numbers(self) -> Array:
        """For each label and code, a number that classes of the same name share, or else -1."""
        known: dict[str, int] = {}
        numbers = np.full((len(self.classes), max(map(len, self.classes))), -1)
        for label, names in enumerate(self.classes):
            numbers[label, : len(names)] = [known.setdefault(name, len(known)) for name in names]
        return numbers

    def _binary(self, X: Any, chosen: Array, bayes: float) -> tuple[Array, float]:
        """The weights and the intercept that tell the chosen rows from the others."""
        if chosen.all() or not chosen.any():
            return np.zeros(X.shape[1]), _CERTAIN if chosen.any() else -_CERTAIN
        model = OneAgainstRest("logistic", self.C, "balanced", bayes, self.random_state)
        return model.fit(X, chosen).coef_[0], model.intercept_[0]

    def _opinions(self, X: Any, cells: Array, opinions: Array) -> list[tuple[Array, float]]:
        """The weights and intercept of each label's opinions. -1 marks what is no opinion."""
        found: dict[tuple[Any, Any], tuple[Array, float]] = {}
        contested = (opinions >= 0).sum(axis=1) > 1
        for number in np.unique(opinions[contested][opinions[contested] >= 0]):
            holders = contested & (opinions == number).any(axis=1)
            rows, labels = np.nonzero((cells >= 0) & holders)
            shared = self._shared(X[rows], labels, cells[rows, labels] == number)
            found |= {(label, number): fit for label, fit in shared.items()}
        lone = np.zeros(X.shape[1]), 0.0
        pairs = zip(np.nonzero(opinions >= 0)[0], opinions[opinions >= 0], strict=True)
        return [found.get(pair, lone) for pair in pairs]

    def _shared(self, X: Any, labels: Array, chosen: Array) -> dict[int, tuple[Array, float]]:
        """By label, the weights and intercept from one fit on cells, which are X's rows."""
        present = np.unique(labels).tolist()
        scale = self._scale(X, chosen)
        # A word that is good for one label and bad for another says nothing over all their cells.
        scales = [self.own * self._scale(X[labels == k], chosen[labels == k]) for k in present]
        owners = np.repeat(np.searchsorted(present, labels), np.diff(X.indptr))
        # Each label gets a copy of only those columns that its cells use.
        used, columns = np.unique(owners * np.int64(X.shape[1]) + X.indices, return_inverse=True)
        factors = np.concatenate(scales)[used]
        blocks = [
            X.multiply(scale),
            sparse.csr_matrix(
                (X.data * factors[columns], columns, X.indptr), (len(labels), len(used))
            ),
            _LABEL_BIAS * sparse.identity(len(self.classes), format="csr")[labels],
        ]
        fitted, intercept = self._binary(sparse.hstack(blocks, "csr"), chosen, 0.0)
        common, particular, biases = np.split(fitted, np.cumsum([X.shape[1], len(used)]))
        weights = np.tile(common * scale, (len(present), 1))
        weights.flat[used] += particular * factors
        pairs = zip(present, weights, strict=True)
        return {label: (own, intercept + _LABEL_BIAS * biases[label]) for label, own in pairs}

    def _scale(self, X: Any, chosen: Array) -> Array:
        return np.abs(log_count_ratios(X, chosen)) ** self.bayes

    def _corrections(self, X: Any, mentioned: Array, twins: Array | None) -> Array:
        """For each label, the coefficients on its `evidence`."""
        origins = np.arange(len(mentioned)) if twins is None else np.unique(twins, False, True)[1]
        folds, margins = origins % _INNER_FOLDS, np.zeros(mentioned.shape)
        for fold in np.unique(folds):
            done = folds <= fold
            train, valid = X[folds != fold], X[folds == fold]
            for label, chosen in enumerate(mentioned[folds != fold].T):
                weights, intercept = self._binary(train, chosen, self.bayes)
                margins[folds == fold, label] = valid @ weights + intercept
            if done.sum() >= _AMPLE_ROWS:
                break
        corrections = np.tile([1.0, 0.0, 0.0], (mentioned.shape[1], 1))
        for label, given in enumerate(evidence(margins[done]).swapaxes(0, 1)):
            chosen = mentioned[done, label]
            if min(chosen.sum(), (~chosen).sum()) >= _INNER_FOLDS:
                model = LogisticRegression().fit(given[:, :2], chosen)
                # Half way to equal priors, since a mention's chance is shared among its opinions.
                lift = np.log((~chosen).sum() / chosen.sum()) / 2
                corrections[label] = *model.coef_[0], model.intercept_[0] + lift
        return corrections


class OneLabel(MarginClassifier):
    """Takes one label's scores from the columns of a model of all labels, `n_classes` for each."""

    def __init__(self, n_classes: int = 2) -> None:
        self.n_classes = n_classes

    def fit(self, X: Any, y: Array, label: int = 0) -> Self:
        X, y = self._training_rows(X, y)
        picks = np.eye(self.n_classes, X.shape[1], label * self.n_classes)[self.classes_]
        self.coef_ = picks[1:] - picks[:1] if len(picks) == 2 else picks
        self.intercept_ = np.zeros(len(self.coef_))
        return self

    def _margins(self, X: Any) -> Array:
        return X @ self.coef_.T
