"""All that a report says about a study, as data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pilah.evaluation.metrics import summary
from pilah.records import Array, Dataset, Interval, Predictions, Setting, Study, Trial, Verdict
from pilah.reports import diagnosis
from pilah.reports.choices import Choice, choices
from pilah.reports.diagnosis import Calibration, Confusion, Curves
from pilah.reports.differences import Difference, Scorer
from pilah.reports.floors import FloorResult, floor_results
from pilah.reports.pivot import Pivot, paper_table
from pilah.reports.settings import Entry, settings_of
from pilah.reports.telling import Telling, telling_columns, telling_words
from pilah.search.folder import Final
from pilah.search.lab import Lab
from pilah.search.verdicts import held_out, verdict_of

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
class Judgement:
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
class Contents:
    study: Study
    rows: int
    trials: list[Trial]
    """All of them, in the order of their numbers."""
    winner: Trial
    members: list[tuple[Trial, float]]
    """The single models behind the winner, heaviest first, with their shares of the weight."""
    verdict: Verdict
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
    judgement: Judgement
    words: list[Telling]
    columns: list[Telling]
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


def gather(lab: Lab) -> Contents:
    """The contents of the report on a study that has a complete trial."""
    study, final = lab.study, lab.final()
    trials = sorted(lab.history.trials.values(), key=lambda trial: trial.number)
    ranked = [trial for trial in lab.history.ranked() if trial.state == "complete"]
    winner = ranked[0]
    members = [(trial, weight) for trial, weight in _weighed(winner, trials) if weight]
    leaders = [Entry(study.name, trial) for trial in ranked[:_LEADERS]]

    scorer = Scorer({study.name: lab})
    verdict = final.verdict if final else verdict_of(lab, winner, None)
    headline = verdict.holdout
    if headline is None and not verdict.withheld:
        headline = scorer.interval(leaders[0], study.metric, winner.score or 0.0)

    words, columns = [], []
    if final is not None:
        model, affordable = lab.model(final), _PROBE_SECONDS * (winner.rows_per_second or 0)
        budget = int(np.clip(affordable, _FEWEST_PROBES, _MOST_PROBES))
        words = telling_words(model, lab.dataset, budget)
        columns = telling_columns(model, lab.dataset, budget)
    return Contents(
        study=study,
        rows=len(lab.dataset),
        trials=trials,
        winner=winner,
        members=members,
        verdict=verdict,
        floors=floor_results(study, verdict),
        headline=headline,
        finished=final is not None,
        leaders=scorer.differences(leaders, study.metric),
        table=paper_table(study, ranked),
        choices=choices(ranked),
        judgement=_judgement(lab, winner, final, columns),
        words=words,
        columns=columns,
        resampled=next((t for t in [*(t for t, _ in members), *ranked] if t.resampled), None),
        ensemble=next((trial for trial in ranked if len(trial.members) > 1), None),
        genetic=next((trial for trial in ranked if trial.generations), None),
    )


def _mistakes(
    dataset: Dataset, rows: Array, predictions: Predictions, telling: Sequence[Telling]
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
    lab: Lab, winner: Trial, final: Final | None, telling: Sequence[Telling]
) -> Judgement:
    source: Literal["holdout", "test", "validation"] = "validation"
    judged = final and final.verdict.holdout
    if judged and final and final.predictions and (dataset := held_out(lab)) is not None:
        source, rows, predictions = final.verdict.source, np.arange(len(dataset)), final.predictions
    else:
        dataset, rows, predictions = lab.dataset, lab.plan.rows, lab.validation(winner.number, True)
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
    return Judgement(
        source,
        len(rows),
        {k: value for k, value in overall.items() if ":" not in k and not k.startswith("pooled_")},
        classes,
        diagnosis.confusion(truth, predictions.predicted, schema),
        curves,
        diagnosis.calibration(truth, predictions),
        _mistakes(dataset, rows, predictions, telling),
    )
