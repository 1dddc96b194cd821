"""Metrics by name, and floors on them. Higher is always better."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pilah.errors import InputError, unknown
from pilah.evaluation.metrics import scorers
from pilah.evaluation.metrics.areas import macro_areas
from pilah.evaluation.metrics.counts import OVERALL, PER_CLASS, ConfusionCounts, Formula
from pilah.models.sklearn_private import ScorerParts, is_scorer, scorer_parts
from pilah.records import Array, Predictions, Schema
from pilah.spaces.importing import imported, source_hash

_SUMMARY = (
    "accuracy",
    "balanced_accuracy",
    "f1_macro",
    "f1_weighted",
    "precision_macro",
    "recall_macro",
)
_YES = ("1", "true", "yes", "ya")
_OF_ONE_CLASS = (
    "average_precision",
    "jaccard",
    "positive_likelihood_ratio",
    "neg_negative_likelihood_ratio",
)
"""scikit-learn's scorers whose value depends on which of two classes counts as positive."""


@dataclass(frozen=True, eq=False)
class Metric:
    """A named score of predictions, for which higher is better. Get one from `metric_named`.

    It has a `formula` if it follows from confusion counts, so that many sets of predictions can be
    scored at once. Any other metric has a `function` of the true classes and the predictions.
    """

    name: str
    n_classes: int
    formula: Formula | None = None
    function: scorers.ScoreFunction | None = None
    needs_probabilities: bool = False
    class_index: int | None = None
    """The index of the one class or label that it scores, or None if it scores them all."""
    source: str | None = None
    """For a user's own metric, a hash that changes whenever its scores might."""

    def __call__(self, truth: Array, predictions: Predictions) -> float:
        """The score, or NaN if the rows lack the class that it is about."""
        if self.class_index is not None:
            own = has_class(truth, self.class_index)
            if not (~own if self.name.partition(":")[0] == "specificity" else own).any():
                return np.nan
        if self.function is None:
            return float(self.of_sets(truth, predictions.predicted[None])[0])
        with warnings.catch_warnings(action="ignore"):
            return float(self.function(truth, predictions))

    def joined_folds(self, truth: Array, folds: Sequence[slice]) -> tuple[slice, ...]:
        """The folds to average this metric over, given as consecutive slices of `truth`.

        A fold that lacks a class which the metric needs is joined to its neighbour. Scored alone
        it would count as zero, and if it were left out, so would its false alarms be.
        """
        if self.name == "accuracy" or self.name.endswith("_micro"):
            return tuple(folds)
        codes = truth if self.class_index is None else has_class(truth, self.class_index)[:, None]
        codes = codes[:, np.ptp(codes.astype(int), axis=0) > 0]
        edges = [0]
        for fold in folds:
            rows = codes[edges[-1] : fold.stop]
            if (rows != rows[0]).any(axis=0).all():
                edges.append(fold.stop)
        starts = edges[:-1]
        return tuple(map(slice, starts, [*starts[1:], folds[-1].stop]))

    def of_sets(self, truth: Array, predicted: Array) -> Array:
        """The score of each set of predicted classes, given as (sets, rows, labels)."""
        if self.formula is None:
            return np.array([self(truth, Predictions(one)) for one in predicted])
        return self.formula(ConfusionCounts.of(truth, predicted, self.n_classes))

    def of_resamples(self, truth: Array, predictions: Predictions, weights: Array) -> Array:
        """The score of each resample, given as (resamples, times that each row was drawn)."""
        if self.name in ("roc_auc", "roc_auc_ovr"):
            return macro_areas(truth, predictions, weights)
        if self.formula is None:
            drawn = (np.repeat(np.arange(len(truth)), times) for times in weights)
            return np.array([self(truth[rows], predictions[rows]) for rows in drawn])
        confusion = ConfusionCounts.of(truth, predictions.predicted, self.n_classes, weights)
        return self.formula(confusion)


@dataclass(frozen=True, eq=False)
class Floor:
    """The least value that a metric may have, as in `--require "recall:ill>=0.9"`."""

    metric: Metric
    value: float

    @property
    def text(self) -> str:
        return f"{self.metric.name}>={self.value:g}"


def metric_named(name: str, schema: Schema, counts: Mapping[str, int] | None = None) -> Metric:
    """The metric of this name. Raises InputError if it cannot score this label.

    Give `counts`, the rows of each class, with a name that a user has just typed. If that name
    leaves open which of two classes is positive, the rarer one is, and the metric's name says so.
    Without `counts` the name is one that a study stored, and the second class is positive.
    """
    name, n_classes = name.strip(), len(schema.classes)
    positive_unclear = counts is not None and not _second_is_yes(schema)
    if counts and positive_unclear and name in _OF_ONE_CLASS and n_classes == 2:
        name += f":{min(schema.classes, key=counts.__getitem__)}"
    kind, colon, class_name = name.partition(":")
    if name in OVERALL:
        return Metric(name, n_classes, OVERALL[name])
    if kind in PER_CLASS:
        index = _class_index(class_name, schema) if colon else _positive(kind, schema)
        spelled = f"{kind}:{schema.outcomes[index]}" if colon else kind
        formula = PER_CLASS[kind]
        return Metric(spelled, n_classes, lambda c: formula(c)[:, index], class_index=index)
    if colon and kind in (*_OF_ONE_CLASS, "roc_auc"):
        return _of_one_class(kind, _class_index(class_name, schema), schema)
    if is_import_path(name):
        return _users_metric(name, schema, positive_unclear)
    cure = "Choose another, such as f1_macro or roc_auc_ovr."
    return _checked(_sklearn_metric(name, schema), schema, cure)


def is_import_path(name: str) -> bool:
    """Whether a metric's name is that of a user's own function, which has to be imported."""
    of_a_class = name.partition(":")[0] in (*PER_CLASS, *_OF_ONE_CLASS, "roc_auc")
    return not of_a_class and bool(re.search(r"[.:]", name))


def floor_named(text: str, schema: Schema, counts: Mapping[str, int] | None = None) -> Floor:
    match = re.fullmatch(r"(.+?)\s*(?:>=|≥)\s*(-?\d*[.,]?\d+)\s*(%?)\s*", text)
    if match is None:
        raise InputError(f'Write --require {text!r} as METRIC>=VALUE, in quotes: "recall:A>=0.9".')
    value = float(match[2].replace(",", ".") + ("e-2" if match[3] else ""))
    floor = Floor(metric_named(match[1], schema, counts), value)
    if floor.metric.formula is not None and not 0 <= floor.value <= 1:
        raise InputError(
            f"No model can meet {text!r}. Give a share between 0 and 1, as 0.9 or 90%."
        )
    return floor


def summary(truth: Array, predictions: Predictions, schema: Schema) -> dict[str, float]:
    """The usual metrics, then precision, recall and F1 for each class."""
    counts = ConfusionCounts.of(truth, predictions.predicted, len(schema.classes))
    scores = {name: float(OVERALL[name](counts)[0]) for name in _SUMMARY}
    for kind in ("precision", "recall", "f1"):
        values = PER_CLASS[kind](counts)[0].tolist()
        scores |= {f"{kind}:{name}": v for name, v in zip(schema.outcomes, values, strict=True)}
    return scores


def has_class(truth: Array, index: int) -> Array:
    """Whether each row is of this class, or has this label if there are several."""
    return truth[:, index] == 1 if truth.shape[1] > 1 else truth[:, 0] == index


def _class_index(name: str, schema: Schema) -> int:
    folded = [one.casefold() for one in schema.outcomes]
    if name.strip().casefold() not in folded:
        raise unknown("label" if schema.multilabel else "class", name, schema.outcomes)
    return folded.index(name.strip().casefold())


def _positive(metric: str, schema: Schema) -> int:
    """The class that a metric for two classes speaks of, where that is beyond doubt."""
    positives = [i for i, name in enumerate(schema.outcomes) if name.casefold() in _YES]
    if len(schema.outcomes) != 2 or len(positives) != 1:
        raise InputError(
            f"Say which class {metric} is for, as in {metric}:{schema.outcomes[0]}, "
            f"or average over them with {metric}_macro."
        )
    return positives[0]


def _second_is_yes(schema: Schema) -> bool:
    """Whether code 1 plainly means yes, as scikit-learn's default `pos_label=1` assumes."""
    return schema.multilabel or (len(schema.classes) == 2 and schema.classes[1].casefold() in _YES)


def _users_metric(path: str, schema: Schema, positive_unclear: bool) -> Metric:
    """A function of the true and the predicted labels, or a scikit-learn scorer."""
    function = imported(path)
    scorer = scorer_parts(function) if is_scorer(function) else None
    source = source_hash(path, scorer.function if scorer else function)
    codes = np.arange(len(schema.classes))
    labels = codes if schema.multilabel else np.array(schema.values)
    cure = f"It is given the labels as the file has them, such as {labels.tolist()[0]!r}."

    def on_labels(truth: Array, predictions: Predictions) -> float:
        pair = truth, predictions.predicted
        return function(*(part if schema.multilabel else labels[part[:, 0]] for part in pair))

    if scorer is None:
        return _checked(Metric(path, len(codes), function=on_labels, source=source), schema, cure)
    cure += " If it scores one class, name that class in its pos_label."
    if labels.tolist() != codes.tolist():
        try:
            metric = _from_scorer(path, scorer, labels, schema)
            return _checked(replace(metric, source=f"{source} on labels"), schema, cure)
        except InputError:
            # The default pos_label=1 plainly means yes, and stored studies may have scored codes.
            if positive_unclear:
                raise
    metric = _from_scorer(path, scorer, codes, schema)
    return _checked(replace(metric, source=source), schema, cure)


def _sklearn_metric(name: str, schema: Schema) -> Metric:
    from sklearn.metrics import get_scorer, get_scorer_names

    if name not in get_scorer_names():
        raise unknown("metric", name, dict.fromkeys([*OVERALL, *get_scorer_names()]))
    return _from_scorer(
        name, scorer_parts(get_scorer(name)), np.arange(len(schema.classes)), schema
    )


def _of_one_class(kind: str, index: int, schema: Schema) -> Metric:
    from sklearn.metrics import get_scorer

    scorer = scorer_parts(get_scorer(kind))
    return Metric(
        f"{kind}:{schema.outcomes[index]}",
        len(schema.classes),
        function=scorers.against_the_rest(scorer, index),
        needs_probabilities=scorer.takes_probabilities,
        class_index=index,
    )


def _from_scorer(name: str, scorer: ScorerParts, labels: Array, schema: Schema) -> Metric:
    return Metric(
        name,
        len(labels),
        function=scorers.on_predictions(scorer, labels),
        needs_probabilities=scorer.takes_probabilities,
        class_index=None if schema.multilabel else scorers.positive_class(scorer, labels),
    )


def _checked(metric: Metric, schema: Schema, cure: str) -> Metric:
    """The metric, after a test on made-up predictions. A failure raises an InputError."""
    n_classes = metric.n_classes
    codes = np.tile(np.arange(n_classes)[:, None], (2, len(schema.labels)))
    try:
        metric(codes, Predictions(codes, np.eye(n_classes)[codes] * 0.9 + 0.1 / n_classes))
    except Exception as error:
        raise InputError(
            f"The metric {metric.name!r} cannot score a label with {n_classes} classes "
            f"({error}). {cure}"
        ) from error
    return metric
