"""A linear model's numbers and categories as odds ratios."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse, stats

from pilah.inspection.descriptions.bootstrap import refitted
from pilah.inspection.descriptions.coefficients import coefficients
from pilah.inspection.descriptions.contrasts import Contrast, contrasts_of
from pilah.inspection.descriptions.features import CategoryFeature, NumberFeature
from pilah.inspection.descriptions.reading import TracedClassifier
from pilah.inspection.descriptions.records import MemberDescription, OddsRatio
from pilah.models.head import LOG_FLOOR
from pilah.models.predictors.transformers import MinMaxScaling, QuantileScaling
from pilah.records import Array

_FEWEST_ROWS, _FEWEST_REFITS = 10, 20
_SPARSE_ROWS = 3
_LEVEL = 0.05
_LARGEST_LOG = 700.0

_MEANING = (
    "An odds ratio is the factor by which a change in one column multiplies the odds of a class "
    "against the reference class, while the other columns stay as they are. It describes the "
    f"model, calibration included, down to probabilities of {np.exp(LOG_FLOOR):.4%}. It is no "
    "evidence of a cause."
)
_INTERVALS = (
    "The 95% intervals come from {refits} bootstrap refits, drawing {units}. They are descriptive: "
    "the model was penalised, and its columns, settings and calibration were chosen on these rows "
    "and kept in each refit. A ratio is clear if it differs from 1 by more than chance would among "
    "{tests:,} (Bonferroni)."
)
_STRETCHED = (
    "The calibration pulls this regression's ratios towards 1, so each interval is stretched to "
    "hold that of the ratio before calibration too."
)
_FEW_ROWS = f"A class or a change with fewer than {_FEWEST_ROWS} rows gets no interval."
_FROM_LABELS = (
    "There are no intervals: the categories are encoded by their rows' classes, which a bootstrap "
    "of the classifier would take for evidence."
)
_NO_REFITS = "There are no intervals, because the classifier could not be fitted again."
_SCALER_NOTES = {
    MinMaxScaling: "Beyond a column's range in training, the odds change no further.",
    QuantileScaling: "The model reads numbers by their rank, so each ratio compares two values.",
}


def with_odds_ratios(
    traced: TracedClassifier, member: MemberDescription, n_columns: int
) -> MemberDescription:
    """The member with its odds ratios. It had `n_columns` columns to choose from."""
    if not (contrasts := contrasts_of(traced.features, traced.names)):
        return member
    logs = _LogRatios(traced, contrasts)
    found = logs.of(traced.estimator)
    tests = max(len(contrasts), n_columns) * (len(traced.classes) - 1)
    errors, freedom, notes = _standard_errors(traced, contrasts, logs, tests)
    reach, bar = stats.t.isf([_LEVEL / 2, _LEVEL / 2 / tests], freedom)
    stretch = 1 / min(traced.sharpness, 1) if _is_logistic(traced) else 1
    notes += [_STRETCHED] * bool(stretch > 1 and not np.isnan(errors).all())
    ratios = []
    for code, outcome in enumerate(traced.classes):
        if code == traced.reference or np.isnan(found[code]).any():
            continue
        for i in _strongest_first(contrasts, found[code]):
            log, error, contrast = found[code, i], errors[code, i], contrasts[i]
            against = traced.classes[traced.reference]
            ratio = OddsRatio(outcome, against, contrast.column, contrast.text, _exp(log))
            if not np.isnan(error):
                ends = np.outer([log - reach * error, log + reach * error], [1, stretch])
                low, high = _exp(ends.min()), _exp(ends.max())
                clear = (
                    abs(log) > bar * error and _sparse_p(traced, contrast, code) < _LEVEL / tests
                )
                ratio = replace(ratio, low=low, high=high, clear=bool(clear))
            elif not np.isnan(errors).all():
                ratio = replace(ratio, clear=False)
            ratios.append(ratio)
    numbers = [feature for _, feature in traced.features.placed(NumberFeature)]
    notes += [note for kind, note in _SCALER_NOTES.items() if any(f.step(kind) for f in numbers)]
    return replace(member, notes=(*member.notes, _MEANING, *notes), odds_ratios=tuple(ratios))


def _sparse_p(traced: TracedClassifier, contrast: Contrast, code: int) -> float:
    """Fisher's exact p if next to no rows of one of the two classes show the change, or else 0.

    A category that a class lacks is lacking in every draw, so a bootstrap takes that for certain.
    """
    assert traced.training is not None
    data = traced.training.dataset
    shown = contrast.shown_by(data.features[contrast.column]).to_numpy(int)
    truth = data.targets[:, traced.label]
    table = [np.bincount(shown[truth == own], minlength=2) for own in (code, traced.reference)]
    sparse_cell = min(counts[1] for counts in table) < _SPARSE_ROWS
    return float(stats.fisher_exact(table).pvalue) if sparse_cell else 0.0


def _is_logistic(traced: TracedClassifier) -> bool:
    """Whether the classifier's own coefficients are log odds ratios, before any calibration."""
    if traced.refit is None:
        return False
    step = traced.refit.classifier
    binary = step.maker == "one-against-rest" and len(traced.classes) == 2
    return step.maker == "logistic-regression" or (binary and step.settings["loss"] == "logistic")


class _LogRatios:
    """Works out the contrasts' log odds ratios from a classifier's coefficients."""

    def __init__(self, traced: TracedClassifier, contrasts: list[Contrast]) -> None:
        self._traced = traced
        cells = [(i, *move) for i, one in enumerate(contrasts) for move in one.moves.items()]
        rows, places, moves = map(np.array, zip(*cells, strict=True))
        self._places, columns = np.unique(places, return_inverse=True)
        self._moves = sparse.csr_matrix((moves, (rows, columns)))

    def of(self, estimator: Any) -> Array:
        """As (classes, contrasts)."""
        traced = self._traced
        own = coefficients(estimator, len(traced.classes), self._places)
        return traced.sharpness * (self._moves @ (own - own[traced.reference]).T).T


def _standard_errors(
    traced: TracedClassifier, contrasts: list[Contrast], logs: _LogRatios, tests: int
) -> tuple[Array, int, list[str]]:
    """Each log ratio's bootstrap error or NaN, their degrees of freedom, and notes on them."""
    none = np.full((len(traced.classes), len(contrasts)), np.nan)
    if (training := traced.training) is None:
        return none, 1, []
    if any(feature.from_labels for _, feature in traced.features.placed(CategoryFeature)):
        return none, 1, [_FROM_LABELS]
    draws = np.array([logs.of(one) for one in refitted(traced)] if traced.refit else [])
    groups, data = len(np.unique(training.group_ids)), training.dataset
    if len(draws) < _FEWEST_REFITS or groups < 2:
        return none, 1, [_NO_REFITS]
    with warnings.catch_warnings(action="ignore"):  # Of a class that few draws hold.
        errors = np.nanstd(draws, axis=0, ddof=1) * np.sqrt(groups / (groups - 1))
    # A handful of rows are drawn again and again, so their ratio would seem steady.
    sizes = np.bincount(data.targets[:, traced.label], minlength=len(traced.classes))
    shown = [contrast.shown_by(data.features[contrast.column]).sum() for contrast in contrasts]
    few = np.minimum.outer(sizes.clip(max=sizes[traced.reference]), shown) < _FEWEST_ROWS
    units = f"the {len(data):,} rows"
    if groups < len(data):
        kind = f"by {data.schema.group}" if data.schema.group else "of twins or single rows"
        units = f"the {groups:,} groups {kind}"
    notes = [_INTERVALS.format(refits=len(draws), units=units, tests=tests)]
    notes += [_FEW_ROWS] * bool(np.delete(few, traced.reference, axis=0).any())
    return np.where(few, np.nan, errors), min(groups, len(draws)) - 1, notes


def _strongest_first(contrasts: list[Contrast], logs: Array) -> list[int]:
    """The contrasts' positions, with those of one column together."""
    strengths: dict[str, float] = {}
    for contrast, log in zip(contrasts, logs, strict=True):
        strength = abs(log) * contrast.spread
        strengths[contrast.column] = max(strength, strengths.get(contrast.column, 0.0))
    return sorted(range(len(contrasts)), key=lambda i: -strengths[contrasts[i].column])


def _exp(log: float) -> float:
    return float(np.exp(np.clip(log, -_LARGEST_LOG, _LARGEST_LOG)))
