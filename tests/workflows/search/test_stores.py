"""A search shares its folder, its store and its process with others, and harms none of them."""

import json
import logging
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import optuna
import pytest
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import PERMISSION_DENIED

import pilah
from pilah.errors import PilahError, StoreRefusedError
from pilah.tracking.runs import views
from pilah.tracking.stores.address import configured_store
from pilah.tracking.stores.local import LocalStore
from pilah.workflows.registry.restoring import restore_leaderboard
from tests.fresh_python import python_command
from tests.lean_processes import VARIABLES
from tests.studies import children, space_file
from tests.tracking.made import a_store, patients
from tests.workflows.quick import quick_search

GRID = {"defaults": {"sampler": "grid", "folds": 2}, "classifier": {"softmax": {"C": [1, 0.01]}}}

FRESH_PROCESS = """
import json, logging, os, sys
import optuna, sklearn, sqlalchemy

def state():
    names = ("", "mlflow", "alembic", "sqlalchemy.engine", "optuna")
    return dict(os.environ), [logging.getLogger(name).level for name in names]

def note(event, arguments):
    if event == "import" and arguments[0] == "mlflow.telemetry":
        telemetry_off.append(os.environ.get("MLFLOW_DISABLE_TELEMETRY"))

before, telemetry_off = state(), []
sys.addaudithook(note)
import pilah, pilah.tracking
pilah.search("example", trials=1, jobs=1, folds=2, progress=False)
pilah.promote("example")
print(json.dumps([before, state(), telemetry_off]))
"""


@pytest.fixture
def search():
    """`pilah.search` on a small grid."""

    def run(data=None, **options):
        options = {"label": "label", "space": space_file(GRID)} | options
        return quick_search(children() if data is None else data, **options)

    return run


def test_unrelated_frames_get_models_of_their_own_and_a_grown_one_keeps_its_model(search):
    grown = children(400)
    assert search(grown.head(250)).model.name == "data"
    other = search(patients(200))
    assert other.model.name == "data-2"
    assert f"pilah register {other.study.name} --model data" in other.remark
    assert search(children(seed=1)).model.name == "data-3"
    assert search(grown, label="village").model.name == "data-4"

    assert search(grown).model.name == "data"
    assert search(grown, ignore="weight").model.name == "data"
    assert pilah.register(other.study.name, 1).name == "data-2"
    assert pilah.register(other.study.name, model="data").name == "data"


def test_a_file_keeps_its_model_when_its_rows_are_replaced_but_its_namesake_does_not(search):
    def searched(path, frame):
        Path(path).parent.mkdir(exist_ok=True)
        frame.to_csv(path, index=False)
        return search(path, holdout=0).model.name

    assert searched("a/train.csv", children()) == "train"
    assert searched("b/train.csv", children(seed=1)) == "train-2"
    assert searched("a/train.csv", children(seed=2)) == "train"
    assert searched("a/train.csv", patients(200)) == "train-3"


@pytest.mark.parametrize("deleted", ["runs", "experiment", "tags", "store"])
def test_a_study_is_shown_and_registered_after_deletions_in_mlflow(search, deleted):
    result = search(name="s", register=False)
    store = configured_store()
    for run in store.runs(result.study.uid):
        if deleted == "runs":
            store.client.delete_run(run.id)
        elif deleted == "tags":
            store.client.delete_tag(run.id, "pilah.uid")
    if deleted == "experiment":
        store.client.delete_experiment(run.experiment)
    elif deleted == "store":
        os.truncate(store.path, 0)

    restore_leaderboard("s")
    assert views.find(configured_store(), "s").uid == result.study.uid
    pilah.register("s")
    assert len(pilah.predict("data@challenger", children(20))) == 20
    if deleted in ("runs", "experiment"):
        assert pilah.versions()[0].run_id == result.best.run_id


def test_a_trial_that_is_registered_by_hand_gets_its_holdout_score_and_plots(search):
    best, other = search(name="s").trials[:2]
    pilah.register("s", other.number)
    store = configured_store()
    run = store.client.get_run(other.run_id).data
    assert run.metrics["holdout_score"] == pilah.versions()[1].holdout is not None
    assert {"confusion_matrix.png", "roc_curves.png"} <= store.files(other.run_id).keys()
    parent = store.client.get_run(run.tags["mlflow.parentRunId"]).data
    assert (run.tags["pilah.best"], parent.tags["pilah.winner"]) == ("false", str(best.number))


@pytest.mark.parametrize("loss", ["missing", "damaged"])
def test_the_advice_for_lost_files_brings_the_champion_back(search, loss):
    best = search(name="s").best
    pilah.promote("data", force=True)
    expected = pilah.predict("data", children(20))
    if loss == "missing":
        shutil.rmtree("mlruns/mlartifacts")
    else:
        os.truncate(next(Path().rglob("model.zip")), 100)

    with pytest.raises(PilahError, match=f"{loss}.*register s --trial {best.number} --model data"):
        pilah.load_model("data")
    assert pilah.register("s", best.number, model="data").version == 1
    assert pilah.predict("data", children(20)).equals(expected)


def test_a_models_weights_are_stored_once_and_the_study_still_reports_without_them(search):
    search(name="s")
    [saved] = Path().rglob("model.zip")
    files = [path for path in Path("mlruns").rglob("*") if path.is_file()]
    assert [path for path in files if saved.read_bytes() in path.read_bytes()] == [saved]
    assert pilah.register("s", model="copy").version == 1
    assert pilah.predict("copy/1", children(20)).equals(pilah.predict("data/1", children(20)))

    whole = pilah.report("s").path.read_text(encoding="utf-8").count("<table")
    shutil.rmtree("mlruns/mlartifacts")
    report = pilah.report("s")
    assert (report.path.read_text(encoding="utf-8").count("<table"), report.warnings) == (whole, ())


@pytest.mark.parametrize(("status", "cure"), [(401, "MLFLOW_TRACKING_PASSWORD"), (403, "access")])
def test_a_server_that_refuses_is_reported_before_any_trial(search, monkeypatch, status, cure):
    class Refusal(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_error(status)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Refusal) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.server_port}")
        with pytest.raises(StoreRefusedError, match=cure):
            search(name="s")
        server.shutdown()
    assert pilah.trials("s", runs=False) == []


@pytest.mark.parametrize("denied", ["create_run", "set_registered_model_tag"])
def test_a_teammates_experiment_or_model_is_reported_before_any_trial(search, monkeypatch, denied):
    def deny(*_):
        raise MlflowException("Permission denied", PERMISSION_DENIED)

    search(model="theirs")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", configured_store().uri + "?timeout=30")
    monkeypatch.setattr(MlflowClient, denied, deny)
    with pytest.raises(StoreRefusedError, match="give --experiment or --model another name"):
        search(name="s", model="theirs")
    assert pilah.trials("s", runs=False) == []


def test_a_search_leaves_a_fresh_process_as_it_was_and_starts_no_telemetry():
    environment = {k: v for k, v in os.environ.items() if "MLFLOW" not in k and k not in VARIABLES}
    # With options in its address, a store is reached through MLflow's client.
    environment["MLFLOW_TRACKING_URI"] = a_store().uri + "?timeout=30"
    command = python_command(FRESH_PROCESS)
    printed = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert printed.stderr == ""
    before, after, telemetry_off = json.loads(printed.stdout)
    assert (after, telemetry_off) == (before, ["true"])


def test_the_callers_own_settings_stand_and_survive_a_failure(search, monkeypatch, caplog):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "99")
    monkeypatch.delenv("MLFLOW_DISABLE_TELEMETRY")
    caplog.set_level(logging.DEBUG, "optuna")
    caplog.set_level(logging.INFO, "mlflow")
    before, during = dict(os.environ), {}

    def fails(*_):
        during.update(os.environ)
        raise OSError("lost")

    monkeypatch.setattr(LocalStore, "add_run", fails)
    with pytest.raises(PilahError, match="lost"):
        search()
    assert (during["MLFLOW_DISABLE_TELEMETRY"], during["MLFLOW_HTTP_REQUEST_TIMEOUT"]) == (
        "true",
        "99",
    )
    assert os.environ == before
    assert optuna.logging.get_verbosity() == logging.DEBUG
    assert logging.getLogger("mlflow").level == logging.INFO
