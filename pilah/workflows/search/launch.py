"""Starting a search. The workers are started first, so that they load while the data does."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from pilah.execution.executor import Executor
from pilah.records import Listener
from pilah.workflows.search.request import SearchRequest

if TYPE_CHECKING:
    from pilah.datasets.files.sources import Sources
    from pilah.workflows.search.conduct import SearchResult
    from pilah.workflows.search.design import Design


def search(data: Sources, *, listeners: Sequence[Listener] = (), **options: Any) -> SearchResult:
    """Run or continue a study on a file, a frame or a named dataset, and register its winner.

    Each flag of `pilah search` is a keyword. A flag that repeats takes a list.
    """
    return run(SearchRequest.of(data, options), listeners)


def run(
    request: SearchRequest,
    listeners: Sequence[Listener] = (),
    on_design: Callable[[Design], None] | None = None,
    started: float | None = None,
) -> SearchResult:
    """Carry out a request. `started` is when its time began to count, on the monotonic clock."""
    started = time.monotonic() if started is None else started
    with closing(_executor(request)) as executor:
        from pilah.workflows.search.conduct import conduct
        from pilah.workflows.search.design import design_study

        design = design_study(request, started)
        if on_design is not None:
            on_design(design)
        return conduct(design, executor, listeners)


def _executor(request: SearchRequest) -> Executor:
    if request.search.scheduler is not None:
        from pilah.execution.cluster import DaskCluster

        return DaskCluster(request.search.scheduler)
    from pilah.execution.local import LocalPool

    return LocalPool(request.search.jobs)
