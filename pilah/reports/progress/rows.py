"""Progress through a file's rows, on one line that is written over."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pilah.reports.displays.kernel import in_notebook

_SECONDS_BETWEEN = 1.0


class RowProgress:
    """Shows in a terminal or a notebook, and only once the work has taken a second."""

    def __init__(self, verb: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._verb, self._clock = verb, clock
        self._began = self._written = clock()
        self._done = self._known = self._width = 0

    @contextmanager
    def over(self, rows: int) -> Iterator[Callable[[int], None]]:
        """For one chunk of so many rows. Call what it gives with each number that is done."""
        self._known += rows
        try:
            yield self._advance
        finally:
            if self._width:
                self._write("")

    def _advance(self, rows: int) -> None:
        self._done, now = self._done + rows, self._clock()
        if now - self._written >= _SECONDS_BETWEEN and (in_notebook() or sys.stderr.isatty()):
            left = (now - self._began) * (self._known - self._done) / self._done
            wait = f"{left:.0f} s" if left < 90 else f"{left / 60:,.0f} min"
            self._written = now
            self._write(f"{self._verb} {self._done:,} of {self._known:,} rows read, {wait} left")

    def _write(self, line: str) -> None:
        sys.stderr.write(f"\r{line:<{self._width}}" + ("" if line else "\r"))
        sys.stderr.flush()
        self._width = len(line)
