"""All that a report says about a study, as data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from pilah.evaluation.bounds import SPEED, bounds_among
from pilah.evaluation.metrics import shares_classes, summary
from pilah.evaluation.metrics.multioutput import Scope
from pilah.inspection import diagnosis
from pilah.inspection.diagnosis import CalibrationCurve, ClassCurves, ConfusionMatrix
from pilah.records import (
    Dataset,
    HoldoutResult,
    Interval,
    Predictions,
    Setting,
    StudyDefinition,
    Trial,
)
from pilah.reports.choices import SettingEffect, choices
from pilah.reports.floors import FloorResult, floor_results
from pilah.reports.importances import TrialImportances, trial_importances
from pilah.reports.summaries.labels import label_rows
from pilah.reports.tables.differences import Difference, TrialComparer
from pilah.reports.tables.leaderboard import leading_trials
from pilah.reports.tables.pivot import Pivot, paper_table
from pilah.reports.tables.settings import StudyTrial, settings_of
from pilah.reports.thesis.parts import ThesisParts, thesis_parts
from pilah.search.holdout import holdout_result
from pilah.search.objective import Objective
from pilah.search.storage.artifacts import FinalFit
from pilah.search.study import Study

_LEADERS, _MISTAKES, _MISTAKE_COLUMNS = 15, 15, 6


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
    """A row that the winner got wrong, with the probability that it gave its wrong answer.

    `label` names the label column. `texts` and `values` hold the row's cells by column.
    """

    label: str
    truth: str
    predicted: str
    confidence: float
    texts: dict[str, str]
    values: dict[str, Setting]


@dataclass(frozen=True, eq=False)
class WinnerScores:
    """The winner's metrics, curves and mistakes, on rows that it was not fitted on."""

    source: Literal["holdout", "test", "validation"]
    rows: int
    overall: dict[str, float]
    labels: list[tuple[object, ...]]
    """If labels have classes of their own: each one's name, accuracy and macro-F1."""
    shared: list[ClassScores]
    """If they have classes in common: each of those over all labels, with its cells as `rows`."""
    classes: list[ClassScores]
    confusions: dict[str, ConfusionMatrix]
    """By label, if labels have classes of their own. Otherwise there is one."""
    curves: list[ClassCurves]
    calibration: CalibrationCurve
    mistakes: list[Mistake]


@dataclass(frozen=True, eq=False)
class ReportContents:
    """All that the HTML report shows about a study, as data for its templates and plots."""

    study: StudyDefinition
    rows: int
    trials: list[Trial]
    """All of them, in the order of their numbers."""
    winner: Trial
    members: list[tuple[Trial, float]]
    """The single models behind the winner, heaviest first, with their shares of the weight."""
    verdict: HoldoutResult
    floors: list[FloorResult]
    headline: Interval | None
    """The winner's score on the holdout or the test file, or else in validation.

    None if the verdict withholds it.
    """
    finished: bool
    """Whether the search got as far as its winner's final fit."""
    leaders: list[Difference]
    table: Pivot | None
    choices: list[SettingEffect]
    scores: WinnerScores
    importances: TrialImportances
    resampled: Trial | None
    """The trial whose resampling is shown: the winner's, or else the best that has any."""
    ensemble: Trial | None
    """Likewise, the ensemble whose members are shown."""
    genetic: Trial | None
    thesis: ThesisParts

    @property
    def states(self) -> Counter[str]:
        return Counter(trial.state for trial in self.trials)

    @property
    def failures(self) -> list[tuple[str | None, int]]:
        return Counter(t.reason for t in self.trials if t.state == "failed").most_common(5)

    @property
    def settings(self) -> dict[str, Setting]:
        """The settings of the winner, or of its heaviest member, including the defaults."""
        return settings_of(self.members[0][0])

    @property
    def unbeaten(self) -> list[Trial]:
        """The complete trials than which no other is both better and quicker, slowest first."""
        timed = [t for t in self.trials if t.score is not None and t.rows_per_second]
        front: list[Trial] = []
        for trial in sorted(timed, key=lambda t: (-(t.rows_per_second or 0), *t.rank[2:])):
            if not front or trial.rank[2] < front[-1].rank[2]:
                front.append(trial)
        return front[::-1]

    @property
    def least_speed(self) -> float | None:
        """The study's bound on `rows_per_second`, if it has one."""
        bounds = bounds_among(self.study.require)
        return max((bound.value for bound in bounds if bound.name == SPEED), default=None)

    def members_of(self, trial: Trial) -> list[tuple[Trial, float]]:
        return _members_of(trial, self.trials)


def gather(study: Study, examples: Sequence[int] = ()) -> ReportContents:
    """The contents of the report on a study. Raises InputError if no trial is complete."""
    definition, final = study.definition, study.final()
    trials = sorted(study.trials.values(), key=lambda trial: trial.number)
    ranked = study.complete()
    winner = ranked[0]
    members = [(trial, weight) for trial, weight in _members_of(winner, trials) if weight]
    leaders = [StudyTrial(definition.name, trial) for trial in leading_trials(ranked, _LEADERS)]

    resampled = next((t for t in [*(t for t, _ in members), *ranked] if t.resampled), None)
    thesis = thesis_parts(study, winner, resampled, examples)

    comparer = TrialComparer({definition.name: study})
    verdict = final.verdict if final else holdout_result(study, winner, None)
    headline = verdict.holdout
    if headline is None and not verdict.withheld:
        headline = comparer.interval(leaders[0], definition.metric, winner.score or 0.0)

    importances = trial_importances(study, winner)
    return ReportContents(
        study=definition,
        rows=len(study.dataset),
        trials=trials,
        winner=winner,
        members=members,
        verdict=verdict,
        floors=floor_results(definition, verdict),
        headline=headline,
        finished=final is not None,
        leaders=comparer.differences(leaders, definition.metric),
        table=paper_table(definition, ranked),
        choices=choices(ranked),
        scores=_winner_scores(study, winner, final, importances),
        importances=importances,
        resampled=resampled,
        ensemble=next((trial for trial in ranked if len(trial.members) > 1), None),
        genetic=next((trial for trial in ranked if trial.generations), None),
        thesis=thesis,
    )


def _mistakes(
    dataset: Dataset, predictions: Predictions, importances: TrialImportances
) -> list[Mistake]:
    """The wrong answers given with most confidence, once for each set of twins.

    Of a wide table's columns, the most important are shown.
    """
    schema, truth, predicted = dataset.schema, dataset.targets, predictions.predicted
    effects = importances.by_column
    columns = sorted(schema.names("number", "category"), key=lambda n: -effects.get(n, 0))
    confidence = diagnosis.confidence(predictions)
    wrong = np.argwhere(truth != predicted)
    wrong = wrong[np.argsort(-confidence[truth != predicted], kind="stable")]
    repeated = pd.Index(dataset.twins[wrong[:, 0]]).duplicated()
    found = []
    for row, label in wrong[~repeated][:_MISTAKES]:
        cells = dataset.features.iloc[row]
        cells = cells[cells.notna() & (cells != "")].to_dict()
        texts = {name: cells[name] for name in schema.names("text") if name in cells}
        values = dict([(name, cells[name]) for name in columns if name in cells][:_MISTAKE_COLUMNS])
        true, answer = (schema.classes_of(label)[codes[row, label]] for codes in (truth, predicted))
        probability = float(confidence[row, label])
        found.append(Mistake(schema.labels[label], true, answer, probability, texts, values))
    return found


def _members_of(trial: Trial, trials: Sequence[Trial]) -> list[tuple[Trial, float]]:
    """An ensemble's members with their weights, heaviest first. A single model is its own."""
    weights = dict(zip(trial.members, trial.weights, strict=True)) or {trial.number: 1.0}
    pairs = [(member, weights[member.number]) for member in trials if member.number in weights]
    return sorted(pairs, key=lambda pair: -pair[1])


def _winner_scores(
    study: Study, winner: Trial, final: FinalFit | None, importances: TrialImportances
) -> WinnerScores:
    """On the holdout or the test file if either scored the winner, and otherwise out of fold."""
    if final and final.verdict.holdout and final.predictions and study.held_out is not None:
        source, dataset, predictions = final.verdict.source, study.held_out, final.predictions
    else:
        source, predictions = "validation", Objective(study).predictions(winner.number, True)
        dataset = study.dataset[study.splits.rows[: len(predictions)]]
    schema, truth = dataset.schema, dataset.targets
    scores = summary(truth, predictions, schema)
    curves = diagnosis.curves(truth, predictions, schema)
    areas = {one.name: one.auc for one in curves}

    def scores_of(name: str, rows: int) -> ClassScores:
        precision, recall, f1 = (scores[f"{kind}:{name}"] for kind in ("precision", "recall", "f1"))
        return ClassScores(name, rows, precision, recall, f1, areas.get(name))

    shared = []
    if shares_classes(schema):
        scope = Scope.of(schema, range(len(schema.labels)))
        sizes, holders = scope.counts(truth, truth).actual[0], Counter(scope.numbers.flat)
        for number, name in enumerate(scope.classes):
            if holders[number] > 1:
                together = scores_of(name, int(sizes[number]))
                shared.append(replace(together, name=f"{name}, in all labels"))
    # On the folds, the means that the leaderboard shows, not a second set of pooled figures.
    overall = winner.metrics if source == "validation" else scores
    return WinnerScores(
        source,
        len(dataset),
        {k: value for k, value in overall.items() if ":" not in k and not k.startswith("pooled_")},
        label_rows(schema.labels, scores),
        shared,
        [scores_of(*pair) for pair in dataset.counts.items()],
        diagnosis.confusions(truth, predictions.predicted, schema),
        curves,
        diagnosis.calibration(truth, predictions),
        _mistakes(dataset, predictions, importances),
    )
