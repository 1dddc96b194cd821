"""The settings under which pilah calls MLflow, which last no longer than those calls."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_VARIABLES = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    # Otherwise importing MLflow replaces the handlers and levels of other libraries' loggers.
    "MLFLOW_CONFIGURE_LOGGING": "false",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # Left alone, MLflow tries a dead server for four minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
    # A pooled connection would outlive a store that a notebook deletes or moves.
    "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
}
_LOGGERS = ("mlflow", "alembic")

_lock = threading.Lock()
_undo = ExitStack()
_holders = 0


@contextmanager
def mlflow_settings() -> Iterator[None]:
    """Turn MLflow's telemetry and logging off, and put the process back as it was afterwards.

    MLflow reads these settings from the environment, some of them on import, so import it inside.
    The user's own values stand. Blocks may nest and overlap in threads; the last one out restores.
    """
    global _holders
    with _lock:
        if not _holders:
            _apply()
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _undo.close()


def _apply() -> None:
    wants_logs = "MLFLOW_LOGGING_LEVEL" in os.environ
    for name, value in _VARIABLES.items():
        if name not in os.environ and not (wants_logs and name == "MLFLOW_CONFIGURE_LOGGING"):
            os.environ[name] = value
            _undo.callback(os.environ.pop, name, None)
    for logger in () if wants_logs else map(logging.getLogger, _LOGGERS):
        _undo.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
