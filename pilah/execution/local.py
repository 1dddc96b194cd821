"""Workers as processes on this machine."""

from __future__ import annotations

import sys
import time
from contextlib import suppress
from multiprocessing.connection import Pipe, wait
from typing import TYPE_CHECKING, Any

import psutil
from loky.backend.context import cpu_count

from pilah.errors import PilahError
from pilah.execution.forking import ForkServer
from pilah.execution.worker import serve, spawn

if TYPE_CHECKING:
    from pilah.execution.tasks import Shared, Task

STALL_CHECKS = 30
"""A busy worker that uses no processor time in this many checks, a second apart, has hung."""

_MEMORY_SHARE = 0.8
_FORKS = sys.platform == "linux"


class _Worker:
    """One worker process, forked by a server or else spawned, and what is known of its health."""

    def __init__(self, server: ForkServer | None) -> None:
        self.connection, theirs = Pipe()
        self._server, self._process = server, None
        with theirs:
            if server:
                server.fork(theirs)
            else:
                self._process = spawn(serve, theirs)
        self._probe: Any = self._process and psutil.Process(self._process.pid)
        self.ready = self.busy = self.patient = False
        self.has_encoder = False
        """Then it may take all the workers' memory, as an encoder alone takes gigabytes."""
        self.n_shared = self.stalls = 0
        self.cpu_seconds = 0.0
        self.exit_status: int | None = None

    def receive(self) -> Any:
        """Its next message. The first is its process id. Raises EOFError if it has died."""
        message = self.connection.recv()
        if not self.ready:
            with suppress(psutil.Error):
                self._probe = self._probe or psutil.Process(message)
        self.ready = True
        return message

    def fault(self, memory: float, sharers: int) -> str | None:
        most_memory = memory / (1 if self.has_encoder else sharers)
        with suppress(psutil.Error):
            if (used := self._probe.memory_info().rss) > most_memory:
                return f"It took {used / 1e9:.1f} GB, more than one worker's share of the memory."
            cpu_seconds = sum(self._probe.cpu_times()[:2])
            if cpu_seconds > self.cpu_seconds + 0.1 or self.patient:
                self.cpu_seconds, self.stalls = cpu_seconds, 0
            self.stalls += 1
        return (
            f"It hung, doing nothing for {STALL_CHECKS} s." if self.stalls > STALL_CHECKS else None
        )

    def kill(self) -> None:
        with suppress(EOFError, OSError):
            if not self._probe and self.connection.poll():
                self.receive()
        self.connection.close()  # This ends a worker that is yet to be forked.
        if self._probe:
            with suppress(psutil.Error):
                self._probe.kill()
        if self._process:
            self._process.join()
            self.exit_status = self._process.exitcode
        elif self._server and self._probe:
            self.exit_status = self._server.reap(self._probe.pid)


class LocalPool:
    """An Executor whose workers use one thread each, and are replaced when they die."""

    def __init__(self, jobs: int | None) -> None:
        self._server = ForkServer() if _FORKS else None
        self._workers = [_Worker(self._server) for _ in range(jobs or cpu_count())]
        self._shared: list[Shared] = []
        self._memory = _MEMORY_SHARE * psutil.virtual_memory().total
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
        from pilah.execution.tasks import EncoderTask

        chosen = self._workers[worker]
        # An encoder may be waiting for a download.
        chosen.patient = isinstance(task, EncoderTask)
        chosen.busy, chosen.stalls = True, 0
        chosen.has_encoder |= chosen.patient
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
                    answer = worker.receive()
                except (EOFError, OSError):
                    self._replace_dead(index)
                    reason = f"Its worker died with exit status {worker.exit_status}."
                    answer = Failure(reason, lost=True)
                answers += [(index, answer)] if worker.busy else []
                worker.busy = False
            elif due and worker.busy and (fault := worker.fault(self._memory, min(self.size, 4))):
                self.abort(index)
                answers.append((index, Failure(fault)))
        return answers

    def abort(self, worker: int) -> None:
        self._workers[worker].kill()
        if self._server and not self._server.is_alive():
            self._server.close()
            self._server = ForkServer()
        self._workers[worker] = _Worker(self._server)

    def close(self) -> None:
        while self._workers:
            self._workers.pop().kill()
        if self._server:
            self._server.close()

    def _replace_dead(self, index: int) -> None:
        self._false_starts += not self._workers[index].ready
        if self._false_starts > 2 * self.size:
            raise PilahError(
                "Worker processes die as they start. Check memory, or reinstall pilah."
            )
        self.abort(index)
