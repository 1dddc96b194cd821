"""One line of progress, for work on a study that is not a search."""

import time

from rich.live import Live

from pilah.reports.console import err, note, plain
from pilah.reports.displays.kernel import Output, in_notebook
from pilah.reports.displays.view import View
from pilah.reports.progress.state import Progress

_QUIET_SECONDS = 1.0
"""Work that ends sooner shows nothing."""
_UPDATE_SECONDS, _LOG_SECONDS = 0.2, 15.0


class StatusLine(Progress):
    """Shows the latest status: in place in a terminal or a notebook, and now and then in a log."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title, self._due = title, self.started + _QUIET_SECONDS
        self._live = Live(console=err, transient=True, redirect_stdout=False)
        self._output: Output | None = None

    def __exit__(self, *exception: object) -> None:
        self._live.stop()
        if self._output is not None:
            self._output.update(View(""))

    def status_changed(self, status: str) -> None:
        if (now := time.monotonic()) < self._due:
            return
        line, self._due = f"{self._title}: {status}", now + _UPDATE_SECONDS
        if in_notebook():
            self._output = self._output or Output(View(line))
            self._output.update(View(line))
        elif err.is_terminal:
            self._live.update(plain(line))
            self._live.start(refresh=True)
        else:
            self._due = now + _LOG_SECONDS
            note(line)
