"""Estimators that are not built in. They are saved with skops, which builds only trusted types.

One that holds code without an import path, as from a notebook, is saved as a pickle instead, after
a line of JSON that describes it. skops is imported on first use, because that takes long.
"""

import hashlib
import json
import sys
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from pilah.errors import InputError

_SKLEARN = {
    "_loss._loss": "CyHalfBinomialLoss CyHalfMultinomialLoss",
    "calibration": "_CalibratedClassifier _SigmoidCalibration",
    "compose._column_transformer": "make_column_selector _RemainderColsList",
    "ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "feature_selection._mutual_info": "mutual_info_classif",
    "feature_selection._univariate_selection": "chi2 f_classif",
    "metrics._dist_metrics": "EuclideanDistance64 ManhattanDistance64 MinkowskiDistance64",
    "model_selection._split": "KFold StratifiedKFold",
    "neighbors._ball_tree": "BallTree",
    "neighbors._kd_tree": "KDTree",
    "neural_network._stochastic_optimizers": "AdamOptimizer",
    "tree._tree": "Tree",
    "utils._bunch": "Bunch",
}
TRUSTED = (
    "collections.OrderedDict",
    "collections.defaultdict",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "numpy.dtype",
    "numpy.float32",
    "scipy.sparse._csr.csr_matrix",
    *(f"sklearn.{module}.{name}" for module, names in _SKLEARN.items() for name in names.split()),
)
"""LightGBM, and parts of scikit-learn's estimators. skops trusts the estimators, but not these."""

_ARRAY_ADAPTERS = [f"sklearn.externals.array_api_compat.{n}" for n in ("torch", "dask", "cupy")]

_PYTHON = "{}.{}".format(*sys.version_info)
_KNOWN: set[bytes] = set()
"""The hashes of the pickles that this process made or has run, which need no further trust."""


def dumps(estimator: Any) -> bytes:
    from pilah.models.persistence.pickles import pickled

    if pickled(estimator).defined:
        return by_value(estimator)
    return _skops().dumps(estimator)


def by_value(value: Any) -> bytes:
    from pilah.models.persistence.pickles import pickled

    found = pickled(value)
    about = {"python": _PYTHON, "defined": found.defined, "modules": found.modules}
    data = json.dumps(about).encode() + b"\n" + found.data
    _KNOWN.add(hashlib.sha256(data).digest())
    return data


def is_pickle(data: bytes) -> bool:
    return data.startswith(b"{")


def loads(data: bytes, trust: Sequence[str]) -> Any:
    require_trust(types_to_trust(data), trust)
    if not is_pickle(data):
        return _skops().loads(data, trusted=[*TRUSTED, *_estimators_in(data), *trust])
    from pilah.models.persistence.pickles import unpickled

    about, content = _parts(data)
    if about["defined"] and about["python"] != _PYTHON:
        raise InputError(
            f"{', '.join(about['defined'])} came from a notebook or script on Python "
            f"{about['python']}, and cannot run on {_PYTHON}. Use that Python, or move the code "
            "into a module and search again."
        )
    _KNOWN.add(hashlib.sha256(data).digest())
    return unpickled(content)


def untrusted_types(data: bytes) -> list[str]:
    """The types in a file that need the user's trust: their own classes, or tampering.

    A pickle can run anything, whatever it claims to hold. So its names all begin with `__main__`,
    and trusting a class of a module never loads one.
    """
    if is_pickle(data):
        return [f"__main__.{name}" for name in _parts(data)[0]["defined"] or ["pickle"]]
    return sorted(set(_skops_types(data)) - {*TRUSTED, *_estimators_in(data)})


def types_to_trust(data: bytes) -> list[str]:
    """The `untrusted_types`, or none for a pickle that this process made or has run."""
    known = is_pickle(data) and hashlib.sha256(data).digest() in _KNOWN
    return [] if known else untrusted_types(data)


def modules(data: bytes) -> list[str]:
    """The top-level modules that loading it imports, apart from those that skops trusts."""
    names = _parts(data)[0]["modules"] if is_pickle(data) else _skops_types(data)
    return sorted({name.partition(".")[0] for name in names})


def _parts(data: bytes) -> tuple[dict[str, Any], bytes]:
    line, _, content = data.partition(b"\n")
    return json.loads(line), content


@lru_cache(maxsize=2)
def _skops_types(data: bytes) -> tuple[str, ...]:
    """Saving and loading ask several times, and each answer takes a second for a vocabulary."""
    return tuple(_skops().get_untrusted_types(data=data))


@cache
def _skops() -> Any:
    """The module `skops.io`, imported without PyTorch, Dask or CuPy.

    It lists scikit-learn's estimators by importing each of its packages, and passes over those that
    fail. The adapters for these three libraries hold no estimator, and take seconds to import.
    """
    hidden = [name for name in _ARRAY_ADAPTERS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        return import_module("skops.io")
    finally:
        for name in hidden:
            sys.modules.pop(name, None)


def _estimators_in(data: bytes) -> list[str]:
    """The estimators of imbalanced-learn in a skops file, which trusts only scikit-learn's."""
    if not (names := [name for name in _skops_types(data) if name.startswith("imblearn.")]):
        return []
    from imblearn.pipeline import Pipeline
    from imblearn.utils.testing import all_estimators

    known = [Pipeline, *(kind for _, kind in all_estimators())]
    return [name for name in names if name in {f"{k.__module__}.{k.__name__}" for k in known}]


def require_trust(types: Sequence[str], trust: Sequence[str]) -> None:
    """Raise InputError unless all of these types are named in `trust`."""
    if refused := [name for name in types if name not in trust]:
        flags = " ".join(f"--trust {name}" for name in refused)
        stored = any(name.startswith("__main__.") for name in refused)
        risk = "runs code that is stored in the model" if stored else "runs their code"
        raise InputError(
            f"The model holds types that pilah does not know: {', '.join(refused)}. "
            f"Loading them {risk}. If they are your own, add {flags}, "
            f"or in Python trust={refused}."
        )


def check_storable(estimator: Any) -> None:
    """Raise InputError if a user's estimator cannot be saved, before a search is spent on it."""
    try:
        data = dumps(estimator)
        loads(data, untrusted_types(data))
    except Exception as error:
        raise InputError(
            f"{type(estimator).__name__} cannot be saved and loaded ({error}). "
            "Keep its state in arrays and plain values, with no open files or connections."
        ) from error
