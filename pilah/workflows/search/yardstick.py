"""Measuring a study's winner against what the space that its `against:` names finds.

That space is searched in memory, on the study's own folds, once the winner is fitted. Its trials
are no part of the study, so none of them can win. The study keeps only the best one's predictions.
"""

import math
from dataclasses import dataclass, replace

from pilah.errors import PilahError
from pilah.records import StudyDefinition, Trial, Yardstick
from pilah.search.budget import Budget
from pilah.search.loop import SearchLoop
from pilah.search.objective import Objective
from pilah.search.storage.artifacts import RivalSearch
from pilah.search.storage.studies import MemoryStorage
from pilah.search.study import Study
from pilah.search.yardstick import yardstick_of
from pilah.spaces.candidates import Candidates
from pilah.spaces.parsing import load_space
from pilah.workflows.search.design import Design
from pilah.workflows.search.optimizing import open_study

_OWN_SHARE = 0.5
"""The most of --time that a study's own trials take, when the other space is still to be run."""
_LEAST_SECONDS = 1.0


def own_budget(study: Study, design: Design) -> Budget:
    """The part of the design's budget that the study's own trials may use."""
    budget = design.budget
    if not budget.timed or not _is_due(study, design):
        return budget
    return replace(budget, seconds=budget.seconds - (1 - _OWN_SHARE) * max(budget.left(), 0))


def measure(objective: Objective, design: Design) -> tuple[Yardstick | None, str | None]:
    """The winner against the other space's best, or else a remark on why there is no such figure.

    That space gets the time that is left, and as many --trials. It is not searched again for a
    continued study, unless the budget has grown.
    """
    study, space = objective.study, design.space.against
    if space is None:
        return None, None
    winner, remark = study.ranked()[0], None
    if _is_due(study, design):
        # A search's first trial cannot be stopped, and takes about as long as the winner did.
        if design.budget.left() < max(_LEAST_SECONDS, winner.fit_seconds):
            remark = f"No time was left to compare the winner with {space}. Raise --time."
        else:
            try:
                _search(objective, design, space)
            except PilahError as error:
                remark = f"The winner could not be compared with {space}. {error}"
    found = yardstick_of(objective, winner)
    return found, None if found else remark


def _is_due(study: Study, design: Design) -> bool:
    """Whether the other space has yet to be searched with as large a budget as this."""
    if design.space.against is None:
        return False
    if (stored := study.artifacts.rival()) is None:
        return True
    had = stored[0].allowed_seconds or math.inf, stored[0].allowed_trials or math.inf
    budget = _rival_budget(study, design)
    now = budget.seconds, budget.trials
    return any(old < new for old, new in zip(had, now, strict=True))


def _rival_budget(study: Study, design: Design) -> Budget:
    """The design's budget. A grid may have no limit at all, and then its size is the limit."""
    budget = design.budget
    endless = not budget.timed and budget.trials == math.inf
    return replace(budget, trials=len(study.store)) if endless else budget


def _search(objective: Objective, design: Design, name: str) -> None:
    """Search the named space on the study's folds, and store its best unless one was better."""
    study, space = objective.study, load_space(name)
    budget, inputs = _rival_budget(study, design), replace(design.inputs, splits=study.splits)
    fold_rows = len(study.splits.folds[0].train)
    candidates = Candidates(space, inputs.dataset, inputs.lists, fold_rows, budget.seconds)
    definition = replace(design.study, space=name, sampler=space.defaults.sampler)
    asked = replace(design, study=definition, inputs=inputs, space=space, candidates=candidates)
    began = budget.clock()
    with open_study(asked, MemoryStorage(), [_Status(study, name)]) as rival:
        own_objective = Objective(rival, objective.scheduler, budget)
        SearchLoop(own_objective, space, candidates, budget).run()
        complete = rival.complete()
        best, needs = complete[0], study.goal.metric.needs_probabilities
        predictions = own_objective.predictions(best.number, needs)
    found = RivalSearch(
        space=name,
        best=best,
        trials=len(complete),
        seconds=round(budget.clock() - began, 1),
        allowed_seconds=budget.seconds if budget.timed else None,
        allowed_trials=None if budget.trials == math.inf else int(budget.trials),
    )
    if (earlier := study.artifacts.rival()) and earlier[0].best.rank < best.rank:
        allowed = {key: getattr(found, key) for key in ("allowed_seconds", "allowed_trials")}
        found, predictions = replace(earlier[0], **allowed), earlier[1]
    study.artifacts.save_rival(found, predictions)


@dataclass(frozen=True)
class _Status:
    """A listener to the other search, which keeps the study's own progress display moving."""

    study: Study
    space: str

    def study_opened(self, study: StudyDefinition, trials: tuple[Trial, ...]) -> None:
        pass

    def trial_finished(self, trial: Trial) -> None:
        pass

    def status_changed(self, status: str) -> None:
        self.study.announce(f"running {self.space} to compare")
