"""Which of a study's trials still count once its space has been edited.

A finished trial is a fact about the data, the folds and its own steps, so it is never run again.
But the winner must be one that the present space allows, and the other trials are retired.
"""

from pilah.ensembles.selection import Proposer
from pilah.evaluation.goal import Goal
from pilah.records import Trial
from pilah.search.storage.trials import TrialStore
from pilah.spaces.candidates import Candidates
from pilah.spaces.space import Space


def retire_others(
    store: TrialStore, space: Space, candidates: Candidates, grid: bool
) -> tuple[int, ...]:
    """The numbers of the trials that the space does not hold. Interrupted ones are closed."""
    for number, settings in store.recover().items():
        if not candidates.holds(settings, grid):
            reason = "It was interrupted, and then taken out of the space."
            store.finish(Trial(number, "pruned", "interrupted", settings, reason=reason))
    study = store.definition
    heads = Proposer(space.ensembles, Goal.of(study.metric, study.require, study.schema))
    retired: set[int] = set()
    for number, trial in sorted(store.trials.items()):
        if trial.members:
            held = retired.isdisjoint(trial.members) and heads.allows(trial)
        else:
            held = candidates.holds(trial.settings, grid)
        retired |= set() if held else {number}
    return tuple(sorted(retired))
