from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB

from pilah.evaluation.goal import Goal
from pilah.evaluation.splitters.shuffled import splits_from_parts
from pilah.inspection.learning import curve as curves
from pilah.inspection.learning.curve import Learner, entry_shares, learning_curve
from pilah.inspection.learning.forecast import Rise, allowing_for_choice, forecast
from pilah.inspection.learning.plans import CurvePlan
from pilah.records import Column, Dataset, Interval, Schema
from pilah.spaces.steps import Candidate, Step

PLAN = CurvePlan((1 / 8, 1 / 4, 1 / 2, 1.0), 5)


def counted(rows, columns, signal):
    """Counts whose rates differ between two classes by about `signal`, and a Bayes for them."""
    random = np.random.default_rng(0)
    y = (random.random(rows) < 0.4).astype(int)
    X = random.poisson(1 + signal * ((np.arange(columns) + y[:, None]) % 2))
    names = tuple(f"x{i}" for i in range(columns))
    schema = Schema(tuple(Column(name, "number") for name in names), ("y",), ("a", "b"))
    twins = np.arange(rows, dtype=np.uint64)
    dataset = Dataset(
        "made", schema, pd.DataFrame(X, columns=names, dtype=float), y[:, None], twins
    )
    parts = (np.arange(rows) % 6 - 1)[None]
    source = Step("columns", {"names": names, "role": "number"}, learns=False)
    bayes = Candidate("bayes", {}, Step("multinomial-bayes", {}, (source,), supervised=True), names)
    return dataset, splits_from_parts(parts, parts, 5, twins), Learner((bayes,))


def curve_of(dataset, splits, learner, plan=PLAN):
    goal = Goal.of("f1_macro", (), dataset.schema)
    return learning_curve(learner, plan, dataset, splits, goal, seed=0)


def test_each_point_is_scikit_learns_score_and_the_holdout_is_not_read():
    dataset, splits, learner = counted(600, 40, 0.3)
    X, y = dataset.features.to_numpy(), dataset.targets[:, 0]
    blanked = dataset.features.copy()
    blanked.iloc[splits.holdout.valid] = np.nan
    curve = curve_of(replace(dataset, features=blanked), splits, learner)
    assert [point.rows for point in curve.points] == pytest.approx([50, 100, 200, 400], abs=1)
    for share, point in zip(PLAN.shares, curve.points, strict=True):
        scores = []
        for i, fold in enumerate(splits.folds):
            rows = fold.train[entry_shares(dataset, fold.train, dataset.twins, [0, i]) <= share]
            predicted = MultinomialNB().fit(X[rows], y[rows]).predict(X[fold.valid])
            scores.append(f1_score(y[fold.valid], predicted, average="macro"))
        assert point.score.score == pytest.approx(np.mean(scores))
        assert point.score.low < point.score.score < point.score.high


@pytest.mark.parametrize(
    ("rows", "columns", "signal", "outlook"),
    [(1200, 300, 0.15, "helps"), (6000, 2, 2.0, "little"), (300, 20, 0.0, "unclear")],
)
def test_a_rising_a_saturated_and_a_random_task_are_told_apart(rows, columns, signal, outlook):
    assert curve_of(*counted(rows, columns, signal)).forecast.outlook == outlook


def test_a_share_takes_whole_groups_and_its_part_of_each_class():
    dataset, _, _ = counted(960, 2, 0)
    groups = np.arange(960) // 4
    dataset = replace(dataset, targets=(groups % 10 == 0).astype(int)[:, None])
    entries = entry_shares(dataset, np.arange(960), groups, [0])
    assert (entries.reshape(-1, 4) == entries[::4, None]).all()
    assert np.bincount(dataset.targets[entries <= 1 / 8, 0]).tolist() == [108, 12]
    assert np.bincount(dataset.targets[entries <= 1e-6, 0]).tolist() == [4, 4]


def test_ordered_rows_enter_latest_first():
    dataset, _, _ = counted(80, 2, 0)
    days = np.random.default_rng(0).permutation(80)
    dataset = replace(dataset, order=days, targets=(days % 2)[:, None])
    entries = entry_shares(dataset, np.arange(80), dataset.twins, [0])
    assert sorted(days[entries <= 1 / 4]) == list(range(60, 80))


def test_the_curve_of_a_model_that_takes_a_sample_ends_at_that_sample():
    dataset, splits, learner = counted(600, 10, 0.3)
    curve = curve_of(dataset, splits, Learner((replace(learner.members[0], sample=160),)))
    assert [point.rows for point in curve.points] == pytest.approx([20, 40, 80, 160], abs=1)
    assert curve.available == 400


def test_only_some_of_very_many_validation_rows_are_scored(monkeypatch):
    monkeypatch.setattr(curves, "MOST_SCORED", 200)
    assert curve_of(*counted(600, 10, 0.3)).scored == pytest.approx(200, abs=1)


def test_sizes_that_the_model_refuses_are_left_out():
    dataset, splits, learner = counted(120, 4, 1.0)

    def with_neighbours(count):
        step = learner.members[0].classifier
        step = replace(step, maker="nearest-neighbours", settings={"n_neighbors": count})
        return curve_of(dataset, splits, Learner((replace(learner.members[0], classifier=step),)))

    assert [point.rows for point in with_neighbours(30).points] == pytest.approx([40, 80], abs=1)
    assert with_neighbours(60) is None


def test_a_forecast_follows_a_power_law_and_stops_at_a_flat_end():
    end, rise = Interval(0.7, 0.68, 0.72), Rise(100, Interval(0.084, 0.06, 0.1))
    ahead = forecast(rise, Rise(200, Interval(0.036, 0.02, 0.06)), 400, end, True)
    # Gains of 0.048 and 0.036 go on with 0.027, and of 0.04 and 0.02 with 0.01.
    assert (ahead.least, ahead.about, ahead.most) == pytest.approx((0.01, 0.027, 0.05))
    flat = Rise(200, Interval(0.0, -0.004, 0.004))
    ahead = forecast(rise, flat, 400, end, True)
    assert (ahead.outlook, ahead.rise, ahead.most) == ("little", flat, 0.004)


def test_the_choice_among_trials_lowers_only_the_low_end():
    gain = Interval(0.05, 0.05 - 0.0196, 0.07)
    assert allowing_for_choice(gain, 1).low == pytest.approx(gain.low)
    widened = allowing_for_choice(gain, 50)  # A tail of 0.0005 begins at 3.29 standard errors.
    assert (widened.low, widened.high) == pytest.approx((0.05 - 0.0329, 0.07), abs=1e-5)
