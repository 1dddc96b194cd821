"""From a fitted estimator of scikit-learn or LightGBM to a plain record that predicts alike."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from pilah.models.predictors import classifiers, transformers
from pilah.models.predictors.booster import Booster
from pilah.models.predictors.forest import Forest
from pilah.models.sklearn_private import training_rows
from pilah.records import Array

Converter = Callable[[Any], Any]

_CONVERTERS: dict[str, tuple[Converter, dict[str, Any]]] = {}


def plain_form(estimator: Any) -> Any | None:
    """The record that predicts as this fitted estimator does, or None if there is none.

    There is one for every estimator that pilah builds. A user may name the same class with
    settings that the record does not implement, or a subclass, and those have none.
    """
    kind = type(estimator)
    name = f"{kind.__module__.partition('.')[0]}.{kind.__name__}"
    if name not in _CONVERTERS:
        return None
    convert, required = _CONVERTERS[name]
    # Compared as text, because NaN is among the settings.
    if any(repr(getattr(estimator, key)) != repr(value) for key, value in required.items()):
        return None
    return convert(estimator)


def _converts(*names: str, **required: Any) -> Callable[[Converter], Converter]:
    """Declare the converter of these classes, for estimators that have the required settings."""

    def declare(convert: Converter) -> Converter:
        _CONVERTERS.update(dict.fromkeys(names, (convert, required)))
        return convert

    return declare


@_converts(
    "sklearn.SimpleImputer", missing_values=np.nan, add_indicator=True, keep_empty_features=True
)
def _imputer(fitted: Any) -> Any:
    return transformers.Imputation(fitted.statistics_, fitted.indicator_.features_)


@_converts("pilah.AspectModel")
def _aspect_model(fitted: Any) -> Any:
    return fitted.scores_


@_converts("pilah.OneLabel")
def _one_label(fitted: Any) -> Any:
    return _one_against_rest(fitted)


@_converts("sklearn.StandardScaler", with_mean=True, with_std=True)
def _standard_scaler(fitted: Any) -> Any:
    return transformers.StandardScaling(fitted.mean_, fitted.scale_)


@_converts("sklearn.MinMaxScaler", feature_range=(0, 1), clip=True)
def _min_max_scaler(fitted: Any) -> Any:
    return transformers.MinMaxScaling(fitted.scale_, fitted.min_)


@_converts("sklearn.QuantileTransformer", n_quantiles=100, output_distribution="uniform")
def _quantile_transformer(fitted: Any) -> Any:
    return transformers.QuantileScaling(fitted.quantiles_, fitted.references_)


@_converts(
    "sklearn.OneHotEncoder",
    handle_unknown="ignore",
    sparse_output=False,
    dtype="float32",
    drop=None,
)
def _one_hot_encoder(fitted: Any) -> Any:
    if not (categories := _categories(fitted)):
        return None
    infrequent = getattr(fitted, "infrequent_categories_", [None] * len(categories))
    outputs, first = [], 0
    for names, rare_names in zip(categories, infrequent, strict=True):
        rare = set(() if rare_names is None else _names(rare_names))
        common = np.array([name not in rare for name in names])
        outputs.append(first + np.where(common, np.cumsum(common) - 1, common.sum()))
        first = outputs[-1].max() + 1
    return transformers.OneHotEncoding(categories, tuple(outputs))


@_converts(
    "sklearn.OrdinalEncoder",
    unknown_value=np.nan,
    encoded_missing_value=np.nan,
    min_frequency=None,
    max_categories=None,
)
def _ordinal_encoder(fitted: Any) -> Any:
    if not (categories := _categories(fitted)):
        return None
    codes = ([[i if name else np.nan] for i, name in enumerate((*c, ""))] for c in categories)
    return transformers.ValueEncoding(categories, tuple(np.array(c, float) for c in codes))


@_converts("sklearn.TargetEncoder", "pilah.KFoldTargetEncoder")
def _target_encoder(fitted: Any) -> Any:
    if not (categories := _categories(fitted)):
        return None
    width = np.size(fitted.target_mean_)
    values = (
        np.vstack([np.transpose(fitted.encodings_[first : first + width]), fitted.target_mean_])
        for first in range(0, len(fitted.encodings_), width)
    )
    return transformers.ValueEncoding(categories, tuple(values))


def _categories(encoder: Any) -> tuple[tuple[str, ...], ...]:
    """Each column's categories, or nothing if the encoder was fitted on numbers."""
    named = all(column.dtype == object for column in encoder.categories_)
    return tuple(map(_names, encoder.categories_)) if named else ()


def _names(categories: Array) -> tuple[str, ...]:
    return tuple(name if isinstance(name, str) else "" for name in categories)


@_converts("sklearn.DummyClassifier", strategy="prior")
def _dummy(fitted: Any) -> Any:
    return classifiers.ClassPrior(fitted.classes_, fitted.class_prior_)


@_converts("sklearn.LogisticRegression")
def _logistic_regression(fitted: Any) -> Any:
    return classifiers.LinearModel(fitted.classes_, fitted.coef_, fitted.intercept_)


@_converts("sklearn.MultinomialNB")
def _multinomial_bayes(fitted: Any) -> Any:
    prior = fitted.class_log_prior_
    return classifiers.CountBayes(fitted.classes_, fitted.feature_log_prob_, prior)


@_converts("sklearn.ComplementNB")
def _complement_bayes(fitted: Any) -> Any:
    no_prior = np.zeros(len(fitted.classes_), fitted.feature_log_prob_.dtype)
    return classifiers.CountBayes(fitted.classes_, fitted.feature_log_prob_, no_prior)


@_converts("sklearn.MLPClassifier", activation="relu")
def _network(fitted: Any) -> Any:
    weights, biases = tuple(fitted.coefs_), tuple(fitted.intercepts_)
    return classifiers.NeuralNetwork(fitted.classes_, weights, biases)


@_converts(
    "sklearn.KNeighborsClassifier",
    algorithm="auto",
    leaf_size=30,
    metric="minkowski",
    p=2,
    metric_params=None,
)
def _neighbours(fitted: Any) -> Any:
    rows, codes = training_rows(fitted)
    return classifiers.NearestNeighbours(
        fitted.classes_, rows, codes, fitted.n_neighbors, fitted.weights
    )


@_converts("sklearn.RandomForestClassifier", "sklearn.ExtraTreesClassifier", max_leaf_nodes=None)
def _forest(fitted: Any) -> Any:
    trees = [estimator.tree_ for estimator in fitted.estimators_]
    is_split = np.concatenate([tree.children_left >= 0 for tree in trees])

    def of_splits(values: Callable[[Any], Array]) -> Array:
        return np.concatenate([values(tree) for tree in trees])[is_split]

    # Trees compare float32 values, which fall on the same side of a threshold rounded down.
    exact = of_splits(lambda tree: tree.threshold)
    threshold = exact.astype(np.float32)
    threshold = np.where(threshold > exact, np.nextafter(threshold, np.float32(-np.inf)), threshold)
    shares = [sparse.csr_matrix(tree.value[tree.children_left < 0, 0]) for tree in trees]
    return Forest(
        fitted.classes_,
        fitted.n_features_in_,
        np.array([tree.node_count for tree in trees]),
        is_split,
        of_splits(lambda tree: tree.feature),
        threshold,
        of_splits(lambda tree: tree.missing_go_to_left).astype(bool),
        of_splits(lambda tree: tree.children_right - np.arange(tree.node_count)),
        sparse.vstack(shares, format="csr"),
    )


@_converts("pilah.SparseForest")
def _sparse_forest(fitted: Any) -> Any:
    return fitted.plain_form()


@_converts("pilah.BoostedTrees")
def _boosted_trees(fitted: Any) -> Any:
    return Booster.parse(fitted.trees_, fitted.classes_, fitted.n_features_in_)


@_converts("pilah.OneAgainstRest", "pilah.OrdinalClassifier")
def _one_against_rest(fitted: Any) -> Any:
    return classifiers.LinearModel(fitted.classes_, fitted.coef_, fitted.intercept_)


@_converts("pilah.CartClassifier")
@_converts("pilah.TextPreparer", "pilah.TermCounter", "pilah.TermWeighting", "pilah.KernelSVM")
def _own(fitted: Any) -> Any:
    return fitted.plain_form()
