"""pilah's own estimators and records, under the stable keys by which they are stored.

A key never changes once it is released, whereas the import path beside it may. The paths are
strings so that loading a model imports only what that model holds.
"""

from typing import NamedTuple


class OwnEstimator(NamedTuple):
    """Where an estimator's class is, and the fitted attributes that it needs in order to predict.

    A saved model holds these attributes and the estimator's `get_params()`, and nothing else of it.
    """

    path: str
    fitted: tuple[str, ...] = ()


_WIDTH = "n_features_in_"
_CLASSIFIER = (_WIDTH, "classes_")

ESTIMATORS = {
    "columns": OwnEstimator("pilah.models.features.columns:Columns"),
    "cleaned-columns": OwnEstimator("pilah.models.features.columns:CleanedColumns"),
    "records": OwnEstimator("pilah.models.features.columns:Records"),
    "own-features": OwnEstimator("pilah.models.own:OwnFeatures"),
    "own-classifier": OwnEstimator("pilah.models.own:OwnClassifier"),
    "join": OwnEstimator("pilah.models.features.columns:Join"),
    "text-preparer": OwnEstimator("pilah.models.features.preparation:TextPreparer"),
    "term-counter": OwnEstimator(
        "pilah.models.features.counting:TermCounter", ("symbols_", "keys_")
    ),
    "term-weighting": OwnEstimator(
        "pilah.models.features.weighting:TermWeighting", (_WIDTH, "terms_", "idf_")
    ),
    "bag-of-concepts": OwnEstimator(
        "pilah.models.features.concepts:BagOfConcepts", ("classes_", "dictionaries_")
    ),
    "sentence-embedder": OwnEstimator(
        "pilah.models.features.embedding:SentenceEmbedder", ("revision_",)
    ),
    "top-features": OwnEstimator("pilah.models.selection:TopFeatures", (_WIDTH, "support_")),
    "correlation-subset": OwnEstimator(
        "pilah.models.selection:CorrelationSubset", (_WIDTH, "support_")
    ),
    "lasso-subset": OwnEstimator("pilah.models.selection.lasso:LassoSubset", (_WIDTH, "support_")),
    "one-against-rest": OwnEstimator(
        "pilah.models.classifiers.linear:OneAgainstRest", (*_CLASSIFIER, "coef_", "intercept_")
    ),
    "kernel-svm": OwnEstimator(
        "pilah.models.classifiers.svm:KernelSVM",
        (*_CLASSIFIER, "gamma_", "n_support_", "vectors_", "dual_coef_", "intercept_"),
    ),
    "gaussian-bayes": OwnEstimator(
        "pilah.models.classifiers.bayes:GaussianBayes",
        (
            *_CLASSIFIER,
            "class_count_",
            "arity_",
            "numeric_",
            "theta_",
            "var_",
            "category_log_prob_",
        ),
    ),
    "c45": OwnEstimator(
        "pilah.models.classifiers.c45:C45Classifier",
        (*_CLASSIFIER, "feature_", "threshold_", "first_", "width_", "counts_"),
    ),
}

RECORDS = {
    "model": "pilah.models.model:Model",
    "step": "pilah.models.model:FittedStep",
    "member": "pilah.models.model:Member",
    "head": "pilah.models.head:Head",
    "schema": "pilah.records:Schema",
    "column": "pilah.records:Column",
    "header": "pilah.records:Header",
    "given": "pilah.records:Given",
    "word-lists": "pilah.records:WordLists",
    "preparation": "pilah.text.settings:Preparation",
    "profile": "pilah.models.checks.profile:Profile",
    "column-profile": "pilah.models.checks.profile:ColumnProfile",
    "number-profile": "pilah.models.checks.numbers:NumberProfile",
    "category-profile": "pilah.models.checks.categories:CategoryProfile",
    "text-profile": "pilah.models.checks.texts:TextProfile",
    "ranges": "pilah.models.checks.ranges:Ranges",
    "prepared-texts": "pilah.models.predictors.words:PreparedTexts",
    "shared-texts": "pilah.models.predictors.words:SharedTexts",
    "prepared-words": "pilah.models.predictors.words:PreparedWords",
    "vocabulary": "pilah.models.predictors.terms:Vocabulary",
    "weighted-terms": "pilah.models.predictors.terms:WeightedTerms",
    "rounded-linear-model": "pilah.models.predictors.rounding:RoundedLinearModel",
    "imputation": "pilah.models.predictors.transformers:Imputation",
    "standard-scaling": "pilah.models.predictors.transformers:StandardScaling",
    "min-max-scaling": "pilah.models.predictors.transformers:MinMaxScaling",
    "quantile-scaling": "pilah.models.predictors.transformers:QuantileScaling",
    "one-hot-encoding": "pilah.models.predictors.transformers:OneHotEncoding",
    "value-encoding": "pilah.models.predictors.transformers:ValueEncoding",
    "aspect-scores": "pilah.models.predictors.aspects:AspectScores",
    "class-prior": "pilah.models.predictors.classifiers:ClassPrior",
    "linear-model": "pilah.models.predictors.classifiers:LinearModel",
    "count-bayes": "pilah.models.predictors.classifiers:CountBayes",
    "neural-network": "pilah.models.predictors.classifiers:NeuralNetwork",
    "nearest-neighbours": "pilah.models.predictors.classifiers:NearestNeighbours",
    "support-vectors": "pilah.models.predictors.kernel:SupportVectors",
    "forest": "pilah.models.predictors.forest:Forest",
    "binary-tree": "pilah.models.predictors.cart:BinaryTree",
    "text-encoder": "pilah.models.encoders.stored:TextEncoder",
    "booster": "pilah.models.predictors.booster:Booster",
}
"""Dataclasses, which are stored by the names of their fields. A new field needs only a default."""
