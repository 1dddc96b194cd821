"""The life of a local worker process."""

import gc
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

READY = "ready"


def serve(connection: Connection, parent: int) -> None:
    """Answer each task until the parent closes the connection or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    # Whatever an estimator prints must not spoil the JSON on standard output.
    with suppress(OSError):  # Under pythonw a process has neither stream.
        os.dup2(2, 1)
    sys.path.append(str(Path.cwd()))

    gc.disable()
    from pilah.execution.runner import TaskRunner
    from pilah.execution.tasks import Failure, Shared

    # The libraries' own objects are never garbage, so no collection need visit them.
    gc.freeze()
    gc.enable()

    runner = TaskRunner()
    with suppress(EOFError, OSError):
        connection.send(READY)
        while True:
            message = connection.recv()
            if isinstance(message, Shared):
                runner.take(message)
            else:
                result = runner.run(message)
                try:
                    connection.send(result)
                except (TypeError, AttributeError) as error:
                    connection.send(Failure(f"The fitted model cannot be sent back: {error}"))


def _die_with(parent: int) -> None:
    with suppress(psutil.Error):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.3)
    os._exit(1)
