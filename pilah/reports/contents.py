"""All that a report says about a study, as data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pilah.evaluation.metrics import summary
from pilah.inspection import diagnosis
from pilah.inspection.diagnosis import Calibration, Confusion, Curves
from pilah.inspection.importances import FeatureImportance, telling_columns, telling_words
from pilah.records import (
    Array,
    Dataset,
    HoldoutResult,
    Interval,
    Predictions,
    Setting,
    StudyDefinition,
    Trial,
)
from pilah.reports.choices import Choice, choices
from pilah.reports.floors import FloorResult, floor_results
from pilah.reports.tables.differences import Difference, TrialScorer
from pilah.reports.tables.pivot import Pivot, paper_table
from pilah.reports.tables.settings import StudyTrial, settings_of
from pilah.search.holdout import holdout_result
from pilah.search.objective import Objective
from pilah.search.storage.artifacts import FinalFit
from pilah.search.study import Study

_LEADERS, _MISTAKES, _MISTAKE_COLUMNS = 15, 15, 6
_PROBE_SECONDS, _FEWEST_PROBES, _MOST_PROBES = 2, 400, 12_000


@dataclass(frozen=True)
class ClassScores:
    name: str
    rows: int
    precision: float
    recall: float
    f1: float
    auc: float | None


@dataclass(frozen=True)
class Mistake:
    label: str
    truth: str
    predicted: str
    confidence: float
    texts: dict[str, str]
    values: dict[str, Setting]


@dataclass(frozen=True, eq=False)
class WinnerScores:
    """The winner's predictions for rows that it was not fitted on."""

    source: Literal["holdout", "test", "validation"]
    rows: int
    overall: dict[str, float]
    classes: list[ClassScores]
    confusion: Confusion
    curves: list[Curves]
    calibration: Calibration
    mistakes: list[Mistake]


@dataclass(frozen=True, eq=False)
class ReportContents:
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
    choices: list[Choice]
    judgement: WinnerScores
    words: list[FeatureImportance]
    columns: list[FeatureImportance]
    resampled: Trial | None
    """The trial whose resampling is shown: the winner's, or else the best that has any."""
    ensemble: Trial | None
    """Likewise, the ensemble whose members are shown."""
    genetic: Trial | None

    @property
    def states(self) -> Counter[str]:
        return Counter(trial.state for trial in self.trials)

    @property
    def failures(self) -> list[tuple[str | None, int]]:
        return Counter(t.reason for t in self.trials if t.state == "failed").most_common(5)

    @property
    def settings(self) -> dict[str, Setting]:
        """Those of the winner, or of its heaviest member, with defaults."""
        return settings_of(self.members[0][0])

    def weighed(self, trial: Trial) -> list[tuple[Trial, float]]:
        return _weighed(trial, self.trials)


def gather(study: Study) -> ReportContents:
    """The contents of the report on a study. Raises InputError if no trial is complete."""
    definition, final = study.definition, study.final()
    trials = sorted(study.trials.values(), key=lambda trial: trial.number)
    ranked = study.complete()
    winner = ranked[0]
    members = [(trial, weight) for trial, weight in _weighed(winner, trials) if weight]
    leaders = [StudyTrial(definition.name, trial) for trial in ranked[:_LEADERS]]

    scorer = TrialScorer({definition.name: study})
    verdict = final.verdict if final else holdout_result(study, winner, None)
    headline = verdict.holdout
    if headline is None and not verdict.withheld:
        headline = scorer.interval(leaders[0], definition.metric, winner.score or 0.0)

    words, columns = [], []
    if final is not None:
        model, affordable = study.model(final), _PROBE_SECONDS * (winner.rows_per_second or 0)
        budget = int(np.clip(affordable, _FEWEST_PROBES, _MOST_PROBES))
        words = telling_words(model, study.dataset, budget)
        columns = telling_columns(model, study.dataset, budget)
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
        leaders=scorer.differences(leaders, definition.metric),
        table=paper_table(definition, ranked),
        choices=choices(ranked),
        judgement=_judgement(study, winner, final, columns),
        words=words,
        columns=columns,
        resampled=next((t for t in [*(t for t, _ in members), *ranked] if t.resampled), None),
        ensemble=next((trial for trial in ranked if len(trial.members) > 1), None),
        genetic=next((trial for trial in ranked if trial.generations), None),
    )


def _mistakes(
    dataset: Dataset, rows: Array, predictions: Predictions, telling: Sequence[FeatureImportance]
) -> list[Mistake]:
    """The wrong answers given with most confidence, once for each set of twins.

    Of a wide table's columns, the most telling are shown.
    """
    effects = {name: effect for one in telling for name, effect in one.effects}
    columns = sorted(dataset.schema.names("number", "category"), key=lambda n: -effects.get(n, 0))
    schema, truth = dataset.schema, dataset.targets[rows]
    entry, label = np.nonzero(truth != predictions.predicted)
    sure = diagnosis.confidence(predictions)[entry, label]
    wrong = pd.DataFrame({"twin": dataset.twins[rows[entry]], "label": label, "sure": sure})
    worst = wrong.sort_values("sure", ascending=False, kind="stable").drop_duplicates("twin")
    found = []
    for i in worst.index[:_MISTAKES]:
        row, answer = dataset.features.iloc[rows[entry[i]]], (entry[i], label[i])
        row = row[row.notna() & (row != "")].to_dict()
        others = [name for name in columns if name in row]
        found.append(
            Mistake(
                schema.labels[label[i]],
                schema.classes[truth[answer]],
                schema.classes[predictions.predicted[answer]],
                float(sure[i]),
                {name: row[name] for name in schema.names("text") if name in row},
                {name: row[name] for name in others[:_MISTAKE_COLUMNS]},
            )
        )
    return found


def _weighed(trial: Trial, trials: Sequence[Trial]) -> list[tuple[Trial, float]]:
    weights = dict(zip(trial.members, trial.weights, strict=True)) or {trial.number: 1.0}
    pairs = [(member, weights[member.number]) for member in trials if member.number in weights]
    return sorted(pairs, key=lambda pair: -pair[1])


def _judgement(
    study: Study, winner: Trial, final: FinalFit | None, telling: Sequence[FeatureImportance]
) -> WinnerScores:
    source: Literal["holdout", "test", "validation"] = "validation"
    judged = final and final.verdict.holdout
    if judged and final and final.predictions and (dataset := study.held_out) is not None:
        source, rows, predictions = final.verdict.source, np.arange(len(dataset)), final.predictions
    else:
        dataset, rows, predictions = (
            study.dataset,
            study.splits.rows,
            Objective(study).predictions(winner.number, True),
        )
    schema, truth = dataset.schema, dataset.targets[rows]
    scores, curves = (
        summary(truth, predictions, schema),
        diagnosis.curves(truth, predictions, schema),
    )
    areas = {one.name: one.auc for one in curves}
    classes = [
        ClassScores(
            name,
            int(diagnosis.marks(truth, schema, i).sum()),
            scores[f"precision:{name}"],
            scores[f"recall:{name}"],
            scores[f"f1:{name}"],
            areas.get(name),
        )
        for i, name in enumerate(schema.outcomes)
    ]
    # On the folds, the means that the leaderboard shows, not a second set of pooled figures.
    overall = winner.metrics if source == "validation" else scores
    return WinnerScores(
        source,
        len(rows),
        {k: value for k, value in overall.items() if ":" not in k and not k.startswith("pooled_")},
        classes,
        diagnosis.confusion(truth, predictions.predicted, schema),
        curves,
        diagnosis.calibration(truth, predictions),
        _mistakes(dataset, rows, predictions, telling),
    )
