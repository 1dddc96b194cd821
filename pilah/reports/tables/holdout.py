"""Trials measured on their studies' holdouts, and tested against the winner on the same rows."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from pilah.errors import InputError
from pilah.evaluation.metrics import metric_named
from pilah.evaluation.significance import PairedTestName, holm, paired_test
from pilah.evaluation.splitters.groups import combined_ids, group_ids_of
from pilah.inspection.diagnosis import ConfusionMatrix, confusions
from pilah.records import Dataset, Interval, Predictions
from pilah.reports.tables.differences import TrialComparer
from pilah.reports.tables.settings import StudyTrial, algorithm_of, distinguishing
from pilah.reports.wording import doubt
from pilah.search.storage.artifacts import JudgedTrial
from pilah.search.study import Study

USUAL_METRICS = ("accuracy", "precision_macro", "recall_macro", "f1_macro")
"""What theses print. Every trial is scored in these, besides the metrics that were asked for."""

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class PairedTest:
    """A trial's holdout score less that of the best by validation, and whether that is chance."""

    difference: float
    test: PairedTestName
    p_value: float
    """Two-sided, and corrected by Holm's method for all the tests of the comparison."""
    p_uncorrected: float
    standing: Literal["tied", "worse", "better"]
    """"tied" unless `p_value` is below 0.05."""


@dataclass(frozen=True)
class HoldoutScore:
    """How one trial, fitted on the searched rows alone, does on the holdout or the test file."""

    study: str
    trial: int
    name: str
    algorithm: str
    """Its classifier, or "ensemble"."""
    settings: str
    """The settings in which it differs from other trials of the same name."""
    winner: bool
    """Whether validation chose it as its study's winner."""
    validation: float
    """Its mean over the folds, in the metric that ranks the trials."""
    split: str
    """The searched and the held-out share, as in "80:20", or "test file"."""
    rows: int
    scores: dict[str, float | None]
    """By metric. None if that is undefined on these rows."""
    interval: Interval | None
    """The score in its study's metric, with the interval that a headline has."""
    confusion: dict[str, ConfusionMatrix] = field(repr=False)
    """By label. Several yes-or-no labels share one, with a row for each."""
    tests: dict[str, PairedTest] = field(default_factory=dict)
    """By metric. Empty for the trial that the others are tested against, and across splits."""
    doubt: str = ""
    """Why validation ranks it below others whatever its score, such as a floor that it misses."""


@dataclass(frozen=True)
class HoldoutComparer:
    """Scores trials on their holdouts. `judged` has their predictions, by study and number."""

    comparer: TrialComparer
    judged: Mapping[str, Mapping[int, JudgedTrial]]

    def scores(
        self,
        trials: Sequence[StudyTrial],
        among: Sequence[StudyTrial],
        metrics: Sequence[str],
        ranked_by: str,
    ) -> list[HoldoutScore]:
        """The trials' scores in these metrics and the usual ones, with no tests yet.

        Each names the settings that tell it from those of its name `among` all the trials.
        """
        found = [self._score(one, among, [*metrics, *USUAL_METRICS], ranked_by) for one in trials]
        for name in metrics:
            if all(one.scores[name] is None for one in found):
                raise InputError(f"{name} is undefined on the held-out rows. Give other --metrics.")
        return found

    def tested(
        self,
        scores: Sequence[HoldoutScore],
        metrics: Sequence[str],
        announce: Callable[[str], None],
    ) -> list[HoldoutScore]:
        """The scores, each tested against the first. Their studies must hold out the same rows."""
        best, *others = scores
        study = self.comparer.studies[best.study]
        held = held_out(study)
        group_ids, against = group_ids_of(held), self._predictions(best.study, best.trial)
        for other in self.comparer.studies.values():  # Its columns may make other rows twins.
            group_ids = combined_ids(group_ids, group_ids_of(held_out(other)), None)
        gaps = {
            (place, name): own - theirs
            for place, one in enumerate(others)
            for name in metrics
            if (own := one.scores[name]) is not None and (theirs := best.scores[name]) is not None
        }
        results: list[tuple[PairedTestName, float]] = []
        for place, name in gaps:
            announce(f"testing differences: {len(results)} of {len(gaps)} done")
            sides = self._predictions(others[place].study, others[place].trial), against
            metric, seed = metric_named(name, held.schema), study.definition.seed
            results.append(paired_test(metric, held.targets, sides, group_ids, seed, len(gaps)))
        tests: list[dict[str, PairedTest]] = [{} for _ in others]
        corrected = holm([p for _, p in results])
        for ((place, name), gap), (test, raw), p in zip(
            gaps.items(), results, corrected, strict=True
        ):
            tests[place][name] = PairedTest(gap, test, p, raw, _standing(gap, p))
        return [best, *(replace(one, tests=own) for one, own in zip(others, tests, strict=True))]

    def _score(
        self, one: StudyTrial, among: Sequence[StudyTrial], metrics: Sequence[str], ranked_by: str
    ) -> HoldoutScore:
        study, trial = self.comparer.studies[one.study], one.trial
        held, predictions = held_out(study), self._predictions(one.study, trial.number)
        verdict = self.judged[one.study][trial.number].verdict
        scores = {
            name: metric_named(name, held.schema)(held.targets, predictions) for name in metrics
        }
        if verdict.holdout and study.definition.metric in scores:
            # Stored probabilities may be rounded, and the winner's score must be the headline's.
            scores[study.definition.metric] = verdict.holdout.score
        matrices = confusions(held.targets, predictions.predicted, held.schema)
        return HoldoutScore(
            study=one.study,
            trial=trial.number,
            name=trial.name,
            algorithm=algorithm_of(trial, study.trials),
            settings=distinguishing(trial, among),
            winner=trial.number == study.complete()[0].number,
            validation=self.comparer.mean(one, ranked_by),
            split=split_of(study),
            rows=len(held),
            scores={name: s if math.isfinite(s) else None for name, s in scores.items()},
            interval=verdict.holdout,
            doubt=doubt(trial.shortfall, trial.narrow),
            confusion={label or ", ".join(held.schema.labels): m for label, m in matrices.items()},
        )

    def _predictions(self, study: str, number: int) -> Predictions:
        """With room for any classes that only a test file has."""
        n_classes = held_out(self.comparer.studies[study]).schema.n_classes
        return self.judged[study][number].predictions.among(n_classes)


def held_out(study: Study) -> Dataset:
    assert study.held_out is not None
    return study.held_out


def split_of(study: Study) -> str:
    """The split as theses name it: "80:20"."""
    percent = round(100 * study.definition.holdout, 2)
    return f"{100 - percent:g}:{percent:g}" if study.test is None else "test file"


def _standing(difference: float, p_value: float) -> Literal["tied", "worse", "better"]:
    return "tied" if p_value >= SIGNIFICANCE else "worse" if difference < 0 else "better"
