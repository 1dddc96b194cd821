"""One set of class probabilities for each searched row, from models that never saw its label."""

from dataclasses import replace

import numpy as np

from pilah.ensembles.selection import best_encoder, shortlist
from pilah.evaluation.splits import Split
from pilah.execution.tasks import FitSplit
from pilah.models.features.columns import blank_rows
from pilah.records import Array, Trial
from pilah.search.objective import Objective
from pilah.search.storage.artifacts import StudyInputs
from pilah.search.study import Study

_POOL = {"head": "pool"}
_FURTHER_FOLDS = 4


def row_probabilities(study: Study) -> Array:
    """Calibrated probabilities as (rows, labels, classes), with NaN for the held-out rows.

    They pool the stored predictions of the best trial of each family, whichever trial won, since
    a winner by one metric may have poor probabilities. Repeats are averaged. Rows that no fold
    predicts, as with `--folds 1` or `--order`, are cross-validated now by the best single model.
    """
    objective, ranked = Objective(study), study.complete()
    members, encoders = shortlist(ranked, np.inf), best_encoder(ranked)
    rows = study.splits.predicted_rows
    stored = _pooled(objective, members or encoders)
    if members and encoders:  # An encoder may have predictions for the first folds only.
        better = _pooled(objective, members + encoders)
        stored[: len(better)] = better
    rows = rows[: len(stored)]
    totals = np.zeros((len(study.dataset), *stored.shape[1:]))
    np.add.at(totals, rows, stored)
    counts = np.bincount(rows, minlength=len(totals))
    found = totals / np.where(counts, counts, np.nan)[:, None, None]
    left = np.setdiff1d(study.splits.holdout.train, rows)
    if len(left) and members:
        for valid, probabilities in _cross_validated(objective, members[0], left):
            found[valid] = probabilities
    return found


def _pooled(objective: Objective, members: list[Trial]) -> Array:
    """The members' probabilities together, for the predictions that all of them have."""
    params = _POOL if members[1:] else {}
    task = objective.head_task(params, [trial.number for trial in members], scored=False)
    [(heads, _)] = objective.start([task], "pooling the predictions")()
    study, whole = objective.study, ~np.isnan(task.scores[:, :, 0, 0]).any(axis=0)
    blank = np.array([blank_rows(study.dataset.features, names) for names in task.columns])
    rows = study.splits.predicted_rows[whole]
    return heads.predict_with_proba(task.scores[:, whole], blank[:, rows]).probabilities


def _cross_validated(objective: Objective, trial: Trial, rows: Array) -> list[tuple[Array, Array]]:
    """These rows in a few parts, each with its probabilities from a fit on the other rows."""
    study, task = objective.study, objective.head_task({}, [trial.number], scored=False)
    [(heads, _)] = objective.start([task], "calibrating")()
    searched, groups = study.splits.holdout.train, study.splits.group_ids
    parts = np.unique(groups[rows], return_inverse=True)[1] % _FURTHER_FOLDS
    splits = []
    for part in np.unique(parts):
        valid = rows[parts == part]
        train = searched[~np.isin(groups[searched], groups[valid])]
        splits.append(Split(f"further{part}", train, valid))
    # One group may span all the searched rows, and then nothing is left to learn from.
    splits = [split for split in splits if len(np.unique(study.dataset.targets[split.train])) > 1]
    inputs = StudyInputs(study.dataset, replace(study.splits, inner=(*splits,)), study.lists)
    further = Objective(Study(study.store, study.artifacts, inputs))
    further.prepare(candidate := study.candidate(trial.number))
    results = further.start([FitSplit(candidate, s.name) for s in splits], "cross-validating")()
    blank = blank_rows(study.dataset.features, candidate.columns)[None]
    return [
        (s.valid, heads.predict_with_proba(one.scores[None], blank[:, s.valid]).probabilities)
        for s, one in zip(splits, results, strict=True)
    ]
