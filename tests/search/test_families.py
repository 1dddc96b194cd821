"""How a search shares its trials among families, and when it stops."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from pilah.execution.inline import Inline
from pilah.records import Trial
from pilah.search.draws import is_near
from pilah.search.families import Family, prospects
from pilah.search.loop import SETTLED
from pilah.search.objective import Objective
from pilah.search.shares import Shares
from pilah.search.storage.studies import MemoryStorage
from pilah.spaces.settings import Range
from pilah.workflows.search.optimizing import open_study, optimize
from tests.studies import children, designed, searched

STRENGTHS = {"softmax": {"C": {"low": 1e-3, "high": 1e3, "log": True}}}
TWO_FAMILIES = {
    "pipelines": [
        {"name": "noise", "fields": "categories", "classifier": STRENGTHS},
        {"name": "signal", "fields": "numbers", "classifier": STRENGTHS},
    ],
    "ensembles": ["pool"],
}


def family(first, scores, seconds=1.0, running=0, **settings):
    trials = [
        Trial(first + n, "complete", "", settings, score, fit_seconds=seconds)
        for n, score in enumerate(scores)
    ]
    return Family((first,), breadth=3, begun=len(trials) + running, trials=trials)


def order(families, shares, timed=False):
    return [prospect.family.pipelines[0] for prospect in prospects(families, shares, timed)]


def search(space, **options):
    """The study and its remark, on rows whose category says nothing."""
    villages = np.random.default_rng(1).choice(list("abc"), 400)
    frame = children(400).assign(village=villages)
    design = designed(frame, space=space, folds=2, **options)
    with open_study(design, MemoryStorage()) as study:
        return study, optimize(study, design, Inline())[1]


def test_the_family_that_the_ensemble_leans_on_goes_before_one_that_scores_higher():
    assert order([family(0, [0.8]), family(10, [0.7])], {0: 0.1, 10: 0.6}) == [10, 0]


def test_a_family_that_has_just_improved_goes_before_one_that_has_not():
    flat, rising = family(0, [0.7, 0.7001, 0.7002]), family(10, [0.6, 0.6, 0.7])
    assert order([flat, rising], {2: 0.5, 12: 0.5}) == [10, 0]


def test_cost_counts_only_against_the_clock():
    families, shares = [family(0, [0.7], seconds=60), family(10, [0.7])], {0: 0.6, 10: 0.4}
    assert (order(families, shares), order(families, shares, timed=True)) == ([0, 10], [10, 0])


def test_a_new_family_goes_first_and_then_waits_for_its_first_result():
    assert order([family(0, [0.7]), family(10, [])], {0: 1}) == [10, 0]
    assert order([family(0, [0.7]), family(10, [], running=1)], {0: 1}) == [0, 10]


def test_a_family_settles_sooner_without_a_share_and_an_edited_space_reopens_it():
    def settled(share, since=0):
        return prospects([family(0, [0.7] * 6)], {0: share}, False, since)[0].settled

    assert (settled(0.0), settled(0.9), settled(0.0, since=6)) == (True, False, False)


@pytest.mark.parametrize(
    ("value", "other", "distribution", "near"),
    [
        (0.21, 0.24, Range(0.03, 3.0, log=True), True),
        (0.21, 0.42, Range(1e-9, 3.0, log=True), False),
        (0.95, 1.05, Range(0.9, 1.1, log=True), False),
        (0.50, 0.55, Range(0.0, 1.0), True),
        (0.50, 0.65, Range(0.0, 1.0), False),
        (100, 101, (100, 101, 1000), False),
        (0.5, "sqrt", Range(0.0, 1.0), False),
    ],
)
def test_near_values(value, other, distribution, near):
    assert is_near(value, other, distribution) is near


def test_a_timed_search_favours_the_useful_family_repeats_nothing_and_stops_early():
    study, remark = search(TWO_FAMILIES, time="1h")
    singles = [trial.params for trial in study.ranked() if not trial.members]
    counts = Counter(params["pipeline"] for params in singles)
    assert remark == SETTLED
    assert counts["signal"] > 2 * counts["noise"] > 0
    for one, other in combinations(singles, 2):
        low, high = sorted([one["softmax.C"], other["softmax.C"]])
        assert one["pipeline"] != other["pipeline"] or high >= 1.5 * low


@pytest.mark.parametrize("options", [{}, {"time": "1h"}])
def test_the_trials_that_were_asked_for_are_run_though_all_that_is_left_are_near_repeats(options):
    space = {"classifier": {"softmax": {"C": {"low": 1.0, "high": 2.0}}}}
    study, remark = search(space, trials=16, **options)
    assert (len({trial.params["softmax.C"] for trial in study.ranked()}), remark) == (16, None)


def test_shares_allow_for_a_member_that_predicted_only_the_first_fold():
    study, _ = search(TWO_FAMILIES, trials=2)
    noise, signal = study.trial(0), study.trial(1)
    half = study.splits.fold_slices[0]
    scores = study.artifacts.scores(1)[half]
    study.artifacts.save_trial(1, scores.argmax(axis=2), scores)
    shares = Shares(Objective(study), designed(children(), space=TWO_FAMILIES).space)
    weights = shares([noise, replace(signal, fold_scores=signal.fold_scores[:1])])
    assert weights[1] > 0.8 and weights[0] + weights[1] == pytest.approx(1)


@pytest.mark.parametrize("other", [[0, 1], ["low", "high"], ["a", "b", "c"]])
def test_shares_allow_for_several_labels(other):
    frame = children(400).assign(village=np.random.default_rng(1).choice(list("abc"), 400))
    frame["label"] = (frame["label"] != "normal").astype(int)
    frame["other"] = pd.qcut(frame["height"], len(other), labels=other)
    options = {"space": TWO_FAMILIES, "label": ["label", "other"], "keep": "height"}
    study = searched(frame, folds=2, trials=2, **options)
    shares = Shares(Objective(study), designed(frame, **options).space)
    assert shares([study.trial(0), study.trial(1)])[1] > 0.8
