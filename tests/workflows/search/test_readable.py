import time
from contextlib import chdir
from dataclasses import replace

import numpy as np
import pytest

import pilah
from pilah.execution.inline import Inline
from pilah.reports.page import _Image
from pilah.reports.summaries.search import cost_notes
from pilah.search.budget import Budget
from pilah.search.storage.studies import MemoryStorage
from pilah.spaces.parsing import load_space
from pilah.workflows.search import yardstick
from pilah.workflows.search.optimizing import open_study, optimize
from tests.studies import children, designed, searched
from tests.workflows.quick import quick_search

OPTIONS = {"trials": 4, "folds": 2}
STUMP = {"against": "auto", "classifier": {"cart": {"leaves": 2}}}


@pytest.fixture(scope="module")
def readable(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("readable")):
        return folder, quick_search(children(), label="label", space="readable", **OPTIONS)


def test_the_cost_is_measured_against_what_auto_itself_finds_on_those_folds(readable):
    result, auto = readable[1], searched(children(), **OPTIONS).ranked()[0]
    found = result.against
    assert (found.name, found.score, found.trials) == (auto.name, pytest.approx(auto.score), 4)
    assert found.cost.score == pytest.approx(auto.score - result.best.score)
    assert found.cost.low < found.cost.score < found.cost.high
    assert "the best of the 4 trials that auto completed" in result._repr_html_()


def test_autos_trials_are_no_part_of_the_study(readable, monkeypatch):
    monkeypatch.chdir(readable[0])
    assert len(pilah.studies()) == 1
    assert {t.params.get("classifier") for t in readable[1].trials} <= {"cart", "softmax", None}
    assert all(len(trial.members) <= 1 for trial in readable[1].trials)


def test_the_same_command_again_does_not_search_auto_again(readable, monkeypatch):
    monkeypatch.chdir(readable[0])
    monkeypatch.delattr(yardstick, "_search")
    again = quick_search(children(), label="label", space="readable", **OPTIONS)
    assert again.against == readable[1].against


def test_the_report_gives_the_cost_in_its_verdict_and_its_methods(readable, monkeypatch):
    monkeypatch.chdir(readable[0])
    monkeypatch.setattr("pilah.reports.page._image", lambda plot: _Image("", 0))
    cost = readable[1].against.cost
    said = f"a difference of {cost.score:+.3f} (95% interval {cost.low:+.3f} to {cost.high:+.3f})"
    assert pilah.report(readable[1].study.name).path.read_text("utf-8").count(said) == 2


def test_a_loss_is_called_one_and_a_tie_is_not(readable):
    def said(*cost):
        against = replace(readable[1].against, cost=pilah.Interval(*cost))
        return cost_notes(replace(readable[1], against=against))[0].text

    assert "gives up 0.0500" in said(0.05, 0.01, 0.09) and "chance" not in said(0.05, 0.01, 0.09)
    assert "gives up nothing" in said(-0.01, -0.05, 0.03) and "chance" in said(-0.01, -0.05, 0.03)


def test_half_the_time_is_kept_for_auto_and_none_is_taken_once_it_is_spent():
    now = [time.monotonic()]
    budget = Budget(60, np.inf, now[0], clock=lambda: now[0])
    design = replace(designed(children(), space=STUMP, folds=2), budget=budget)
    with open_study(design, MemoryStorage()) as study:
        now[0] += 10
        assert yardstick.own_budget(study, design).left() == pytest.approx(25)
        objective, _ = optimize(study, design, Inline())
        now[0] += 49.5
        found, remark = yardstick.measure(objective, design)
    assert found is None and "No time was left" in remark


def test_only_auto_can_be_the_yardstick():
    with pytest.raises(pilah.InputError, match="against: 'semantic' is not allowed"):
        load_space(STUMP | {"against": "semantic"})
