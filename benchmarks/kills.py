"""Kill a study at random moments, and check that no trial is lost, repeated or miscounted."""

import json
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import chdir, closing, suppress
from pathlib import Path

import psutil

SPACE = """
classifier: {nb-svm: , complement-bayes: }
ensembles: [pool]
"""


def command(*words):
    return [sys.executable, "-m", "pilah", *map(str, words)]


def finished(folder):
    from pilah.search.storage.studies import Storage

    with chdir(folder):
        history = Storage(None).find("killed")
    return {} if history is None else history.trials


def survive(folder, kills, seed, trials=20):
    """Kill and continue until the study ends or the kills run out. Returns how many struck."""
    (folder / "space.yaml").write_text(SPACE)
    search = command(
        "search", "example", "--space", "space.yaml", "--name", "killed", "--trials", trials
    )
    chance, kept, struck = random.Random(seed), {}, 0
    quiet = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    while struck < kills:
        process = psutil.Popen(search, **quiet)
        # Half the kills count from the study's opening line, so that slow machines meet the later
        # stages too: the trials, the final fit and the registration.
        if chance.random() < 0.5:
            next((line for line in process.stderr if b"killed (space" in line), None)
        with suppress(psutil.TimeoutExpired):
            assert process.wait(chance.uniform(0, 4 if struck else 1)) == 0, process.stderr.read()
            break
        process.kill()
        process.wait()
        process.stderr.close()
        struck += 1
        now = finished(folder)
        assert kept.items() <= now.items(), "a finished trial was lost or changed"
        kept = now
    subprocess.run(search, check=True, **quiet)
    assert kept.items() <= finished(folder).items(), "a finished trial was lost or changed"
    check(folder, trials)
    return struck


def check(folder, trials):
    def ask(*words):
        return json.loads(subprocess.check_output(command(*words, "--json"), cwd=folder))

    listed = ask("trials", "killed")
    assert sorted(trial["number"] for trial in listed) == list(range(trials))
    assert len({json.dumps(trial["params"]) for trial in listed}) == trials, "a candidate repeats"
    assert all(trial["state"] != "failed" for trial in listed)
    with closing(sqlite3.connect(folder / "mlruns" / "mlflow.db")) as store:
        runs = dict(store.execute("select run_uuid, status from runs"))
        scores = dict(
            store.execute("select run_uuid, value from latest_metrics where key = 'f1_macro'")
        )
        versions = store.execute("select version from model_versions").fetchall()
        aliases = store.execute("select alias, version from registered_model_aliases").fetchall()
    assert len(runs) == trials + 1, "MLflow should hold one run for each trial, and one parent"
    assert "RUNNING" not in runs.values()
    assert all(scores.get(trial["run_id"]) == trial["score"] for trial in listed)
    assert (versions, aliases) == ([(1,)], [("challenger", 1)])
    assert ask("evaluate", "example@challenger", "example")["rows"]


def kills(data, wanted=50):
    from measure import empty_folder, show

    started, struck, studies = time.perf_counter(), 0, 0
    while struck < wanted:
        with empty_folder() as folder:
            # In a short study, more of the kills fall on the final fit and the registration.
            trials = 8 if studies % 2 else 100
            struck += survive(Path(folder), min(wanted - struck, 12), studies, trials)
        studies += 1
    show(kills=struck, studies=studies, seconds=round(time.perf_counter() - started))
