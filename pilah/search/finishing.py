"""The final fits of a trial: on the searched rows to be judged, then on all rows to be used."""

import os
from dataclasses import replace

import numpy as np

from pilah.records import Trial
from pilah.search.folder import Final
from pilah.search.lab import Lab
from pilah.search.tasks import FitSplit, Task
from pilah.search.verdicts import held_out, verdict_of


def fit_final(lab: Lab, trial: Trial) -> Final:
    """Fit the trial's members and head, judge them on the holdout, and store the result."""
    numbers = trial.members or (trial.number,)
    used = [i for i in range(len(numbers)) if not trial.weights or trial.weights[i]]
    used.sort(key=lambda i: -lab.history.trials[numbers[i]].refit_seconds)
    candidates = [lab.candidate(numbers[i]) for i in used]
    splits = [lab.plan.everything] + ([lab.plan.holdout] if len(lab.plan.holdout.valid) else [])
    for candidate in candidates:
        lab.prepare(candidate)
    threads = min(lab.crew.executor.size, os.cpu_count() or 1) if len(splits) == 1 else 1
    tasks: list[Task] = [FitSplit(c, split.name, threads) for c in candidates for split in splits]
    tasks.append(lab.head_task(trial.params, numbers, scored=False))
    collect = lab.start(tasks, "fitting the winner")
    # These imports take a second, which passes while the workers fit.
    from pilah.models import saving
    from pilah.models.checks.profile import profile_of
    from pilah.models.checks.reliance import SAMPLE_ROWS, reliance_of
    from pilah.models.columns import blank_rows
    from pilah.models.model import Member, Model
    from pilah.search.heads import Fit

    *results, (fit, _) = collect()

    fit = Fit(tuple(head.among(used) for head in fit.heads))
    fitted = results[:: len(splits)]
    steps = {key: step for result in fitted for key, step in result.steps.items()}
    members = [
        Member(c.name, c.columns, r.classifiers) for c, r in zip(candidates, fitted, strict=True)
    ]
    model = Model(lab.study.schema, tuple(steps.values()), tuple(members), fit.heads)
    costly = any(step.costly for c in candidates for step in c.classifier.walk())
    reliance = reliance_of(model, lab.dataset, SAMPLE_ROWS // 4 if costly else SAMPLE_ROWS)
    validated = lab.validation(trial.number).predicted[: len(np.unique(lab.plan.rows))]
    model = replace(model, profile=profile_of(lab.dataset, validated, reliance))

    predictions, held = None, held_out(lab)
    if lab.inputs.test is not None:
        predictions = model.judge(lab.inputs.test.features)
    elif held is not None:
        blank = np.array([blank_rows(held.features, candidate.columns) for candidate in candidates])
        predictions = fit.judge(np.array([result.scores for result in results[1::2]]), blank)
    final = Final(verdict_of(lab, trial, predictions), predictions, saving.dumps(model))
    lab.folder.save_final(final)
    lab.models[trial.number] = model
    return final
