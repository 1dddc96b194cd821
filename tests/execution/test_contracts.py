"""One contract for both executors, and one for both kinds of storage."""

import os
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache
from pathlib import Path

import optuna
import psutil
import pytest

from pilah.errors import InputError, PilahError
from pilah.execution import local
from pilah.execution.local import LocalPool
from pilah.records import Look
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from pilah.search.storage.studies import STUDIES, Storage
from pilah.workflows.search.optimizing import open_study, optimize
from tests.fresh_python import python_command
from tests.search.test_loop import WIDE, Interrupter
from tests.studies import children, designed, mixed, outline, searched

ROOT = Path(__file__).parents[2]


def dask(*words):
    """Start a Dask process, and make it and its children die with the ExitStack."""
    process = psutil.Popen(
        [sys.executable, "-m", "dask", *words],
        env=os.environ | {"PYTHONPATH": str(ROOT), "DASK_DISTRIBUTED__ADMIN__TICK__LIMIT": "1h"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )

    def stop():
        for one in [*process.children(recursive=True), process]:
            one.kill()

    return stop


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    file = str(tmp_path_factory.mktemp("dask") / "scheduler.json")
    quiet = ("--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", file)
    with ExitStack() as stack:
        stack.callback(
            dask("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0", *quiet)
        )
        for _ in range(2):
            stack.callback(dask("worker", "--nthreads", "1", *quiet))
        with distributed.Client(scheduler_file=file, set_as_default=False, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address


@pytest.fixture(params=["local", "dask"])
def executor(request):
    if request.param == "local":
        made = LocalPool(2)
    else:
        address = request.getfixturevalue("scheduler")
        from pilah.execution.cluster import DaskCluster

        made = DaskCluster(address)
    with closing(made):
        yield made


@pytest.fixture(params=["journal", "sqlite", "postgresql"])
def storage(request, project):
    if request.param != "postgresql":
        return None if request.param == "journal" else f"sqlite:///{project / 'optuna.db'}"
    if "PILAH_TEST_POSTGRES" not in os.environ:
        pytest.skip("PILAH_TEST_POSTGRES does not name a PostgreSQL database; .ci/run starts one")
    return os.environ["PILAH_TEST_POSTGRES"]


def troubled(*faults):
    return {"classifier": {"tests.troubled.Troubled": {"fault": list(faults)}}}


def test_scores_and_models_are_the_same_wherever_they_are_computed(executor):
    space = {
        "classifier": {"linear-svm": {"C": [0.1, 1]}, "forest": {"n_estimators": 5}},
        "ensembles": ["stack"],
    }
    options = {"space": space, "sampler": "grid", "text": "title"}
    here, there = (
        searched(mixed(), name="here", **options),
        searched(mixed(), executor, name="there", **options),
    )
    assert outline(there) == outline(here)
    models = [study.model(fit_final(Objective(study), study.trial(3))) for study in (here, there)]
    assert models[0].predict_proba(mixed()) == pytest.approx(models[1].predict_proba(mixed()))


def test_a_crash_or_an_endless_fit_costs_one_failed_trial(executor):
    options = {"sampler": "grid", "folds": 1, "fold_timeout": "1s"}
    design = designed(children(), space=troubled("crash", "spin", "none"), **options)
    with open_study(design, Storage(None)) as study:
        # The clock starts once two trials have ended, so no slow machine makes those overdue.
        ended = cache(time.monotonic)

        def clock():
            return time.monotonic() - ended() if len(study.trials) >= 2 else 0.0

        budget = replace(design.budget, started=0.0, clock=clock)
        optimize(study, replace(design, budget=budget), executor)
    crashed, spun, sound = (study.trials[number] for number in range(3))
    assert (crashed.state, spun.state, sound.state) == ("failed", "failed", "complete")
    assert "worker" in crashed.reason
    assert "--fold-timeout" in spun.reason


class Exits:
    """Unpickling it ends the process."""

    def __reduce__(self):
        return os._exit, (9,)


def until_all_are_idle(pool):
    while len(pool.idle()) < pool.size:
        assert pool.wait(0.1) == []


@pytest.mark.parametrize("forks", {False, local._FORKS})
def test_a_dead_worker_gives_its_exit_status_and_closing_leaves_no_process(forks, monkeypatch):
    monkeypatch.setattr(local, "_FORKS", forks)
    with closing(LocalPool(2 if forks else 1)) as pool:
        until_all_are_idle(pool)
        processes = [worker._probe for worker in pool._workers]
        pool.start(0, Exits())
        [(_, failure)] = pool.wait(30)
    assert "exit status 9" in failure.reason
    assert not [process for process in processes if process.is_running()]


@pytest.mark.skipif(not local._FORKS, reason="workers are spawned here")
def test_workers_arrive_even_if_the_fork_server_dies():
    with closing(LocalPool(2)) as pool:
        psutil.Process(pool._server.process.pid).kill()
        until_all_are_idle(pool)


def test_a_hung_or_greedy_local_worker_costs_one_failed_trial(monkeypatch):
    monkeypatch.setattr(local, "STALL_CHECKS", 3)
    monkeypatch.setattr(local, "_MEMORY_SHARE", 1.4e9 / psutil.virtual_memory().total)
    with closing(LocalPool(2)) as pool:
        study = searched(
            children(), pool, space=troubled("sleep", "hoard", "none"), sampler="grid", folds=1
        )
    assert "hung" in study.trials[0].reason
    assert "memory" in study.trials[1].reason
    assert study.trial(2).score > 0


def test_the_same_seed_gives_the_same_study_whichever_worker_is_slow():
    space = {
        "classifier": WIDE["classifier"] | troubled("dawdle")["classifier"],
        "ensembles": ["pool"],
    }
    studies = []
    for name in ("first", "second"):
        with closing(LocalPool(2)) as pool:
            studies.append(outline(searched(children(), pool, space=space, trials=24, name=name)))
    assert studies[0] == studies[1]


def test_no_worker_outlives_a_killed_coordinator():
    script = (
        "from pilah.execution.local import LocalPool; p = LocalPool(2); print(flush=True); input()"
    )
    coordinator = psutil.Popen(
        python_command(script), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    coordinator.stdout.readline()
    family = coordinator.children(recursive=True)
    coordinator.kill()
    coordinator.wait()

    def alive():
        return [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]

    patience = time.monotonic() + 30
    while alive() and time.monotonic() < patience:
        time.sleep(0.1)
    assert len(family) >= 2
    assert not alive()


def test_an_absent_scheduler_gives_a_message(monkeypatch):
    cluster = pytest.importorskip("pilah.execution.cluster", exc_type=InputError)
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with pytest.raises(PilahError, match="No Dask scheduler answers"):
        cluster.DaskCluster("tcp://127.0.0.1:1")


def test_a_study_is_stored_whole_and_continues(storage):
    name = f"study-{uuid.uuid4().hex[:6]}"
    options = {"space": WIDE, "trials": 8, "folds": 2, "name": name, "storage": storage}
    with pytest.raises(KeyboardInterrupt):
        searched(children(), listeners=[Interrupter(3)], **options)
    study = searched(children(), **options)

    kept = Storage(storage)
    assert name in kept.names()
    assert kept.open(name).definition == study.definition
    assert kept.open(name).trials == study.trials
    plain = optuna.load_study(study_name=name, storage=kept._storage(name))
    assert [trial.value for trial in plain.trials] == [study.trial(n).score for n in range(8)]
    assert [trial.params for trial in plain.trials] == [study.trial(n).params for n in range(8)]
    assert plain.best_trial.number == study.ranked()[0].number

    # Once the winner has left the space, it is marked as outranked.
    winner, second = (trial.number for trial in study.ranked()[:2])
    store = kept.redefine(replace(study.definition, retired=(winner,)))
    store.align_with_ranking()
    store.add_look(look := Look("2026-01-01", (winner,), second))
    plain = optuna.load_study(study_name=name, storage=Storage(storage)._storage(name))
    assert (plain.best_trial.number, plain.best_params) == (second, study.trial(second).params)
    assert Storage(storage).open(name).looks() == (look,)


def test_a_second_coordinator_is_told_that_the_study_is_running(storage, project, monkeypatch):
    with Storage(storage).locked("busy"):
        if storage and storage.startswith("postgresql"):
            (project / "elsewhere").mkdir()
            monkeypatch.chdir(project / "elsewhere")
        with pytest.raises(InputError, match="running in another process"):
            Storage(storage).locked("busy").__enter__()
    with Storage(storage).locked("busy"):
        assert "busy" not in Storage(storage).names()


def test_half_a_line_left_in_the_journal_loses_nothing():
    options = {"space": WIDE, "folds": 2, "name": "torn"}
    before = searched(children(), trials=3, **options).trials
    with (STUDIES / "torn" / "optuna.log").open("ab") as journal:
        journal.write(b'{"op_code":4,"worker_id":"cut sh')
    searched(children(), trials=5, **options)
    after = Storage(None).open("torn").trials
    assert len(after) == 5
    assert all(after[number] == trial for number, trial in before.items())


def test_a_password_never_reaches_an_error():
    pytest.importorskip("psycopg", reason="the cluster extra is not installed")
    with pytest.raises(PilahError, match="Could not open the storage") as caught:
        Storage("postgresql://ani:rahasia@127.0.0.1:1/studies")
    assert "rahasia" not in str(caught.value)
