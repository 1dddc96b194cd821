"""Every way of using a model tells the same story about the rows that it cannot judge."""

import json
import shutil
import subprocess
from contextlib import chdir
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st
from mlflow.pyfunc.backend import PyFuncBackend
from sklearn.metrics import accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from typer.testing import CliRunner

import pilah
from pilah.cli.use import commands
from pilah.evaluation.metrics import metric_named
from pilah.models.persistence import dumps
from pilah.records import Column, Predictions, Schema
from pilah.tracking.serving.packaging import model_files
from pilah.workflows.use import prediction
from pilah.workflows.use.checking import as_mistakes, thresholds_of
from tests.fresh_python import python_command
from tests.studies import space_file
from tests.tracking.made import a_store, a_version, patients
from tests.visits import visits
from tests.workflows.quick import quick_search
from tests.workflows.use.test_serving import running

TRAINING, NEW = visits(400), visits(60, seed=1)
FAULTY = NEW.astype({"height": object})
FAULTY.loc[:3, "height"] = [None, "tidak diukur", None, 849]
FAULTY.loc[4, "village"] = "Bandung"

PLAIN_MLFLOW = """
import json, sys, mlflow, pandas
model, rows = mlflow.pyfunc.load_model(sys.argv[1]), pandas.read_csv("new.csv")
model.predict(rows).to_csv("plain.csv", index=False)
import pilah
answered = model.predict(rows, {"answer_all": True})["prediction"].count()
print(json.dumps([pilah.__file__, int(answered)]))
"""


def search(data, **options):
    quick_search(data, trials=1, folds=2, model="post", **options)


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("post")):
        search(TRAINING, label="label", space=space_file({"classifier": {"lightgbm": {}}}))
    return folder


@pytest.fixture
def model(searched):
    shutil.copytree(searched / "mlruns", "mlruns")
    FAULTY.to_csv("new.csv", index=False)
    return pilah.load_model("post/1")


def run(*arguments):
    return CliRunner().invoke(commands, arguments, catch_exceptions=False)


def folder_of_model():
    return next(Path().rglob("MLmodel")).parent


def assert_same(found, expected):
    found, expected = (f[expected.columns].replace("", None) for f in (found, expected))
    found, expected = (f.astype(object).where(f.notna(), None) for f in (found, expected))
    for ours, theirs in zip(found.to_numpy().tolist(), expected.to_numpy().tolist(), strict=True):
        assert ours == pytest.approx(theirs, abs=1e-4)


def test_predict_counts_the_marked_rows_over_all_chunks(model, monkeypatch):
    read = prediction.read_chunks
    monkeypatch.setattr(prediction, "read_chunks", lambda *a, **k: read(*a, **k, rows=3))
    result = run("predict", "post/1", "new.csv", "-o", "out.parquet", "--json")
    found = json.loads(result.stdout)
    assert (found["rows"], found["unanswered"], found["drift"]) == (60, 4, [])
    assert found["reasons"]["height is missing"] == 2
    assert sum(found["predictions"].values()) == 56
    assert "4 rows could not be judged" in result.stderr and "--answer-all" in result.stderr
    assert_same(pd.read_parquet("out.parquet"), model.answers(FAULTY))
    run("predict", "post/1", "new.csv", "-o", "out.csv", "--answer-all")
    assert pd.read_csv("out.csv")["prediction"].count() == 60


def test_predict_reports_drift_and_rows_that_the_model_was_trained_on(model):
    NEW.assign(age=NEW["age"] / 12).to_csv("years.csv", index=False)
    found = json.loads(run("predict", "post/1", "years.csv", "-o", "out.csv", "--json").stdout)
    assert found["drift"][0].keys() == {"column", "message"}
    assert found["drift"][0]["column"] == "age"
    with pytest.warns(UserWarning, match="'age' is at most"):
        pilah.predict("post/1", "years.csv")
    pd.concat([TRAINING[:30], NEW]).drop(columns="label").to_csv("old.csv", index=False)
    assert "trained on 30 of these rows" in run("predict", "post/1", "old.csv").stderr


def test_the_server_agrees_in_strict_json_whatever_the_keys_case(model):
    records = json.loads(FAULTY[:6].to_json(orient="records"))
    records[5] = {key.upper(): value for key, value in records[5].items()}
    with running("serve", "post/1") as endpoint:

        def served(**request):
            text = requests.post(endpoint["url"], json=request).text
            return pd.DataFrame(json.loads(text, parse_constant=pytest.fail)["predictions"])

        found = served(dataframe_records=[*records, {"x": 1}])
        alone = [served(**{form: records[5:]}) for form in ("dataframe_records", "inputs")]
        regardless = served(dataframe_records=records, params={"answer_all": True})
    assert_same(found[:6], model.answers(FAULTY[:6]))
    assert found.iloc[6].dropna().tolist() == ["the row is empty"]
    assert_same(pd.concat(alone), model.answers(FAULTY.iloc[[5, 5]]))
    assert regardless["prediction"].count() == 6


def test_plain_mlflow_agrees_and_leaves_the_installed_pilah_in_place(model):
    command = python_command(PLAIN_MLFLOW, folder_of_model())
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    imported, answered = json.loads(printed)
    assert ("mlruns" in Path(imported).parts, answered) == (False, 60)
    assert_same(pd.read_csv("plain.csv"), model.answers(FAULTY))


def test_mlflows_docker_image_gets_the_library_that_lightgbm_needs(model):
    PyFuncBackend({}, env_manager=None).generate_dockerfile(str(folder_of_model()), "image")
    assert "libgomp1" in Path("image/Dockerfile").read_text()


def test_the_folder_says_whether_the_model_holds_training_rows(model):
    assert "holds training rows" not in (folder_of_model() / "README.md").read_text()
    learner = make_pipeline(KNeighborsClassifier())
    near = a_version("near", patients(60), learner=learner).model
    files = model_files(near, dumps(near), "run", {})
    assert b"holds training rows**, in its KNeighborsClassifier" in files["README.md"]
    assert str(patients(60)["x"][0]).encode() not in files["input_example.json"]


def test_evaluate_counts_an_unanswered_row_as_a_mistake(model):
    given = model.answers(FAULTY, answer_all=True)["prediction"]
    found = json.loads(run("evaluate", "post/1", "new.csv", "--metric=accuracy", "--json").stdout)
    assert found["score"] == pytest.approx((given == NEW["label"])[4:].sum() / 60)
    assert (found["unanswered"], found["drift"]) == (4, [])
    regardless = pilah.evaluate("post/1", "new.csv", metric="accuracy", answer_all=True)
    assert regardless.score == accuracy_score(NEW["label"], given) > found["score"]


@given(st.integers(0, 10_000), st.sampled_from([(1, 2), (1, 3), (3, 2)]))
def test_declining_never_raises_any_score(seed, shape):
    (labels, classes), random = shape, np.random.default_rng(seed)
    schema = Schema((Column("x", "number"),), tuple("abc"[:labels]), tuple("abc"[:classes]))
    truth = random.permuted(np.tile(np.arange(30)[:, None] % classes, labels), axis=0)
    chances = random.dirichlet(np.ones(classes), truth.shape)
    judged, declined = Predictions(chances.argmax(axis=2), chances), random.random(30) < 0.2
    scored = as_mistakes(judged, truth, declined)
    assert (scored.predicted != truth)[declined].all()
    assert (scored.probabilities == chances)[~declined].all()
    names = ["f1_macro", "precision_macro", "precision:a", "specificity:b", "roc_auc_ovr"]
    names += ["neg_brier_score"] * (shape == (1, 2))  # scikit-learn 1.6 has it for two classes.
    for name in names + ["neg_log_loss"] * (labels == 1):
        metric = metric_named(name, schema)
        assert metric(truth, scored) <= metric(truth, judged) + 1e-9, name


def test_a_threshold_is_spelled_out(model):
    assert not list(thresholds_of(model))
    moved = replace(model, heads=(replace(model.heads[0], offsets=np.log([1, 4])),))
    [sentence] = thresholds_of(moved)
    assert "'stunted' where probability_stunted is above 0.2," in sentence
    answers = moved.answers(NEW)
    assert ((answers["probability_stunted"] > 0.2) == (answers["prediction"] == "stunted")).all()


def test_the_output_keeps_the_inputs_dialect_and_cell_types(model):
    rows = NEW[:2].assign(weight=12.8, seen=pd.Timestamp("2024-03-01"), code=["007", "12"])
    rows.to_csv("excel.csv", sep=";", decimal=",", index=False)
    rows.to_excel("book.xlsx", index=False)
    run("predict", "post/1", "excel.csv", "-o", "out.csv")
    written = pd.read_csv("out.csv", sep=";", decimal=",")
    assert written["weight"][0] == 12.8
    assert (
        written["probability_normal"].tolist() == model.predict_proba(rows)[:, 0].round(4).tolist()
    )
    for source in ("excel.csv", "book.xlsx"):
        run("predict", "post/1", source, "-o", "out.xlsx")
        cells = dict(zip(*list(openpyxl.load_workbook("out.xlsx").active.values)[::2], strict=True))
        assert (cells["weight"], cells["seen"], cells["code"]) == (12.8, datetime(2024, 3, 1), "12")


@pytest.mark.parametrize("classes", [["no", "yes"], [0, 1]])
def test_without_a_header_a_missing_label_shifts_no_column(classes):
    rows = patients(150).assign(flag=np.arange(150) % 2, last=0)
    rows["label"] = np.array(classes)[(rows["label"] == "yes").astype(int)]
    rows = rows[["label", "flag", "x", "noise", "last"]]
    rows.to_csv("train.data", header=False, index=False)
    rows.drop(columns="label").to_csv("new.data", header=False, index=False)
    search("train.data", label="1", header=False, space=space_file({"classifier": {"softmax": {}}}))
    whole, short = (
        pilah.predict("post/1", name, header=False) for name in ("train.data", "new.data")
    )
    assert accuracy_score(rows["label"], whole["prediction"]) > 0.8
    pd.testing.assert_frame_equal(short, whole.drop(columns="1"))


def test_true_and_false_are_the_classes_one_and_zero():
    a_store()
    rows = patients(100).assign(label=lambda rows: rows["label"] == "yes")
    a_version("numbers", rows.astype({"label": int}))
    a_version("truths", rows)
    for name in ("numbers/1", "truths/1"):
        scores = {pilah.evaluate(name, r).score for r in (rows, rows.astype({"label": int}))}
        assert len(scores) == 1 and min(scores) > 0.7
