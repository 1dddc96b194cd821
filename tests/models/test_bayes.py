import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_wine
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.utils.estimator_checks import parametrize_with_checks

from pilah.models.classifiers.bayes import GaussianBayes

layouts = pytest.mark.parametrize("layout", [np.array, sparse.csr_matrix])


@parametrize_with_checks([GaussianBayes()])
def test_is_a_scikit_learn_classifier(estimator, check):
    check(estimator)


@layouts
@pytest.mark.parametrize("load", [load_wine, load_digits])
def test_complete_numbers_give_gaussian_nb(load, layout):
    X, y = load(return_X_y=True)
    ours = GaussianBayes().fit(layout(X), y).predict_log_proba(layout(X))
    expected = GaussianNB().fit(X, y).predict_log_proba(X)
    np.testing.assert_allclose(ours, expected, rtol=1e-7, atol=1e-7)


@layouts
def test_categories_give_categorical_nb(layout):
    random = np.random.default_rng(0)
    X, y = random.integers(0, [2, 3, 6], (80, 3)).astype(float), random.integers(0, 3, 80)
    ours = GaussianBayes(alpha=0.5).fit(layout(X), y, np.ones(3, dtype=bool))
    expected = CategoricalNB(alpha=0.5).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(ours.predict_proba(layout(X)), expected)


@layouts
def test_gaps_and_unseen_categories_are_no_evidence(layout):
    nan = np.nan
    X = layout([[0, 0], [2, 0], [nan, nan], [4, 1], [6, 1], [nan, 0]])
    model = GaussianBayes().fit(X, [0, 0, 0, 1, 1, 1], np.array([False, True]))
    # The means are 1 and 5 with variance 1, so 2 has odds of e^4. Code 0 has 3/4 against 2/5.
    odds = np.array([np.e**4, 15 / 8, np.e**4 * 15 / 8, 1, 1])
    rows = layout([[2, nan], [nan, 0], [2, 0], [nan, nan], [nan, 9]])
    assert model.predict_proba(rows)[:, 0] == pytest.approx(odds / (1 + odds))


def test_a_class_that_never_has_a_value_takes_that_of_all_rows():
    model = GaussianBayes().fit([[0], [2], [4], [6], [np.nan]], [0, 0, 1, 1, 2])
    assert (model.theta_[2, 0], model.var_[2, 0]) == pytest.approx((3, 5))


def test_constant_and_empty_columns_leave_the_prior():
    model = GaussianBayes().fit([[0.1, np.nan]] * 4, [0, 0, 0, 1])
    assert model.predict_proba([[1e6, 3]])[0] == pytest.approx([0.75, 0.25])


def test_log_probabilities_keep_their_order_where_probabilities_round_off():
    model = GaussianBayes().fit([[0], [2], [4], [6]], [0, 0, 1, 1])
    # The log odds of the second class are 4x - 12.
    logs = model.predict_log_proba([[20], [30], [1000]])
    assert logs[:, 0] == pytest.approx([-68, -108, -3988])
    assert logs[0, 1] < logs[1, 1] < 0


def test_a_sparse_column_far_from_zero_loses_no_precision():
    X = np.array([[2020, 0], [2020, 1], [2020, 1], [2020, 2], [2020.5, 0], [2021, 1]])
    y, thin = [0, 0, 1, 1, 2, 2], sparse.csr_matrix(X)
    expected = GaussianNB().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(GaussianBayes().fit(thin, y).predict_proba(thin), expected)


def test_a_large_vocabulary_is_never_made_dense():
    X = sparse.random_array((2000, 50_000), density=2e-4, format="csr", rng=0)
    tracemalloc.start()
    GaussianBayes().fit(X, np.arange(2000) % 3).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 50_000 * 8 / 20
