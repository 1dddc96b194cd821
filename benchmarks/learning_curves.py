"""The learning curve's forecast from half of each train.csv, against really doubling the rows."""

import json
import time
import warnings
from contextlib import chdir

import numpy as np
import pandas as pd
from measure import empty_folder, show
from threadpoolctl import threadpool_limits

from pilah.datasets.loading import load
from pilah.evaluation.evaluator import Evaluator
from pilah.evaluation.splits import Split
from pilah.evaluation.splitters.groups import group_ids_of
from pilah.execution.inline import Inline
from pilah.options import Data
from pilah.records import Predictions
from pilah.reports.thesis.learning import reported_curve
from pilah.search.storage.studies import MemoryStorage
from pilah.workflows.search.design import design_study
from pilah.workflows.search.optimizing import open_study, optimize
from pilah.workflows.search.request import SearchRequest

TASKS = ("emot", "smsa", "trec", "students", "clothing")


def learning_curves(data):
    """For the best single model of six trials. The halves share no twins."""
    for task in TASKS:
        label = json.loads((data / "tasks" / task / "task.json").read_text())["label"]
        rows = pd.read_csv(data / "tasks" / task / "train.csv")
        whole = load(rows, Data(label=(label,)), None, None)
        searched = pd.util.hash_array(group_ids_of(whole)) % 2 == 0
        options = {"label": label, "trials": 6, "holdout": 0}
        with empty_folder() as folder, chdir(folder):
            request = SearchRequest.of(rows.iloc[whole.positions[searched]], options)
            design = design_study(request, time.monotonic())
            with open_study(design, MemoryStorage()) as study:
                optimize(study, design, Inline())
        trial = next(trial for trial in study.complete() if not trial.members)
        ahead = reported_curve(study, trial).curve.forecast
        forecast = [round(gain, 3) for gain in (ahead.least, ahead.about, ahead.most)]
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            gain = round(_real_gain(study, trial, whole, searched), 3)
        show(task=task, model=trial.name, outlook=ahead.outlook, forecast=forecast, gain=gain)


def _real_gain(study, trial, whole, searched):
    """Each fold's training rows are doubled from the other half, whose rest joins its scoring."""
    evaluator, candidate, gains = Evaluator(whole, 0), study.candidate(trial.number), []
    own, groups = np.flatnonzero(searched), group_ids_of(whole)
    for number, fold in enumerate(study.splits.folds):
        others = np.random.default_rng(number).permutation(np.flatnonzero(~searched))
        added, rest = np.split(others, [len(fold.train)])
        valid = np.union1d(own[fold.valid], rest[~np.isin(groups[rest], groups[added])])
        scores = []
        for train in (own[fold.train], np.union1d(own[fold.train], added)):
            raw = evaluator.classify(candidate, Split(f"{number}/{len(train)}", train, valid), 0)
            predicted = Predictions(raw.valid.argmax(axis=1)[:, None])
            scores.append(study.goal.metric(whole.targets[valid], predicted))
        gains.append(scores[1] - scores[0])
    return float(np.mean(gains))
