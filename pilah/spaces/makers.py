"""What builds each built-in step from its settings, under the stable key that the step carries.

The keys are hashed into the names of stored results, so they stay when code moves.
"""

from typing import Any

from pilah.models.catalog import ESTIMATORS

MAKERS = {key: estimator.path for key, estimator in ESTIMATORS.items()} | {
    "imputer": "sklearn.impute:SimpleImputer",
    "standard-scaler": "sklearn.preprocessing:StandardScaler",
    "min-max-scaler": "sklearn.preprocessing:MinMaxScaler",
    "quantile-scaler": "sklearn.preprocessing:QuantileTransformer",
    "one-hot-encoder": "sklearn.preprocessing:OneHotEncoder",
    "ordinal-encoder": "sklearn.preprocessing:OrdinalEncoder",
    "target-encoder": "pilah.models.features.encoding:KFoldTargetEncoder",
    "resampler": "pilah.models.resampling:Resampler",
    "ordinal": "pilah.models.classifiers.ordinal:OrdinalClassifier",
    "logistic-regression": "sklearn.linear_model:LogisticRegression",
    "aspect-model": "pilah.models.classifiers.aspects:AspectModel",
    "one-label": "pilah.models.classifiers.aspects:OneLabel",
    "multinomial-bayes": "sklearn.naive_bayes:MultinomialNB",
    "complement-bayes": "sklearn.naive_bayes:ComplementNB",
    "cart": "pilah.models.classifiers.cart:CartClassifier",
    "random-forest": "sklearn.ensemble:RandomForestClassifier",
    "extra-trees": "sklearn.ensemble:ExtraTreesClassifier",
    "sparse-forest": "pilah.models.classifiers.forest:SparseForest",
    "sparse-kernel-svm": ESTIMATORS["kernel-svm"].path,
    "sparse-extra-trees": "pilah.spaces.makers:sparse_extra_trees",
    "boosted-trees": "pilah.models.classifiers.boosting:BoostedTrees",
    "neural-network": "pilah.spaces.makers:network",
    "nearest-neighbours": "sklearn.neighbors:KNeighborsClassifier",
}

FINE_TUNE = "fine-tune"
"""The one maker that is no scikit-learn estimator, because its fits continue each other."""

COMPILED = {
    "sparse-forest": "pilah.models.classifiers.forest.compiled",
    "sparse-extra-trees": "pilah.models.classifiers.forest.compiled",
    "sparse-kernel-svm": "pilah.models.classifiers.smo",
}
"""The module of Numba code that a maker's estimator fits with. Its first import compiles it."""


def sparse_extra_trees(**settings: Any) -> Any:
    from pilah.models.classifiers.forest import SparseForest

    return SparseForest(splitter="random", bootstrap=False, **settings)


def network(width: int, depth: int, alpha: float, epochs: int, solver: str) -> Any:
    """A multi-layer perceptron with `depth` hidden layers of one `width`."""
    from sklearn.neural_network import MLPClassifier

    return MLPClassifier(
        (width,) * depth, solver=solver, alpha=alpha, max_iter=epochs, learning_rate_init=0.003
    )
