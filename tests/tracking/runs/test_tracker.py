import errno
import json
import socket
import time
from dataclasses import replace
from pathlib import Path

import pytest

from pilah.errors import PilahError
from pilah.fingerprints import digest
from pilah.records import HoldoutResult, Interval
from pilah.tracking.runs import views
from pilah.tracking.runs.run_data import trial_data
from pilah.tracking.runs.sync import RunSync, log_report, run_ids
from pilah.tracking.runs.tracker import Tracker
from pilah.tracking.stores.address import configured_store
from pilah.tracking.stores.entities import RunData
from pilah.tracking.stores.local import LocalStore
from pilah.tracking.stores.store import Store
from tests.tracking.made import a_store, a_study, a_trial, track


def runs_of(store, study):
    """The study's parents and children, as MLflow's own search finds them."""
    found = store.search_runs(f"tags.`pilah.uid` = '{study.uid}'")
    children = [run for run in found if "mlflow.parentRunId" in run.data.tags]
    return [run for run in found if run not in children], children


def test_a_trial_becomes_one_child_run_that_holds_all_of_it(store):
    study = a_study()
    trial = a_trial(
        0,
        members=(3, 4),
        weights=(0.25, 0.75),
        generations=((0.5, 0.25), (0.75, 0.5)),
        resampled={"yes": (10, 30)},
    )
    track(study, new=[trial], tags={"team": "gizi"})
    [parent], [child] = runs_of(store, study)

    def steps(name):
        found = store.client.get_metric_history(child.info.run_id, name)
        return [metric.value for metric in sorted(found, key=lambda metric: metric.step)]

    assert (parent.info.status, child.info.status) == ("FINISHED", "FINISHED")
    assert (child.info.run_name, child.info.end_time) == (
        "★ winner #0 candidate 0",
        1_700_000_002_000,
    )
    assert child.data.params == {"classifier": "logistic", "C": "0.5"}
    assert child.data.metrics == {
        **{"f1_macro": 0.5, "std": 0.125, "accuracy": 0.75, "recall/yes": 0.25, "fit_seconds": 2},
        **{"rows_before_resampling/yes": 10, "rows_after_resampling/yes": 30},
        **{"fold_score": 0.625, "weight": 0.75, "best_fitness": 0.75, "mean_fitness": 0.5},
        **{"cv.f1_macro": 0.5, "cv.std": 0.125, "fit s": 2},
    }
    assert steps("fold_score") == [0.375, 0.5, 0.625]
    assert steps("mean_fitness") == [0.25, 0.5]
    assert child.data.tags.items() >= {
        ("mlflow.parentRunId", parent.info.run_id),
        ("team", "gizi"),
        ("pilah.members", "3, 4"),
        ("pilah.fingerprint.data", "d1"),
        ("pilah.command", "pilah search clinic.csv --label label"),
    }
    assert store.read(parent.info.run_id, "space.yaml") == b"classifier: [logistic]\n"


def test_continuing_mends_the_studys_runs_and_touches_no_others(store):
    study, namesake = a_study(), a_study()
    trials = [a_trial(0), a_trial(1), a_trial(2, state="failed", score=None, reason="no memory")]
    track(namesake, new=[a_trial(7)])
    track(study, new=trials[:1])
    [parent], [whole] = runs_of(store, study)
    # What kills leave: a run without its metrics, one twice over, and one of no known trial.
    for trial in (trials[1], trials[1], a_trial(7)):
        tags = trial_data(study, trial, parent.info.run_id, {}).tags
        store.client.create_run(parent.info.experiment_id, tags=tags, run_name=trial.name)

    track(study, earlier=trials, new=[a_trial(3, state="pruned", score=None)])

    parents, children = runs_of(store, study)
    children.sort(key=lambda run: run.data.tags["pilah.trial"])
    assert [run.info.run_id for run in parents] == [parent.info.run_id]
    assert [run.info.status for run in children] == ["FINISHED", "FINISHED", "FAILED", "KILLED"]
    assert children[0].info.run_id == whole.info.run_id
    assert children[1].data.metrics["f1_macro"] == 0.5
    assert children[2].data.tags["pilah.reason"] == "no memory"
    assert run_ids(study) == {n: run.info.run_id for n, run in enumerate(children)}
    assert list(run_ids(namesake)) == [7]


def test_the_holdout_result_and_plots_go_to_the_winner_and_the_report_to_the_parent(store):
    study = a_study()
    with Tracker("clinic", {}) as tracker:
        tracker.study_opened(study, (a_trial(0), a_trial(1)))
        tracker.conclude(
            HoldoutResult(1, Interval(0.75, 0.5, 1.0), 0.25, 20), {"plots/roc.png": b"roc"}
        )
    log_report(study, "<p>é</p>")
    [parent], [loser, winner] = runs_of(store, study)
    assert parent.data.metrics["holdout_low"] == winner.data.metrics["holdout_low"] == 0.5
    assert "holdout_score" not in loser.data.metrics
    assert store.read(winner.info.run_id, "plots/roc.png") == b"roc"
    assert store.read(parent.info.run_id, "report.html").decode() == "<p>é</p>"


def test_a_withheld_result_gives_its_reason_and_no_score(store):
    study = a_study()
    with Tracker("clinic", {}) as tracker:
        tracker.study_opened(study, (a_trial(0),))
        tracker.conclude(HoldoutResult(0, None, 0.25, source="validation", withheld="Made up."), {})
    [parent], [winner] = runs_of(store, study)
    for run in (parent, winner):
        assert run.data.tags["pilah.withheld"] == "Made up."
        assert not [name for name in run.data.metrics if name.startswith(("holdout", "baseline"))]


def test_the_saved_view_lists_trials_as_the_search_ranks_them_even_older_runs(store):
    study = a_study()
    trials = [
        a_trial(0, 0.9, shortfall="misses"),
        a_trial(1, 0.8, narrow=True),
        a_trial(2, -0.5),
        a_trial(3, 0.5),
        a_trial(4, 0.5, metrics={"f1_macro": 0.1}),
        a_trial(5, -0.25),
        a_trial(10, 0.5),
    ]
    track(study, new=trials[:4])
    [parent], children = runs_of(store, study)
    for run in children:
        store.client.delete_tag(run.info.run_id, "pilah.order")
    track(study, earlier=trials[:4], new=trials[4:])

    experiment = store.client.get_experiment(parent.info.experiment_id)
    view = json.loads(experiment.tags[f"mlflow.sharedViewState.{digest(study.uid)}"])
    order = [f"{view['orderByKey']} {'ASC' if view['orderByAsc'] else 'DESC'}"]
    listed = store.client.search_runs(
        experiment.experiment_id, view["searchFilter"], order_by=order
    )
    assert [int(run.data.tags["pilah.trial"]) for run in listed] == [4, 3, 10, 5, 2, 1, 0]


def marked(store, study):
    """The names of the runs that are marked as the winner, by their name or by their tag."""
    _, children = runs_of(store, study)
    by_name = [run.info.run_name for run in children if "★" in run.info.run_name]
    assert by_name == [r.info.run_name for r in children if r.data.tags["pilah.best"] == "true"]
    return by_name


def test_one_run_is_marked_as_the_winner_however_the_study_goes_on(store):
    study = a_study()
    trials = [a_trial(0, 0.9, shortfall="misses"), a_trial(1, 0.5), a_trial(2, 0.5)]
    track(study, new=trials)
    assert marked(store, study) == ["★ winner #1 candidate 1"]
    store.client.update_run(run_ids(study)[1], name="★ winner mine")

    track(study, earlier=trials, new=[better := a_trial(3, 0.75)])
    assert marked(store, study) == ["★ winner #3 candidate 3"]

    track(study, earlier=[*trials, replace(better, retired=True, shortfall="has left")])
    assert marked(store, study) == ["★ winner mine"]
    assert store.client.get_run(run_ids(study)[3]).data.tags["pilah.doubt"] == "has left"


def test_the_latest_study_is_the_one_that_ran_last_even_if_it_was_killed(monkeypatch):
    def killed(study, earlier, new):
        with monkeypatch.context() as patch:
            patch.setattr(RunSync, "close", lambda *_: None)
            track(study, earlier, new)

    store, dead = a_store(), a_study(name="dead")
    killed(dead, [], [a_trial(0)])
    track(a_study(name="finished"), new=[a_trial(0)])
    assert views.find(store, None).study == "finished"
    killed(dead, [a_trial(0)], [])
    assert views.find(store, None).study == "dead"
    # This one was opened before the next, and is still adding trials after that has ended.
    killed(a_study(name="slow"), [], [a_trial(0, finished=time.time() + 60)])
    track(a_study(name="quick"))
    assert views.find(store, None).study == "slow"


def test_an_interrupted_study_leaves_nothing_running():
    a_store()
    study = a_study()
    with pytest.raises(KeyboardInterrupt), Tracker("clinic", {}) as tracker:
        tracker.study_opened(study, (a_trial(0),))
        tracker.flush()
        raise KeyboardInterrupt
    tracker.flush()
    [parent], [child] = runs_of(configured_store(), study)
    assert (parent.info.status, child.info.status) == ("KILLED", "FINISHED")


def test_runs_are_found_beyond_the_first_page():
    a_store()
    study = a_study()
    track(study, new=[a_trial(0)])
    local = configured_store()
    [experiment] = {run.experiment for run in local.runs(study.uid)}
    for number in range(1, 1002):
        tags = {"pilah.uid": study.uid, "pilah.trial": str(number)}
        local.add_run(experiment, RunData("run", "FINISHED", 1_800_000_000_000 + number, tags=tags))
    assert len(run_ids(study)) == 1002
    assert Store(local.uri).runs(study.uid) == local.runs(study.uid)


def test_a_deleted_experiment_is_restored_for_a_new_study():
    a_store()
    track(a_study())
    client = configured_store().client
    client.delete_experiment(client.get_experiment_by_name("clinic").experiment_id)
    track(study := a_study(), new=[a_trial(0)])
    assert list(run_ids(study)) == [0]


def test_a_dead_server_is_reported_on_flush_without_its_password(monkeypatch, capfd):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://ana:hunter2@127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        with pytest.raises(
            PilahError, match=r"does not answer.*when the study continues"
        ) as raised:
            track(a_study(), new=[a_trial(0)])
    assert "hunter2" not in str(raised.value) + "".join(capfd.readouterr())


def test_after_a_full_disk_the_results_arrive_when_the_study_continues(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    a_store()
    study, trials = a_study(), [a_trial(0), a_trial(1)]
    with monkeypatch.context() as patch, pytest.raises(PilahError, match="the disk is full"):
        patch.setattr(LocalStore, "add_run", full)
        track(study, new=trials)
    track(study, earlier=trials)
    [parent], children = runs_of(configured_store(), study)
    assert [run.info.status for run in (parent, *children)] == ["FINISHED"] * 3


def test_looking_for_runs_creates_no_store():
    assert run_ids(a_study()) == {}
    assert not Path("mlruns").exists()


def test_a_study_continues_under_another_name_for_its_space(store):
    study = a_study()
    track(study, new=[a_trial(0)])
    track(replace(study, space="wider.yaml"), earlier=[a_trial(0)], new=[a_trial(1)])
    assert list(run_ids(study)) == [0, 1]
