"""Models as bytes. Loading runs no code from them, and builds only the types trusted here."""

import json
import zipfile
from collections.abc import Sequence
from typing import Any

import skops.io

from pilah.errors import InputError, PilahError
from pilah.models.model import Model
from pilah.records import FORMAT_VERSION

TRUSTED = (
    "numpy.dtype",
    "numpy.float32",
    "pilah.models.classifiers.bayes.GaussianBayes",
    "pilah.models.classifiers.boosting.BoostedTrees",
    "pilah.models.classifiers.c45.C45Classifier",
    "pilah.models.checks.profile.Profile",
    "pilah.models.features.columns.Columns",
    "pilah.models.features.columns.Join",
    "pilah.models.features.concepts.BagOfConcepts",
    "pilah.models.features.counting.TermCounter",
    "pilah.models.features.embedding.SentenceEmbedder",
    "pilah.models.head.Head",
    "pilah.models.classifiers.linear.OneAgainstRest",
    "pilah.models.model.FittedStep",
    "pilah.models.model.Member",
    "pilah.models.model.Model",
    "pilah.models.features.preparation.TextPreparer",
    "pilah.models.selection.CorrelationSubset",
    "pilah.models.selection.TopFeatures",
    "pilah.models.classifiers.svm.KernelSVM",
    "pilah.models.features.weighting.TermWeighting",
    "pilah.records.Column",
    "pilah.records.Schema",
    "pilah.records.WordLists",
    "pilah.text.preparation.Preparation",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.model_selection._split.KFold",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
)


def dumps(model: Any) -> bytes:
    return skops.io.dumps(model)


def check_storable(estimator: Any) -> None:
    """Learn before the search, and not after it, that a user's estimator cannot be stored."""
    try:
        data = dumps(estimator)
        skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))
    except Exception as error:
        raise InputError(
            f"{type(estimator).__name__} cannot be saved and loaded ({error}). "
            "Keep its state in arrays and plain values, with no lambdas or open files."
        ) from error


def foreign_types(data: bytes) -> list[str]:
    """The types in a saved model that are not trusted: a user's own classes, or tampering."""
    try:
        return sorted(set(skops.io.get_untrusted_types(data=data)) - set(TRUSTED))
    except (zipfile.BadZipFile, json.JSONDecodeError, KeyError) as error:
        raise PilahError(f"The stored model is damaged ({error}). Register it again.") from error


def loads(data: bytes, trust: Sequence[str] = ()) -> Model:
    """Load a model that holds nothing but trusted types and those named in `trust`."""
    if refused := [name for name in foreign_types(data) if name not in trust]:
        flags = " ".join(f"--trust {name}" for name in refused)
        raise InputError(
            f"The model holds types that pilah does not know: {', '.join(refused)}. "
            f"Loading them runs their code. If they are your own, add {flags}."
        )
    model = skops.io.loads(data, trusted=[*TRUSTED, *trust])
    if not isinstance(model, Model):
        raise PilahError("The stored file is not a pilah model. Register the model again.")
    if model.format > FORMAT_VERSION:
        raise InputError("A newer pilah stored this model. Upgrade pilah to use it.")
    return model
