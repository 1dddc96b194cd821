import numpy as np
import pytest
from scipy.stats import binom, binomtest

from pilah.evaluation.intervals import interval
from pilah.evaluation.metrics import Metric, metric_named
from pilah.records import Predictions, Schema


def named(name, n_classes=2):
    return metric_named(name, Schema((), ("label",), tuple(f"c{i}" for i in range(n_classes))))


ACCURACY = named("accuracy")
TRUTH = np.arange(400)[:, None] % 2


def wrong_on(rows, truth=TRUTH):
    predicted = truth.copy()
    predicted[rows] ^= 1
    return Predictions(predicted)


def of_rows(metric, truth, predictions, **options):
    return interval(metric, truth, predictions, np.arange(len(truth)), **options)


def noisy(truth, accuracy, n_classes, random):
    """Mistakes fall evenly on the other classes. With even classes, macro-F1 is the accuracy."""
    others = (truth + random.integers(1, n_classes, truth.shape)) % n_classes
    return Predictions(np.where(random.random(truth.shape) < accuracy, truth, others))


def width(found):
    return found.high - found.low


@pytest.mark.parametrize(("rows", "mistakes"), [(400, 80), (400, 4), (50_000, 5_000)])
def test_the_interval_of_a_share_is_close_to_wilsons(rows, mistakes):
    truth = np.arange(rows)[:, None] % 2
    found = of_rows(ACCURACY, truth, wrong_on(slice(mistakes), truth))
    low, high = binomtest(rows - mistakes, rows).proportion_ci(method="wilson")
    assert found.score == pytest.approx(1 - mistakes / rows)
    assert (found.low, found.high) == pytest.approx((low, high), abs=(high - low) / 6)


@pytest.mark.parametrize("rows", [6, 10, 30])
def test_any_true_share_is_held_on_few_rows(rows):
    truth, hits = TRUTH[:rows], np.arange(rows + 1)
    found = [of_rows(ACCURACY, truth, wrong_on(slice(n, None), truth)) for n in hits]
    assert all(0 <= one.low <= one.score <= one.high <= 1 and width(one) > 0.1 for one in found)
    for share in np.arange(0.02, 1, 0.02):
        holds = [one.low <= share <= one.high for one in found]
        assert binom.pmf(hits, rows, share) @ holds > 0.92


@pytest.mark.parametrize(
    "name",
    ["f1_macro", "recall:c1", "precision:c0", "roc_auc_ovr", "neg_log_loss", "matthews_corrcoef"],
)
def test_a_perfect_score_has_room_below_it_and_none_above(name):
    truth = np.arange(30)[:, None] % 3
    found = of_rows(named(name, 3), truth, Predictions(truth, np.eye(3)[truth]))
    assert found.low < found.score - 0.05
    assert found.high == pytest.approx(found.score)


def test_a_perfect_score_on_several_labels_has_room_below_it():
    truth = np.random.default_rng(0).integers(2, size=(20, 3))
    metric = metric_named("f1_macro", Schema((), ("x", "y", "z"), ("0", "1")))
    found = of_rows(metric, truth, Predictions(truth))
    assert 0.8 < found.low < 0.97 < found.high == 1


def test_a_users_function_gets_the_interval_of_the_metric_that_it_computes():
    def f1(truth, predictions):
        hits = int((truth * predictions.predicted).sum())
        precision, recall = hits / int(predictions.predicted.sum()), hits / int(truth.sum())
        return 2 * precision * recall / (precision + recall)

    judged = TRUTH[:60], wrong_on(slice(9), TRUTH[:60])
    own, builtin = (of_rows(m, *judged) for m in (Metric("f1", 2, function=f1), named("f1:c1")))
    assert (own.low, own.high) == pytest.approx((builtin.low, builtin.high), abs=0.01)


def test_a_users_total_gets_the_interval_of_a_count():
    hits = Metric("hits", 2, function=lambda truth, p: (truth == p.predicted).sum())
    found = of_rows(hits, TRUTH, wrong_on(slice(80)))
    half = 1.96 * np.sqrt(400 * 0.8 * 0.2)
    assert (found.low, found.high) == pytest.approx((320 - half, 320 + half), abs=6)


def test_two_missed_positives_leave_room_for_a_model_that_finds_half_of_them():
    truth = (np.arange(2_000)[:, None] < 2).astype(int)
    missed = wrong_on(np.r_[:2, 10:30], truth)
    assert of_rows(named("recall:c1"), truth, missed).high > 0.6
    found = of_rows(named("f1_macro"), truth, missed)
    assert found.low < found.score - 0.001 and found.high > 0.6


@pytest.mark.parametrize(("n_classes", "rows_each"), [(20, 4), (150, 2), (900, 2)])
def test_macro_f1_is_held_though_few_rows_in_each_class_bias_it(n_classes, rows_each):
    random, truth = np.random.default_rng(0), np.arange(n_classes).repeat(rows_each)[:, None]
    metric = named("f1_macro", n_classes)
    found = [of_rows(metric, truth, noisy(truth, 0.6, n_classes, random)) for _ in range(10)]
    assert sum(one.low <= 0.6 <= one.high for one in found) >= 9
    assert max(map(width, found)) < 0.35


def test_many_rows_in_many_classes_give_a_tight_interval():
    truth = np.arange(900).repeat(30)[:, None]
    found = of_rows(named("f1_macro", 900), truth, noisy(truth, 0.6, 900, np.random.default_rng(0)))
    assert width(found) < 1.5 * 2 * 1.96 * np.sqrt(0.6 * 0.4 / len(truth))


def test_a_refit_may_gain_most_where_classes_have_few_rows():
    def gain(n_classes):
        truth = np.arange(300)[:, None] % n_classes
        judged = named("accuracy", n_classes), truth, noisy(truth, 0.6, n_classes, random)
        return of_rows(*judged, refitted_on=truth.repeat(5, axis=0)).high - of_rows(*judged).high

    random = np.random.default_rng(0)
    assert 0 < gain(2) < 0.01 and 0.03 < gain(150) < 0.05


def test_a_class_that_the_holdout_lacks_may_score_nothing_on_new_rows():
    judged = named("f1_macro", 3), TRUTH, wrong_on(slice(40))
    assert of_rows(*judged).low > 0.85
    assert of_rows(*judged, refitted_on=np.vstack([TRUTH] * 5 + [[[2]]])).low < (0.9 + 0.9 + 0) / 3


def test_answers_of_a_class_that_no_row_has_count_as_mistakes():
    unanswered = Predictions(np.where(np.arange(400)[:, None] < 80, 2, TRUTH))
    assert of_rows(named("accuracy", 3), TRUTH, unanswered).low == pytest.approx(
        of_rows(ACCURACY, TRUTH, wrong_on(slice(80))).low
    )


def test_twins_count_once():
    truth, predictions = TRUTH[:100], wrong_on(slice(20), TRUTH[:100])
    copies = np.arange(100).repeat(4)
    found = interval(ACCURACY, truth[copies], predictions[copies], copies)
    once = of_rows(ACCURACY, truth, predictions)
    assert (found.low, found.high) == pytest.approx((once.low, once.high), abs=0.005)


@pytest.mark.parametrize("groups", [1, 2, 5])
def test_few_groups_hold_the_score_of_all_groups(groups):
    random, group_ids = np.random.default_rng(0), np.arange(groups).repeat(80)
    truth, held = TRUTH[: len(group_ids)], 0
    for _ in range(60):
        accuracy = random.beta(9, 3, groups)[group_ids, None]
        found = interval(ACCURACY, truth, noisy(truth, accuracy, 2, random), group_ids)
        held += found.low <= 9 / (9 + 3) <= found.high
        assert 0.15 < width(found) < 0.8
    assert held >= 56


def test_pairing_finds_a_small_steady_gain():
    gain = of_rows(ACCURACY, TRUTH, wrong_on(slice(70)), against=wrong_on(slice(80)))
    assert gain.score == pytest.approx(0.025)
    assert 0 < gain.low < gain.high < 0.05


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (4, 0), (12, 5)])
def test_a_difference_of_shares_has_bonett_and_prices_interval(wins, losses):
    truth = TRUTH[:60]
    ours, theirs = wrong_on(slice(losses), truth), wrong_on(slice(30, 30 + wins), truth)
    gain = of_rows(ACCURACY, truth, ours, against=theirs)
    won, lost = (wins + 1) / 62, (losses + 1) / 62
    half = 1.96 * np.sqrt((won + lost - (won - lost) ** 2) / 62)
    assert (gain.low, gain.high) == pytest.approx((won - lost - half, won - lost + half), abs=0.003)


@pytest.mark.parametrize("name", ["f1_macro", "recall:c1", "roc_auc", "neg_brier_score"])
def test_the_same_answers_on_few_rows_do_not_prove_two_models_equal(name):
    chances = np.random.default_rng(0).dirichlet([1, 1], (20, 1))
    same = Predictions(chances.argmax(axis=2), chances)
    gain = of_rows(named(name), TRUTH[:20], same, against=same)
    assert gain.low < -0.03 < gain.score == 0 < 0.03 < gain.high


def test_one_positive_found_of_two_leaves_room_for_a_poor_f1():
    truth = (np.arange(200)[:, None] < 2).astype(int)
    recall = binomtest(1, 2).proportion_ci(method="wilson").low
    found = of_rows(named("f1:c1"), truth, wrong_on([0], truth))
    assert 0.05 < found.low <= 2 * recall / (1 + recall)
