import pickle
from collections import Counter

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from pilah.models.classifiers.forest import SparseForest

RESAMPLED = "As in scikit-learn's forest, a weight is a chance of being drawn and not a count."


def words(n_rows, n_terms=400, seed=0):
    """TF-IDF-like rows of three uneven classes, each of which favours some of Zipf's words."""
    random = np.random.default_rng(seed)
    y = random.choice(3, n_rows, p=[0.5, 0.35, 0.15])
    rates = 2 / np.arange(2, n_terms + 2) * np.random.default_rng(0).gamma(2, 0.5, (3, n_terms))
    counts = random.poisson(rates[y])
    return sparse.csr_matrix(counts / np.sqrt(1 + (counts**2).sum(axis=1, keepdims=True))), y


def signed(seed):
    """Columns from nearly empty to full, positive, negative or both, with no two values alike."""
    random = np.random.default_rng(seed)
    values = random.normal(random.choice([-4, 0, 4], 12), 1, (500, 12))
    X = values * (random.random((500, 12)) < np.linspace(0.05, 1, 12))
    y = np.digitize(X @ random.normal(size=12) + random.normal(size=500), [-3, 0, 3])
    return sparse.csr_matrix(X), y


def sizes(forest):
    if isinstance(forest, SparseForest):
        return [len(tree.nodes) for tree in forest.estimators_]
    return [needed_nodes(tree.tree_) for tree in forest.estimators_]


def needed_nodes(tree):
    """With weights that are not whole, scikit-learn's rounding splits some nodes of one class."""
    pure = tree.value[:, 0].max(axis=1) > 1 - 1e-12
    return tree.node_count - 2 * (pure & (tree.children_left >= 0)).sum()


def first_features(forest):
    if isinstance(forest, SparseForest):
        return Counter(int(tree.nodes["feature"][0]) for tree in forest.estimators_)
    return Counter(max(int(tree.tree_.feature[0]), -1) for tree in forest.estimators_)


@parametrize_with_checks(
    [SparseForest(5), SparseForest(5, splitter="random", bootstrap=False, criterion="entropy")],
    expected_failed_checks=lambda forest: {
        f"check_sample_weight_equivalence_on_{form}_data": RESAMPLED
        for form in ("dense", "sparse") * forest.bootstrap
    },
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(
    "limits",
    [
        {"min_samples_leaf": 12},
        {"max_depth": 3, "min_samples_leaf": 0.01},
        {"min_samples_split": 90},
        {"min_weight_fraction_leaf": 0.05},
    ],
)
def test_without_chance_or_ties_a_tree_is_scikit_learns(seed, criterion, limits):
    (X, y), (new, _) = signed(seed), signed(seed + 10)
    weights = np.random.default_rng(seed).exponential(size=len(y)) * (np.arange(len(y)) % 9 > 0)
    settings = {"criterion": criterion, "class_weight": {0: 3, 1: 1, 2: 1, 3: 0.5}, **limits}
    theirs = DecisionTreeClassifier(**settings, random_state=0).fit(X, y, weights)
    ours = SparseForest(1, bootstrap=False, max_features=None, **settings).fit(X, y, weights)
    assert sizes(ours) == [needed_nodes(theirs.tree_)]
    assert ours.predict_proba(new) == pytest.approx(theirs.predict_proba(new))


@pytest.mark.parametrize("power", [1, 4])
def test_a_full_tree_of_texts_parts_its_rows_as_scikit_learns_does(power):
    # With uneven weights, only columns that part the rows alike can tie.
    X, y = words(400)
    X.data *= np.random.default_rng(0).uniform(1, 2, X.nnz)
    weights = np.random.default_rng(1).uniform(1, 3, len(y)) ** power
    theirs = DecisionTreeClassifier(random_state=0).fit(X, y, weights)
    ours = SparseForest(1, bootstrap=False, max_features=None, random_state=0).fit(X, y, weights)
    assert sizes(ours) == [needed_nodes(theirs.tree_)]
    for depth in (3, 9):
        for model in (ours, theirs):
            model.set_params(max_depth=depth).fit(X, y, weights)
        assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))


def test_one_seed_gives_scikit_learns_bootstrap_samples():
    X, y = signed(0)
    settings = {"max_features": None, "max_depth": 1, "random_state": 7}
    theirs = RandomForestClassifier(20, **settings).fit(X, y)
    ours = SparseForest(20, **settings).fit(X, y)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))


@pytest.mark.parametrize("max_features", [1, 6, 0.5])
def test_columns_are_drawn_as_scikit_learn_draws_them_among_empty_and_constant_ones(max_features):
    X, y = words(60, 8)
    X = sparse.hstack([X, sparse.csr_matrix((60, 14)), np.ones((60, 3)), X[:, :1]], format="csr")
    settings = {"max_features": max_features, "max_depth": 1, "bootstrap": False, "random_state": 0}
    theirs = first_features(RandomForestClassifier(500, **settings).fit(X, y))
    ours = first_features(SparseForest(5000, **settings).fit(X, y))
    assert set(ours) <= {*range(8), 25}
    assert stats.chi2_contingency([[ours[f], theirs[f]] for f in ours | theirs]).pvalue > 0.001


@pytest.mark.parametrize("held", [3, 40, 1500])
def test_the_best_column_is_among_those_drawn_as_often_as_their_share_says(held):
    y = np.arange(40) % 2
    noise = np.tile((np.arange(40) < 2)[:, None], held - 1)
    X = sparse.hstack([sparse.csr_matrix(np.c_[y, noise]), sparse.csr_matrix((40, 2000 - held))])
    forest = SparseForest(1500, max_features=0.3, max_depth=1, bootstrap=False, random_state=0)
    # If none of the held columns is among the first lot, it is the first of them to be drawn.
    chance = 0.3 + stats.hypergeom.pmf(0, 2000, held, 600) / held
    assert stats.binomtest(first_features(forest.fit(X, y))[0], 1500, chance).pvalue > 0.001


@pytest.mark.parametrize(
    ("library", "settings"),
    [
        (RandomForestClassifier, {}),
        (RandomForestClassifier, {"max_features": 0.3}),
        (RandomForestClassifier, {"criterion": "entropy", "min_samples_leaf": 3}),
        (ExtraTreesClassifier, {"class_weight": "balanced"}),
    ],
)
def test_full_trees_are_as_large_and_as_accurate_as_scikit_learns(library, settings):
    (X, y), (new, truth) = words(400), words(2000, seed=1)
    kind = {"splitter": "random", "bootstrap": False} if library is ExtraTreesClassifier else {}
    theirs = library(100, **settings, random_state=0).fit(X, y)
    ours = SparseForest(400, **settings, **kind, random_state=1).fit(X, y)
    assert stats.ks_2samp(sizes(ours), sizes(theirs)).pvalue > 0.001
    assert np.mean(sizes(ours)) == pytest.approx(np.mean(sizes(theirs)), rel=0.03)
    our_shares, their_shares = (
        f.predict_proba(new)[np.arange(2000), truth] for f in (ours, theirs)
    )
    assert our_shares.mean() == pytest.approx(their_shares.mean(), abs=0.01)
    assert ours.score(new, truth) == pytest.approx(theirs.score(new, truth), abs=0.025)


def test_balanced_classes_are_drawn_equally_often():
    X, y = sparse.csr_matrix((200, 1)), np.arange(200) < 20
    forest = SparseForest(200, class_weight="balanced", random_state=0).fit(X, y)
    assert forest.predict_proba(X[:1])[0] == pytest.approx([0.5, 0.5], abs=0.01)


def test_a_forest_is_the_same_grown_at_once_in_stages_or_on_threads():
    X, y = words(200)
    whole = SparseForest(9, random_state=3).fit(X, y)
    staged = SparseForest(4, random_state=3, warm_start=True).fit(X, y)
    assert sizes(staged) == sizes(whole)[:4]
    staged.set_params(n_estimators=9).fit(X, y)
    threaded = SparseForest(9, random_state=3, n_jobs=2).fit(X, y)
    for other in (staged, threaded, pickle.loads(pickle.dumps(whole))):
        assert (other.predict_proba(X) == whole.predict_proba(X)).all()
    assert sizes(SparseForest(9, random_state=4).fit(X, y)) != sizes(whole)
    with pytest.raises(ValueError, match="warm start needs the classes"):
        staged.fit(X, y + 1)


def test_stored_zeros_repeated_cells_and_disorder_change_nothing_and_are_left_alone():
    X, y = words(100, 30)
    halves = np.repeat(X.data[::-1] / 2, 2), np.repeat(X.indices[::-1], 2)
    untidy = sparse.csr_matrix((*halves, 2 * (X.nnz - X.indptr[::-1])), X.shape, dtype=np.float32)
    untidy.data[untidy.indices == 3] = 0
    tidy, before = untidy.toarray(), untidy.indices.copy()
    ours, expected = (SparseForest(5, random_state=0).fit(r, y[::-1]) for r in (untidy, tidy))
    assert (ours.predict_proba(untidy) == expected.predict_proba(tidy)).all()
    assert (untidy.indices == before).all()


def test_neighbouring_float32_values_fall_on_their_own_sides():
    X = (np.float32(100) + np.arange(8) * np.spacing(np.float32(100))).astype(np.float32)[:, None]
    forest = SparseForest(1, bootstrap=False).fit(X, np.arange(8) % 2)
    assert list(forest.predict(X)) == [0, 1] * 4


def test_its_plain_form_predicts_alike():
    X, y = signed(1)
    forest = SparseForest(7, min_samples_leaf=3, random_state=0).fit(X[:300], y[:300])
    assert forest.plain_form().predict_proba(X) == pytest.approx(forest.predict_proba(X))


@pytest.mark.parametrize(
    "setting",
    [
        {"n_estimators": 0},
        {"criterion": "squared"},
        {"max_depth": 0},
        {"max_features": 1.5},
        {"max_features": "all"},
        {"min_samples_leaf": 0},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises((ValueError, TypeError), match=next(iter(setting))):
        SparseForest(**setting).fit(*words(20))


def test_code_is_compiled_where_no_cache_can_be_kept():
    from pilah.models.classifiers.jit import compiled_for

    # Numba finds no folder for a function without a file, as when none can be written to.
    assert compiled_for(1)(eval("lambda number: 2 * number"))(4) == 8
