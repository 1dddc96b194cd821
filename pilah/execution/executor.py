"""Where tasks run. This module and the local pool import nothing heavy, so workers start early."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from pilah.execution.tasks import Shared, Task


class Executor(Protocol):
    """Runs one task at a time on each of its workers. Only the search's own thread calls it."""

    @property
    def size(self) -> int:
        """How many workers there are, or are about to be; at least 1."""

    def share(self, shared: Shared) -> None:
        """Give this to every worker, present or future, before its next task."""

    def idle(self) -> list[int]:
        """The workers that are ready for a task."""

    def start(self, worker: int, task: Task) -> None:
        """Start a task on an idle worker."""

    def wait(self, seconds: float) -> list[tuple[int, Any]]:
        """Workers that finished, each with its result or Failure; none if the time passed first.

        Every started task is answered exactly once, even if its worker dies, unless it is aborted.
        """

    def abort(self, worker: int) -> None:
        """Stop this worker's task, which is then never answered."""

    def close(self) -> None:
        """Stop every task and let the workers go."""
