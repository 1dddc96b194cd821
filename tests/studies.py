"""Small made-up data, and studies run in this process without MLflow."""

import time
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import yaml
from optuna.storages.journal import JournalFileBackend, JournalStorage

from pilah.execution.inline import Inline
from pilah.search.storage.studies import Storage
from pilah.workflows.search.design import design_study
from pilah.workflows.search.optimizing import open_study, optimize
from pilah.workflows.search.request import SearchRequest

FORUM = Path(__file__).parents[1] / "pilah" / "datasets" / "bundled" / "forum.csv"


def forum(rows=None):
    return pd.read_csv(FORUM).head(rows)


def children(rows=300, seed=0):
    """A noisy table with a gap-ridden number, a category and uneven classes."""
    random = np.random.default_rng(seed)
    height, weight = random.normal(85, 8, rows).round(1), random.normal(11, 2, rows).round(1)
    village = random.choice(["Sukamaju", "Cibodas", "Mekarsari"], rows)
    risk = (
        (85 - height) / 8 + (11 - weight) / 3 + (village == "Cibodas") + random.normal(0, 0.8, rows)
    )
    status = np.select([risk > 1.7, risk > 0.6], ["stunted", "at risk"], "normal")
    weight[random.random(rows) < 0.1] = np.nan
    return pd.DataFrame({"height": height, "weight": weight, "village": village, "label": status})


def mixed(rows=240):
    """Two texts, the first often empty, beside the table."""
    texts = forum(rows)
    titles = [" ".join(text.split()[:4]) * (i % 3 > 0) for i, text in enumerate(texts["text"])]
    table = children(rows).drop(columns="label")
    return pd.concat([texts.assign(title=titles), table], axis=1)


def space_file(space, name="space.yaml"):
    Path(name).write_text(yaml.safe_dump(space, sort_keys=False), encoding="utf-8")
    return name


def designed(frame, **options):
    return design_study(SearchRequest.of(frame, {"label": "label", **options}), time.monotonic())


def searched(frame, executor=None, listeners=(), **options):
    """A study that has been run or continued."""
    design = designed(frame, **options)
    with open_study(design, Storage(options.get("storage")), listeners) as study:
        optimize(study, design, executor or Inline())
    return study


def in_optuna(name, storage=None):
    """The study as Optuna alone opens it."""
    storage = storage or JournalStorage(JournalFileBackend(f"mlruns/studies/{name}/optuna.log"))
    return optuna.load_study(study_name=name, storage=storage)


def outline(study):
    """All that should be the same when a study is run again."""
    trials = [study.trials[number] for number in sorted(study.trials)]
    return [(t.number, t.state, t.params, t.fold_scores) for t in trials]
