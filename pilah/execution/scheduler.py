"""A queue of jobs in front of an executor."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pilah.execution.executor import Executor
from pilah.execution.tasks import Compile, Failure, FitSplit, Task

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 5.0
_FINAL_LENIENCE = 4
"""A job that belongs to no trial, such as a fit on all rows, may take this much longer."""

COMPILING = -3
"""The owner of the jobs that compile."""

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
    worker: int | None = None
    """The worker that it waits for, unless that is gone. Once it has started, the one it is on."""
    started: float = 0.0
    deadline: float = float("inf")
    retried: bool = False


class Scheduler:
    """Hands jobs to an executor's idle workers, and stops any that takes over `longest` seconds.

    A job whose worker died is tried once more. Fits that run compiled code stay in the queue until
    one worker has compiled it, and other jobs pass them meanwhile.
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
        self.longest = longest
        self._compiled: set[str] = set()

    @property
    def ready(self) -> list[Job]:
        """The queued jobs that wait for nothing but a worker."""
        tasks = (job.task for job in (*self.queue, *self.running.values()))
        awaited = {task.module for task in tasks if isinstance(task, Compile)}
        return [job for job in self.queue if _compiled_module(job.task) not in awaited]

    def compile(self, modules: Iterable[str | None]) -> None:
        """Have each of these modules compiled, unless that has been asked for already."""
        for module in modules:
            if module and module not in self._compiled:
                self._compiled.add(module)
                # If it fails, so do the fits that need it, and they give the reason.
                self.add(Job(Compile(module), None, COMPILING))

    def allows_longer(self, reason: str | None) -> bool:
        """Whether a trial failed for this reason on a shorter timeout than the present one."""
        match = re.fullmatch(_OVERDUE.format(r"([\d.e+-]+)"), reason or "")
        return match is not None and float(match[1]) < float(f"{self.longest:g}")

    def ages(self, owner: int) -> list[float]:
        """For how many seconds each of an owner's running jobs has run."""
        return [self.clock() - job.started for job in self.running.values() if job.owner == owner]

    def add(self, *jobs: Job) -> None:
        self.queue = sorted([*self.queue, *jobs], key=lambda job: job.owner)
        self.compile(_compiled_module(job.task) for job in jobs)

    def drop(self, owner: int, grace: float = _GRACE_SECONDS) -> None:
        """Forget an owner's jobs. Stopping one costs a worker's cache, so each gets some grace."""
        self.queue = [job for job in self.queue if job.owner != owner]
        for job in self.running.values():
            if job.owner == owner:
                job.done, job.deadline = None, min(job.deadline, self.clock() + grace)

    def dispatch(self) -> None:
        idle = self.executor.idle()
        others = {*idle, *self.running}
        for worker in idle:
            if not (ready := [job for job in self.ready if job.worker not in others - {worker}]):
                continue
            size = self.executor.size
            own = (j for j in ready if j.fold % size == worker % size or j.owner == COMPILING)
            job = next(own, ready[0])
            self.queue.remove(job)
            job.worker, job.started = worker, self.clock()
            if job.owner != COMPILING:
                lenience = 1 if job.owner >= 0 else _FINAL_LENIENCE
                job.deadline = job.started + self.longest * lenience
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
                overdue = Failure(_OVERDUE.format(f"{self.longest:g}"))
                answers.append((self.running.pop(worker), overdue))
        # Idle workers get their next job before any result is written down.
        self.dispatch()
        for job, result in answers:
            if job.done is None:
                continue
            if isinstance(result, Failure) and result.lost and not job.retried:
                job.worker, job.retried = None, True
                self.add(job)
            else:
                job.done(result)

    def submit(self, tasks: Sequence[Task], owner: int = -1) -> dict[int, Any]:
        """Start the tasks. `work` fills the returned mapping with their results, by position."""
        results: dict[int, Any] = {}
        self.add(*(Job(t, partial(results.__setitem__, i), owner) for i, t in enumerate(tasks)))
        self.dispatch()
        return results


def _compiled_module(task: Task) -> str | None:
    return task.candidate.classifier.compiled if isinstance(task, FitSplit) else None
