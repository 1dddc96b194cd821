"""This very process as the one worker, for the odd task that is not worth starting others."""

from typing import Any

from pilah.execution.tasks import Shared, Task


class Inline:
    """An Executor that runs each task as it is started, and so cannot stop one."""

    size = 1

    def __init__(self) -> None:
        self._shared: list[Shared] = []
        self._runner: Any = None
        self._answers: list[tuple[int, Any]] = []

    def share(self, shared: Shared) -> None:
        self._shared.append(shared)

    def idle(self) -> list[int]:
        return [] if self._answers else [0]

    def start(self, worker: int, task: Task) -> None:
        from pilah.execution.runner import TaskRunner

        self._runner = self._runner or TaskRunner()
        while self._shared:
            self._runner.take(self._shared.pop(0))
        self._answers.append((0, self._runner.run(task)))

    def wait(self, seconds: float) -> list[tuple[int, Any]]:
        answers, self._answers = self._answers, []
        return answers

    def abort(self, worker: int) -> None:
        self._answers.clear()

    def close(self) -> None:
        self._shared.clear()
