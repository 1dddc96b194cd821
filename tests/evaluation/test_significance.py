import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score, roc_auc_score

from pilah.evaluation.metrics import metric_named
from pilah.evaluation.significance import holm, mcnemar, paired_test, permutation_test
from pilah.records import Predictions, Schema

SCHEMA = Schema((), ("y",), ("a", "b", "c"))
ACCURACY, F1 = metric_named("accuracy", SCHEMA), metric_named("f1_macro", SCHEMA)


def answers(truth, right):
    return Predictions(np.where(right[:, None], truth, (truth + 1) % 3))


def two_models(rows, seed, shares=(0.8, 0.7)):
    random = np.random.default_rng(seed)
    truth = random.integers(3, size=(rows, 1))
    return truth, tuple(answers(truth, random.random(rows) < share) for share in shares)


@pytest.mark.parametrize("counts", [(0, 5), (3, 12), (40, 41), (5_200, 5_000)])
def test_mcnemars_is_the_exact_binomial_test_of_the_rows_that_one_model_gets_right(counts):
    assert mcnemar(*counts) == pytest.approx(stats.binomtest(counts[0], sum(counts)).pvalue)


def test_accuracy_gets_mcnemars_only_on_independent_rows_and_the_permutation_test_agrees():
    truth, sides = two_models(300, 0)
    rows = np.arange(300)
    name, exact = paired_test(ACCURACY, truth, sides, rows)
    assert (name, 0.001 < exact < 0.5) == ("mcnemar", True)
    drawn = permutation_test(ACCURACY, truth, sides, rows, 0, (20_000, 20_000))
    assert drawn == pytest.approx(exact, rel=0.2)
    assert paired_test(ACCURACY, truth, sides, rows // 2)[0] == "permutation"
    assert paired_test(F1, truth, sides, rows) == paired_test(F1, truth, sides, rows)
    assert paired_test(F1, truth, (sides[0], sides[0]), rows) == ("permutation", 1)


@pytest.mark.parametrize("name", ["f1_macro", "roc_auc_ovr"])
def test_with_few_groups_the_permutation_test_is_scipys_exact_one(name):
    random = np.random.default_rng(1)
    truth, groups = np.arange(30)[:, None] % 3, np.arange(30) // 6
    scores = np.exp(random.normal(size=(2, 30, 3)) + np.eye(3)[truth[:, 0]] * [[[1.5]], [[0.7]]])
    proba = scores / scores.sum(axis=2, keepdims=True)

    def score(side_of_each_group):
        own = proba[side_of_each_group.astype(int)[groups], np.arange(30)]
        if name == "f1_macro":
            return f1_score(truth, own.argmax(axis=1), average="macro")
        return roc_auc_score(truth[:, 0], own, multi_class="ovr")

    expected = stats.permutation_test(
        (np.zeros(5), np.ones(5)), lambda a, b: score(a) - score(b), permutation_type="samples"
    )
    sides = tuple(Predictions(p.argmax(axis=1)[:, None], p[:, None]) for p in proba)
    _, found = paired_test(metric_named(name, SCHEMA), truth, sides, groups)
    assert found == pytest.approx(expected.pvalue)


def test_equal_models_that_err_by_whole_groups_seldom_differ_unless_the_groups_are_ignored():
    groups, rejected = np.arange(400) // 10, []
    for seed in range(200):
        truth, sides = two_models(40, seed, shares=(0.75, 0.75))
        rows = truth[groups], tuple(side[groups] for side in sides)
        p = [permutation_test(F1, *rows, ids, seed, (200, 200)) for ids in (groups, np.arange(400))]
        rejected.append(np.array(p) <= 0.05)
    by_group, by_row = np.mean(rejected, axis=0)
    assert 0.01 <= by_group <= 0.08 < 0.3 < by_row


def test_holm_multiplies_the_smallest_most_and_keeps_their_order():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])
    assert (holm([0.6, 0.7]), holm([])) == ([1, 1], [])
