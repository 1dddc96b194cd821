"""The final fits of a trial: on the searched rows to be judged, then on all rows to be used."""

import os
from dataclasses import replace

import numpy as np

from pilah.errors import InputError
from pilah.evaluation.bounds import SIZE, SPEED, costs_of
from pilah.execution.tasks import FitSplit, Task
from pilah.records import Trial
from pilah.search.fine_tuning.fits import Fits
from pilah.search.holdout import holdout_result
from pilah.search.objective import Objective
from pilah.search.storage.artifacts import FinalFit
from pilah.spaces.own.parts import OBJECT
from pilah.spaces.own.steps import own_names
from pilah.spaces.steps import Candidate


def fit_final(objective: Objective, trial: Trial) -> FinalFit:
    """Fit the trial's members and head, judge them on the holdout, and store the result."""
    study = objective.study
    numbers = trial.members or (trial.number,)
    used = [i for i in range(len(numbers)) if not trial.weights or trial.weights[i]]
    used.sort(key=lambda i: -study.trials[numbers[i]].refit_seconds)
    candidates = [study.candidate(numbers[i]) for i in used]
    for index, candidate in zip(used, candidates, strict=True):
        _check_unedited(study.trials[numbers[index]], candidate)
    splits = [study.splits.everything] + (
        [study.splits.holdout] if len(study.splits.holdout.valid) else []
    )
    for candidate in candidates:
        objective.prepare(candidate)
    threads = min(objective.scheduler.executor.size, os.cpu_count() or 1) if len(splits) == 1 else 1
    afresh = [(c, split.name) for c in candidates if not c.fine_tuned for split in splits]
    tasks: list[Task] = [FitSplit(candidate, split, threads) for candidate, split in afresh]
    tasks.append(objective.head_task(trial.params, numbers, scored=False))
    collect = objective.start(tasks, "fitting the winner")
    # These imports take a second, which passes while the workers fit.
    from pilah.ensembles.fitting import FittedHeads
    from pilah.models import persistence
    from pilah.models.checks.profile import profile_of
    from pilah.models.checks.reliance import SAMPLE_ROWS, reliance_of
    from pilah.models.compaction import compacted
    from pilah.models.features.columns import blank_rows
    from pilah.models.model import Member, Model

    *collected, (fit, _) = collect()
    results = dict(zip(afresh, collected, strict=True))
    for index, candidate in zip(used, candidates, strict=True):
        if candidate.fine_tuned:
            own = Fits(objective, numbers[index], candidate).finals(study.trials[numbers[index]])
            results |= {(candidate, split): result for split, result in own.items()}

    fit = FittedHeads(tuple(head.among(used) for head in fit.heads))
    fitted = [results[candidate, study.splits.everything.name] for candidate in candidates]
    steps = {key: step for result in fitted for key, step in result.steps.items()}
    members = [
        Member(c.name, c.columns, r.classifiers) for c, r in zip(candidates, fitted, strict=True)
    ]
    model = Model(study.definition.schema, compacted(steps.values()), tuple(members), fit.heads)
    costly = any(c.fine_tuned or s.costly for c in candidates for s in c.classifier.walk())
    reliance = reliance_of(model, study.dataset, SAMPLE_ROWS // 4 if costly else SAMPLE_ROWS)
    validated = objective.predictions(trial.number).predicted[: len(np.unique(study.splits.rows))]
    model = replace(model, profile=profile_of(study.dataset, validated, reliance))

    predictions, held = None, study.held_out
    if study.test is not None:
        predictions = model.predict_with_proba(study.test.features)
    elif held is not None:
        blank = np.array([blank_rows(held.features, candidate.columns) for candidate in candidates])
        scores = [results[candidate, study.splits.holdout.name].scores for candidate in candidates]
        predictions = fit.predict_with_proba(np.array(scores), blank)
    saved = persistence.dumps(model)
    costs = {SIZE: persistence.size_of(model, saved) / 1e6}
    if any(bound.name == SPEED for bound in study.goal.bounds):
        from pilah.evaluation.costs import row_seconds

        # Its steps are the very records that were saved.
        costs |= costs_of(row_seconds(model, study.dataset.features), {})
    verdict = replace(holdout_result(study, trial, predictions), costs=costs)
    final = FinalFit(verdict, predictions, saved)
    study.artifacts.save_final(final, persistence.weight_files(model))
    study.models[trial.number] = model
    return final


def _check_unedited(trial: Trial, candidate: Candidate) -> None:
    """Refuse a trial whose code, which the study does not keep, is no longer what was scored."""
    imported = not any(name.startswith(OBJECT) for name in own_names(trial.settings))
    if trial.recipe and imported and trial.recipe["code"] != candidate.recipe["code"]:
        raise InputError(f"The code of trial {trial.number} has been edited since it was scored.")
