"""MLflow's UI and its scoring server, run on loopback in this process, so that none outlives it."""

from __future__ import annotations

import socket
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from pilah.errors import InputError

if TYPE_CHECKING:
    from pilah.models.model import Model

_LOOPBACK = "127.0.0.1"


def listen(port: int | None, usual: int) -> socket.socket:
    """Take `port`. If that is None, take the usual one, or any other if it is in use."""
    try:
        listener = socket.create_server((_LOOPBACK, usual if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return listen(0, usual)
        raise InputError(f"Port {port} cannot be used ({error}). Give another --port.") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def scoring_app(model: Model, answer_all: bool = False) -> Any:
    """The ASGI app of MLflow's scoring server, around a model that is loaded already."""
    from mlflow.models import Model as Manifest
    from mlflow.models import ModelSignature
    from mlflow.pyfunc import PyFuncModel, scoring_server

    from pilah.tracking.serving.packaging import signature
    from pilah.tracking.serving.pyfunc import PyfuncWrapper

    class Served(PyFuncModel):
        """The model as MLflow serves it, but for keys in another case."""

        def predict(self, data: Any, params: dict[str, Any] | None = None) -> Any:
            # MLflow matches the keys with the signature letter for letter.
            return super().predict(_with_model_spelling(data, model.schema.inputs), params)

    manifest = Manifest(signature=ModelSignature.from_dict(signature(model.schema, answer_all)))
    return scoring_server.init(Served(manifest, PyfuncWrapper(model)))


def _with_model_spelling(data: Any, names: Sequence[str]) -> Any:
    """A request's rows, with the model's own spelling for keys that differ in case or spaces."""
    import pandas as pd

    from pilah import cells

    if isinstance(data, list) and all(isinstance(record, dict) for record in data):
        data = pd.DataFrame(data, columns=None if data else list(names))
    elif isinstance(data, list) and len(names) == 1 and all(isinstance(t, str) for t in data):
        data = pd.DataFrame({names[0]: data})  # MLflow would take these texts for one cell.
    elif isinstance(data, dict) and data and all(isinstance(v, dict) for v in data.values()):
        data = pd.DataFrame(data).reset_index(drop=True)  # As `DataFrame.to_dict` gives it.
    if not isinstance(data, pd.DataFrame | dict) or set(data) == set(names):
        return data
    spellings = {cells.key(name): name for name in names}
    columns: dict[str, Any] = {}
    for given, values in data.items():
        if name := spellings.get(cells.key(given)):
            # Two records of one batch may spell a key differently.
            twice = name in columns and isinstance(values, pd.Series)
            columns[name] = columns[name].astype(object).fillna(values) if twice else values
    return pd.DataFrame(columns, index=data.index) if isinstance(data, pd.DataFrame) else columns


def run(app: Any, listener: socket.socket, ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `ready` gets the address once requests are answered."""
    import uvicorn

    class Server(uvicorn.Server):
        """A server that says when it is listening."""

        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                ready(f"http://{_LOOPBACK}:{listener.getsockname()[1]}")

    config = uvicorn.Config(app, log_level="error", access_log=False, timeout_graceful_shutdown=2)
    Server(config).run([listener])
