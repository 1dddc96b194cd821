"""A trial beside the best that another space's search found on the same folds."""

from pilah.evaluation.intervals import interval
from pilah.records import Interval, Trial, Yardstick
from pilah.search.objective import Objective


def yardstick_of(objective: Objective, trial: Trial) -> Yardstick | None:
    """The paired difference in validation, or None if the study keeps no such search."""
    study = objective.study
    if (stored := study.artifacts.rival()) is None:
        return None
    rival, theirs = stored
    assert trial.score is not None
    own = objective.predictions(trial.number, study.goal.metric.needs_probabilities)
    rows = slice(len(own))  # A fine-tuned encoder may have predicted only the first folds.
    group_ids = study.splits.group_ids[study.splits.rows[rows]]
    pooled = interval(study.goal.metric, study.truth[rows], theirs[rows], group_ids, own)
    folds = rival.best.fold_scores[: len(trial.fold_scores)]
    score = sum(folds) / len(folds)
    cost = score - trial.score
    return Yardstick(
        space=rival.space,
        name=rival.best.name,
        trials=rival.trials,
        seconds=rival.seconds,
        score=score,
        own_score=trial.score,
        cost=Interval(cost, min(cost, pooled.low), max(cost, pooled.high)),
        shortfall=rival.best.shortfall,
    )
