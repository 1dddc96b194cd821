"""A queue of jobs in front of an executor."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pilah.execution.executor import Executor
from pilah.execution.tasks import Failure, Task

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 5.0
_FINAL_LENIENCE = 4
"""A job that belongs to no trial, such as a fit on all rows, may take this much longer."""

_OVERDUE = "One fit took over {} s; see --fold-timeout."


@dataclass(eq=False)
class Job:
    """A task, whom to tell its result, and its place in the queue."""

    task: Task
    done: Callable[[Any], None] | None
    """Called with the result or Failure. None once nobody wants it."""
    owner: int = -1
    """The number of the trial that it belongs to, or below 0. Lower owners' jobs go first."""
    fold: int = 0
    """Its fold. Jobs of one fold go to one worker where possible, whose cache then serves them."""
    started: float = 0.0
    deadline: float = float("inf")
    retried: bool = False


class Scheduler:
    """Hands jobs to an executor's idle workers, and stops any that takes over `longest` seconds.

    A job whose worker died is tried once more.
    """

    def __init__(
        self,
        executor: Executor,
        longest: float = float("inf"),
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.executor, self.clock = executor, clock
        self.queue: list[Job] = []
        self.running: dict[int, Job] = {}
        self._longest = longest

    def allows_longer(self, reason: str | None) -> bool:
        """Whether a trial failed for this reason on a shorter timeout than the present one."""
        match = re.fullmatch(_OVERDUE.format(r"([\d.e+-]+)"), reason or "")
        return match is not None and float(match[1]) < float(f"{self._longest:g}")

    def ages(self, owner: int) -> list[float]:
        """For how many seconds each of an owner's running jobs has run."""
        return [self.clock() - job.started for job in self.running.values() if job.owner == owner]

    def add(self, *jobs: Job) -> None:
        self.queue = sorted([*self.queue, *jobs], key=lambda job: job.owner)

    def drop(self, owner: int, grace: float = _GRACE_SECONDS) -> None:
        """Forget an owner's jobs. Stopping one costs a worker's cache, so each gets some grace."""
        self.queue = [job for job in self.queue if job.owner != owner]
        for job in self.running.values():
            if job.owner == owner:
                job.done, job.deadline = None, min(job.deadline, self.clock() + grace)

    def dispatch(self) -> None:
        for worker in self.executor.idle()[: len(self.queue)]:
            size = self.executor.size
            job = next((j for j in self.queue if j.fold % size == worker % size), self.queue[0])
            self.queue.remove(job)
            job.started = self.clock()
            job.deadline = job.started + self._longest * (1 if job.owner >= 0 else _FINAL_LENIENCE)
            self.running[worker] = job
            self.executor.start(worker, job.task)

    def work(self) -> None:
        """Start what can be started, wait a moment, and deliver what has finished."""
        self.dispatch()
        answers = [(self.running.pop(w), result) for w, result in self.executor.wait(_POLL_SECONDS)]
        # Aborting can take seconds, in which the other jobs may well finish.
        now = self.clock()
        for worker, job in list(self.running.items()):
            if now > job.deadline:
                self.executor.abort(worker)
                overdue = Failure(_OVERDUE.format(f"{self._longest:g}"))
                answers.append((self.running.pop(worker), overdue))
        # Idle workers get their next job before any result is written down.
        self.dispatch()
        for job, result in answers:
            if job.done is None:
                continue
            if isinstance(result, Failure) and result.lost and not job.retried:
                job.retried = True
                self.add(job)
            else:
                job.done(result)

    def submit(self, tasks: Sequence[Task], owner: int = -1) -> dict[int, Any]:
        """Start the tasks. `work` fills the returned mapping with their results, by position."""
        results: dict[int, Any] = {}
        self.add(*(Job(t, partial(results.__setitem__, i), owner) for i, t in enumerate(tasks)))
        self.dispatch()
        return results
