"""Studies, trials and small models, made without a search."""

import uuid
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import OneHotEncoder

from pilah.datasets.loading import load
from pilah.evaluation.intervals import largest_classes
from pilah.evaluation.splitters.groups import group_ids_of
from pilah.models.features.columns import Columns, Join
from pilah.models.head import Head
from pilah.models.model import FittedStep, Member, Model
from pilah.models.persistence import dumps
from pilah.options import Data
from pilah.records import STORE, Column, Evidence, HoldoutResult, Schema, StudyDefinition, Trial
from pilah.tracking.registry.registration import register
from pilah.tracking.runs.tracker import Tracker
from pilah.tracking.stores.local import LocalStore

SCHEMA = Schema((Column("x", "number"), Column("kind", "category")), ("label",), ("no", "yes"))


class Made(NamedTuple):
    study: StudyDefinition
    trial: Trial
    model: Model
    evidence: Evidence


def a_store():
    """Give the working folder an empty store."""
    (store := LocalStore(STORE / "mlflow.db")).open()
    return store


def a_study(**changes):
    study = StudyDefinition(
        name="clinic",
        uid=uuid.uuid4().hex,
        data="/home/someone/clinic.csv",
        model="clinic",
        schema=SCHEMA,
        counts={"no": 60, "yes": 40},
        findings=(),
        metric="f1_macro",
        require=(),
        folds=3,
        repeats=1,
        holdout=0.2,
        split="grouped",
        space="auto",
        space_yaml="classifier: [logistic]\n",
        sampler="tpe",
        seed=0,
        fingerprints={"data": "d1", "folds": "f1", "goal": "g1", "space": "s1"},
        command="pilah search clinic.csv --label label",
        created=1_700_000_000.0,
    )
    return replace(study, **changes)


def a_trial(number, score=0.5, **changes):
    trial = Trial(
        number=number,
        state="complete",
        name=f"candidate {number}",
        params={"classifier": "logistic", "C": number + 0.5},
        score=score,
        std=0.125,
        fold_scores=(score - 0.125, score, score + 0.125) if score else (),
        metrics={"accuracy": 0.75, "recall:yes": 0.25},
        fit_seconds=2.0 + number,
        started=1_700_000_001.0 + number,
        finished=1_700_000_002.0 + number,
    )
    return replace(trial, **changes)


def track(study, earlier=(), new=(), tags=None):
    with Tracker("clinic", tags or {}) as tracker:
        tracker.study_opened(study, tuple(earlier))
        for trial in new:
            tracker.trial_finished(trial)
        tracker.flush()


def patients(rows, seed=0):
    """The label follows `x`, with some noise. `noise` and `kind` say nothing."""
    random = np.random.default_rng(seed)
    x = random.normal(size=rows).round(5)
    return pd.DataFrame(
        {
            "x": x,
            "noise": random.normal(size=rows).round(5),
            "kind": random.choice(["a", "b", "c"], rows),
            "label": np.where(x + random.normal(0, 0.5, rows) > 0.3, "yes", "no"),
        }
    )


def fitted(data, rows, learner, uses):
    """A model of the columns in `uses`, though it takes all the dataset's."""
    features, steps = data.features[rows], []
    for role, encoder in (
        ("number", SimpleImputer()),
        ("category", OneHotEncoder(handle_unknown="ignore", sparse_output=False)),
    ):
        if names := [name for name in data.schema.names(role) if name in uses]:
            take = Columns(names, role)
            steps += [FittedStep(f"{role}s", take, ())]
            steps += [FittedStep(role, encoder.fit(take.transform(features)), (f"{role}s",))]
    pairs = list(zip(steps[::2], steps[1::2], strict=True))
    X = np.hstack([b.estimator.transform(a.estimator.transform(features)) for a, b in pairs])
    steps.append(FittedStep("join", Join([1] * len(pairs)), tuple(b.key for _, b in pairs)))
    labels, zeros = data.schema.labels, np.zeros(len(data.schema.classes))
    for label, y in zip(labels, data.targets[rows].T, strict=True):
        steps.append(FittedStep(label, clone(learner).fit(X, y), ("join",)))
    heads = (Head(np.ones(1), np.ones(1), zeros, zeros),) * len(labels)
    return Model(data.schema, tuple(steps), (Member("only", tuple(uses), labels),), heads)


def a_version(name, /, frame, uses=("x", "kind"), learner=None, data=None, group=None, **study):
    """Do what a search does with its winner: hold rows out, fit, fit on all, and register."""
    learner = RidgeClassifier() if learner is None else learner
    data = load(frame, data or Data(label=("label",)), group)
    study, trial = a_study(schema=data.schema, **study), a_trial(0)
    held = group_ids_of(data) % 100 < 100 * study.holdout
    groups = data.groups
    evidence = Evidence(
        data.twins,
        np.empty(0, np.uint64) if groups is None else groups,
        largest_classes(data.targets),
    )
    if held.any():
        holdout = data[held]
        predictions = fitted(data, ~held, learner, uses).predict_with_proba(holdout.features)
        evidence = replace(evidence, holdout=holdout, predictions=predictions)
    model = fitted(data, np.ones_like(held), learner, uses)
    track(study, new=[trial])
    register(name, study, trial, model, dumps(model), evidence, HoldoutResult(0, None, 0.5))
    return Made(study, trial, model, evidence)
