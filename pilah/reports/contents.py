"""All that a report says about a study, as data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pilah.errors import PilahError
from pilah.evaluation.bounds import SPEED, bounds_among
from pilah.records import (
    HoldoutResult,
    Interval,
    Look,
    SearchCall,
    StudyDefinition,
    Trial,
    Yardstick,
)
from pilah.reports.choices import SettingEffect, choices
from pilah.reports.floors import FloorResult, floor_results
from pilah.reports.importances import TrialImportances, trial_importances
from pilah.reports.scores import TrialScores, trial_scores
from pilah.reports.tables.differences import Difference, TrialComparer
from pilah.reports.tables.leaderboard import leading_trials
from pilah.reports.tables.pivot import Pivot, paper_table
from pilah.reports.tables.settings import StudyTrial
from pilah.reports.thesis.parts import ThesisParts, thesis_parts
from pilah.search.holdout import holdout_result
from pilah.search.objective import Objective
from pilah.search.storage.artifacts import JudgedTrial
from pilah.search.study import Study
from pilah.search.yardstick import yardstick_of
from pilah.spaces.steps import Step

_LEADERS = 15


@dataclass(frozen=True, eq=False)
class ReportContents:
    """All that the HTML report shows about a study, as data for its templates and plots."""

    study: StudyDefinition
    rows: int
    searched_rows: int
    """Those that trained and validated the trials."""
    trials: list[Trial]
    """All of them, in the order of their numbers."""
    winner: Trial
    trial: Trial
    """The one that is explained, which is the winner unless another was asked for."""
    members: list[tuple[Trial, float]]
    """The single models behind that trial, heaviest first, with their shares of the weight."""
    steps: dict[int, list[Step]]
    """The steps of each of those, by its number."""
    verdict: HoldoutResult
    floors: list[FloorResult]
    headline: Interval | None
    """The trial's score on the holdout or the test file, or else in validation.

    None if the verdict withholds it.
    """
    finished: bool
    """Whether the search got as far as its winner's final fit."""
    looks: tuple[Look, ...]
    searches: tuple[SearchCall, ...]
    leaders: list[Difference]
    table: Pivot | None
    choices: list[SettingEffect]
    scores: TrialScores
    importances: TrialImportances
    resampled: Trial | None
    """The trial whose resampling is shown: the explained one's, or else the best that has any."""
    ensemble: Trial | None
    """Likewise, the ensemble whose members are shown."""
    genetic: Trial | None
    thesis: ThesisParts
    against: Yardstick | None
    """The trial beside the best of another space, if the study's space asks for that."""
    after_another_look: bool = False
    """Whether a look at these rows, maybe in another study, came before the winner was chosen."""

    @property
    def is_winner(self) -> bool:
        return self.trial.number == self.winner.number

    @property
    def looked_at(self) -> list[int]:
        """The trials other than the winner whose holdout scores have been shown."""
        return sorted({n for look in self.looks for n in look.trials} - {self.winner.number})

    @property
    def chosen_after_look(self) -> bool:
        """Whether the winner took the lead only after such a look, which may have guided that."""
        return any(look.winner != self.winner.number for look in self.looks)

    @property
    def states(self) -> Counter[str]:
        return Counter(trial.state for trial in self.trials)

    @property
    def failures(self) -> list[tuple[str | None, int]]:
        return Counter(t.reason for t in self.trials if t.state == "failed").most_common(5)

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


def gather(
    study: Study,
    examples: Sequence[int] = (),
    trial: Trial | None = None,
    judged: JudgedTrial | None = None,
) -> ReportContents:
    """The contents of the report on a trial, by default the winner.

    `examples` are the numbers of the rows whose texts are shown. A trial other than the winner has
    holdout scores only if they are given, as `judged`. Raises InputError if no trial is complete.
    """
    definition, final, ranked = study.definition, study.final(), study.complete()
    trials = sorted(study.trials.values(), key=lambda one: one.number)
    winner, trial = ranked[0], trial or ranked[0]
    members = [(member, weight) for member, weight in _members_of(trial, trials) if weight]
    leading = (*leading_trials(ranked, _LEADERS), trial)
    leaders = {one.number: StudyTrial(definition.name, one) for one in leading}

    resampled = next((t for t in [*(t for t, _ in members), *ranked] if t.resampled), None)
    thesis = thesis_parts(study, trial, resampled, examples)

    comparer = TrialComparer({definition.name: study})
    fit = final if trial.number == winner.number else judged
    verdict = fit.verdict if fit else holdout_result(study, trial, None)
    headline = verdict.holdout
    if headline is None and not verdict.withheld:
        headline = comparer.interval(leaders[trial.number], definition.metric, trial.score or 0.0)

    importances, held = trial_importances(study, trial), fit.predictions if fit else None
    return ReportContents(
        study=definition,
        rows=len(study.dataset),
        searched_rows=len(study.splits.holdout.train),
        trials=trials,
        winner=winner,
        trial=trial,
        members=members,
        steps={member.number: _steps(study, member) for member, _ in members},
        verdict=verdict,
        floors=floor_results(definition, verdict),
        headline=headline,
        finished=final is not None,
        looks=study.store.looks(),
        searches=study.store.searches(),
        leaders=comparer.differences(list(leaders.values()), definition.metric),
        table=paper_table(definition, ranked),
        choices=choices(ranked),
        scores=trial_scores(study, trial, verdict, held, importances.by_column),
        importances=importances,
        resampled=resampled,
        ensemble=next((one for one in (trial, *ranked) if len(one.members) > 1), None),
        genetic=next((one for one in (trial, *ranked) if one.generations), None),
        thesis=thesis,
        against=None if verdict.withheld else yardstick_of(Objective(study), trial),
    )


def _steps(study: Study, trial: Trial) -> list[Step]:
    """A single model's steps, or none if it has code of the user's that can no longer be built."""
    try:
        return list(study.candidate(trial.number).classifier.walk())
    except PilahError:
        return []


def _members_of(trial: Trial, trials: Sequence[Trial]) -> list[tuple[Trial, float]]:
    """An ensemble's members with their weights, heaviest first. A single model is its own."""
    weights = dict(zip(trial.members, trial.weights, strict=True)) or {trial.number: 1.0}
    pairs = [(member, weights[member.number]) for member in trials if member.number in weights]
    return sorted(pairs, key=lambda pair: -pair[1])
