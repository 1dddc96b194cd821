import numpy as np
import pytest

from pilah.evaluation.gate import GateRules, Pairing, judge
from pilah.evaluation.intervals import always
from pilah.records import Predictions, Schema

SCHEMA = Schema((), ("label",), ("sehat", "sakit"))


def decision(truth, challenger, champion=None, metric="f1_macro", group_ids=None, min_gain=0.0):
    rival = champion or always(np.array([0]), len(truth), 2)
    group_ids = np.arange(len(truth)) if group_ids is None else group_ids
    terms = GateRules(metric, (), min_gain, first=champion is None)
    return judge(Pairing(SCHEMA, truth, group_ids, challenger, rival, 0), terms).decision


def share_promoted(rows, wins, losses, repeats):
    """Each row is right for the challenger alone, the champion alone, neither or both."""
    random, promoted = np.random.default_rng(0), 0
    for _ in range(repeats):
        truth = random.integers(2, size=(rows, 1))
        kind = random.choice(4, truth.shape, p=[wins, losses, 0.15, 0.85 - wins - losses])
        sides = (Predictions(truth ^ np.isin(kind, wrong)) for wrong in ([1, 2], [0, 2]))
        promoted += decision(truth, *sides) == "promoted"
    return promoted / repeats


@pytest.mark.parametrize("rows", [20, 50])
def test_an_equal_challenger_is_seldom_promoted(rows):
    assert share_promoted(rows, wins=0.1, losses=0.1, repeats=150) <= 0.05


def test_a_challenger_that_is_five_points_better_on_a_thousand_rows_is_mostly_promoted():
    assert share_promoted(1_000, wins=0.125, losses=0.075, repeats=50) >= 0.8


def test_four_lucky_rows_promote_nothing():
    """A fair coin falls one way four times running in one of sixteen tries."""
    truth = np.arange(30)[:, None] % 2
    champion = Predictions(truth ^ (np.arange(30)[:, None] < 4))
    assert decision(truth, Predictions(truth), champion) == "inconclusive"


def test_a_gain_in_one_group_of_many_promotes_nothing():
    truth = np.arange(400)[:, None] % 2
    sides = Predictions(truth), Predictions(truth ^ (np.arange(400)[:, None] < 20))
    assert decision(truth, *sides) == "promoted"
    assert decision(truth, *sides, group_ids=np.arange(400) // 20) == "inconclusive"


@pytest.mark.parametrize(("rows", "expected"), [(20, "inconclusive"), (500, "promoted")])
def test_the_same_answers_show_a_challenger_to_be_no_worse_only_on_enough_rows(rows, expected):
    truth = np.arange(rows)[:, None] % 2
    assert decision(truth, Predictions(truth), Predictions(truth), min_gain=-0.02) == expected


@pytest.mark.parametrize("metric", ["f1_macro", "recall:sakit", "recall:sehat", "roc_auc"])
@pytest.mark.parametrize(("rows", "ill"), [(20, 10), (20, 5), (200, 5)])
def test_a_perfect_model_beats_guessing_on_a_modest_holdout(metric, rows, ill):
    truth = (np.arange(rows)[:, None] < ill).astype(int)
    perfect = Predictions(truth, np.eye(2)[truth] * 0.9 + 0.05)
    assert decision(truth, perfect, metric=metric) == "promoted"
