"""Fitting a tree of steps on a split, remembering outputs so that trials share them."""

import copy
import os
import time
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np
import psutil
from cachetools import LRUCache
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import has_fit_parameter

from pilah.evaluation.splits import Split, rarest_outcomes, subsample
from pilah.models.features.columns import Join, input_for
from pilah.models.features.counting import TermCounter
from pilah.models.features.preparation import TextPreparer
from pilah.models.head import raw_scores
from pilah.models.model import FittedStep
from pilah.models.predictors.rounding import rounded
from pilah.records import Array, Dataset
from pilah.spaces.steps import Candidate, Step
from pilah.text.sequences import Sequences

_LEAST_CACHE, _MOST_CACHE = 100_000_000, 500_000_000
_CACHE_PER_BYTE = 25
_MEMORY_PARTS = 8
"""Shared steps cost most to run again, so they may fill one such part of a core's memory."""
_TREE_NODE_BYTES = 64


@dataclass(frozen=True)
class StepCost:
    """What one step took when it ran."""

    fit_seconds: float
    row_seconds: float
    """The processor time to put one new row through it."""
    shared: bool = False
    """Whether it ran once for all splits."""


@dataclass(frozen=True, eq=False)
class StepOutput:
    """What a step gave on a split. For a classifier, `valid` holds raw scores."""

    key: str
    train: Any
    valid: Any
    y: Array | None
    """The training classes, if resampling changed them."""
    categorical: Array | None
    steps: dict[str, FittedStep]
    costs: dict[str, StepCost]


class Evaluator:
    """Evaluates candidates on one dataset. Its two caches obey one bound each."""

    def __init__(self, dataset: Dataset, seed: int) -> None:
        self.dataset, self.seed = dataset, seed
        self.given: dict[str, tuple[Array, float]] = {}
        """The outputs of costly steps for all rows, and their seconds, by key."""
        size = _CACHE_PER_BYTE * int(dataset.features.memory_usage().sum())
        bound = min(max(size, _LEAST_CACHE), _MOST_CACHE)
        spare = psutil.virtual_memory().total // (_MEMORY_PARTS * (os.cpu_count() or 1))
        self._shared: LRUCache[str, StepOutput] = LRUCache(max(bound, min(size, spare)), _size)
        self._fitted: LRUCache[str, StepOutput] = LRUCache(bound, _size)

    def classify(
        self, candidate: Candidate, split: Split, label: int, final: bool = False
    ) -> StepOutput:
        """Fit the candidate for one label on the split's training rows, and score its others.

        A `final` fit is first rounded, as a saved model holds it.
        """
        split, step = self.sampled(candidate, split), candidate.classifier
        fed = self._output(step.inputs[0], split, label)
        y = self.dataset.targets[split.train, label] if fed.y is None else fed.y
        if y.min() == y.max():
            classifier, seconds = DummyClassifier().fit(fed.train, y), 0.0
        elif step.grows_by is not None:
            classifier, seconds = self._grow(step, fed, y, split, label)
        else:
            classifier = step.build(self.seed)
            _load_compiled(classifier, fed.train)
            _, seconds = _timed(
                classifier.fit, fed.train, y, **self._extras(classifier, fed, split, label)
            )
        if final:
            classifier = rounded(classifier, fed.train) or classifier
        n_classes = self.dataset.schema.n_classes
        scores, scoring = np.empty((0, n_classes), dtype=np.float32), 0.0
        if len(split.valid):
            scores, scoring = _processor_timed(raw_scores, classifier, fed.valid, n_classes)
        cost = StepCost(seconds, scoring / max(len(scores), 1))
        key = _key(step, split, label)
        return _after([fed], key, classifier, cost, train=None, valid=scores, y=fed.y)

    def sampled(self, candidate: Candidate, split: Split) -> Split:
        """The split with only those training rows that the candidate is fitted on."""
        if candidate.sample is None:
            return split
        strata = self.dataset.targets
        if self.dataset.schema.multioutput:
            strata = rarest_outcomes(strata)[:, None]
        return subsample(split, strata, candidate.sample, self.seed)

    def _output(self, step: Step, split: Split, label: int) -> StepOutput:
        if not step.per_split:
            whole = self.shared_output(step)
            train, valid = (_plain(whole.train[rows]) for rows in (split.train, split.valid))
            return replace(whole, train=train, valid=valid)
        key = _key(step, split, label)
        if (known := self._fitted.get(key)) is not None:
            return known
        fed = [self._output(source, split, label) for source in step.inputs]
        output = self._fit(step, key, fed, split, label)
        return _kept(self._fitted, key, output) if step.learns else output

    def shared_output(self, step: Step) -> StepOutput:
        """The output for all rows of a step that learns nothing."""
        if (known := self._shared.get(step.key)) is not None:
            return known
        fed = [self.shared_output(source) for source in step.inputs]
        estimator = step.build(self.seed)
        # Prepared texts stay in the form in which they are counted, unless another step reads them.
        inputs = [o.train if isinstance(estimator, TermCounter) else _plain(o.train) for o in fed]
        X = input_for(estimator, inputs or [self.dataset.features])
        run = estimator.words if isinstance(estimator, TextPreparer) else estimator.fit_transform
        if step.key in self.given:
            rows, seconds = self.given[step.key]
            spent = seconds
        else:
            (rows, spent), seconds = _timed(_processor_timed, run, X)
        cost = StepCost(seconds, spent / len(self.dataset), shared=True)
        output = _after(fed, step.key, estimator, cost, train=rows, valid=None)
        return _kept(self._shared, step.key, output)

    def _fit(
        self, step: Step, key: str, fed: list[StepOutput], split: Split, label: int
    ) -> StepOutput:
        estimator, source = step.build(self.seed), fed[0]
        y = self.dataset.targets[split.train, slice(None) if step.joint else label]
        extras = self._extras(estimator, source, split, label)
        if hasattr(estimator, "fit_resample"):
            (train, y), seconds = _timed(estimator.fit_resample, source.train, y, **extras)
            # A resampler is no part of the model: new rows go straight past it.
            costs = source.costs | {key: StepCost(seconds, 0.0)}
            return replace(source, train=train, y=y, costs=costs)

        X = input_for(estimator, [output.train for output in fed])
        train, seconds = _timed(
            estimator.fit_transform, X, y if step.supervised or step.joint else None, **extras
        )
        valid, applying = train[:0], 0.0
        if len(split.valid):
            valid, applying = _processor_timed(
                estimator.transform, input_for(estimator, [o.valid for o in fed])
            )
        cost = StepCost(seconds, applying / max(len(split.valid), 1))
        mask = np.ones(train.shape[1], bool) if step.categorical else _categorical(estimator, fed)
        return _after(fed, key, estimator, cost, train=train, valid=valid, categorical=mask)

    def _grow(
        self, step: Step, fed: StepOutput, y: Array, split: Split, label: int
    ) -> tuple[Any, float]:
        """A forest, from the trees of one that differs only in size, and any more it needs."""
        assert step.grows_by is not None
        wanted = step.settings[step.grows_by]
        key = _key(step.having(**{step.grows_by: None}), split, label)
        known = self._fitted.get(key)
        forest = known.steps[key].estimator if known else step.build(self.seed)
        seconds = known.costs[key].fit_seconds if known else 0.0
        if len(getattr(forest, "estimators_", ())) < wanted:
            forest.set_params(warm_start=True, **{step.grows_by: wanted})
            seconds += _timed(forest.fit, fed.train, y)[1]
            grown = _after([], key, forest, StepCost(seconds, 0.0), train=None, valid=None)
            _kept(self._fitted, key, grown)
        cut = copy.copy(forest).set_params(warm_start=False, **{step.grows_by: wanted})
        cut.estimators_ = forest.estimators_[:wanted]
        return cut, seconds * wanted / len(forest.estimators_)

    def _extras(self, estimator: Any, fed: StepOutput, split: Split, label: int) -> dict[str, Any]:
        """What the estimator asks to be told about its rows and columns."""
        twins = self.dataset.twins[split.train]
        offered = {"categorical": fed.categorical, "twins": twins, "label": label}
        return {name: v for name, v in offered.items() if has_fit_parameter(estimator, name)}


def _plain(rows: Any) -> Any:
    return np.array(rows.joined(), dtype=object) if isinstance(rows, Sequences) else rows


def _load_compiled(classifier: Any, X: Any) -> None:
    """Import the compiled code that these rows call for, so that it is no part of a fit's time."""
    if hasattr(classifier, "compiled_module") and (module := classifier.compiled_module(X)):
        import_module(module)


def _key(step: Step, split: Split, label: int) -> str:
    return f"{step.key}/{split.name}/{label if step.per_label else ''}"


def step_of(key: str) -> str:
    """The part of a fitted step's key that is the same in every split and for every label."""
    return key.partition("/")[0]


def _processor_timed(function: Any, *arguments: Any) -> tuple[Any, float]:
    """With the thread's processor time, or the clock's if that is too coarse, as on Windows."""
    started = time.thread_time()
    result, seconds = _timed(function, *arguments)
    return result, time.thread_time() - started or seconds


def _timed(function: Any, *arguments: Any, **keywords: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return function(*arguments, **keywords), time.perf_counter() - started


def _after(
    fed: list[StepOutput], key: str, estimator: Any, cost: StepCost, **fields: Any
) -> StepOutput:
    """An output that carries the fitted steps and costs of all that led to it."""
    steps = {k: step for output in fed for k, step in output.steps.items()}
    steps[key] = FittedStep(key, estimator, tuple(output.key for output in fed))
    costs = {k: spent for output in fed for k, spent in output.costs.items()} | {key: cost}
    return StepOutput(key, steps=steps, costs=costs, **{"y": None, "categorical": None} | fields)


def _categorical(estimator: Any, fed: list[StepOutput]) -> Array | None:
    """Which of a join's or a selector's columns are categories."""
    if all(output.categorical is None for output in fed):
        return None
    masks = [
        np.zeros(o.train.shape[1], bool) if o.categorical is None else o.categorical for o in fed
    ]
    if isinstance(estimator, Join):
        return np.concatenate(masks)
    return masks[0][estimator.get_support()] if hasattr(estimator, "get_support") else None


def _kept(cache: LRUCache[str, StepOutput], key: str, output: StepOutput) -> StepOutput:
    if _size(output) <= cache.maxsize:
        cache[key] = output
    return output


def _tree_size(tree: Any) -> int:
    if not hasattr(tree, "tree_"):
        return getattr(tree, "nbytes", 0)
    return tree.tree_.node_count * _TREE_NODE_BYTES + tree.tree_.value.nbytes


def _size(output: StepOutput) -> int:
    estimator = output.steps[output.key].estimator
    size = sum(map(_tree_size, getattr(estimator, "estimators_", ())))
    for matrix in (output.train, output.valid):
        if sparse.issparse(matrix):
            size += matrix.data.nbytes + matrix.indices.nbytes
        elif isinstance(matrix, Sequences):
            size += matrix.codes.nbytes + 70 * len(matrix.symbols)
        elif matrix is not None and matrix.dtype == object and matrix.ndim == 1:
            size += sum(map(len, matrix)) + 60 * len(matrix)
        elif matrix is not None:
            size += matrix.nbytes
    return size + 1000
