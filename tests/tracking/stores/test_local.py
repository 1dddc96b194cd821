import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pilah.tracking.runs.sync import log_report
from pilah.tracking.stores.address import configured_store
from pilah.workflows.use.prediction import load_model
from tests.fresh_python import python_command
from tests.tracking.made import a_store, a_study, a_trial, a_version, patients, track

# One import of MLflow serves all the processes, which also makes them start together.
CROWD = """
import multiprocessing, os, signal
from pilah.tracking.stores.address import configured_store
import mlflow.store.tracking.sqlalchemy_store

def killed():
    os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
    configured_store().client

def opening():
    configured_store().experiment("shared")

for targets in ([killed], [opening] * 4):
    crowd = [multiprocessing.get_context("fork").Process(target=target) for target in targets]
    [process.start() for process in crowd]
    [process.join() for process in crowd]
    print([process.exitcode for process in crowd], os.path.exists("mlruns/mlflow.db"))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the test forks")
def test_after_a_kill_in_creation_four_processes_create_one_store_together():
    printed = subprocess.run(python_command(CROWD), capture_output=True, text=True)
    assert printed.stdout.splitlines() == ["[-9] False", "[0, 0, 0, 0] True"], printed.stderr
    names = [found.name for found in configured_store().client.search_experiments()]
    assert sorted(names) == ["Default", "shared"]


def test_a_copied_project_works_and_never_writes_into_the_original(project, monkeypatch):
    original, copy = project / "original", project / "salinan 100% é#"
    original.mkdir()
    monkeypatch.chdir(original)
    a_store()
    rows = patients(100)
    made = a_version("clinic", rows)
    shutil.copytree(original, copy)

    def contents():
        return {path: path.read_bytes() for path in original.rglob("*") if path.is_file()}

    before = contents()
    monkeypatch.chdir(copy)
    log_report(made.study, "report")
    track(a_study(), new=[a_trial(0)])
    a_version("clinic", rows)
    assert contents() == before
    assert len(list(Path().rglob("report.html"))) == 1

    shutil.rmtree(original)
    assert (load_model("clinic/1").predict(rows) == made.model.predict(rows)).all()


def test_a_sqlite_address_names_the_store(monkeypatch, project):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project.as_posix()}/team/runs.db")
    a_version("clinic", rows := patients(100))
    assert len(load_model("clinic@challenger").predict(rows)) == 100
    assert [path.name for path in project.iterdir()] == ["team"]


def test_neither_the_trackers_module_nor_loading_a_model_imports_mlflow_or_pytorch():
    a_store()
    a_version("clinic", patients(100))
    script = (
        "import sys, pilah, pilah.tracking.runs.tracker; pilah.load_model('clinic/1'); "
        "sys.exit('mlflow' in sys.modules or 'torch' in sys.modules)"
    )
    assert subprocess.run(python_command(script)).returncode == 0
