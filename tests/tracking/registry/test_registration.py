import io
import json
import os
import subprocess
import sysconfig
import threading
import time
import uuid
import zipfile
from pathlib import Path

import pytest

import pilah
from pilah import rollback
from pilah.errors import InputError
from pilah.options import Data
from pilah.records import Version
from pilah.tracking.registry.registration import check_name, registered
from pilah.tracking.runs.removal import remove_runs
from pilah.tracking.runs.sync import restore_runs, run_ids
from pilah.tracking.stores import store as store_module
from pilah.tracking.stores.address import configured_store
from pilah.tracking.stores.local import LocalStore
from pilah.workflows.registry.promotion import promote
from pilah.workflows.use.prediction import load_model
from tests.fresh_python import python_command
from tests.tracking.made import a_store, a_trial, a_version, patients, track

OWN_CLASS = """
from sklearn.linear_model import LogisticRegression
class Mine(LogisticRegression):
    pass
"""

# Without the site module, no .pth file adds an editable pilah, and the bundle must do.
PLAIN_MLFLOW = """
import json, sys
sys.path += json.loads(sys.argv[1])
import mlflow, pandas
model = mlflow.pyfunc.load_model("models:/clinic@challenger")
import pilah.models, clinic_code
rows = pandas.DataFrame({"kind": ["a", None], "extra": 1, "noise": [0, 1], "x": [3, -3]})
print(json.dumps({
    "answers": model.predict(rows)["prediction"].tolist(),
    "example": len(model.predict(model.input_example)),
    "code": [pilah.models.__file__, clinic_code.__file__],
    "optuna": "optuna" in sys.modules,
}))
"""


@pytest.fixture
def name():
    return f"ibu's clinic {uuid.uuid4().hex[:6]}"


@pytest.mark.parametrize("bad", ["", " ", "a/b", "a@b", "a:b", "..", 'a"b', "-a", "a" * 300])
def test_a_name_that_could_not_be_referred_to_is_refused(bad):
    with pytest.raises(InputError, match="--model"):
        check_name(bad)


def test_a_version_is_registered_promoted_loaded_and_rolled_back(store, name):
    rows = patients(300)
    first = a_version(name, rows)
    assert promote(name).decision == "promoted"
    assert (load_model(name).predict_proba(rows) == first.model.predict_proba(rows)).all()
    a_version(name, rows, uses=["noise"])
    promote(name, force=True)
    assert rollback(name).version == 1

    one, two = pilah.versions(name)
    assert (one.aliases, two.aliases) == (("champion",), ("challenger",))
    assert one.run_id == run_ids(first.study)[0]
    assert store.version(name, "champion") == store.versions(name)[0]
    assert store.version(name, 3) is store.version(name, "other") is None


def test_a_version_that_lost_its_alias_to_a_kill_gets_it_but_takes_none_from_a_later_one(
    store, name
):
    first = a_version(name, patients(100))
    store.client.delete_registered_model_alias(name, "challenger")
    assert registered(name, first.study, a_trial(1)) is None
    assert registered(name, first.study, first.trial) == Version(name, 1)
    assert store.aliases(name) == {"challenger": 1}
    a_version(name, patients(100))
    assert registered(name, first.study, first.trial) == Version(name, 1)
    assert store.aliases(name) == {"challenger": 2}
    registered(name, first.study, first.trial, chosen=True)
    assert store.aliases(name) == {"challenger": 1}


def test_a_failure_while_writing_files_leaves_no_version(monkeypatch):
    def dies(self, run_id, files):
        attach(self, run_id, dict(list(files.items())[:2]))
        if len(files) > 1:
            raise KeyboardInterrupt

    store, attach = a_store(), LocalStore.attach
    monkeypatch.setattr(LocalStore, "attach", dies)
    with pytest.raises(KeyboardInterrupt):
        a_version("clinic", patients(100))
    assert (store.versions(), store.aliases("clinic")) == ([], {})


def test_only_one_process_at_a_time_holds_a_models_lock(store, name):
    store.client.create_registered_model(name)
    events = []

    def hold():
        with configured_store().locked(name):
            events.append("in")
            time.sleep(0.05)
            events.append("out")

    threads = [threading.Thread(target=hold) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert events == ["in", "out"] * 3


def test_the_claim_of_a_dead_process_is_taken_over(server, name, monkeypatch):
    store = store_module.Store(server)
    store.client.create_registered_model(name, tags={"pilah.claim.dead": "moving an alias"})
    monkeypatch.setattr(store_module, "_CLAIM_SECONDS", 0)
    with store.locked(name):
        pass
    assert store.client.get_registered_model(name).tags == {}


def test_plain_mlflow_loads_a_model_and_its_own_classes_without_pilah(project, monkeypatch):
    store = a_store()
    Path("clinic_code.py").write_text(OWN_CLASS)
    monkeypatch.syspath_prepend(project)
    rows = patients(100).assign(nama=[f"Pasien Rahasia {i}" for i in range(100)])
    data = Data(label=("label",), ignore=("nama",))
    a_version("clinic", rows, learner=__import__("clinic_code").Mine(), data=data)
    with pytest.raises(InputError, match=r"--trust clinic_code\.Mine"):
        load_model("clinic/1")
    assert load_model("clinic/1", ["clinic_code.Mine"]).schema.classes == ("no", "yes")
    Path("clinic_code.py").unlink()

    libraries = json.dumps([sysconfig.get_path("purelib"), sysconfig.get_path("platlib")])
    printed = subprocess.run(
        python_command(PLAIN_MLFLOW, libraries, flags=("-S", "-P")),
        env={**os.environ, "MLFLOW_TRACKING_URI": store.uri, "PYTHONPATH": ""},
        capture_output=True,
        text=True,
    )
    assert printed.returncode == 0, printed.stderr
    found = json.loads(printed.stdout)
    assert (found["answers"], found["example"], found["optuna"]) == (["yes", "no"], 3, False)
    assert all("code" in Path(file).parts for file in found["code"])
    [requirements] = Path().rglob("requirements.txt")
    assert "scikit-learn==" in requirements.read_text()
    assert "pilah" not in requirements.read_text()
    assert not [p for p in Path().rglob("*") if p.is_file() and b"Rahasia" in p.read_bytes()]


def test_pilahs_loader_runs_nothing_from_a_tampered_model():
    a_store()
    a_version("clinic", rows := patients(100))
    for source in Path().rglob("*.py"):
        source.write_text("open('ran', 'w')")
    assert len(load_model("clinic/1").predict(rows)) == 100

    [saved] = Path().rglob("model.zip")
    with zipfile.ZipFile(io.BytesIO(saved.read_bytes())) as old, zipfile.ZipFile(saved, "w") as new:
        for member in old.namelist():
            new.writestr(member, old.read(member).replace(b'"head"', b'"pilah_loader:Head"'))
    with pytest.raises(InputError, match=r"pilah_loader:Head"):
        load_model("clinic/1")
    assert not Path("ran").exists()


def test_a_version_in_a_newer_format_asks_for_an_upgrade():
    store = a_store()
    a_version("clinic", patients(100))
    store.client.set_model_version_tag("clinic", "1", "pilah.format", "999")
    with pytest.raises(InputError, match="Upgrade pilah"):
        load_model("clinic/1")


def test_a_copy_of_a_version_whose_run_was_deleted_loads_and_lost_files_are_noticed(store, name):
    made = a_version(name, rows := patients(100))
    store.client.copy_model_version(f"models:/{name}/1", f"{name} live")
    for run in store.runs(made.study.uid):
        store.client.delete_run(run.id)
    assert (load_model(f"{name} live/1").predict(rows) == made.model.predict(rows)).all()

    restore_runs(made.study, [made.trial], None, made.trial.number)
    assert run_ids(made.study) == {0: store.version(name, 1).run_id}
    with pytest.raises(FileNotFoundError):
        store.read(run.id, "version-00000000/evidence.npz")


def test_a_version_is_exported_and_outlives_its_studys_runs(store, name):
    made = a_version(name, rows := patients(100))
    track(made.study, earlier=[made.trial], new=[a_trial(1)])
    [parent] = [run.id for run in store.runs(made.study.uid) if run.trial is None]

    removed = remove_runs(store, made.study.uid)

    assert (removed.count, removed.versions, removed.kept) == (2, (f"{name}/1",), ())
    assert store.runs(made.study.uid) == []
    assert removed.freed >= len(made.study.space_yaml)
    assert not [path for path in Path().rglob("space.yaml") if parent[:12] in str(path)]
    [version] = pilah.versions(name)
    assert store.client.get_run(version.run_id).info.lifecycle_stage == "active"
    assert version.megabytes > 0
    pilah.export(f"{name}/1", "out")
    assert (load_model("out").predict(rows) == made.model.predict(rows)).all()
