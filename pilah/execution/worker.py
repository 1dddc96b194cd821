"""The life of a local worker process."""

import ctypes
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil
from loky.backend.context import get_context

FOR_PYTORCH = {
    # Threads that spin while they wait make fine-tuning many times slower on a busy machine.
    "GOMP_SPINCOUNT": "1000",
    "KMP_BLOCKTIME": "0",
    # Batches come in many shapes, and by default a thousand kernels are kept for them.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "32",
    "LRU_CACHE_CAPACITY": "32",
}
"""Environment variables, which must be set before PyTorch is imported."""

_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_ENVIRONMENT = dict.fromkeys(_THREADS, "1") | {
    **FOR_PYTORCH,
    "TOKENIZERS_PARALLELISM": "false",
    "PYTHONWARNINGS": "ignore",
    # Otherwise glibc keeps the memory of freed matrices.
    "MALLOC_MMAP_THRESHOLD_": "8000000",
    "MALLOC_TRIM_THRESHOLD_": "32000000",
}
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def spawn(target: Callable[[Any, int], None], channel: object) -> Any:
    """Start a fresh Python, which calls `target` with the channel and this process's id."""
    # loky spawns without importing the caller's script, which so needs no __main__ guard.
    context = get_context("loky")
    process = context.Process(target=target, args=(channel, os.getpid()), env=_ENVIRONMENT)
    process.start()
    return process


def serve(connection: Connection, parent: int) -> None:
    """Answer each task until the parent closes the connection or dies."""
    watch(parent)
    set_up()
    answer(connection)


def watch(parent: int) -> None:
    """End this process when that one ends."""
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()


def set_up() -> None:
    """Make this process fit to be a worker, and import what every task needs."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever an estimator prints must not spoil the JSON on standard output.
    with suppress(OSError):  # Under pythonw a process has neither stream.
        os.dup2(2, 1)
    sys.path.append(str(Path.cwd()))

    gc.disable()
    import_module("pilah.execution.runner")
    # The libraries' own objects are never garbage, so no collection need visit them.
    gc.freeze()
    gc.enable()


def answer(connection: Connection) -> None:
    """Send this process's id, to say that it is ready, and then each task's result."""
    from pilah.execution.runner import TaskRunner
    from pilah.execution.tasks import EncoderTask, Failure, Shared

    runner = TaskRunner()
    with suppress(EOFError, OSError):
        connection.send(os.getpid())
        while True:
            message = connection.recv()
            if isinstance(message, Shared):
                runner.take(message)
            else:
                with _for_an_encoder() if isinstance(message, EncoderTask) else nullcontext():
                    result = runner.run(message)
                try:
                    connection.send(result)
                except (TypeError, AttributeError) as error:
                    connection.send(Failure(f"The fitted model cannot be sent back: {error}"))


@contextmanager
def _for_an_encoder() -> Iterator[None]:
    """Have glibc reuse the large blocks that each batch frees, and give them back afterwards."""
    # Progress bars would take a semaphore, which Python reports as leaked when a worker ends.
    with suppress(ImportError):
        import_module("tqdm").tqdm.set_lock(threading.RLock())
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, 32 * 2**20)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, 2**30)
    yield
    _call_glibc("malloc_trim", 0)


def _call_glibc(function: str, *arguments: int) -> None:
    with suppress(AttributeError, OSError, TypeError):  # Other systems have no such function.
        getattr(ctypes.CDLL(None), function)(*arguments)


def _die_with(parent: int) -> None:
    with suppress(psutil.Error):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.3)
    os._exit(1)
