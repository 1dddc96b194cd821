"""The whole job, through the real command."""

import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing

import pandas as pd
import pytest

from benchmarks import kills
from tests.fresh_python import python_command
from tests.studies import forum

SEARCH = ("search", "forum.csv", "--label", "label", "--trials", "8", "--jobs", "2", "--json")


def pilah(folder, *words, status=0):
    done = subprocess.run(kills.command(*words), cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("searched")
    frame = forum().assign(nama=[f"Ibu Rahasia {i}" for i in range(480)])
    frame.to_csv(folder / "forum.csv", index=False)
    done = pilah(folder, *SEARCH)
    return folder, json.loads(done.stdout), done.stderr


def runs(folder):
    query = """select run_uuid, status, value from runs left join
        (select run_uuid, value from tags where key = 'mlflow.parentRunId') using (run_uuid)"""
    with closing(sqlite3.connect(folder / "mlruns" / "mlflow.db")) as store:
        return pd.DataFrame(store.execute(query), columns=["id", "status", "parent"])


def test_a_search_reports_its_winner_without_any_librarys_noise(searched):
    _, found, printed = searched
    holdout = found["holdout"]
    assert (found["metric"], found["trials"]) == ("f1_macro", 8)
    assert found["model"] == {"name": "forum", "version": 1}
    assert 0.6 < holdout["low"] < holdout["score"] < holdout["high"] < 1
    assert not any(noise in printed for noise in ("Warning", "INFO", "[I ", "LightGBM"))


def test_running_again_adds_nothing_and_mlflow_holds_one_run_for_each_trial(searched):
    folder, found, _ = searched
    assert json.loads(pilah(folder, *SEARCH).stdout) == found
    listed = json.loads(pilah(folder, "trials", found["study"], "--json").stdout)
    stored = runs(folder)
    children = stored.dropna()
    assert listed[0]["run_id"] == found["best"]["run_id"]
    assert sorted(children["id"]) == sorted(trial["run_id"] for trial in listed)
    assert (len(stored), children["parent"].nunique(), set(stored["status"])) == (
        9,
        1,
        {"FINISHED"},
    )


def test_an_ignored_column_reaches_no_stored_file(searched):
    files = [file for file in (searched[0] / "mlruns").rglob("*") if file.is_file()]
    assert any(file.suffix == ".png" for file in files)
    assert not [file for file in files if b"Ibu Rahasia" in file.read_bytes()]


def test_the_winner_is_promoted_and_plain_mlflow_predicts_as_pilah_does(searched):
    folder = searched[0]
    assert json.loads(pilah(folder, "promote", "forum", "--json").stdout)["decision"] == "promoted"
    pilah(folder, "predict", "forum", "forum.csv", "--output", "out.csv")
    script = """if True:
        import sys, mlflow, pandas
        mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
        model = mlflow.pyfunc.load_model("models:/forum@champion")
        model.predict(pandas.read_csv("forum.csv")).to_csv("plain.csv", index=False)
        assert "optuna" not in sys.modules
    """
    subprocess.run(python_command(script), cwd=folder, check=True)
    plain = pd.read_csv(folder / "plain.csv")
    pd.testing.assert_frame_equal(pd.read_csv(folder / "out.csv")[plain.columns], plain, atol=1e-4)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("missing.csv", "--label", "label"), "missing.csv"),
        (("forum.csv", "--label", "lable"), "Did you mean 'label'?"),
        (("forum.csv", "--label", "label", "--space", "wrong.yaml"), "Did you mean 'svm'?"),
    ],
)
def test_a_mistake_gives_one_message_and_status_2(project, words, message):
    forum().to_csv(project / "forum.csv", index=False)
    (project / "wrong.yaml").write_text("classifier: svn")
    done = pilah(project, "search", *words, "--json", status=2)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert message in done.stderr
    assert not (project / "mlruns").exists()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no process groups to interrupt")
def test_ctrl_c_keeps_what_finished_and_says_how_to_continue(project):
    words = kills.command("search", "example", "--trials", 5000, "--name", "killed")
    # A shell's background job ignores Ctrl-C. Its children inherit that, but not a handler.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    search = subprocess.Popen(words, stderr=subprocess.PIPE, text=True, start_new_session=True)
    signal.signal(signal.SIGINT, before)
    try:
        next(line for line in search.stderr if line.startswith("  trial "))
        os.killpg(search.pid, signal.SIGINT)
        printed = search.communicate(timeout=60)[1]
    finally:
        search.kill()
    assert search.returncode == 130
    assert "pilah search example --trials 5000 --name killed" in printed
    assert "Traceback" not in printed
    assert kills.finished(project)


def test_a_study_killed_at_random_moments_loses_and_repeats_nothing(project):
    assert kills.survive(project, kills=4, seed=3) > 0


def test_four_searches_started_together_all_succeed(project):
    words = ("search", "example", "--trials", 1, "--jobs", 1, "--json", "--seed")
    pipe = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    searches = [subprocess.Popen(kills.command(*words, seed), **pipe) for seed in range(4)]
    found = [json.loads(search.communicate()[0]) for search in searches]
    assert sorted(one["model"]["version"] for one in found) == [1, 2, 3, 4]


def test_help_and_import_load_nothing_heavy():
    script = "import sys, pilah, pilah.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output(python_command(script), text=True).split()
    assert not {"numpy", "pandas", "sklearn", "optuna", "mlflow"} & set(loaded)


def test_a_floor_met_in_validation_and_missed_on_the_test_file_is_said(project):
    rows = pd.DataFrame({"x": [(i * 37 % 100) / 7 for i in range(100)]})
    rows.assign(y=(rows.x > 7).map({True: "a", False: "b"})).to_csv("old.csv", index=False)
    rows += 0.01
    rows.assign(y=(rows.x < 7).map({True: "a", False: "b"})).to_csv("new.csv", index=False)
    flags = "--label y --keep x --test new.csv --trials 1 --jobs 1 --no-register --json"
    done = pilah(project, "search", "old.csv", "--require", "recall:a >= 0,5", *flags.split())
    [warning] = json.loads(done.stdout)["warnings"]
    assert "met recall:a>=0.5 in validation but misses it" in warning
