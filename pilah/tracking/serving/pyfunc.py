"""Loads the model in a folder that pilah wrote. Every such folder holds a copy of this file.

It imports pilah only inside its functions, once it has settled which pilah that is.
"""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pilah.models.model import Model

PILAH_COPY = "pilah-copy.zip"
"""The archive within `code` that holds the modules of pilah that a model consists of. It joins
sys.path only where pilah is not installed, because it would hide an installed one."""

_SERVING = "_MLFLOW_IS_IN_SERVING_ENVIRONMENT"


def load(folder: str | os.PathLike[str]) -> "Model":
    """The model in a folder. Whoever runs this has run the folder's code, and so trusts it."""
    code, data = Path(folder, "code").resolve(), Path(folder, "data")
    if str(code) not in sys.path:
        sys.path.append(str(code))
    installed = find_spec("pilah")
    if installed is None or installed.origin is None:  # Any folder named pilah has such a spec.
        sys.path.insert(0, str(code / PILAH_COPY))
    from pilah.records import FORMAT_VERSION

    if json.loads((data / "format.json").read_bytes()) > FORMAT_VERSION:
        raise RuntimeError(
            "A newer pilah stored this model than the one that Python finds. Upgrade pilah, or "
            "load the model in a process without it."
        )
    from pilah.models.persistence import loads

    trusted = json.loads((data / "types.json").read_bytes())
    return loads(
        (data / "model.zip").read_bytes(), trusted, lambda name: (data / name).read_bytes()
    )


class PyfuncWrapper:
    """What `mlflow.pyfunc.load_model` wraps. Its `predict` is the model's `answers`."""

    def __init__(self, model: "Model") -> None:
        self.model = model

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        from mlflow.exceptions import MlflowException

        from pilah.errors import InputError

        try:
            answers = self.model.answers(model_input, **params or {})
        except InputError as error:  # The server answers MLflow's own errors with a plain 400.
            raise MlflowException.invalid_parameter_value(str(error)) from None
        if _SERVING in os.environ and answers.iloc[:, 0].hasnans:
            # The server would write NaN, which is not JSON.
            return answers.astype(object).where(answers.notna(), None)
        return answers

    def get_raw_model(self) -> "Model":
        return self.model


def _load_pyfunc(path: str) -> PyfuncWrapper:
    """MLflow calls this with the path of the folder's `data`."""
    return PyfuncWrapper(load(Path(path).parent))
