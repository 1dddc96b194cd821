import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from pilah.models.classifiers import linear, svm
from pilah.models.classifiers.boosting import BoostedTrees
from pilah.models.classifiers.linear import OneAgainstRest, log_count_ratios
from pilah.models.classifiers.svm import KernelSVM
from pilah.models.features.weighting import TermWeighting
from pilah.models.head import raw_scores

X, Y = (part[:400] for part in load_digits(return_X_y=True))


@parametrize_with_checks(
    [OneAgainstRest(), OneAgainstRest("hinge"), KernelSVM(), BoostedTrees(20), TermWeighting()]
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_two_class_margins_equal_svcs(kernel, form):
    rows, odd = form(X / 16), Y % 2
    expected = SVC(kernel=kernel).fit(rows[:300], odd[:300]).decision_function(rows[300:])
    margins = KernelSVM(kernel).fit(rows[:300], odd[:300]).decision_function(rows[300:])
    assert margins == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("C", [0.001, 1, 100])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_on_sparse_rows_each_pair_of_classes_gets_libsvms_solution(C, class_weight):
    rows, y = sparse.csr_matrix(X / 16), np.array(list("cab"))[np.digitize(Y, [1, 4])]
    theirs = SVC(C=C, class_weight=class_weight, decision_function_shape="ovo").fit(rows, y)
    ours = KernelSVM(C=C, class_weight=class_weight).fit(rows, y)
    ab, ac, bc = theirs.decision_function(rows).T
    expected = np.c_[np.minimum(ab, ac), np.minimum(-ab, bc), np.minimum(-ac, -bc)]
    assert ours.decision_function(rows) == pytest.approx(expected, abs=0.005)
    assert ours.n_support_ == pytest.approx(theirs.n_support_, rel=0.05)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_sparse_values_too_large_for_the_kernel_are_refused():
    with pytest.raises(ValueError, match="Scale the columns"):
        KernelSVM("linear").fit(sparse.csr_matrix(X * 1e30), Y % 2)


@pytest.mark.parametrize("bound", [svm.KERNEL_BYTES, 0])
def test_many_classes_are_predicted_as_by_svc_within_any_memory_bound(monkeypatch, bound):
    monkeypatch.setattr(svm, "KERNEL_BYTES", bound)
    rows = sparse.csr_matrix(X)
    expected = SVC().fit(rows[:300], Y[:300]).predict(rows[300:])
    assert (KernelSVM().fit(rows[:300], Y[:300]).predict(rows[300:]) == expected).mean() >= 0.98


def test_log_count_ratios_worked_by_hand():
    rows = sparse.csr_matrix([[3, 1], [1, 0], [0, 1]])
    # Smoothed presence is (3, 2) of 5 inside and (1, 2) of 3 outside.
    ratios = log_count_ratios(rows, np.array([True, True, False]))
    assert ratios == pytest.approx(np.log([(3 / 5) / (1 / 3), (2 / 5) / (2 / 3)]))


def test_a_class_missing_from_training_is_never_predicted():
    known = np.isin(Y, [0, 2])
    classifier = OneAgainstRest().fit(X[known], Y[known])
    assert (raw_scores(classifier, X, 10).argmax(axis=1) == classifier.predict(X)).all()


@pytest.mark.parametrize("settings", [{}, {"bayes": 0.5, "class_weight": "balanced", "C": 0.3}])
def test_the_compiled_solver_for_many_values_finds_liblinears_optimum(monkeypatch, settings):
    rows, y = sparse.csr_matrix(X / 16), np.digitize(Y, [1, 4])
    monkeypatch.setattr(linear, "_TOLERANCE", 1e-5)
    monkeypatch.setattr(linear, "_PASSES", 10_000)
    expected = OneAgainstRest("hinge", random_state=0, **settings).fit(rows, y)
    monkeypatch.setattr(linear, "_MANY_VALUES", rows.nnz)
    ours = OneAgainstRest("hinge", random_state=0, **settings).fit(rows, y)
    assert ours.compiled_module(rows)
    assert ours.coef_ == pytest.approx(expected.coef_, abs=1e-3)
    assert ours.intercept_ == pytest.approx(expected.intercept_, abs=1e-3)
