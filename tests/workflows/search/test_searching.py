import errno
import os
import re
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import pilah
from pilah.errors import InputError, PilahError
from pilah.search.storage.artifacts import ArtifactStore
from pilah.workflows.search.request import SearchRequest
from tests.studies import children, designed, forum, searched, space_file
from tests.tracking.made import a_store
from tests.workflows.quick import quick_search

GRID = {"defaults": {"sampler": "grid"}, "classifier": {"softmax": {"C": [1e-4, 1, 0.01]}}}


@pytest.fixture
def search():
    """`pilah.search` on a small grid."""

    def run(frame=None, **options):
        options = {"label": "label", "space": space_file(GRID), "name": "s", "model": "m"} | options
        return quick_search(children() if frame is None else frame, **options)

    return run


def test_a_plain_script_needs_no_main_guard(project):
    a_store()
    (project / "script.py").write_text(
        "import pilah\nprint(pilah.search('example', trials=1, jobs=1, register=False).best.state)"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "complete\n"


def test_the_loaded_model_is_the_one_that_was_scored_and_the_frame_is_untouched(search):
    frame = children()
    result = search(frame)
    model = pilah.load_model("m@challenger")
    assert frame.equals(children())
    assert result.best.params["softmax.C"] == 1
    assert (model.predict(frame) == frame["label"]).mean() > 0.65


def test_another_trial_is_registered_once_and_takes_the_alias(search):
    search()
    assert [pilah.register("s", trial).version for trial in (2, 1, 2)] == [2, 1, 2]
    winner, penalised = (
        pilah.load_model(f"m{v}").steps[-1].estimator for v in ("/1", "@challenger")
    )
    assert np.abs(penalised.coef).sum() < np.abs(winner.coef).sum() / 2
    with pytest.raises(InputError, match="Trial 9 of s does not exist"):
        pilah.register("s", 9)


def test_trials_are_sorted_and_filtered(search):
    search(register=False)
    assert [t.number for t in pilah.trials("s", sort="softmax.C")] == [0, 2, 1]
    assert [t.number for t in pilah.trials("s", where=["softmax.C<1", "state=complete"])] == [2, 0]
    assert [(s.study.name, s.trials, s.best.number) for s in pilah.studies()] == [("s", 3, 1)]
    with pytest.raises(InputError, match="Did you mean 'speed'"):
        pilah.trials("s", sort="sped")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"frame": children(seed=1)}, "other data (the rows or columns)"),
        ({"metric": "accuracy"}, "Its metric was f1_macro and is now accuracy"),
        ({"seed": 1}, "Its seed was 0 and is now 1"),
        ({"folds": 3}, "Its folds was 5 and is now 3"),
    ],
)
def test_a_named_study_refuses_to_mix_in_another(search, change, words):
    searched(children(), space=GRID, name="s")
    with pytest.raises(InputError, match=re.escape(words)):
        search(**change)


def test_a_full_disk_gives_a_message_and_the_study_continues(search, monkeypatch):
    save = ArtifactStore.save_trial

    def fill_up(folder, number, *arrays):
        if number == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        save(folder, number, *arrays)

    with monkeypatch.context() as patch:
        patch.setattr(ArtifactStore, "save_trial", fill_up)
        with pytest.raises(PilahError, match="No space left on device"):
            search()
    assert sorted(trial.number for trial in search().trials) == [0, 1, 2]
    assert all(trial.run_id for trial in pilah.trials("s"))


def test_a_team_shares_one_history_and_the_password_stays_out_of_it(search, project, monkeypatch):
    if "PILAH_TEST_POSTGRES" not in os.environ:
        pytest.skip("PILAH_TEST_POSTGRES does not name a PostgreSQL database; .ci/run starts one")
    storage = os.environ["PILAH_TEST_POSTGRES"]
    password, name = re.search(r":([^:@]+)@", storage)[1], f"team-{os.getpid()}"
    search(storage=storage, name=name, trials=2)
    (project / "colleague").mkdir()
    monkeypatch.chdir(project / "colleague")

    result = search(storage=storage, name=name)
    pilah.report(name, storage=storage)

    assert len(result.trials) == 3
    assert "***@" in result.study.command
    files = [file for file in project.rglob("*") if file.is_file()]
    assert not [file for file in files if password.encode() in file.read_bytes()]


def test_the_recorded_command_is_the_one_to_type():
    options = {"label": "TB/U", "require": "recall:a b>=0.9", "register": False, "seed": 0}
    options["storage"] = "postgresql://ani:p@ss@db/x"
    assert SearchRequest.of(["a.csv", "b.csv"], options).command.replace('"', "'") == (
        "pilah search a.csv b.csv --label TB/U --require 'recall:a b>=0.9' --no-register "
        "--storage 'postgresql://ani:***@db/x'"
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"time": "soon"}, "Give a duration"),
        ({"trials": 0}, "--trials is 0"),
        ({"holdout": 1.5}, "--holdout is 1.5"),
        ({"folds": 0}, "--folds is 0"),
        ({"sampler": "best"}, "--sampler is 'best'"),
        ({"tag": "novalue"}, "KEY=VALUE"),
        ({"require": "recall:stunted>=90"}, "between 0 and 1"),
        ({"lable": "x"}, "Did you mean 'label'"),
    ],
)
def test_a_wrong_option_is_explained(options, words):
    with pytest.raises(InputError, match=words):
        designed(children(), **options)


def test_a_name_cannot_leave_the_store(search):
    with pytest.raises(InputError, match="cannot name a study"):
        search(name="../outside")


def test_a_class_of_two_rows_gives_a_working_model(search, shared):
    file = shared / "samples" / "hypothyroid.csv"
    result = search(file, label="Class", space="auto", trials=3)
    assert all(trial.state == "complete" for trial in result.trials)
    assert result.verdict.metrics["accuracy"] > 0.98


def test_embeddings_are_computed_once_and_kept(search):
    pytest.importorskip("sentence_transformers", reason="the embeddings extra is not installed")
    features = {"embeddings": {"model": "sentence-transformers/all-MiniLM-L6-v2"}}
    frame = forum(120)
    search(frame, space=space_file(GRID | {"features": features}, "meaning.yaml"))
    (kept,) = (np.load(file)["rows"] for file in Path("mlruns").glob("studies/s/*/steps/*"))
    columns, embedder, _ = (step.estimator for step in pilah.load_model("m@challenger").steps)
    assert kept == pytest.approx(embedder.transform(columns.transform(frame)), abs=0.01)
    assert re.fullmatch("[0-9a-f]{40}", embedder.revision)
    assert len(list(Path("mlruns/mlartifacts").rglob("*.safetensors"))) == 2


def test_a_locked_database_is_waited_for(search):
    search(trials=1)
    other = sqlite3.connect("mlruns/mlflow.db", check_same_thread=False)
    other.execute("begin exclusive")
    threading.Timer(1.5, other.close).start()
    assert all(trial.run_id for trial in search().trials)


def test_names_that_differ_in_case_are_one_study():
    searched(children(), space=GRID, name="Tweets", trials=1)
    assert len(searched(children(), space=GRID, name="tweets").trials) == 3
    assert [summary.study.name for summary in pilah.studies()] == ["Tweets"]
