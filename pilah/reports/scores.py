"""One trial's scores, curves and mistakes, on rows that it was not fitted on."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from pilah.evaluation.metrics import shares_classes, summary
from pilah.evaluation.metrics.counts import ConfusionCounts
from pilah.evaluation.metrics.multioutput import Scope
from pilah.inspection import diagnosis
from pilah.inspection.diagnosis import CalibrationCurve, ClassCurves, ConfusionMatrix
from pilah.records import Dataset, HoldoutResult, Predictions, Setting, Trial
from pilah.reports.languages import _
from pilah.reports.summaries.labels import label_rows
from pilah.search.objective import Objective
from pilah.search.study import Study

_MISTAKES, _MISTAKE_COLUMNS = 15, 6


@dataclass(frozen=True)
class ClassScores:
    """One line of a classification report. `auc` is None if all rows, or none, have the class."""

    name: str
    rows: int
    precision: float
    recall: float
    f1: float
    auc: float | None


@dataclass(frozen=True)
class Mistake:
    """A row that the model got wrong, with the probability that it gave its wrong answer.

    `label` names the label column. `texts` and `values` hold the row's cells by column, with None
    for an empty one.
    """

    label: str
    truth: str
    predicted: str
    confidence: float
    texts: dict[str, str]
    values: dict[str, Setting]
    row: int | None
    """Its number in its file. Studies of earlier releases have none."""
    table: str | None
    """That file or sheet, if several were read."""


@dataclass(frozen=True, eq=False)
class TrialScores:
    """A trial's metrics, curves and mistakes."""

    source: Literal["holdout", "test", "validation"]
    rows: int
    predictions: int
    """More than `rows` if repeated folds predicted a row several times."""
    overall: dict[str, float]
    labels: list[tuple[object, ...]]
    """If labels have classes of their own: each one's name, accuracy and macro-F1."""
    shared: list[ClassScores]
    """If they have classes in common: each of those over all labels, with its cells as `rows`."""
    classes: list[ClassScores]
    averaged: int
    """How many classes or labels a macro average is taken over."""
    confusions: dict[str, ConfusionMatrix]
    """By label, if labels have classes of their own. Otherwise there is one."""
    curves: list[ClassCurves]
    calibration: CalibrationCurve
    mistakes: list[Mistake]

    @property
    def absent(self) -> list[str]:
        """The classes, or the yes-or-no labels, that none of these rows has."""
        return [one.name for one in self.classes if not one.rows]


def trial_scores(
    study: Study,
    trial: Trial,
    verdict: HoldoutResult,
    held: Predictions | None,
    importances: Mapping[str, float],
) -> TrialScores:
    """On the rows that `held` predicts, if the verdict has a score there, or else out of fold.

    The columns with the largest `importances` are those that the mistakes show.
    """
    if verdict.holdout and held and study.held_out is not None:
        source, dataset, predictions = verdict.source, study.held_out, held
        rows = len(dataset)
    else:
        source, predictions = "validation", Objective(study).predictions(trial.number, True)
        positions = study.splits.rows[: len(predictions)]
        dataset, rows = study.dataset[positions], len(np.unique(positions))
    schema, truth = dataset.schema, dataset.targets
    scores = summary(truth, predictions, schema)
    curves = diagnosis.curves(truth, predictions, schema)
    areas = {one.name: one.auc for one in curves}

    def scores_of(name: str, rows: int) -> ClassScores:
        precision, recall, f1 = (scores[f"{kind}:{name}"] for kind in ("precision", "recall", "f1"))
        return ClassScores(name, rows, precision, recall, f1, areas.get(name))

    shared = []
    if schema.multioutput:
        scope = Scope.of(schema, range(len(schema.labels)))
        counts, holders = scope.counts(truth, predictions.predicted), Counter(scope.numbers.flat)
        for number, name in enumerate(scope.classes):
            if shares_classes(schema) and holders[number] > 1:
                together = scores_of(name, int(counts.actual[0, number]))
                shared.append(replace(together, name=_("{name}, in all labels", name=name)))
    else:
        counts = ConfusionCounts.of(truth, predictions.predicted, len(schema.classes))
    occurring = int((counts.actual + counts.predicted > 0).sum())
    # On the folds, the means that the leaderboard shows, not a second set of pooled figures.
    overall = trial.metrics if source == "validation" else scores
    return TrialScores(
        source,
        rows,
        len(dataset),
        {k: value for k, value in overall.items() if ":" not in k and not k.startswith("pooled_")},
        label_rows(schema.labels, scores),
        shared,
        [scores_of(*pair) for pair in dataset.counts.items()],
        len(schema.labels) if schema.multilabel else occurring,
        diagnosis.confusions(truth, predictions.predicted, schema),
        curves,
        diagnosis.calibration(truth, predictions),
        _mistakes(dataset, predictions, importances),
    )


def _mistakes(
    dataset: Dataset, predictions: Predictions, importances: Mapping[str, float]
) -> list[Mistake]:
    """The wrong answers given with most confidence, once for each set of twins.

    Of a wide table, each shows the same most important columns. An empty cell there is shown too,
    since it is often the cause.
    """
    schema, truth, predicted = dataset.schema, dataset.targets, predictions.predicted
    columns = sorted(schema.names("number", "category"), key=lambda n: -importances.get(n, 0))
    confidence = diagnosis.confidence(predictions)
    wrong = np.argwhere(truth != predicted)
    wrong = wrong[np.argsort(-confidence[truth != predicted], kind="stable")]
    repeated = pd.Index(dataset.twins[wrong[:, 0]]).duplicated()
    found = []
    for row, label in wrong[~repeated][:_MISTAKES]:
        cells = dataset.features.iloc[row]
        cells = cells[cells.notna() & (cells != "")].to_dict()
        found.append(
            Mistake(
                schema.labels[label],
                schema.classes_of(label)[truth[row, label]],
                schema.classes_of(label)[predicted[row, label]],
                float(confidence[row, label]),
                {name: cells[name] for name in schema.names("text") if name in cells},
                {name: cells.get(name) for name in columns[:_MISTAKE_COLUMNS]},
                None if dataset.row_numbers is None else int(dataset.row_numbers[row]),
                None if dataset.row_tables is None else dataset.row_tables[row],
            )
        )
    return found
