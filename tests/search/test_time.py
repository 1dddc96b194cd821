"""--time and --fold-timeout, on a clock that only the simulated worker moves."""

from dataclasses import replace

import pytest

from pilah.execution.inline import Inline
from pilah.execution.tasks import FitSplit
from pilah.search.budget import Budget
from pilah.search.loop import OUT_OF_TIME
from pilah.search.storage.studies import Storage
from pilah.workflows.search.optimizing import open_study, optimize
from tests.studies import children, designed

TICK = 1
"""The seconds that pass each time the search waits for its worker."""


class Simulated(Inline):
    """A worker on which a fit takes as many seconds as its C, and a head takes ten."""

    def __init__(self):
        super().__init__()
        self.now, self.began, self.seconds, self.finished = 0.0, 0.0, 0, []

    def start(self, worker, task):
        super().start(worker, task)
        seconds = 10
        if isinstance(task, FitSplit):
            seconds = task.candidate.params["softmax.C"]
            result = self._answers[0][1]
            shared = dict.fromkeys(result.shared, 0.0)
            self._answers[0] = (
                0,
                replace(result, fit_seconds=seconds, step_seconds={}, shared=shared),
            )
        self.began, self.seconds = self.now, seconds

    def wait(self, seconds):
        self.now += TICK
        if self.idle() or self.now < self.began + self.seconds:
            return []
        self.finished.append(self.seconds)
        return super().wait(seconds)


def simulate(fit_seconds, seconds=float("inf"), timeout=1e6, ensembles=(), **options):
    """The trials in order, and the worker, of a five-fold study of fits that take so long."""
    space = {"classifier": {"softmax": {"C": fit_seconds}}, "ensembles": list(ensembles)}
    design = designed(children(), space=space, **{"sampler": "grid"} | options)
    worker = Simulated()
    budget = Budget(seconds, design.budget.trials, clock=lambda: worker.now)
    with open_study(design, Storage(None)) as study:
        optimize(study, replace(design, budget=budget, fold_seconds=timeout), worker)
    return [study.trials[number] for number in sorted(study.trials)], worker


def test_a_trial_whose_first_fold_shows_that_it_cannot_finish_is_stopped_there():
    trials, worker = simulate([1, 30, 2], seconds=100)
    assert [trial.reason for trial in trials] == [None, OUT_OF_TIME, None]
    assert worker.finished.count(30) == 1


def test_a_trial_is_stopped_if_its_folds_would_fit_but_not_its_final_fits():
    """Five folds of 15 s leave 20 s, and the two final fits take over 30."""
    trials, worker = simulate([1, 15], seconds=100)
    assert (trials[1].reason, worker.finished.count(15)) == (OUT_OF_TIME, 1)


def test_the_search_leaves_time_for_the_winners_final_fits():
    trials, worker = simulate([4 + n / 100 for n in range(9)], seconds=100)
    assert sum(trial.state == "complete" for trial in trials) >= 3
    assert worker.now + max(trial.refit_seconds for trial in trials) < 100 + TICK


def test_a_fit_that_outlasts_the_budget_is_stopped_while_others_can_still_run():
    trials, worker = simulate([1, 5000, 2], seconds=100)
    assert [trial.reason for trial in trials] == [None, OUT_OF_TIME, None]
    assert worker.now < 100


def test_outside_a_grid_no_trial_takes_more_than_its_share():
    """Four more folds of 100 s would fit in the budget, but not in three tenths of it."""
    trials, worker = simulate([1, 100], seconds=1000, sampler="random", seed=1)
    assert [(t.params["softmax.C"], t.reason) for t in trials] == [(1, None), (100, OUT_OF_TIME)]
    assert worker.finished.count(100) == 1


@pytest.mark.parametrize("options", [{}, {"sampler": "random", "trials": 2}])
def test_a_trial_that_failed_on_the_fold_timeout_is_tried_again_only_with_a_longer_one(options):
    def outcomes(timeout):
        trials, _ = simulate([1, 20], timeout=timeout, **options)
        return [trial.state for trial in trials if trial.params["softmax.C"] == 20]

    assert outcomes(5) == outcomes(5) == ["failed"]
    assert outcomes(10) == outcomes(10) == ["failed", "failed"]
    assert outcomes(30) == outcomes(60) == ["failed", "failed", "complete"]


def test_a_head_that_failed_on_the_fold_timeout_is_tried_again_too():
    head = {"head": "temperature", "members": "best", "thresholds": "prior"}
    assert simulate([1], timeout=2, ensembles=[head])[0][-1].state == "failed"
    trials, _ = simulate([1], timeout=20, ensembles=[head])
    assert [trial.state for trial in trials] == ["complete", "failed", "complete"]
