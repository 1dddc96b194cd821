"""Components by name, including a user's own by import path."""

import functools
from typing import Any

from pilah.errors import InputError, unknown
from pilah.spaces.components import SLOTS, Component
from pilah.spaces.importing import imported
from pilah.spaces.settings import Hyperparameter

_METHODS = {
    "scaler": "transform",
    "selector": "transform",
    "resampler": "fit_resample",
    "classifier": "predict",
}


def is_custom(name: str) -> bool:
    return "." in name or ":" in name


def component_named(slot: str, name: str) -> Component:
    if name in SLOTS[slot]:
        return SLOTS[slot][name]
    if slot in _METHODS and is_custom(name):
        return _declared(slot, imported(name), name)
    raise unknown(slot, name, SLOTS[slot])


@functools.cache
def _declared(slot: str, maker: Any, path: str) -> Component:
    """A declaration read from the estimator's own parameters and scikit-learn tags."""
    from sklearn.utils import get_tags

    from pilah.models.persistence.custom import check_storable

    try:
        estimator = maker()
        getattr(estimator, _METHODS[slot])
        parameters, accepts = estimator.get_params(), get_tags(estimator).input_tags
    except (TypeError, AttributeError) as error:
        raise InputError(
            f"{path} cannot be a {slot}: {error}. It must be a scikit-learn estimator that "
            f"needs no arguments and has {_METHODS[slot]}()."
        ) from error
    check_storable(estimator)
    return Component(
        type(estimator).__name__,
        path,
        dict.fromkeys(parameters, Hyperparameter(None, free=True)),
        # Many users' estimators take sparse rows without saying so; one that cannot fails clearly.
        sparse=accepts.sparse or not type(estimator).__module__.startswith("sklearn."),
        negative=not accepts.positive_only,
        missing=accepts.allow_nan,
    )
