"""Which store the user means."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from pilah.records import STORE
from pilah.tracking.stores.local import LocalStore
from pilah.tracking.stores.store import Store

_SQLITE = "sqlite:///"


def configured_store() -> Store:
    """MLFLOW_TRACKING_URI's store, or else the working folder's. Nothing is opened yet."""
    uri = os.environ.get("MLFLOW_TRACKING_URI", "").strip()
    if not uri:
        return LocalStore(STORE / "mlflow.db")
    if uri.startswith(_SQLITE) and "?" not in uri:
        return LocalStore(Path(unquote(uri.removeprefix(_SQLITE))))
    return Store(uri)


@contextmanager
def opened_store() -> Iterator[Store]:
    """The configured store, with its failures raised as PilahError."""
    store = configured_store()
    with store.guarded():
        yield store
