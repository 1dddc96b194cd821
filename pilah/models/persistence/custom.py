"""Estimators that are not built in. They are saved with skops, which builds only trusted types.

skops is imported on first use, because that takes long and most models have no need of it.
"""

from collections.abc import Sequence
from typing import Any

from pilah.errors import InputError

TRUSTED = (
    "numpy.dtype",
    "numpy.float32",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.model_selection._split.KFold",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
)
"""Parts of scikit-learn's estimators. skops itself trusts the estimators, but not these."""


def dumps(estimator: Any) -> bytes:
    import skops.io

    return skops.io.dumps(estimator)


def loads(data: bytes, trust: Sequence[str]) -> Any:
    import skops.io

    return skops.io.loads(data, trusted=[*TRUSTED, *trust])


def untrusted_types(data: bytes) -> list[str]:
    """The types in a skops file that need the user's trust: their own classes, or tampering."""
    import skops.io

    return sorted(set(skops.io.get_untrusted_types(data=data)) - set(TRUSTED))


def require_trust(types: Sequence[str], trust: Sequence[str]) -> None:
    """Raise InputError unless all of these types are named in `trust`."""
    if refused := [name for name in types if name not in trust]:
        flags = " ".join(f"--trust {name}" for name in refused)
        raise InputError(
            f"The model holds types that pilah does not know: {', '.join(refused)}. "
            f"Loading them runs their code. If they are your own, add {flags}."
        )


def check_storable(estimator: Any) -> None:
    """Raise InputError if a user's estimator cannot be saved, before a search is spent on it."""
    try:
        data = dumps(estimator)
        loads(data, untrusted_types(data))
    except Exception as error:
        raise InputError(
            f"{type(estimator).__name__} cannot be saved and loaded ({error}). "
            "Keep its state in arrays and plain values, with no lambdas or open files."
        ) from error
