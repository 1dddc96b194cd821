"""Describing each member of a model in the way that suits its classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pilah.ensembles.fitting import FittedHeads
from pilah.inspection.descriptions.coefficients import is_linear
from pilah.inspection.descriptions.features import Features, Terms, features_of
from pilah.inspection.descriptions.naming import Names, counted
from pilah.inspection.descriptions.odds import with_odds_ratios
from pilah.inspection.descriptions.reading import TracedClassifier, calibration_only
from pilah.inspection.descriptions.records import MemberDescription
from pilah.inspection.descriptions.training import TrainingRows
from pilah.inspection.descriptions.trees import describe_tree, is_tree
from pilah.inspection.descriptions.words import term_notes, window_of, with_words
from pilah.models.classifiers.bayes import GaussianBayes
from pilah.models.own import OwnClassifier
from pilah.models.predictors import classifiers
from pilah.models.predictors.booster import Booster
from pilah.models.predictors.conversion import plain_form
from pilah.models.predictors.forest import Forest
from pilah.models.predictors.kernel import SupportVectors

_RESHAPED = (
    "A stacked head reshapes this classifier's probabilities, so these are the classifier's own "
    "figures, and the model's answers can differ."
)
_DERIVED = {
    "TextEncoder": "what a language model makes of the whole text",
    "SentenceEmbedder": "sentence embeddings",
    "AspectScores": "the scores of one model of all the labels",
}
"""What a classifier is given, by the class of the step before it."""


def describe_members(
    names: Names, references: Sequence[int], training: TrainingRows | None
) -> Iterator[MemberDescription]:
    """For each label, its members from the heaviest down.

    `references` has, for each label, the code of the class that odds are taken against.
    """
    for label, head in enumerate(names.model.heads):
        weights = FittedHeads((head,)).weights
        for place in np.argsort(np.negative(weights), kind="stable").tolist():
            if weights[place]:
                described = _describe(names, place, label, references[label], training)
                yield replace(described, weight=weights[place])


def _describe(
    names: Names, place: int, label: int, reference: int, training: TrainingRows | None
) -> MemberDescription:
    model = names.model
    member, head = model.members[place], model.heads[label]
    key = member.classifiers[label]
    steps = {step.key: step for step in model.steps}
    estimator = plain_form(steps[key].estimator) or steps[key].estimator
    described = MemberDescription(member.name, model.schema.labels[label], 1.0, "")
    if not (is_tree(estimator) or is_linear(estimator)):
        return replace(described, summary=_summary(estimator))
    if (features := features_of(model, key)) is None:
        kind = "A decision tree" if is_tree(estimator) else "A linear model"
        fed_by = type(steps[steps[key].inputs[0]].estimator).__name__
        inputs = _DERIVED.get(fed_by, "features that are not single columns or words of the file")
        return replace(described, summary=f"{kind} on {inputs}, so it cannot be printed.")
    if model.members[1:] or head.weights.ndim > 1:
        head = calibration_only(head, place)
        described = replace(described, notes=() if model.members[1:] else (_RESHAPED,))
    refit = training.refits.get(place) if training else None
    reference = reference if reference in estimator.classes_ else int(estimator.classes_[0])
    traced = TracedClassifier(
        key, estimator, features, head, label, reference, names, training, refit
    )
    if is_tree(estimator):
        described = describe_tree(traced, described)
    else:
        described = replace(described, summary=_linear_summary(features, member.columns))
        described = with_words(traced, with_odds_ratios(traced, described, len(member.columns)))
    shown = [word.term for word in described.words] + [node.question for node in described.tree]
    notes = (note for _, terms in features.placed(Terms) for note in term_notes(terms, shown))
    windows = dict.fromkeys(window_of(terms) for _, terms in features.placed(Terms))
    summary = described.summary + "".join(windows)
    return replace(described, summary=summary, notes=(*dict.fromkeys((*described.notes, *notes)),))


def _linear_summary(features: Features, offered: Sequence[str]) -> str:
    texts = {name for _, terms in features.placed(Terms) for name in terms.texts}
    terms = sum(len(terms.names) for _, terms in features.placed(Terms))
    used = {source.column for source in features.sources if not isinstance(source, Terms)}
    parts = [counted(terms, "term")] * bool(terms)
    if used:
        table = len(set(offered) - texts)
        of_all = f"{len(used):,} of the " * (len(used) < table)
        parts.append(of_all + counted(table, "column"))
    return f"A linear model of the log-odds, on {' and '.join(parts)}."


def _summary(estimator: Any) -> str:
    """What can be said of a classifier that is too large, or too foreign, to print."""
    match estimator:
        case Forest():
            trees = counted(len(estimator.sizes), "tree")
            return f"The average of {trees}, with {estimator.shares.shape[0]:,} leaves in all."
        case Booster():
            trees = counted(len(estimator.num_leaves), "boosted tree")
            return f"The sum of {trees}, with {int(estimator.num_leaves.sum()):,} leaves in all."
        case SupportVectors():
            rows = counted(int(estimator.n_support.sum()), "training row")
            return f"An SVM that compares a row with {rows}, by the {estimator.kernel} kernel."
        case classifiers.NearestNeighbours():
            rows = counted(len(estimator.codes), "training row")
            return f"A vote among the {estimator.n_neighbors} nearest of {rows}."
        case classifiers.NeuralNetwork():
            weights = sum(layer.size for layer in estimator.weights)
            return f"A neural network with {weights:,} weights."
        case classifiers.ClassPrior():
            return "It gives every row the same answer, because its training rows had one class."
        case OwnClassifier():
            steps = ", ".join(type(step).__name__ for _, step in estimator.estimator.steps)
            return f"Your own pipeline ({steps}), which pilah does not look inside."
        case GaussianBayes():
            return "Naive Bayes, with a normal curve for each number column in each class."
    return f"A {type(estimator).__name__}, which pilah does not look inside."
