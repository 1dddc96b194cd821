"""The one kind of interval: Agresti and Coull's, for any metric, with a jackknife's error.

A few judged rows can be all right, or all wrong, by luck, and then show no spread at all. So the
interval is centred on the score with pseudo-rows added, as many right as wrong. Its standard error
comes from leaving out one group at a time: a row, a set of twins or a `--group`.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from pilah.evaluation.jackknife import Sample
from pilah.evaluation.metrics import Metric
from pilah.evaluation.metrics.multioutput import PooledMetric
from pilah.records import Array, Interval, Predictions

_Z = 1.96

_RAREST = 10
"""Pseudo-rows are sought in this many of the rarest classes, and in the commonest."""

_PRIOR_GROUPS = 2
"""The assumed design effect weighs as much as the spread seen among this many more groups."""

_PRIOR_FREEDOM = 10
"""Degrees of freedom for Student's t that this assumption adds to the groups' own."""

_LEARNING = 0.25
"""Scales what a refit may gain: one class's standard error, times the root of the holdout's share.

A model learns most from added rows where each class has few, which is where that error is large.
"""


def interval(
    metric: Metric,
    truth: Array,
    predictions: Predictions,
    group_ids: Array,
    against: Predictions | None = None,
    refitted_on: Array | None = None,
) -> Interval:
    """The score, less that of `against` if given, with a 95% interval for its value on new rows.

    Args:
        group_ids: Rows with the same value here are not independent, and are left out together.
        against: A rival's predictions for the same rows.
        refitted_on: The targets of all rows, if the judged ones are a holdout and the model is
            then fitted again on them all. The interval is then for the score of that model.
    """
    sides = (predictions,) if against is None else (predictions, against)
    score = metric(truth, predictions) - (0 if against is None else metric(truth, against))
    if not np.isfinite(score):
        return Interval(score, np.nan, np.nan)
    group_ids = pd.factorize(group_ids)[0]
    sample, positions = Sample.of(metric, truth, sides)
    centre, error = _smoothed(sample, positions, group_ids)
    n_labels = 1 if isinstance(metric, PooledMetric) else truth.shape[1]
    n_scored = max(metric.n_classes, n_labels) if metric.class_index is None else 1
    class_error = error * np.sqrt(n_scored)
    low, high = centre - _Z * error, centre + _Z * error
    if against is None:
        variance, bias = sample.jackknife(positions, group_ids)
        # Pseudo-rows pull the score towards the middle, but one class may really be at an end,
        # never found or never missed. The other classes' noise then still counts on that side.
        margin = min(_Z * np.sqrt(variance), 1.5 * error)
        low, high = min(low, score - margin), max(high, score + margin)
        # Macro-F1 is biased low if classes have few rows. The jackknife overstates that, and
        # grossly so for a user's metric that is a total and not a mean, so it is capped.
        high += np.clip(-bias, 0, class_error / 8)
    if refitted_on is not None:
        high += _LEARNING * class_error * np.sqrt(len(truth) / len(refitted_on))
        low -= _cost_of_unjudged(sample, refitted_on)
    least, most = _limits(sample, score)
    return Interval(score, float(np.clip(low, least, score)), float(np.clip(high, score, most)))


def largest_classes(targets: Array) -> Array:
    """The commonest class code of each label."""
    return np.array([np.bincount(label).argmax() for label in targets.T])


def always(largest: Array, rows: int, n_classes: int) -> Predictions:
    """The predictions of a model that gives every row the same classes."""
    return _confident(np.tile(largest, (rows, 1)), n_classes, doubt=1e-6)


def _smoothed(sample: Sample, positions: Array, group_ids: Array) -> tuple[float, float]:
    """The interval's centre, from the score with pseudo-rows added, and its standard error.

    A lone score gets two that help and two that harm. A difference gets one that favours each
    side, as in Bonett and Price's interval for paired proportions.
    """
    each, effect = 2 // len(sample.sides), _design_effect(sample.truth[positions], group_ids)
    size = round(effect)
    padded = sample.plus(*_pseudo_rows(sample, each, size), size)
    centre = padded.score()
    moves = padded.scores_with_each(np.arange(-2 * each, 0), -size) - centre

    variance, _ = padded.jackknife(positions, group_ids)
    widening = 1.0
    if group_ids.max() + 1 < len(group_ids):
        # A few groups can agree by chance, and a single one shows nothing of how groups differ.
        assumed = effect * padded.jackknife(positions, np.arange(len(group_ids)))[0]
        freedom = (
            len(group_ids) ** 2 / np.sum(np.bincount(group_ids) ** 2.0) - 1
        )  # Kish's count, less one.
        variance += max(assumed - variance, 0) * _PRIOR_GROUPS / (_PRIOR_GROUPS + freedom)
        widening = stdtrit(freedom + _PRIOR_FREEDOM, 0.975) / _Z
    error = widening * np.sqrt(variance + np.nansum(moves**2))
    return centre + _skew(padded, each, centre, error), error


def _skew(padded: Sample, each: int, centre: float, error: float) -> float:
    """How far the metric's curvature moves both ends: F1 falls faster than it rises.

    A parabola is fitted through the scores with only helpful pseudo-rows, both kinds, and only
    harmful ones. It is not followed far beyond those.
    """
    exchanged = np.tile(padded.counts, (2, 1))
    exchanged[:, -2 * each :] *= np.repeat([[2, 0], [0, 2]], each, axis=1)
    helped, harmed = padded.scores(exchanged)
    if not helped > harmed:
        return 0.0
    slope, curvature = (helped - harmed) / 2, (helped + harmed) / 2 - centre
    return curvature * min(_Z * error / slope, 1.5) ** 2


def _design_effect(truth: Array, group_ids: Array) -> float:
    """How many rows are assumed to tell as much as one independent row would.

    For a group with one class throughout, which may be copies of one row, that is all its rows.
    For a group of several classes it is the square root of their number.
    """
    sizes, first = np.bincount(group_ids), np.unique(group_ids, return_index=True)[1]
    mixed = np.bincount(group_ids, (truth != truth[first][group_ids]).any(axis=1)) > 0
    return float(np.where(mixed, np.sqrt(sizes), sizes).mean())


def _pseudo_rows(sample: Sample, each: int, size: int) -> tuple[Array, tuple[Predictions, ...]]:
    """The rows that would help the score most, then those that would harm it most, `each` of both.

    Each candidate is a row of a rare class or of the commonest, which is either answered rightly
    or taken for the other. A rival is right where the model is wrong, and the reverse, unless it
    gives every row the same answer.
    """
    rare, common = _rare_and_common(sample)
    right, wrong = np.vstack([rare, common]), np.vstack([common, rare])
    truth = np.vstack([right, right])
    sides: tuple[Predictions, ...] = (_like(sample, np.vstack([right, wrong])),)
    for rival in sample.sides[1:]:
        answers = rival.predicted if rival.probabilities is None else rival.probabilities
        guesses = (answers == answers[0]).all()
        reverse = _like(sample, np.vstack([wrong, right]))
        sides += (rival[np.zeros(len(truth), dtype=int)] if guesses else reverse,)
    chosen, candidates = [], np.arange(-len(truth), 0)
    for pick in (np.nanargmax, np.nanargmin):
        # One at a time, since a second row may do more in another class than in the first one's.
        tried = sample.plus(truth, sides, 0)
        for _ in range(each):
            chosen.append(candidates[pick(tried.scores_with_each(candidates, size))])
            tried.counts[chosen[-1]] += size
    return truth[chosen], tuple(side[chosen] for side in sides)


def _rare_and_common(sample: Sample) -> tuple[Array, Array]:
    """A row of targets for each rare class or label, and as many of the commonest kind of row."""
    metric, n_labels = sample.metric, sample.truth.shape[1]
    if isinstance(metric, PooledMetric):
        return _rare_and_common_cells(sample, metric)
    if n_labels > 1:
        sizes, examples = sample.counts @ sample.truth, np.eye(n_labels, dtype=int)
        common = np.zeros(n_labels, dtype=int)
    else:
        sizes = np.bincount(sample.truth[:, 0], sample.counts, metric.n_classes)
        examples, common = np.arange(metric.n_classes)[:, None], np.array([sizes.argmax()])
    others = np.flatnonzero((examples != common).any(axis=1))
    # A class that no row has would join a macro average, and widen it however many the rows.
    present = others[sizes[others] > 0]
    chosen = present[np.argsort(sizes[present], kind="stable")[:_RAREST]]
    if metric.class_index in others:
        chosen = np.array([metric.class_index])
    elif not len(chosen):
        chosen = others[:1]
    return examples[chosen], np.tile(common, (len(chosen), 1))


def _rare_and_common_cells(sample: Sample, metric: PooledMetric) -> tuple[Array, Array]:
    """The same where labels have classes of their own: a rare row is unusual in one label."""
    sizes = np.array(
        [np.bincount(c, sample.counts, metric.scope.sizes.max()) for c in sample.truth.T]
    )
    common, scored = sizes.argmax(axis=1), metric.scope.labels
    others = [(i, c) for i in scored for c in range(metric.scope.sizes[i]) if c != common[i]]
    about = [(label, code) for label, code in others if code in metric.codes_in(label)] or others
    present = sorted((cell for cell in about if sizes[cell]), key=sizes.__getitem__)
    labels, codes = np.array(present[:_RAREST] or about[:1]).T
    usual = np.tile(common, (len(labels), 1))
    return np.where(np.arange(len(common)) == labels[:, None], codes[:, None], usual), usual


def _cost_of_unjudged(sample: Sample, targets: Array) -> float:
    """What the score would lose by one missed row of each class that the sample lacks."""
    absent = np.setdiff1d(targets, sample.truth)[:, None]
    if targets.shape[1] > 1 or not len(absent):
        return 0.0
    missed = _like(sample, np.tile(largest_classes(targets), (len(absent), 1)))
    return max(sample.score() - sample.plus(absent, (missed,), 1).score(), 0.0)


def _limits(sample: Sample, score: float) -> tuple[float, float]:
    """The least and the most that the score can be, as far as the metric lets that be known."""
    if sample.metric.formula is not None:
        return (0.0 if len(sample.sides) == 1 else -1.0), 1.0
    if len(sample.sides) > 1:
        return -np.inf, np.inf
    worst, best = _score_if(sample, wrong=True), _score_if(sample, wrong=False)
    # Other mistakes may cost more than those tried, unless the metric is a share.
    is_share = worst == 0 and best == 1 and score >= 0
    return (0.0 if is_share else -np.inf), (best if best >= score else np.inf)


def _score_if(sample: Sample, wrong: bool) -> float:
    """The score of answers that are all wrong, or all right."""
    metric, truth = sample.metric, np.repeat(sample.truth, sample.counts, axis=0)
    sizes = metric.scope.sizes if isinstance(metric, PooledMetric) else np.array(metric.n_classes)
    answers = _confident((truth + wrong) % sizes, sizes.max(), doubt=1e-30)
    try:
        return metric(truth, answers)
    except ZeroDivisionError:  # A user's own formula need not allow for either.
        return np.nan


def _like(sample: Sample, predicted: Array) -> Predictions:
    """These answers, as confident as the model's usually are, and clearly more than a toss-up."""
    chances = sample.sides[0].probabilities
    if chances is None:
        return Predictions(predicted)
    return _confident(predicted, chances.shape[2], min(1 - np.median(chances.max(axis=2)), 0.25))


def _confident(predicted: Array, n_classes: int, doubt: float) -> Predictions:
    chosen = predicted[..., None] == np.arange(n_classes)
    return Predictions(predicted, chosen * (1 - doubt) + doubt / n_classes)
