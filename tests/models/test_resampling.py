import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.combine import SMOTEENN, SMOTETomek
from imblearn.over_sampling import ADASYN, SMOTE
from imblearn.under_sampling import EditedNearestNeighbours
from imblearn.utils.estimator_checks import estimator_checks_generator
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import has_fit_parameter

from pilah.models.resampling import Resampler
from pilah.models.resampling.neighbours import Nearest

SYNTHETIC = ["smote", "smote-enn", "smote-tomek", "adasyn"]
METHODS = [*SYNTHETIC, "oversample", "undersample"]
layouts = pytest.mark.parametrize("layout", [np.array, sparse.csr_matrix])


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


def in_order(X, y):
    rows = np.column_stack([dense(X), y])
    return rows[np.lexsort(rows.T)]


@parametrize_with_checks([Resampler("smote-enn"), Resampler("undersample")])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", ["smote-enn", "oversample"])
def test_is_an_imbalanced_learn_sampler(method):
    for sampler, check in estimator_checks_generator(Resampler(method, random_state=0)):
        check(sampler)


@layouts
@pytest.mark.parametrize(
    ("method", "reference"),
    [
        ("smote", SMOTE()),
        ("adasyn", ADASYN()),
        ("smote-tomek", SMOTETomek()),
        (
            "smote-enn",
            SMOTEENN(enn=EditedNearestNeighbours(sampling_strategy="all", kind_sel="mode")),
        ),
    ],
)
def test_ordinary_numbers_are_resampled_as_by_imbalanced_learn(method, reference, layout):
    X, y = make_classification(200, 5, weights=[0.8], flip_y=0.15, random_state=0)
    ours = Resampler(method, random_state=3).fit_resample(layout(X), y)
    assert sparse.issparse(ours[0]) == sparse.issparse(layout(X))
    expected = reference.set_params(random_state=3).fit_resample(X, y)
    np.testing.assert_allclose(in_order(*ours), in_order(*expected))


@layouts
@pytest.mark.parametrize("method", SYNTHETIC)
def test_made_rows_have_the_categories_of_a_real_row_of_their_class(method, layout):
    random = np.random.default_rng(0)
    y = np.repeat([0, 1], [90, 10])
    one_hot, codes = np.eye(3)[random.integers(0, 3, 100)], random.integers(0, 9, 100)
    X = np.column_stack([random.normal(size=100), one_hot, codes])
    given_rows = layout(X)
    new, labels = Resampler(method, random_state=0).fit_resample(given_rows, y, np.arange(5) > 0)
    made = dense(new)[labels == 1]
    assert set(map(tuple, made[:, 1:])) <= set(map(tuple, X[y == 1, 1:]))
    assert len(set(made[:, 0])) > 40
    assert (dense(given_rows) == X).all()


def test_asks_to_be_told_the_categories():
    assert has_fit_parameter(Resampler(), "categorical")


@layouts
def test_all_codes_of_a_category_are_equally_far_apart(layout):
    X = layout([[0, 0.0], [1, 0.5], [8, 0.1]])
    assert Nearest(3, np.array([9, 0])).fit(X).kneighbors(X[:1]).tolist() == [[0, 2, 1]]


@layouts
@pytest.mark.parametrize("width", [3, 40])
def test_neighbours_are_those_of_scikit_learn(layout, width):
    X = np.random.default_rng(0).normal(size=(50, width))
    expected = NearestNeighbors(n_neighbors=4).fit(X).kneighbors_graph(X)
    found = Nearest(4).fit(layout(X)).kneighbors_graph(layout(X))
    assert (found.toarray() == expected.toarray()).all()


def test_a_class_of_two_is_filled_between_them_and_a_class_of_one_is_repeated():
    X = np.array([[x, 0.0] for x in range(20)] + [[0, 10], [10, 20], [5, 5]])
    new, y = Resampler("smote", random_state=0).fit_resample(X, np.repeat([0, 2, 5], [20, 2, 1]))
    assert new[y == 2, 1] == pytest.approx(new[y == 2, 0] + 10)
    assert len(np.unique(new[y == 2, 0])) == 20
    assert new[y == 5].tolist() == [[5, 5]] * 20


@pytest.mark.parametrize(("sizes", "gap"), [([20, 8], 100), ([20, 20], 0), ([20, 19], 0)])
def test_adasyn_balances_separate_and_nearly_even_classes(sizes, gap):
    y = np.repeat([0, 1], sizes)
    X = np.random.default_rng(0).normal(size=(len(y), 2)) + gap * y[:, None]
    assert np.bincount(Resampler("adasyn", random_state=0).fit_resample(X, y)[1]).tolist() == [
        20,
        20,
    ]


@pytest.mark.parametrize(("clean", "dropped"), [("all", {2.5, 102.5}), ("largest", {102.5})])
def test_cleaning_drops_rows_that_their_neighbours_outvote(clean, dropped):
    X = np.array([*range(8), 102.5, *range(100, 108), 2.5])[:, None]
    new, _ = Resampler("smote-enn", clean=clean).fit_resample(X, np.repeat([0, 1], 9))
    assert set(X.ravel()) - set(new.ravel()) == dropped


def test_a_class_that_cleaning_would_mostly_drop_is_left_whole():
    # Six of class 0 stand around tight groups of class 1, and one of class 1 among the other four.
    zeros = [-3, 3, 47, 53, 97, 103, 200, 201, 202, 203]
    ones = [0, 0.1, 0.2, 50, 50.1, 50.2, 100, 100.1, 100.2, 201.5]
    X = np.array([*zeros, *ones])[:, None]
    new, _ = Resampler("smote-enn").fit_resample(X, np.repeat([0, 1], 10))
    assert new.ravel().tolist() == zeros + ones[:-1]


@given(
    st.sampled_from(METHODS),
    st.lists(st.integers(1, 9), min_size=2, max_size=4),
    st.sampled_from([np.array, sparse.csr_matrix]),
)
def test_no_class_is_lost_however_small_or_mixed(method, sizes, layout):
    y = np.repeat(np.arange(len(sizes)) * 2, sizes)
    X = layout(np.random.default_rng(len(y)).integers(0, 3, (len(y), 2)).astype(float))
    new, labels = Resampler(method, random_state=0).fit_resample(X, y, np.array([True, False]))
    assert set(labels) == set(y)
    assert new.shape == (len(labels), 2)


@pytest.mark.parametrize(("method", "size"), [("oversample", 4), ("undersample", 2)])
def test_copying_rows_allows_gaps(method, size):
    X = np.array([[1], [2], [3], [4], [np.nan], [np.nan]])
    new, y = Resampler(method, random_state=0).fit_resample(X, np.repeat([0, 1], [4, 2]))
    assert np.bincount(y).tolist() == [size, size]
    assert np.isnan(new[y == 1]).all()
