import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from pilah.models.classifiers.linear import OneAgainstRest
from pilah.models.classifiers.ordinal import OrdinalClassifier
from pilah.models.predictors.classifiers import LinearModel
from pilah.models.predictors.conversion import plain_form

ORDER = ("poor", "fair", "good", "excellent")
X = np.random.default_rng(0).normal(size=(600, 4))
RANKS = np.digitize(X @ [1, -1, 0.5, 0] + np.random.default_rng(1).normal(0, 0.2, 600), [-1, 0, 1])
Y = np.array(ORDER)[RANKS]


@parametrize_with_checks([OrdinalClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_each_step_up_the_scale_adds_the_margin_of_its_cut(form):
    model = OrdinalClassifier(order=ORDER).fit(form(X), Y)
    places = [model.classes_.tolist().index(name) for name in ORDER]
    steps = np.diff(model.decision_function(form(X))[:, places], axis=1)
    for cut in range(3):
        stock = LogisticRegression(solver="liblinear", tol=1e-3).fit(X, cut < RANKS)
        assert steps[:, cut] == pytest.approx(stock.decision_function(X), abs=0.01)


def test_it_finds_the_middle_classes_that_no_line_parts_from_the_rest():
    middle = np.isin(Y[400:], ["fair", "good"])
    ordinal, nominal = (
        (model.fit(X[:400], Y[:400]).predict(X[400:]) == Y[400:])[middle].mean()
        for model in (OrdinalClassifier(order=ORDER), OneAgainstRest())
    )
    assert ordinal > nominal + 0.15


@pytest.mark.parametrize("present", [("poor", "excellent"), ("poor", "good", "excellent")])
def test_classes_that_the_rows_lack_are_passed_over_and_the_plain_form_agrees(present):
    rows = np.isin(Y, present)
    model = OrdinalClassifier("hinge", order=ORDER, random_state=0).fit(X[rows], Y[rows])
    assert model.score(X[rows], Y[rows]) > 0.9
    assert isinstance(plain := plain_form(model), LinearModel)
    assert plain.decision_function(X) == pytest.approx(model.decision_function(X))


def test_an_order_that_lacks_a_class_is_refused():
    with pytest.raises(ValueError, match="order must name each of"):
        OrdinalClassifier(order=ORDER[1:]).fit(X, Y)
