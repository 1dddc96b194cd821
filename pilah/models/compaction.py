"""Rewriting a model's steps so that it holds and does nothing twice. Its answers stay the same."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from pilah.models.model import FittedStep
from pilah.models.predictors.conversion import plain_form
from pilah.models.predictors.terms import Vocabulary, WeightedTerms
from pilah.models.predictors.words import PreparedTexts, PreparedWords, SharedTexts

_Steps = dict[str, FittedStep]


def as_saved(step: FittedStep) -> FittedStep:
    """The step as a plain record, if it has one. That needs no scikit-learn and no download."""
    estimator = step.estimator
    if hasattr(estimator, "with_own_weights"):
        return replace(step, estimator=estimator.with_own_weights())
    return replace(step, estimator=plain_form(estimator) or estimator)


def compacted(fitted: Iterable[FittedStep]) -> tuple[FittedStep, ...]:
    """The steps as plain records, with only the terms that some classifier is given.

    Preparations share the steps that they begin with, n-grams are counted once for all the lengths
    in use, and the vocabularies of one text have one list of words, which is saved once.
    """
    steps = {s.key: replace(s, estimator=plain_form(s.estimator) or s.estimator) for s in fitted}
    shared: _Steps = {}
    for key in [key for key, step in steps.items() if isinstance(step.estimator, PreparedTexts)]:
        counters = _fed_by(key, steps)
        weighers = [step for counter in counters for step in _fed_by(counter.key, steps)]
        if _all_are(Vocabulary, counters) and _all_are(WeightedTerms, weighers):
            (column,), preparation = steps[key].inputs, steps[key].estimator.preparation
            shared[column] = FittedStep(f"{column}/shared", SharedTexts(), (column,))
            steps[key] = FittedStep(key, PreparedWords(preparation), (shared[column].key,))
            _merge(counters, steps)
            for unit in ("word", "char"):
                _restrict([c for c in _fed_by(key, steps) if c.estimator.unit == unit], steps)
    return tuple(s for key, step in steps.items() for s in (step, shared.get(key)) if s)


def _merge(counters: list[FittedStep], steps: _Steps) -> None:
    """Of counters that differ only in their longest n-grams, keep the first, with the longest."""
    longest_first = sorted(counters, key=lambda counter: -len(counter.estimator.keys))
    firsts: dict[str, str] = {}
    for counter in counters:
        cover = next(c for c in longest_first if c.estimator.covers(counter.estimator))
        first = firsts.setdefault(cover.key, counter.key)
        for step in _fed_by(counter.key, steps):
            steps[step.key] = replace(step, inputs=(first,))
        if first == counter.key:
            steps[first] = replace(counter, estimator=cover.estimator)
        else:
            del steps[counter.key]


def _restrict(counters: list[FittedStep], steps: _Steps) -> None:
    """Drop the terms that no weighting keeps, and give all these counters the same symbols."""
    used = {
        counter: np.concatenate([step.estimator.terms for step in _fed_by(counter.key, steps)])
        for counter in counters
    }
    symbols = {s for counter, terms in used.items() for s in counter.estimator.symbols_of(terms)}
    for counter, terms in used.items():
        vocabulary, moved = counter.estimator.restricted(terms, symbols)
        steps[counter.key] = replace(counter, estimator=vocabulary)
        for step in _fed_by(counter.key, steps):
            kept = moved[step.estimator.terms].astype(np.int32)
            weighting = replace(step.estimator, terms=kept, n_features=vocabulary.width)
            steps[step.key] = replace(step, estimator=weighting)


def _fed_by(key: str, steps: _Steps) -> list[FittedStep]:
    return [step for step in steps.values() if key in step.inputs]


def _all_are(kind: type, steps: list[FittedStep]) -> bool:
    return all(isinstance(step.estimator, kind) for step in steps)
