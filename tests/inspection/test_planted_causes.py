"""Importances and reasons of models that were really fitted, on data whose causes are known."""

import contextlib
from pathlib import Path

import numpy as np
import pytest

from pilah.inspection.reasons import Explainer
from pilah.reports.importances import trial_importances
from pilah.search import held_out
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from tests import planted
from tests.studies import searched, space_file

WORDS = {"text": {"negation": True}, "features": {"words": {"ngrams": "1-1"}}}
CASES = {
    "table, boosting": (planted.patients, 0, {"classifier": {"lightgbm": {"num_leaves": 4}}}),
    "table, linear": (planted.patients, 1, {"classifier": "softmax"}),
    "text": (planted.reviews, 2, WORDS | {"classifier": "linear-svm"}),
    "both": (planted.orders, 3, WORDS | {"fields": "all", "classifier": "softmax"}),
}
CUES = {*planted.GOOD, *planted.BAD, *(f"tidak {word}" for word in planted.GOOD + planted.BAD)}


@pytest.fixture(scope="module", params=CASES)
def case(request, tmp_path_factory):
    make, seed, space = CASES[request.param]
    with contextlib.chdir(folder := tmp_path_factory.mktemp("planted")):
        frame = make(1000, seed).drop(columns="cues", errors="ignore")
        study = searched(frame, name="s", space=space_file(space), sampler="grid", folds=3)
        model = study.model(fit_final(Objective(study), study.complete()[0]))
    return folder, make, model


def test_importances_list_the_causes_and_no_noise_and_write_nothing(case, monkeypatch):
    folder, make, _ = case
    monkeypatch.chdir(folder)
    before = {path: path.stat().st_mtime_ns for path in Path().rglob("*")}
    study = Study.open("s", Storage(None))
    found = trial_importances(study, study.complete()[0])
    expected = {planted.patients: planted.CAUSES, planted.orders: {"text", "delay"}}
    assert found.by_column.keys() == expected.get(make, set())
    words = {effect.names[0] for one in found.words or () for effect in one.effects}
    assert words <= CUES
    assert make is planted.patients or words >= {*planted.GOOD, *planted.BAD, "tidak jelek"}
    assert found.rows == len(study.dataset)
    assert before == {path: path.stat().st_mtime_ns for path in Path().rglob("*")}


def test_reasons_lead_with_a_cause_and_seldom_hold_noise(case):
    _, make, model = case
    frame = make(100, seed=9)
    reviewed = model.review(frame, answer_all=True)
    found = Explainer(model, model.profile).reasons(reviewed.rows, reviewed.predictions.predicted)
    causes = [cues | {"delay"} for cues in frame.get("cues", [planted.CAUSES] * len(frame))]
    true = [[one.name in own for one in row] for [row], own in zip(found, causes, strict=True)]
    assert np.mean([row[:1] == [True] for row in true]) >= 0.97
    assert np.mean([not all(row) for row in true]) <= 0.05


def test_a_model_that_memorises_noise_is_measured_on_other_rows_even_without_a_holdout():
    frame = planted.patients(200).filter(regex="noise|label")
    space = space_file({"classifier": {"neighbours": {"n_neighbors": 1}}})
    study = searched(frame, space=space, sampler="grid", folds=3, holdout=0)
    parts = held_out.held_out_parts(study, winner := study.complete()[0])
    assert sum(len(part.rows) for part in parts) == 200
    for part in parts:
        predicted = part.model.predict_with_proba(part.rows.features).predicted
        assert (predicted == part.rows.targets).mean() < 0.75
    assert trial_importances(study, winner).columns == []
