"""Metrics by name, and floors on them. Higher is always better."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pilah import cells
from pilah.errors import InputError, unknown
from pilah.evaluation.metrics import scorers
from pilah.evaluation.metrics.counts import OVERALL, PER_CLASS, ConfusionCounts
from pilah.evaluation.metrics.metric import Metric as Metric
from pilah.evaluation.metrics.multioutput import AveragedMetric, PooledMetric, Scope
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
_OF_A_CLASS = (*PER_CLASS, *_OF_ONE_CLASS, "roc_auc")
_EACH = "each"
"""In place of a label's name, as in "f1_macro:each", this asks for the mean over all labels."""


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
    if schema.multioutput:
        return _of_several_labels(name, schema, typed=counts is not None)
    positive_unclear = counts is not None and not second_is_yes(schema)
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


def is_import_path(name: str, schema: Schema | None = None) -> bool:
    """Whether a metric's name is that of a user's own function, which has to be imported."""
    if name.partition(":")[0] in _OF_A_CLASS or (schema and _labels_named(name, schema)):
        return False
    return bool(re.search(r"[.:]", name))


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
    """The usual metrics, then precision, recall and F1 for each class.

    If labels have classes of their own, each also gets its accuracy and macro-F1, and a class that
    several of them have is scored over all their cells as well as in each.
    """
    if not schema.multioutput:
        counts = ConfusionCounts.of(truth, predictions.predicted, len(schema.classes))
        return _overall(counts) | _by_class(counts, schema.outcomes)
    scope = Scope.of(schema, range(len(schema.labels)))
    counts = scope.counts(truth, predictions.predicted)
    scores = _overall(counts) | (_by_class(counts, scope.classes) if shares_classes(schema) else {})
    for i, (label, classes) in enumerate(zip(schema.labels, schema.label_classes, strict=True)):
        own = ConfusionCounts.of(truth[:, [i]], predictions.predicted[:, [i]], len(classes))
        scores |= {f"{k}:{label}": float(OVERALL[k](own)[0]) for k in ("accuracy", "f1_macro")}
        scores |= _by_class(own, [f"{label}={name}" for name in classes])
    return scores


def shares_classes(schema: Schema) -> bool:
    """Whether some class occurs in more than one of the labels that have classes of their own."""
    return schema.multioutput and len(schema.classes) < len(schema.outcomes)


def _overall(counts: ConfusionCounts) -> dict[str, float]:
    return {name: float(OVERALL[name](counts)[0]) for name in _SUMMARY}


def _by_class(counts: ConfusionCounts, names: Sequence[str]) -> dict[str, float]:
    return {
        f"{kind}:{name}": value
        for kind in ("precision", "recall", "f1")
        for name, value in zip(names, PER_CLASS[kind](counts)[0].tolist(), strict=True)
    }


def _of_several_labels(name: str, schema: Schema, typed: bool) -> Metric:
    """The metric of labels that have classes of their own. `typed` is for a user's new name."""
    kind, colon, rest = name.partition(":")
    labels, index = list(range(len(schema.labels))), None
    if named := _labels_named(name, schema):
        own, labels = kind, named
        name = f"{kind}:{_EACH if named[1:] else schema.labels[named[0]]}"
    elif colon and kind in _OF_A_CLASS:
        labels, spelled, class_name = _class_named(rest, schema)
        own, name = f"{kind}:{class_name}", f"{kind}:{spelled}"
        index = _keys(Scope.of(schema, labels).classes).index(cells.label_key(class_name))
    elif colon and kind in OVERALL:
        raise unknown("label", rest, schema.labels)
    elif kind in (*PER_CLASS, *_OF_ONE_CLASS):
        raise InputError(f"Say which class {kind} is for, as in {kind}:{schema.outcomes[0]}.")
    else:
        own = name
    scope = Scope.of(schema, labels)
    size = len(scope.classes)
    if index is not None and kind in PER_CLASS:
        formula = PER_CLASS[kind]
        return PooledMetric(
            name, size, lambda c: formula(c)[:, index], class_index=index, scope=scope
        )
    if own in OVERALL and not named[1:]:
        return PooledMetric(name, size, OVERALL[own], scope=scope)
    parts = [metric_named(own, schema.only(label), {} if typed else None) for label in labels]
    traits = parts[0].needs_probabilities, index, parts[0].source
    return AveragedMetric(name, size, None, None, *traits, scope=scope, parts=parts)


def _labels_named(name: str, schema: Schema) -> list[int]:
    """The positions of the labels that a name such as "f1_macro:price" confines its metric to."""
    kind, _, rest = name.partition(":")
    keys, key = [*map(cells.key, schema.labels)], cells.key(rest)
    if not schema.multioutput or kind in _OF_ONE_CLASS or key not in (*keys, _EACH):
        return []
    if kind not in OVERALL:
        from sklearn.metrics import get_scorer_names

        if kind not in get_scorer_names():
            return []
    return [keys.index(key)] if key in keys else list(range(len(keys)))


def _class_named(text: str, schema: Schema) -> tuple[list[int], str, str]:
    """For LABEL=CLASS or CLASS: the labels that have it, its full spelling, and the class alone."""
    labels, codes = schema.outcome_codes
    classes = [schema.classes_of(label)[code] for label, code in zip(labels, codes, strict=True)]
    key = cells.label_key(text)
    if key in (outcomes := _keys(schema.outcomes)):
        found = outcomes.index(key)
        return [labels[found]], schema.outcomes[found], classes[found]
    holders = [i for i, own in enumerate(_keys(classes)) if own == key]
    if not holders:
        raise unknown("class", text, schema.outcomes)
    return [labels[i] for i in holders], classes[holders[0]], classes[holders[0]]


def _keys(classes: Sequence[str]) -> list[str]:
    return [cells.label_key(name) for name in classes]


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


def second_is_yes(schema: Schema) -> bool:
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
