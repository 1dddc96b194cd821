"""What a saved model holds in place of a library's estimator gives that estimator's own results."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import (
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    QuantileTransformer,
    StandardScaler,
    TargetEncoder,
)

from pilah.models.classifiers.boosting import BoostedTrees
from pilah.models.classifiers.c45 import C45Classifier
from pilah.models.classifiers.linear import OneAgainstRest
from pilah.models.classifiers.svm import KernelSVM
from pilah.models.features.encoding import KFoldTargetEncoder
from pilah.models.head import raw_scores
from tests.models.stored_steps import reloaded

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RANDOM = np.random.default_rng(0)
X = RANDOM.exponential(size=(400, 6)) * (RANDOM.random((400, 6)) < 0.6)
X[:, 4], X[:, 5] = RANDOM.integers(40, size=400), RANDOM.integers(3, size=400)
Y = ((X[:, 0] > 0.5) + (X[:, 4] % 3 == 0) + (RANDOM.random(400) < 0.2)) % 3
Y = np.where(X[:, 5] == 2, 2, Y + (X[:, 1] > 1)) % 3
GAPS = np.where((RANDOM.random(X.shape) < 0.1) & (np.arange(6) > 0), np.nan, X)
NAMES = np.array([[f"a{a:.0f}", f"b{b:.0f}"] for a, b in X[:, 4:]], dtype=object)
NAMES[::7, 1], NAMES[300::5, 0], NAMES[301, 0] = np.nan, "unseen", np.nan


def same_scores(fitted, rows):
    loaded = reloaded(fitted)
    assert type(loaded).__module__.startswith("pilah.models.predictors")
    # Trees take a few rows through NumPy, until many have made them use compiled code.
    for batch in (rows[:1], rows[:250], rows[np.arange(3_000) % rows.shape[0]]):
        np.testing.assert_array_equal(raw_scores(loaded, batch, 3), raw_scores(fitted, batch, 3))


@pytest.mark.parametrize("y", [Y, 2 * (Y > 0)], ids=["three", "two"])
@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_matrix])
@pytest.mark.parametrize(
    "classifier",
    [
        DummyClassifier(),
        LogisticRegression(),
        MultinomialNB(),
        ComplementNB(),
        MLPClassifier((5, 5), max_iter=5, random_state=0),
        KNeighborsClassifier(weights="distance"),
        RandomForestClassifier(5, min_samples_leaf=3, class_weight="balanced", random_state=0),
        ExtraTreesClassifier(5, random_state=0),
        BoostedTrees(5),
        OneAgainstRest(),
        KernelSVM(),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
def test_a_loaded_classifier_scores_exactly_as_the_fitted_one(classifier, form, y):
    same_scores(classifier.fit(form(X[:300]), y[:300]), form(X[300:]))


def test_trees_send_gaps_and_categories_the_same_way():
    same_scores(RandomForestClassifier(5, random_state=0).fit(GAPS[:300], Y[:300]), GAPS[300:])
    rows, y = np.tile(GAPS, (8, 1)), np.tile(Y, 8)
    boosted = BoostedTrees(6).fit(rows, y, categorical=np.arange(6) >= 4)
    assert set(reloaded(boosted).cat_sizes) == {1, 2}
    same_scores(boosted, GAPS)


@pytest.mark.parametrize("trees", [RandomForestClassifier(2), BoostedTrees(2)])
def test_trees_that_found_no_split_load(trees):
    same_scores(trees.fit(np.zeros_like(X), Y), X)


def test_a_threshold_between_neighbouring_floats_still_parts_them():
    rows = (1000 + np.arange(8, dtype=np.float32) * np.spacing(np.float32(1000)))[:, None]
    forest = RandomForestClassifier(1, bootstrap=False).fit(rows, np.arange(8) % 2)
    assert reloaded(forest).predict_proba(rows)[:, 1].tolist() == [0, 1] * 4


@pytest.mark.parametrize(
    ("transformer", "rows"),
    [
        (SimpleImputer(add_indicator=True, keep_empty_features=True), np.c_[GAPS, X * np.nan]),
        (StandardScaler(), GAPS),
        (MinMaxScaler(clip=True), GAPS),
        (QuantileTransformer(n_quantiles=100), np.c_[GAPS, np.ones(400)]),
        (
            OneHotEncoder(
                handle_unknown="ignore", sparse_output=False, dtype="float32", max_categories=3
            ),
            NAMES,
        ),
        (OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan), NAMES),
        (KFoldTargetEncoder(), NAMES),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.parametrize("y", [Y, Y % 2], ids=["three", "two"])
def test_a_loaded_transformer_gives_exactly_the_fitted_ones_columns(transformer, rows, y):
    loaded = reloaded(transformer.fit(rows[:300], y[:300]))
    assert type(loaded).__module__.startswith("pilah.models.predictors")
    np.testing.assert_array_equal(loaded.transform(rows), transformer.transform(rows), strict=True)


def test_settings_that_no_record_implements_keep_the_estimator_itself():
    fitted = MLPClassifier((3,), activation="tanh", max_iter=2).fit(X, Y)
    assert (reloaded(fitted).predict_proba(X) == fitted.predict_proba(X)).all()


@pytest.mark.parametrize("y", [Y, Y % 2], ids=["three", "two"])
def test_each_training_row_is_encoded_by_the_other_folds(y):
    encoded = KFoldTargetEncoder().fit_transform(NAMES, y)
    for train, held in KFold(5, shuffle=True, random_state=0).split(NAMES):
        expected = TargetEncoder().fit(NAMES[train], y[train]).transform(NAMES[held])
        np.testing.assert_allclose(encoded[held], expected, rtol=1e-12)


@pytest.mark.parametrize("wrong", [-(2**40), 0, 2**40])
@pytest.mark.parametrize(
    ("trees", "field"),
    [(RandomForestClassifier(2), name) for name in ("sizes", "right", "feature")]
    + [(BoostedTrees(2), n) for n in ("num_leaves", "left_child", "right_child", "split_feature")],
)
def test_trees_whose_indices_lead_astray_are_refused(trees, field, wrong):
    loaded = reloaded(trees.fit(X, Y))
    values = getattr(loaded, field).copy()
    values[0] = -1 if wrong == 0 and "feature" in field else wrong
    with pytest.raises(ValueError, match="do not form trees"):
        replace(loaded, **{field: values})


def test_a_c45_tree_with_a_loop_is_refused():
    tree = C45Classifier().fit(X, Y)
    tree.first_[0] = 0
    with pytest.raises(ValueError, match="do not form a tree"):
        reloaded(tree)


def test_a_sparse_matrix_with_a_column_beyond_its_width_is_refused():
    matrix = sparse.csr_matrix(X)
    matrix.indices[0] = 6
    with pytest.raises(ValueError, match="must be <"):
        reloaded(matrix)
