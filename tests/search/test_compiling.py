"""The forest for sparse rows within a search: compiling holds nothing else up."""

import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from pilah.execution.inline import Inline
from pilah.execution.tasks import Compile, FitSplit
from pilah.models import persistence
from pilah.search.budget import Budget
from pilah.search.final_fit import fit_final
from pilah.search.loop import OUT_OF_TIME
from pilah.search.objective import Objective
from pilah.search.storage.studies import Storage
from pilah.workflows.search.optimizing import open_study, optimize
from tests.fresh_python import python_command
from tests.studies import children, designed, forum, outline, searched

FOREST = {"forest": {"n_estimators": 5}}
SPACE = {"classifier": FOREST | {"multinomial-bayes": {}, "complement-bayes": {}}}


class SlowToCompile(Inline):
    """Two workers, on a clock that moves a second with each wait. Any fit takes one."""

    size = 2

    def __init__(self, compile_seconds):
        super().__init__()
        self.now, self.compile_seconds, self.busy, self.started = 0, compile_seconds, {}, []

    def idle(self):
        return [worker for worker in range(self.size) if worker not in self.busy]

    def start(self, worker, task):
        super().start(worker, task)
        seconds = self.compile_seconds if isinstance(task, Compile) else 1
        self.busy[worker] = self.now + seconds, self._answers.pop()[1]
        self.started.append((self.now, task))

    def wait(self, seconds):
        self.now += 1
        due = [worker for worker, (end, _) in self.busy.items() if end <= self.now]
        return [(worker, self.busy.pop(worker)[1]) for worker in due]

    def abort(self, worker):
        del self.busy[worker]

    def starts(self, classifier):
        fits = ((at, task) for at, task in self.started if isinstance(task, FitSplit))
        return [at for at, task in fits if task.candidate.params["classifier"] == classifier]


def run(name, compile_seconds, seconds=float("inf"), frame=None):
    frame = forum(90) if frame is None else frame
    design = designed(frame, space=SPACE, sampler="grid", folds=2, name=name)
    workers = SlowToCompile(compile_seconds)
    budget = Budget(seconds, design.budget.trials, clock=lambda: workers.now)
    with open_study(design, Storage(None)) as study:
        optimize(study, replace(design, budget=budget, fold_seconds=3), workers)
    return study, workers


def test_other_trials_run_while_one_worker_compiles_and_the_results_are_the_same():
    (cold, workers), (warm, _) = run("cold", 40), run("warm", 1)
    assert [at for at, task in workers.started if isinstance(task, Compile)] == [0]
    assert max(workers.starts("complement-bayes")) < 10
    assert min(workers.starts("forest")) == 40
    assert outline(cold) == outline(warm)
    assert all(trial.state == "complete" for trial in cold.trials.values())


def test_compiling_does_not_outlast_the_time():
    study, workers = run("short", 1000, seconds=20)
    assert [study.trials[number].reason for number in range(3)] == [OUT_OF_TIME, None, None]
    assert workers.now <= 21


def test_nothing_is_compiled_for_a_table():
    _, workers = run("table", 40, frame=children(90))
    assert workers.starts("forest")
    assert not any(isinstance(task, Compile) for _, task in workers.started)


@pytest.mark.parametrize("name", ["forest", "extra-trees"])
def test_a_winner_is_made_of_parts_that_need_no_numba(name):
    study = searched(forum(90), space={"classifier": {name: {"n_estimators": 5}}}, sampler="grid")
    assert study.candidate(0).classifier.maker.startswith("sparse-")
    final = fit_final(Objective(study), study.trial(0))
    assert type(study.models[0].steps[-1].estimator).__name__ == "Forest"
    assert not persistence.own_modules(final.model)
    if name == "forest":
        Path("model").write_bytes(final.model)
        script = (
            "import sys; sys.modules['numba'] = None\n"
            "from pilah.models import persistence\n"
            "persistence.loads(open('model', 'rb').read()).predict(['anak saya kurus sekali'])"
        )
        subprocess.run(python_command(script), check=True)
