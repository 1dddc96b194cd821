"""A model as MLflow calls it. A copy of this file is every stored model's loader module.

It imports pilah only inside its functions, once it has settled which pilah that is.
"""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mlflow.exceptions import MlflowException

if TYPE_CHECKING:
    from pilah.models.model import Model

PILAH_COPY = "pilah-copy"
"""The folder within `code` that holds the model's copy of pilah. MLflow puts `code` itself first
on sys.path, where a copy would hide an installed pilah."""

_SERVING = "_MLFLOW_IS_IN_SERVING_ENVIRONMENT"


class PyfuncWrapper:
    """What `mlflow.pyfunc.load_model` wraps. Its `predict` is the model's `answers`."""

    def __init__(self, model: "Model") -> None:
        self.model = model

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        from pilah.errors import InputError

        try:
            answers = self.model.answers(model_input, **params or {})
        except InputError as error:  # The server answers MLflow's own errors with a plain 400.
            raise MlflowException.invalid_parameter_value(str(error)) from None
        if _SERVING in os.environ and answers["prediction"].hasnans:
            # The server would write NaN, which is not JSON.
            return answers.astype(object).where(answers.notna(), None)
        return answers

    def get_raw_model(self) -> "Model":
        return self.model


def _load_pyfunc(path: str) -> PyfuncWrapper:
    """Plain MLflow has already run the code stored with the model, so its classes are trusted."""
    installed = find_spec("pilah")
    if installed is None or installed.origin is None:  # Any folder named pilah has such a spec.
        sys.path.insert(0, str(Path(path).parent / "code" / PILAH_COPY))
    from pilah.records import FORMAT_VERSION

    if json.loads(Path(path, "format.json").read_bytes()) > FORMAT_VERSION:
        raise MlflowException(
            "A newer pilah stored this model than the one that Python finds. Upgrade pilah, or "
            "load the model in a process without it."
        )
    from pilah.models.persistence import loads

    trusted = json.loads(Path(path, "types.json").read_bytes())
    return PyfuncWrapper(loads(Path(path, "model.zip").read_bytes(), trusted))
