import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from pilah.inspection import diagnosis
from pilah.records import Predictions, Schema


def schema_of(n_classes):
    return Schema((), ("y",), tuple(f"c{i}" for i in range(n_classes)))


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 6)), min_size=2, max_size=40))
def test_areas_equal_scikit_learns_even_with_tied_scores(rows):
    truth, tenths = np.array([(0, 3), (1, 3), *rows]).T
    yes = tenths / 10
    predictions = Predictions(truth[:, None], np.c_[1 - yes, yes][:, None])
    curves = diagnosis.curves(truth[:, None], predictions, schema_of(2))[1]
    assert curves.auc == pytest.approx(metrics.roc_auc_score(truth, yes))
    assert curves.average_precision == pytest.approx(metrics.average_precision_score(truth, yes))
    assert metrics.auc(*curves.roc.T) == pytest.approx(curves.auc)


def test_a_class_that_the_model_never_saw_is_at_chance_and_an_absent_one_has_no_curve():
    predictions = Predictions(np.array([[0], [1]]), np.array([[[0.9, 0.1]], [[0.2, 0.8]]]))
    curves = diagnosis.curves(np.array([[0], [2]]), predictions, schema_of(3))
    assert {one.name: one.auc for one in curves} == {"c0": 1, "c2": 0.5}


def test_the_confusion_matrix_has_true_classes_down_the_side():
    truth, predicted = np.random.default_rng(0).integers(4, size=(2, 90, 1))
    matrix = diagnosis.confusion(truth, predicted, schema_of(4))
    assert (matrix.counts == metrics.confusion_matrix(truth, predicted)).all()


def test_of_many_classes_the_most_mistaken_are_kept_and_no_row_is_lost():
    truth = np.r_[np.arange(200), [199] * 5][:, None]
    predicted = np.r_[np.arange(200), [150] * 5][:, None]
    matrix = diagnosis.confusion(truth, predicted, schema_of(200))
    assert matrix.counts.shape == (30, 31)
    assert matrix.counts.sum() == 205
    assert matrix.counts[matrix.rows.index("c199"), matrix.columns.index("c150")] == 5


def test_a_mistake_among_the_other_classes_does_not_count_as_right():
    random = np.random.default_rng(0)
    truth = random.integers(60, size=(900, 1))
    predicted = np.where(random.random((900, 1)) < 0.4, random.integers(60, size=(900, 1)), truth)
    matrix = diagnosis.confusion(truth, predicted, schema_of(60))
    assert np.trace(matrix.counts) == (truth == predicted).sum()
    assert matrix.counts[-1, -1] > 0
    assert matrix.columns[-2:] == ("(31 other classes), right", "(31 other classes), wrong")


def test_several_labels_each_get_their_four_counts():
    truth = np.array([[1, 0], [1, 0], [1, 0], [0, 1]])
    predicted = np.array([[1, 1], [1, 0], [0, 0], [0, 1]])
    matrix = diagnosis.confusion(truth, predicted, Schema((), ("a", "b"), ("0", "1")))
    assert matrix.counts.tolist() == [[2, 1, 0, 1], [1, 0, 1, 2]]


def test_calibration_sets_claimed_probabilities_against_the_share_that_was_right():
    yes = np.array([0.95, 0.95, 0.95, 0.95, 0.35])
    predictions = Predictions((yes > 0.5).astype(int)[:, None], np.c_[1 - yes, yes][:, None])
    found = diagnosis.calibration(np.array([[1], [1], [1], [0], [0]]), predictions)
    assert found.claimed == pytest.approx([0.65, 0.95])
    assert found.observed == pytest.approx([1, 0.75])
    assert found.error == pytest.approx((0.35 + 4 * 0.2) / 5)
