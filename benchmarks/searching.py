"""What each part of `auto` earns, judged by the ensemble on held-out rows of training files.

No test.csv is read. Each candidate is fitted once on each split, and its scores are kept in
scratch/fits, so the ablations refit only heads. Delete that folder after changing a model.
"""

import pickle
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import yaml
from measure import show
from sklearn.metrics import f1_score, log_loss
from threadpoolctl import threadpool_limits

from pilah.ensembles.fitting import OutOfFoldScores, fit_heads
from pilah.ensembles.selection import shortlist
from pilah.execution.inline import Inline
from pilah.execution.runner import TaskRunner
from pilah.execution.tasks import Failure, FitSplit
from pilah.fingerprints import fingerprint
from pilah.models.features.columns import blank_rows
from pilah.search.storage.studies import MemoryStorage
from pilah.workflows.search.design import design_study
from pilah.workflows.search.optimizing import open_study, optimize
from pilah.workflows.search.request import SearchRequest

HERE = Path(__file__).resolve().parent
FITS = HERE / "scratch" / "fits"
AUTO = yaml.safe_load((HERE.parent / "pilah/spaces/builtin/auto.yaml").read_text("utf-8"))
DATASETS = {
    # The file, its label, the rows to search on, and the most rows to hold out.
    "smsa": ("tasks/smsa/train.csv", "label", 3000, 4000),
    "smsa, 8,000 rows": ("tasks/smsa/train.csv", "label", 8000, 4200),
    "emot": ("tasks/emot/train.csv", "label", 2400, 4000),
    "emot, 700 rows": ("tasks/emot/train.csv", "label", 700, 3200),
    "trec": ("tasks/trec/train.csv", "coarse", 2800, 4000),
    "clothing": ("tasks/clothing/train.csv", "Rating", 2500, 3500),
    "clothing, 5,500 rows": ("tasks/clothing/train.csv", "Rating", 5500, 3500),
    "students": ("tasks/students/train.csv", "Target", 1800, 4000),
    "toddlers": ("tasks/toddlers/train.csv", "Status Gizi", 3000, 5000),
    "hypothyroid": ("samples/hypothyroid.csv", "Class", 1800, 4000),
}
SEEDS, DRAWS = (0, 1), 30


class RememberingRunner(TaskRunner):
    """Keeps each fit's result on disk, with the processor time that it took as `fit_seconds`."""

    def run(self, task):
        if not isinstance(task, FitSplit):
            return super().run(task)
        rows = self._dataset.fingerprint, self._splits.fingerprint
        file = FITS / fingerprint(*rows, task.candidate.key, task.split)
        if not file.exists():
            task.candidate.classifier.build(0)  # Imports are no part of a fit.
            started = time.process_time()
            if isinstance(result := super().run(task), Failure):
                return result
            FITS.mkdir(parents=True, exist_ok=True)
            result = replace(result, fit_seconds=time.process_time() - started)
            file.write_bytes(pickle.dumps(result))
        return pickle.loads(file.read_bytes())


class Study:
    """A search of one of the DATASETS in this process, and its trials' scores on held-out rows."""

    def __init__(self, data, name, space=AUTO, seed=0, **options):
        file, label, searched, held = DATASETS[name]
        rows = pd.read_csv(data / file).sample(frac=1, random_state=seed).head(searched + held)
        options |= {
            "label": label,
            "space": space,
            "seed": seed,
            "holdout": round(1 - searched / len(rows), 2),
        }
        design = design_study(SearchRequest.of(rows, options), time.monotonic())
        executor = Inline()
        self._runner = executor._runner = RememberingRunner()
        with threadpool_limits(1), open_study(design, MemoryStorage()) as self._study:
            optimize(self._study, design, executor)
        self.ranked = self._study.ranked()

    def _fits(self, number, splits):
        candidate = self._study.candidate(number)
        return [self._runner.run(FitSplit(candidate, split.name)) for split in splits]

    def seconds(self, number):
        return sum(fit.fit_seconds for fit in self._fits(number, self._study.splits.folds))

    def _scores(self, members, splits):
        dataset, rows = self._study.dataset, np.concatenate([split.valid for split in splits])
        scores = [np.concatenate([fit.scores for fit in self._fits(n, splits)]) for n in members]
        blank = [blank_rows(dataset.features, self._study.candidate(n).columns) for n in members]
        return OutOfFoldScores(np.array(scores), np.array(blank)[:, rows], dataset.targets[rows])

    def judged(self, members, head):
        """A head's held-out macro-F1 and log loss, and how many members it keeps."""
        splits, params = self._study.splits, {"head": head, f"{head}.thresholds": "prior"}
        params |= {"blend.penalty": 150.0} if head == "blend" else {}
        with threadpool_limits(1):
            heads = fit_heads(params, self._scores(members, splits.folds), self._study.goal, 0)
            held = self._scores(members, [splits.holdout])
        answers, truth = heads.predict_with_proba(held.scores, held.blank), held.truth[:, 0]
        chances = answers.probabilities[:, 0].astype(float)
        chances /= chances.sum(axis=1, keepdims=True)
        return np.array(
            [
                f1_score(truth, answers.predicted[:, 0], average="macro"),
                log_loss(truth, chances, labels=range(chances.shape[1])),
                np.count_nonzero(heads.weights),
            ]
        )


def portfolio_of(data, name, space=AUTO, **options):
    """The study of a space's `start:` alone, and its complete trials in order."""
    study = Study(data, name, space | {"pipelines": [], "ensembles": []}, sampler="grid", **options)
    return study, sorted((t for t in study.ranked if t.score), key=lambda trial: trial.number)


def keeping_all():
    """Within this, pools and blends drop no member by Akaike's criterion."""
    return patch(
        "pilah.ensembles.pooling._earning", lambda weights, *_, **__: list(range(len(weights)))
    )


def figures(rows):
    f1, loss, members = np.mean(rows, axis=0).round(4).tolist()
    return {"f1_macro": f1, "log_loss": loss, "members": members}


def samplers(data, names=DATASETS, seeds=SEEDS):
    """The blend of the shortlist after the portfolio alone, and after DRAWS further trials."""
    for name in names:
        results = {}
        for seed in seeds:
            study, listed = portfolio_of(data, name, seed=seed)
            studies = {"portfolio": study}
            for sampler in ("random", "tpe"):
                # The blend's trial is one more. It must be in the space, to guide the choices.
                space = AUTO | {"ensembles": AUTO["ensembles"][:1]}
                trials = len(listed) + DRAWS + 1
                studies[sampler] = Study(data, name, space, seed, sampler=sampler, trials=trials)
            for arm, study in studies.items():
                members = [trial.number for trial in shortlist(study.ranked, np.inf)]
                results.setdefault(arm, []).append(study.judged(members, "blend"))
        show(data=name, **{arm: figures(rows) for arm, rows in results.items()})


def portfolio(data, names=DATASETS, seeds=SEEDS):
    """What a blend of the whole portfolio loses without each entry, and that entry's seconds."""
    for name in names:
        earned = {}
        for seed in seeds:
            study, trials = portfolio_of(data, name, seed=seed)
            entries = {trial.number: trial.params["pipeline"] for trial in trials}
            with keeping_all():
                whole = study.judged(list(entries), "blend")
                for entry in dict.fromkeys(entries.values()):
                    without = study.judged([n for n in entries if entries[n] != entry], "blend")
                    seconds = sum(study.seconds(n) for n in entries if entries[n] == entry)
                    gains = whole[0] - without[0], 100 * (1 - whole[1] / without[1]), seconds
                    earned.setdefault(entry, []).append(gains)
        for entry, rows in earned.items():
            f1, loss, seconds = np.mean(rows, axis=0).round(4).tolist()
            show(data=name, entry=entry, f1_gained=f1, log_loss_percent=loss, seconds=seconds)


def dropping(data, names=DATASETS, seeds=SEEDS):
    """Pools and blends of the portfolio, with and without Akaike's criterion."""
    for name in names:
        results = {}
        for seed in seeds:
            study, _ = portfolio_of(data, name, seed=seed)
            members = [trial.number for trial in shortlist(study.ranked, np.inf)]
            for head in ("pool", "blend"):
                results.setdefault(head, []).append(study.judged(members, head))
                with keeping_all():
                    results.setdefault(f"whole {head}", []).append(study.judged(members, head))
        show(data=name, **{arm: figures(rows) for arm, rows in results.items()})
