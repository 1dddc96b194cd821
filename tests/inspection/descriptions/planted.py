"""Rows with known causes, and models of them that are fitted and described in memory."""

import numpy as np
import pandas as pd

from pilah.execution.inline import Inline
from pilah.inspection.descriptions.members import describe_members
from pilah.inspection.descriptions.naming import Names
from pilah.models import persistence
from pilah.search.final_fit import fit_final
from pilah.search.storage.studies import MemoryStorage
from pilah.workflows.explanation.model import ModelDescription
from pilah.workflows.explanation.origin import Origin
from pilah.workflows.search.optimizing import open_study, optimize
from tests.studies import designed

VILLAGES = ["cibodas", "mekarsari", "sukamaju", "tanjung"]
SIGNS = {
    "good": ["memuaskan", "puas", "nyaman", "kenyamanan", "bersih", "kebersihan"],
    "bad": ["mengecewakan", "kecewa", "kotor", "kotoran", "rusak", "kerusakan"],
}


def patients(rows=900, seed=0):
    """Age, income, smoking, one village and a missing weight raise the odds. The rest is noise."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(20, 80, rows).astype(float),
            "income": random.normal(5000, 1000, rows).round(-1),
            "smokes": random.integers(0, 2, rows).astype(float),
            "village": random.choice(VILLAGES, rows, p=[0.2, 0.2, 0.4, 0.2]),
            "weight": random.normal(60, 9, rows).round(1),
            "shoe": random.normal(40, 3, rows).round(1),
            "luck": random.normal(0, 1, rows).round(2),
            "colour": random.choice(["red", "green", "blue"], rows),
        }
    )
    frame.loc[random.random(rows) < 0.2, "weight"] = np.nan
    frame.loc[random.random(rows) < 0.1, "colour"] = None
    logit = 0.06 * (frame["age"] - 65) - 0.001 * (frame["income"] - 5000) + 1.2 * frame["smokes"]
    logit += 1.5 * (frame["village"] == "cibodas") + 1.5 * frame["weight"].isna() - 1.5
    return frame.assign(label=np.where(random.logistic(size=rows) < logit, "sick", "healthy"))


def reviews(rows=500, seed=0):
    """Six words in sixty tell the class, and each is written in two ways."""
    random = np.random.default_rng(seed)
    noise = [a + b + "x" for a in ("ka", "lo", "mi", "nu", "po", "ru") for b in "bcdfghjkl"]
    labels = random.choice(list(SIGNS), rows)
    told = np.where(random.random(rows) < 0.05, random.choice(list(SIGNS), rows), labels)
    words = ([*random.choice(noise, 7), random.choice(SIGNS[label])] for label in told)
    return pd.DataFrame({"text": [" ".join(random.permutation(w)) for w in words], "label": labels})


def described(frame, space, with_study=True, trials=1, **options):
    """The last trial's model as it is loaded again, and its description."""
    design = designed(frame, space=space, trials=trials, **{"folds": 2, "holdout": 0} | options)
    with open_study(design, MemoryStorage()) as study:
        objective, _ = optimize(study, design, Inline())
        trial = study.trial(max(study.trials, key=lambda n: (bool(study.trials[n].members), n)))
        saved = fit_final(objective, trial).model
    model = study.models[trial.number] if trial.recipe else persistence.loads(saved)
    training = Origin(study, trial).training_rows(model) if with_study else None
    members = describe_members(Names(model), [0] * len(model.heads), training)
    return model, ModelDescription("model", 1, "", (), tuple(members))
