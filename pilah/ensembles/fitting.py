"""Fitting a head on members' out-of-fold scores, and scoring it on rows it was not fitted on."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, cast

import numpy as np

from pilah.ensembles import thresholds
from pilah.ensembles.calibration import inverse_temperature
from pilah.ensembles.partial import composed, head_folds
from pilah.ensembles.pooling import blend, pool, whole_pool
from pilah.ensembles.selection import SHARED
from pilah.ensembles.stacking import stack
from pilah.evaluation.goal import Goal
from pilah.evaluation.metrics.multioutput import PooledMetric
from pilah.evaluation.splits import Split, Splits
from pilah.models.head import Head, calibrated_log_proba, predict_labels
from pilah.records import Array, Predictions, Setting
from pilah.spaces.assembly import settings_of

MOST_SCORES = 1_500_000
"""A head is fitted on a sample of rows that holds about this many of its members' scores."""

_WHOLE_POOL = "whole pool"
_COMBINERS: dict[str, Callable[..., tuple[Array, Array]]] = {
    "pool": pool,
    "blend": blend,
    "stack": stack,
    _WHOLE_POOL: whole_pool,
}


@dataclass(frozen=True, eq=False)
class OutOfFoldScores:
    """Members' raw scores for rows that they were not fitted on."""

    scores: Array
    """(members, rows, labels, classes), with NaN in the folds that a costly member lacks."""
    blank: Array
    """(members, rows): where all of a member's columns are empty."""
    truth: Array

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(self.scores[:, rows], self.blank[:, rows], self.truth[rows])

    @property
    def missing(self) -> Array:
        """(members, rows)"""
        return np.isnan(self.scores[:, :, 0, 0])

    def among(self, members: Array) -> Self:
        return type(self)(self.scores[members], self.blank[members], self.truth)


@dataclass(frozen=True, eq=False)
class FittedHeads:
    """A fitted head for each label, and the course of the genetic search if there was one."""

    heads: tuple[Head, ...]
    generations: tuple[tuple[float, float], ...] = ()

    @property
    def weights(self) -> tuple[float, ...]:
        """Each member's share of the weight, or of a stack's coefficients, over all labels."""
        sizes = np.sum([np.abs(h.weights).reshape(len(h.scales), -1).sum(1) for h in self.heads], 0)
        return tuple((sizes / sizes.sum() if sizes.any() else sizes + 1 / len(sizes)).tolist())

    def predict_with_proba(self, scores: Array, blank: Array) -> Predictions:
        return predict_labels(self.heads, scores, blank)


def cross_fit(
    params: Mapping[str, Setting], oof: OutOfFoldScores, splits: Splits, goal: Goal, seed: int
) -> Predictions:
    """Predictions for the scored rows, each from a head that was fitted on other rows.

    If a member has scores for the first folds only, so has the result.
    """
    covered = min(len(splits.rows), int((~oof.missing).sum(axis=1).min()))
    predicted = np.empty(oof.truth[:covered].shape, dtype=np.int64)
    probabilities = np.empty((covered, *oof.scores.shape[2:]))
    folds: Iterable[Split] = splits.head_folds
    if oof.missing.any():
        folds = head_folds(splits, covered)
    for fold in folds:
        heads, own = fit_heads(params, oof[fold.train], goal, seed), oof[fold.valid]
        answers = heads.predict_with_proba(own.scores, own.blank)
        predicted[fold.valid], probabilities[fold.valid] = answers.predicted, answers.probabilities
    return Predictions(predicted, probabilities)


def fit_heads(
    params: Mapping[str, Setting], oof: OutOfFoldScores, goal: Goal, seed: int
) -> FittedHeads:
    """A head for each label, of the kind that a trial's settings name; by default, temperature."""
    if params.get(SHARED):
        return _one_for_all_labels(params, oof, goal, seed)
    if oof.missing.any():
        return _with_costly_members(params, oof, goal, seed)
    if oof.scores.size > MOST_SCORES:
        rows = len(oof.truth) * MOST_SCORES // oof.scores.size
        oof = oof[np.random.default_rng(seed).choice(len(oof.truth), rows, replace=False)]
    kind = str(params.get("head", "temperature"))
    fitter = _Fitter(kind, settings_of(kind, params), oof, goal, seed)
    heads = tuple(fitter.fit(label) for label in range(oof.truth.shape[1]))
    return FittedHeads(heads, fitter.generations)


def _with_costly_members(
    params: Mapping[str, Setting], oof: OutOfFoldScores, goal: Goal, seed: int
) -> FittedHeads:
    """Heads in the two stages that `pilah.ensembles.partial` describes."""
    costly, covered = oof.missing.sum(axis=1) > 0, oof[oof.missing.sum(axis=0) == 0]
    if costly.all():
        return _fitted_or_even(params, covered, goal, seed)
    kind = str(params["head"])
    inner = fit_heads({**params, f"{kind}.thresholds": "none"}, oof.among(~costly), goal, seed)
    cheap, rest = covered.among(~costly), covered.among(costly)
    proba = cast(Array, inner.predict_with_proba(cheap.scores, cheap.blank).probabilities)
    both = OutOfFoldScores(
        np.r_[np.log(proba.clip(min=1e-300))[None], rest.scores],
        np.r_[cheap.blank.all(axis=0, keepdims=True), rest.blank],
        covered.truth,
    )
    kept = {k: v for k, v in settings_of(kind, params).items() if k in ("thresholds", "margin")}
    pooled = {"head": _WHOLE_POOL} | {f"{_WHOLE_POOL}.{key}": value for key, value in kept.items()}
    outer = _fitted_or_even(pooled, both, goal, seed)
    pairs = zip(inner.heads, outer.heads, strict=True)
    return replace(inner, heads=tuple(composed(*pair, costly) for pair in pairs))


def _fitted_or_even(
    params: Mapping[str, Setting], oof: OutOfFoldScores, goal: Goal, seed: int
) -> FittedHeads:
    """A fold that is all one group leaves no rows to fit on, and takes even weights."""
    if len(oof.truth):
        return fit_heads(params, oof, goal, seed)
    ones, labels = np.ones(len(oof.scores)), range(oof.truth.shape[1])
    biases = (np.zeros(len(goal.schema.classes_of(label))) for label in labels)
    return FittedHeads(tuple(Head(ones, ones / len(ones), zeros, zeros) for zeros in biases))


def _one_for_all_labels(
    params: Mapping[str, Setting], oof: OutOfFoldScores, goal: Goal, seed: int
) -> FittedHeads:
    """One head, fitted on the cells of labels with the same classes as if they were one label's.

    A class with a handful of rows in each label has enough in all of them to weigh members by.
    """
    n_members, _, n_labels, n_classes = oof.scores.shape
    cells = OutOfFoldScores(
        oof.scores.reshape(n_members, -1, 1, n_classes),
        np.repeat(oof.blank, n_labels, axis=1),
        oof.truth.reshape(-1, 1),
    )
    alone = Goal.of(goal.metric.name, (), goal.schema.only(0))
    fitted = fit_heads({**params, SHARED: False}, cells, alone, seed)
    return replace(fitted, heads=fitted.heads * n_labels)


class _Fitter:
    """Fits the heads of several labels in turn, each given the latest answers for the others."""

    def __init__(
        self, kind: str, settings: dict[str, Any], oof: OutOfFoldScores, goal: Goal, seed: int
    ) -> None:
        self.kind, self.settings, self.oof, self.goal, self.seed = kind, settings, oof, goal, seed
        self.thresholds = settings.pop("thresholds", "none")
        self.margin = settings.pop("margin", 0.0)
        self.predicted = oof.scores[0].argmax(axis=2)
        self.generations: tuple[tuple[float, float], ...] = ()

    def fit(self, label: int) -> Head:
        n_classes = len(self.goal.schema.classes_of(label))
        scores, blank = self.oof.scores[:, :, label, :n_classes], self.oof.blank
        truth, fitness = self.oof.truth[:, label], partial(self.fitness, label)
        scales = np.array([inverse_temperature(member, truth) for member in scores])
        weights, bias = self.combine(calibrated_log_proba(scores, scales, blank), truth, fitness)
        head = Head(scales, weights, bias, np.zeros_like(bias))
        if self.thresholds != "none":
            logs = head.log_probabilities(scores, blank)
            offsets = thresholds.by_prior(logs, truth, fitness)
            if self.thresholds == "classes":
                offsets = thresholds.by_class(logs, offsets, self.tuned_classes(label), fitness)
            head = replace(head, offsets=offsets)
        self.predicted[:, label] = head.predict_with_proba(scores, blank)[0]
        return head

    def combine(
        self, logs: Array, truth: Array, fitness: thresholds.Fitness
    ) -> tuple[Array, Array]:
        no_bias = np.zeros(logs.shape[2])
        if self.kind == "temperature":
            return np.ones(1), no_bias
        if self.kind != "genetic":
            return _COMBINERS[self.kind](logs, truth, **self.settings)
        from pilah.ensembles.genetic import GeneticSettings, evolve

        def of_weights(population: Array) -> Array:
            return fitness(np.tensordot(population, logs, 1).argmax(axis=2))

        settings = GeneticSettings(**self.settings)
        weights, self.generations = evolve(of_weights, len(logs), settings, self.seed)
        weights = weights if weights.any() else np.ones(len(logs))
        # The goal fixes only the weights' ratios, so their size is free to calibrate.
        sharpness = inverse_temperature(np.tensordot(weights, logs, 1), truth)
        return weights * sharpness, no_bias

    def fitness(self, label: int, predicted: Array) -> Array:
        sets = np.repeat(self.predicted[None], len(predicted), axis=0)
        sets[:, :, label] = predicted
        return self.goal.fitness(self.oof.truth, sets, self.margin)

    def tuned_classes(self, label: int) -> list[int]:
        """The classes that floors name, or all of them if some floor or the goal names none."""
        named = [floor.metric.class_index for floor in self.goal.floors]
        if self.goal.schema.multilabel:
            return [1]
        if self.goal.schema.multioutput:
            metrics = [floor.metric for floor in self.goal.floors] or [self.goal.metric]
            about = (m.codes_in(label) for m in metrics if isinstance(m, PooledMetric))
            return list(dict.fromkeys(code for codes in about for code in codes))
        if named and None not in named:
            return [outcome for outcome in dict.fromkeys(named) if outcome is not None]
        return list(range(len(self.goal.schema.classes)))
