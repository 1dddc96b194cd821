"""`--require` on a model's speed and size."""

import time
from contextlib import chdir
from dataclasses import replace

import pytest

import pilah
from pilah.ensembles.costs import step_costs
from pilah.ensembles.selection import shortlist
from pilah.errors import InputError
from pilah.evaluation import costs
from pilah.evaluation.bounds import Bound, bound_named
from pilah.models.model import FittedStep
from pilah.records import Trial
from pilah.reports.contents import gather
from pilah.reports.floors import floor_results
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from tests.studies import children, searched, space_file
from tests.workflows.quick import quick_search

SPACE = {
    "classifier": {"forest": {"n_estimators": 40}, "softmax": {}, "gaussian-bayes": {}},
    "ensembles": [{"head": "stack"}],
}
OPTIONS = {"sampler": "grid", "folds": 2}


@pytest.fixture(scope="module")
def bounded(tmp_path_factory):
    """Only the forest is too large."""
    with chdir(tmp_path_factory.mktemp("study")):
        require = ["megabytes<=0.02", "rows_per_second>=10"]
        study = searched(children(), space=SPACE, require=require, **OPTIONS)
        final = fit_final(Objective(study), study.ranked()[0])
        return study, final, fit_final(Objective(study), study.trial(0)), gather(study)


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("megabytes <= 2,5", "megabytes<=2.5"),
        ("Megabytes≤1.500", "megabytes<=1.5"),
        ("rows_per_second>=10,000", "rows_per_second>=10000"),
        ("rows_per_second>=10.000", "rows_per_second>=10000"),
        ("rows_per_second>=1e6", "rows_per_second>=1000000"),
    ],
)
def test_a_bound_is_read_as_people_write_numbers(text, stored):
    assert bound_named(text).text == bound_named(stored).text == stored


@pytest.mark.parametrize(
    "text", ["megabytes>=5", "rows_per_second<=5", "megabytes<=0", "megabytes<=nan", "megabytes"]
)
def test_a_bound_that_makes_no_sense_is_refused_with_an_example(text):
    with pytest.raises(InputError, match=r'as in "\w+[<>]=\d+"'):
        bound_named(text)


def test_a_trial_outside_a_bound_ranks_last_and_joins_no_ensemble(bounded):
    study = bounded[0]
    assert study.ranked()[-1].number == 0
    assert "above 0.02" in study.trial(0).shortfall
    assert (study.trial(3).members, study.trial(3).shortfall) == ((1, 2), None)


def test_a_trials_size_is_that_of_the_model_that_is_then_saved(bounded):
    study, winner, forest, _ = bounded
    assert study.trial(0).megabytes == pytest.approx(len(forest.model) / 1e6, rel=0.01)
    assert study.ranked()[0].megabytes == pytest.approx(len(winner.model) / 1e6, rel=0.15)


def test_the_result_says_whether_the_saved_model_meets_each_bound(bounded):
    study, winner, forest, _ = bounded
    assert [one.met for one in floor_results(study.definition, winner.verdict)] == [True, True]
    missed = floor_results(study.definition, forest.verdict)[0]
    assert (missed.floor, missed.met) == ("megabytes<=0.02", False)
    assert missed.score == len(forest.model) / 1e6


def test_waiting_for_the_processor_does_not_count_as_slowness(bounded):
    class Waiting:
        def transform(self, rows):
            time.sleep(0.03)

    study, winner = bounded[:2]
    model = study.model(winner)
    waiting = replace(model, steps=(FittedStep("waits", Waiting(), ()), *model.steps))
    seconds = costs.row_seconds(waiting, study.dataset.features, seconds=1e-9)
    assert seconds["waits"] * costs.BATCH_ROWS < 0.02


def member(number, **sizes):
    params = {"fields": "text", "pipeline": str(number)}
    return Trial(number, "complete", "", params, 0.9, rows_per_second=100, step_bytes=sizes)


def test_members_pay_once_for_a_step_that_they_share():
    ranked = [member(0, words=600, a=100), member(1, chars=600, b=100), member(2, words=600, c=100)]
    assert [t.number for t in shortlist(ranked, 1, [Bound("megabytes", 0.001)])] == [0, 2]


def test_trials_that_recorded_no_steps_add_up_their_speeds():
    assert sum(step_costs([member(0), member(1)])[0].values()) == pytest.approx(0.02)


def test_the_report_marks_the_trials_that_nothing_beats_on_score_and_speed(bounded):
    points = [(0.9, 10), (0.8, 5), (0.8, 100), (0.8, 50), (0.7, 100), (0.5, 900), (0.99, None)]
    trials = [Trial(n, "complete", "", {}, s, rows_per_second=v) for n, (s, v) in enumerate(points)]
    assert [trial.number for trial in replace(bounded[3], trials=trials).unbeaten] == [0, 2, 5]


def test_promotion_holds_a_version_to_the_bounds():
    space = space_file({"classifier": {"softmax": {}}})
    quick_search(
        children(), label="label", space=space, trials=1, model="m", require="megabytes<=1"
    )
    for bound in ("megabytes<=0.001", "rows_per_second>=1e12"):
        refused = pilah.promote("m", require=bound)
        assert (refused.decision, bound.split("=")[0] in refused.reason) == ("below_floor", True)
    (check,) = (promoted := pilah.promote("m")).floors
    assert (promoted.decision, check.floor, check.met) == ("promoted", "megabytes<=1", True)


def test_the_head_of_many_classes_counts_towards_an_ensembles_size():
    frame = children(600).assign(label=lambda rows: rows["height"].rank(method="first") // 20)
    space = {"classifier": {"softmax": {}, "gaussian-bayes": {}}, "ensembles": ["stack"]}
    study = searched(frame[frame["label"] < 30], space=space, require="megabytes<=9", **OPTIONS)
    saved = fit_final(Objective(study), study.trial(2)).model
    assert study.trial(2).megabytes == pytest.approx(len(saved) / 1e6, rel=0.1)
