"""Workers as processes on this machine."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from multiprocessing.connection import wait
from typing import TYPE_CHECKING, Any

import psutil
from loky.backend.context import cpu_count, get_context

from pilah.errors import PilahError
from pilah.execution.worker import serve

if TYPE_CHECKING:
    from pilah.execution.tasks import Shared, Task

STALL_CHECKS = 30
"""A busy worker that uses no processor time in this many checks, a second apart, has hung."""

_MEMORY_SHARE = 0.8
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_ENVIRONMENT = dict.fromkeys(_THREADS, "1") | {
    "TOKENIZERS_PARALLELISM": "false",
    "PYTHONWARNINGS": "ignore",
    # Otherwise glibc keeps the memory of freed matrices.
    "MALLOC_MMAP_THRESHOLD_": "8000000",
    "MALLOC_TRIM_THRESHOLD_": "32000000",
}


class _Worker:
    """One worker process, and what is known of its health."""

    def __init__(self) -> None:
        # loky spawns without importing the caller's script, which so needs no __main__ guard.
        context = get_context("loky")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, os.getpid()), env=_ENVIRONMENT)
        self.process.start()
        theirs.close()
        self.probe = psutil.Process(self.process.pid)
        self.ready = self.busy = self.patient = False
        self.n_shared = self.stalls = 0
        self.cpu_seconds = 0.0

    def fault(self, most_memory: float) -> str | None:
        with suppress(psutil.Error):
            if (used := self.probe.memory_info().rss) > most_memory:
                return f"It took {used / 1e9:.1f} GB, more than one worker's share of the memory."
            cpu_seconds = sum(self.probe.cpu_times()[:2])
            if cpu_seconds > self.cpu_seconds + 0.1 or self.patient:
                self.cpu_seconds, self.stalls = cpu_seconds, 0
            self.stalls += 1
        return (
            f"It hung, doing nothing for {STALL_CHECKS} s." if self.stalls > STALL_CHECKS else None
        )

    def kill(self) -> None:
        with suppress(psutil.Error):
            self.probe.kill()
        self.process.join()
        self.connection.close()


class LocalPool:
    """An Executor whose workers use one thread each, and are replaced when they die."""

    def __init__(self, jobs: int | None) -> None:
        self._workers = [_Worker() for _ in range(jobs or cpu_count())]
        self._shared: list[Shared] = []
        self._most_memory = _MEMORY_SHARE * psutil.virtual_memory().total / min(self.size, 4)
        self._checked = time.monotonic()
        self._false_starts = 0

    @property
    def size(self) -> int:
        return len(self._workers)

    def share(self, shared: Shared) -> None:
        self._shared.append(shared)

    def idle(self) -> list[int]:
        return [i for i, worker in enumerate(self._workers) if worker.ready and not worker.busy]

    def start(self, worker: int, task: Task) -> None:
        from pilah.execution.tasks import ComputePiece

        chosen = self._workers[worker]
        # A costly step may be waiting for a download.
        chosen.busy, chosen.stalls, chosen.patient = True, 0, isinstance(task, ComputePiece)
        # If the worker has died, the next wait finds that out.
        with suppress(OSError):
            for message in (*self._shared[chosen.n_shared :], task):
                chosen.connection.send(message)
        chosen.n_shared = len(self._shared)

    def wait(self, seconds: float) -> list[tuple[int, Any]]:
        from pilah.execution.tasks import Failure

        speaking = wait([worker.connection for worker in self._workers], seconds)
        if due := time.monotonic() - self._checked >= 1:
            self._checked = time.monotonic()
        answers: list[tuple[int, Any]] = []
        for index, worker in enumerate(self._workers):
            if worker.connection in speaking:
                try:
                    answer = worker.connection.recv()
                except (EOFError, OSError):
                    self._replace_dead(index)
                    reason = f"Its worker died with exit status {worker.process.exitcode}."
                    answer = Failure(reason, lost=True)
                answers += [(index, answer)] if worker.busy else []
                worker.ready, worker.busy = True, False
            elif due and worker.busy and (fault := worker.fault(self._most_memory)):
                self.abort(index)
                answers.append((index, Failure(fault)))
        return answers

    def abort(self, worker: int) -> None:
        self._workers[worker].kill()
        self._workers[worker] = _Worker()

    def close(self) -> None:
        while self._workers:
            self._workers.pop().kill()

    def _replace_dead(self, index: int) -> None:
        self._false_starts += not self._workers[index].ready
        if self._false_starts > 2 * self.size:
            raise PilahError(
                "Worker processes die as they start. Check memory, or reinstall pilah."
            )
        self.abort(index)
