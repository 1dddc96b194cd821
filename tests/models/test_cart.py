import numpy as np
import pytest
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from pilah.models.classifiers.cart import CartClassifier, roundest
from pilah.models.selection.lasso import LassoSubset


def test_scikit_learns_checks():
    check_estimator(CartClassifier(min_leaf=1, penalty=0), on_skip=None)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (5, 6, 5),
        (6.0, 6.1, 6),
        (6.12, 6.31, 6.2),
        (0, 0.13, 0),
        (-1.26, -1.24, -1.25),
        (10, 20, 15),
    ],
)
def test_a_threshold_is_the_roundest_number_in_the_gap(low, high, expected):
    assert roundest(low, high) == expected


@pytest.mark.parametrize("form", ["gaps", "sparse"])
def test_round_thresholds_divide_the_training_rows_as_scikit_learns_do(form):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 4))
    y = (X[:, 0] * X[:, 1] + random.normal(0, 0.3, 300) > 0).astype(int)
    X[random.random(X.shape) < 0.2] = np.nan if form == "gaps" else 0
    X = X if form == "gaps" else sparse.csr_matrix(X)
    theirs = DecisionTreeClassifier(
        criterion="entropy", max_leaf_nodes=20, min_samples_leaf=5, random_state=0
    )
    ours = CartClassifier(20, penalty=0, random_state=0)
    assert ours.fit(X, y).predict_proba(X) == pytest.approx(theirs.fit(X, y).predict_proba(X))


def test_pure_noise_gets_no_split():
    random = np.random.default_rng(0)
    fitted = CartClassifier(16).fit(random.normal(size=(500, 20)), random.integers(2, size=500))
    assert len(fitted.plain_form().left) == 1


def test_the_lasso_keeps_the_causes_whatever_their_units_and_not_their_copies():
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 12))
    y = np.digitize(X[:, 2] + X[:, 7] - X[:, 9] + random.normal(0, 0.5, 600), [-1, 1])
    X[:, 0] = X[:, 2] + random.normal(0, 0.7, 600)
    X *= np.geomspace(1000, 0.001, 12)
    assert LassoSubset(3).fit(X, y).get_support(indices=True).tolist() == [2, 7, 9]
