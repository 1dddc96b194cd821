"""Tracing each column that a classifier is given back to a column of the file, or to a term."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pilah.models.features.columns import Columns, Join
from pilah.models.model import Model
from pilah.models.predictors import transformers
from pilah.models.predictors.conversion import plain_form
from pilah.models.predictors.terms import Vocabulary, WeightedTerms
from pilah.models.predictors.words import PreparedTexts, PreparedWords, SharedTexts
from pilah.records import Array
from pilah.text.settings import Preparation


class _GapFlag:
    """The 0/1 column that an imputer appends."""

    def transform(self, X: Array) -> Array:
        return np.isnan(X).astype(float)


@dataclass(frozen=True, eq=False)
class NumberFeature:
    """A number column after the model's own imputer and scalers, none of which reverses order."""

    column: str
    steps: tuple[Any, ...] = ()
    """Their records, cut down to this column."""
    weight: float = 1.0

    def of(self, cells: Any) -> Array:
        """The feature's values for these cells, in the very arithmetic of the model."""
        X = np.array(cells, dtype=float)[:, None]
        with np.errstate(over="ignore"):
            for step in self.steps:
                X = step.transform(X)
        return X[:, 0] * self.weight

    def step(self, kind: type) -> Any | None:
        return next((step for step in self.steps if isinstance(step, kind)), None)

    @property
    def flags_gap(self) -> bool:
        """Whether it says only that the cell is missing."""
        return self.step(_GapFlag) is not None


@dataclass(frozen=True, eq=False)
class CategoryFeature:
    """A category column as one number: an indicator, a code or a target encoding."""

    column: str
    values: dict[str, float]
    """By category. The empty string, for a missing cell, is there only if training had one."""
    unseen: float
    """The value for any other cell."""
    from_labels: bool = False
    """Whether the values were worked out from the training rows' classes."""


@dataclass(frozen=True, eq=False)
class Terms:
    """A run of features, each of which counts one term in the same texts."""

    texts: tuple[str, ...]
    preparation: Preparation | None = None
    vocabulary: Vocabulary | None = None
    scheme: str = "count"
    names: Any = ()
    dropped: int = 0
    """How many more terms a selector had to choose from."""

    @property
    def title(self) -> str:
        return " + ".join(self.texts)

    @property
    def in_pieces(self) -> bool:
        return self.vocabulary is not None and self.vocabulary.unit == "char"


Source = NumberFeature | CategoryFeature | Terms


@dataclass(frozen=True, eq=False)
class Features:
    """What a classifier's columns are, in their order."""

    sources: tuple[Source, ...]

    @cached_property
    def starts(self) -> Array:
        """The first column of each source, and then the number of columns."""
        return np.cumsum([0, *map(_width, self.sources)])

    def at(self, column: int) -> tuple[Source, int]:
        """The source of a column, and the column's place within it."""
        index = int(np.searchsorted(self.starts, column, side="right")) - 1
        return self.sources[index], column - int(self.starts[index])

    def placed(self, kind: type) -> list[tuple[int, Any]]:
        """The sources of one kind, each after its first column."""
        pairs = zip(self.starts.tolist(), self.sources, strict=False)
        return [(start, source) for start, source in pairs if isinstance(source, kind)]


class _UntraceableError(Exception):
    """A step mixes its columns, as an embedding does, or is the user's own."""


def features_of(model: Model, classifier: str) -> Features | None:
    """The columns given to the step with this key, or None if they cannot be traced."""
    steps = {step.key: step for step in model.steps}

    def trace(key: str) -> list[Any]:
        step = steps[key]
        estimator = plain_form(step.estimator) or step.estimator
        if isinstance(estimator, Columns):
            return _taken(estimator)
        fed = [trace(source) for source in step.inputs]
        if isinstance(estimator, Join):
            pairs = zip(fed, estimator.weights, strict=True)
            return [_weighted(source, weight) for branch, weight in pairs for source in branch]
        if not fed:
            raise _UntraceableError
        return _after(estimator, fed[0])

    try:
        return Features(tuple(trace(steps[classifier].inputs[0])))
    except _UntraceableError:
        return None


def _width(source: Source) -> int:
    return len(source.names) if isinstance(source, Terms) else 1


def _taken(step: Columns) -> list[Any]:
    """Sources, except that a category is just its column's name until it has been encoded."""
    if step.role == "text":
        return [Terms(tuple(step.names))]
    return [NumberFeature(name) if step.role == "number" else name for name in step.names]


def _weighted(source: Source, weight: float) -> Source:
    if weight == 1:
        return source
    if isinstance(source, Terms):
        raise _UntraceableError
    if isinstance(source, NumberFeature):
        return replace(source, weight=source.weight * weight)
    values = {name: value * weight for name, value in source.values.items()}
    return replace(source, values=values, unseen=source.unseen * weight)


def _after(step: Any, fed: list[Any]) -> list[Any]:
    """What a step makes of the sources that it is fed."""
    if type(step).__module__.startswith("pilah.models.selection"):
        return _selected(fed, step.support_)
    match step:
        case SharedTexts():
            return fed
        case PreparedTexts() | PreparedWords():
            return [replace(fed[0], preparation=step.preparation)]
        case Vocabulary():
            return [replace(fed[0], vocabulary=step, names=step.get_feature_names_out())]
        case WeightedTerms():
            return [replace(fed[0], scheme=step.scheme, names=fed[0].names[step.terms])]
        case transformers.OneHotEncoding() | transformers.ValueEncoding():
            return [one for i, name in enumerate(fed) for one in _encoded(step, i, name)]
    if not all(isinstance(source, NumberFeature) for source in fed):
        raise _UntraceableError
    through = [replace(f, steps=(*f.steps, _for_column(step, i))) for i, f in enumerate(fed)]
    flagged = step.indicated if isinstance(step, transformers.Imputation) else ()
    return through + [replace(fed[i], steps=(*fed[i].steps, _GapFlag())) for i in flagged]


def _selected(fed: list[Source], support: Array) -> list[Source]:
    kept: list[Source] = []
    for source, own in zip(fed, np.split(support, Features(tuple(fed)).starts[1:-1]), strict=True):
        if isinstance(source, Terms):
            kept.append(replace(source, names=source.names[own], dropped=int((~own).sum())))
        elif own[0]:
            kept.append(source)
    return kept


def _for_column(step: Any, i: int) -> Any:
    """An imputer or a scaler that takes just one of its columns."""
    match step:
        case transformers.Imputation():
            return transformers.Imputation(step.fill[[i]], np.empty(0, dtype=int))
        case transformers.StandardScaling():
            return transformers.StandardScaling(step.mean[[i]], step.scale[[i]])
        case transformers.MinMaxScaling():
            return transformers.MinMaxScaling(step.scale[[i]], step.offset[[i]])
        case transformers.QuantileScaling():
            return transformers.QuantileScaling(step.quantiles[:, [i]], step.shares)
    raise _UntraceableError


def _encoded(step: Any, i: int, column: str) -> list[CategoryFeature]:
    """The features that an encoder makes of one of its columns."""
    names = step.categories[i]
    if isinstance(step, transformers.OneHotEncoding):
        hot = step.outputs[i] == np.unique(step.outputs[i])[:, None]
        table, from_labels = np.c_[hot, np.zeros(len(hot))], False
    else:  # Codes give an unseen category no value, and a target encoding gives it the mean.
        table = step.values[i].T
        from_labels = not np.isnan(table[0, -1])
    return [
        CategoryFeature(column, dict(zip(names, values, strict=True)), unseen, from_labels)
        for *values, unseen in table.tolist()
    ]
