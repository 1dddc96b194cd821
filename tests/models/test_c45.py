import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks import weka_figures
from pilah.errors import InputError
from pilah.models.classifiers.c45 import C45Classifier, growth
from pilah.models.classifiers.c45.pruning import estimated_errors

WEKA = json.loads(weka_figures.FIGURES.read_text())

# Quinlan's weather: outlook (sunny, overcast, rain), temperature, humidity, windy; then play.
WEATHER = np.array(
    [
        [0, 85, 85, 0, 0],
        [0, 80, 90, 1, 0],
        [1, 83, 86, 0, 1],
        [2, 70, 96, 0, 1],
        [2, 68, 80, 0, 1],
        [2, 65, 70, 1, 0],
        [1, 64, 65, 1, 1],
        [0, 72, 95, 0, 0],
        [0, 69, 70, 0, 1],
        [2, 75, 80, 0, 1],
        [0, 75, 70, 1, 1],
        [1, 72, 90, 1, 1],
        [1, 81, 75, 0, 1],
        [2, 71, 91, 1, 0],
    ],
    dtype=float,
)
NAMED = np.array([True, False, False, True])


@pytest.fixture
def weather():
    return C45Classifier().fit(WEATHER[:, :4], WEATHER[:, 4].astype(int), NAMED)


def untidy(seed, rows=120):
    """Counts, signed numbers and categories, with gaps and noisy labels."""
    random = np.random.default_rng(seed)
    X = np.column_stack(
        [
            random.poisson(0.7, (rows, 2)),
            random.normal(size=rows).round(1),
            random.integers(0, 4, (rows, 2)),
        ]
    )
    y = ((X[:, 0] > 0) + (X[:, 2] > 0.3) * 1 + (X[:, 3] == 2) + (random.random(rows) < 0.2)) % 3
    X[random.random(X.shape) < 0.1] = np.nan
    return X, y, np.arange(5) >= 3


@parametrize_with_checks([C45Classifier(), C45Classifier("reduced-error")])
def test_is_a_scikit_learn_classifier(estimator, check):
    check(estimator)


def test_weather_gives_the_textbook_tree(weather):
    assert (weather.n_leaves_, weather.n_nodes_) == (5, 8)
    inner = weather.width_ > 0
    assert weather.feature_[inner].tolist() == [0, 2, 3]
    # Sunny days have humidity 70 or at least 85; 75 is the table's last value up to the middle.
    assert weather.threshold_[1] == 75


def test_importance_is_the_share_of_information_gained(weather):
    # Of 14 x 0.940 bits, outlook gains 14 x 0.247, and each of the other two tests 5 x 0.971.
    assert weather.feature_importances_ == pytest.approx([0.2624, 0, 0.3688, 0.3688], abs=1e-4)


@pytest.mark.parametrize("outlook", [np.nan, 7])
def test_a_missing_or_unseen_category_takes_every_branch(weather, outlook):
    # Humid and calm: no if sunny (5 days), yes if overcast (4) or raining (5).
    assert weather.predict_proba([[outlook, 70, 90, 0]])[0] == pytest.approx([5 / 14, 9 / 14])


def test_a_training_row_with_a_gap_is_shared_among_branches():
    X = np.array([[0.0]] * 6 + [[1.0]] * 3 + [[np.nan]])
    model = C45Classifier().fit(X, [0] * 6 + [1] * 4)
    assert model.counts_[1:] == pytest.approx(np.array([[6, 2 / 3], [0, 3 + 1 / 3]]))


def test_a_branch_without_rows_answers_as_its_parent():
    X = np.array([[0.0]] * 8 + [[2.0]] * 12)
    model = C45Classifier().fit(X, [0] * 8 + [1] * 12, np.array([True]))
    assert model.predict_proba([[1]])[0] == pytest.approx([0.4, 0.6])


def test_estimated_errors_are_the_upper_limit_of_the_binomial():
    # Quinlan gives 6 x 0.206, 9 x 0.143 and 0.75 for leaves without error. For 1 in 16:
    # f = 1.5 / 16, z = 0.6745, 16 (f + z²/32 + z sqrt(f(1 - f)/16 + z²/1024)) / (1 + z²/16).
    counts = np.array([[6, 0], [9, 0], [0, 1], [15, 1], [0, 0]])
    assert estimated_errors(counts, 0.25) == pytest.approx([1.238, 1.285, 0.75, 2.476, 0], abs=1e-3)


def test_a_threshold_must_pay_for_the_choice_among_cuts():
    # The best cut, after the third row, gains 8 - 5 x 0.722 = 4.39 bits, over log2(5) = 2.32.
    X = np.arange(8.0)[:, None]
    assert C45Classifier("none").fit(X, [0, 0, 0, 1, 0, 1, 1, 1]).n_leaves_ == 2
    # Here it gains 8 - 8 x 0.811 = 1.51 bits.
    assert C45Classifier("none").fit(X, [0, 1, 0, 0, 1, 1, 0, 1]).n_leaves_ == 1


@pytest.mark.parametrize("name", [*weka_figures.BUNDLED, *weka_figures.FILES])
def test_scores_and_sizes_are_those_of_j48(name, request):
    folder = request.getfixturevalue("shared") if name in weka_figures.FILES else None
    table = weka_figures.load(name, folder)
    ours, theirs = weka_figures.pilah_tree(table, "error"), WEKA[name]["error"]
    assert ours["accuracy"] == pytest.approx(theirs["accuracy"], abs=0.001)
    assert (ours["leaves"], ours["nodes"]) == (theirs["leaves"], theirs["nodes"])
    assert C45Classifier("none").fit(*table).n_nodes_ == WEKA[name]["none"]["nodes"]


def test_reduced_error_pruning_removes_branches_that_fit_noise():
    random = np.random.default_rng(0)
    X = random.integers(0, 2, (900, 8)).astype(float)
    y = np.where(random.random(900) < 0.15, 1 - X[:, 0], X[:, 0]).astype(int)
    pruned = C45Classifier("reduced-error", random_state=0).fit(X, y)
    assert pruned.counts_[0].sum() == 600
    assert pruned.n_nodes_ < C45Classifier("none").fit(X, y).n_nodes_ / 2
    assert (pruned.predict(X) == X[:, 0]).mean() > 0.95


@given(st.integers(0, 10_000), st.sampled_from(["error", "reduced-error", "none"]))
def test_sparse_input_gives_the_same_tree(seed, pruning):
    X, y, named = untidy(seed, rows=60)
    dense = C45Classifier(pruning, random_state=0).fit(X, y, named)
    thin = C45Classifier(pruning, random_state=0).fit(sparse.csr_matrix(X), y, named)
    assert thin.predict_proba(sparse.csr_matrix(X)) == pytest.approx(dense.predict_proba(X))
    assert dense.counts_[dense.width_ == 0].sum(axis=0) == pytest.approx(dense.counts_[0])


def test_counting_a_few_columns_at_a_time_gives_the_same_tree(monkeypatch):
    X, y, named = untidy(1)
    whole = C45Classifier().fit(X, y, named)
    monkeypatch.setattr(growth, "_COUNTS_AT_ONCE", 200)
    assert C45Classifier().fit(X, y, named).counts_ == pytest.approx(whole.counts_)


def test_a_tree_may_be_deeper_than_python_can_recurse():
    depth = 1050
    X = sparse.vstack([sparse.eye(depth), sparse.csr_matrix((depth + 1, depth))], format="csr")
    y = np.arange(X.shape[0]) < depth
    model = C45Classifier("none", min_leaf=1).fit(X, y, np.ones(depth, dtype=bool))
    assert model.n_leaves_ == depth + 1
    assert (model.predict(X) == y).all()


def test_categories_that_are_not_codes_are_refused():
    with pytest.raises(InputError, match="Leave such columns unscaled"):
        C45Classifier().fit([[0.5], [1.0]], [0, 1], np.array([True]))
