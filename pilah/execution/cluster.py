"""Workers on a Dask cluster."""

import logging
import os
import queue
import threading
import time
import uuid
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from loky import cpu_count

from pilah.errors import InputError, PilahError
from pilah.execution.tasks import Failure, Shared, StartFineTuning, Task
from pilah.execution.worker import FOR_PYTORCH

try:
    from distributed import Client, Future, WorkerPlugin, get_worker
except ImportError as error:
    raise InputError(
        '--scheduler needs an extra: run pip install ".[cluster]" in pilah\'s folder.'
    ) from error

_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 120
_ONE_AT_A_TIME = threading.Lock()


class _SharedData(WorkerPlugin):
    """The scheduler keeps plugins and hands them to workers that join, so data is sent once."""

    def __init__(self, name: str, shared: Shared) -> None:
        self.name, self.shared = name, shared
        self.runner: Any = None


def _run(plugin_names: list[str], task: Task) -> Any:
    os.environ.update({name: os.environ.get(name, value) for name, value in FOR_PYTORCH.items()})
    if isinstance(task, StartFineTuning):  # The other workers of this machine are idle meanwhile.
        task = replace(task, threads=cpu_count())
    from threadpoolctl import threadpool_limits

    from pilah.execution.runner import TaskRunner

    plugins: dict[str, Any] = get_worker().plugins
    mine = [plugins[name] for name in plugin_names]
    # Neither the step cache nor liblinear's random numbers may be shared between threads.
    with _ONE_AT_A_TIME, threadpool_limits(1):
        runner = mine[0].runner or TaskRunner()
        for plugin in mine:
            if plugin.runner is None:
                runner.take(plugin.shared)
                plugin.runner = runner
        return runner.run(task)


class DaskCluster:
    """An Executor that gives each Dask worker one task at a time. Workers may join and die."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._plugin_names: list[str] = []
        self._addresses: list[str] = []
        self._present: set[int] = set()
        self._running: dict[int, Future[Any]] = {}
        self._finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        self._counted = self._manned = time.monotonic()
        logger = logging.getLogger("distributed")
        with ExitStack() as undo:
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
            try:
                self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise self._unreachable() from error
            undo.callback(self._client.close)
            self._count_workers()
            self._undo = undo.pop_all()

    @property
    def size(self) -> int:
        return max(len(self._present), 1)

    def share(self, shared: Shared) -> None:
        name = f"pilah-{uuid.uuid4().hex}"
        try:
            self._client.register_plugin(_SharedData(name, shared))
        except ImportError as error:
            raise PilahError(
                f"Install pilah on the scheduler and every worker: {error}."
            ) from error
        self._plugin_names.append(name)

    def idle(self) -> list[int]:
        return sorted(self._present - set(self._running))

    def start(self, worker: int, task: Task) -> None:
        where = [self._addresses[worker]]
        future = self._client.submit(
            _run, tuple(self._plugin_names), task, workers=where, pure=False
        )
        self._running[worker] = future
        future.add_done_callback(self._finished.put)

    def wait(self, seconds: float) -> list[tuple[int, Any]]:
        with suppress(queue.Empty):
            self._finished.get(timeout=seconds)
        if time.monotonic() - self._counted > 0.5:
            self._count_workers()
        answers: list[tuple[int, Any]] = []
        for worker, future in list(self._running.items()):
            if future.done() or worker not in self._present:
                answers.append((worker, self._answer(self._running.pop(worker))))
        return answers

    def abort(self, worker: int) -> None:
        self._running.pop(worker).cancel()
        # A thread cannot be stopped, so its worker must go. Only a nanny can bring it back.
        with suppress(Exception):
            self._client.restart_workers([self._addresses[worker]], _CONNECT_SECONDS)
        self._count_workers()

    def close(self) -> None:
        with suppress(Exception):
            while self._plugin_names:
                self._client.unregister_worker_plugin(self._plugin_names.pop())
        self._undo.close()

    def _answer(self, future: "Future[Any]") -> Any:
        try:
            return future.result(timeout=_CONNECT_SECONDS if future.done() else 0.01)
        except Exception as error:
            future.cancel()
            return Failure(f"Its worker was lost ({type(error).__name__}).", lost=True)

    def _count_workers(self) -> None:
        try:
            if self._client.status != "running":
                raise OSError
            present = self._client.nthreads()
        except OSError as error:
            raise self._unreachable() from error
        self._addresses += [address for address in present if address not in self._addresses]
        self._present = {i for i, address in enumerate(self._addresses) if address in present}
        self._counted = time.monotonic()
        if present:
            self._manned = self._counted
        elif self._counted - self._manned > _PATIENCE_SECONDS:
            raise PilahError(f"{self._address} has no workers. Start some with `dask worker`.")

    def _unreachable(self) -> PilahError:
        return PilahError(
            f"No Dask scheduler answers at {self._address}. Start one with `dask scheduler`, "
            "then run the same command again."
        )
