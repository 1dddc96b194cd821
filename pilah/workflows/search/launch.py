"""Starting a search. The workers are started first, so that they load while the data does."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from pilah.execution.executor import Executor
from pilah.options import SEARCH_OPTIONS
from pilah.records import Listener
from pilah.reports.progress import progress_display
from pilah.workflows.keywords import lists_flags
from pilah.workflows.search.request import SearchRequest

if TYPE_CHECKING:
    from pilah.cells.frames import Rows
    from pilah.datasets.files.sources import Sources
    from pilah.reports.progress.state import Progress
    from pilah.search.study import Study
    from pilah.spaces.own.dicts import Params
    from pilah.workflows.search.conduct import SearchResult
    from pilah.workflows.search.design import Design

_INTERRUPTED = "Every finished trial is kept. To continue, run the same search again."


@lists_flags(*SEARCH_OPTIONS)
def search(
    data: Sources | Rows,
    y: Any = None,
    *,
    estimator: Any = None,
    params: Params | None = None,
    progress: bool = True,
    listeners: Sequence[Listener] = (),
    **options: Any,
) -> SearchResult:
    """Run or continue a study, log its trials to MLflow, and register its winner.

    Parameters
    ----------
    data
        A path, a dataset's name, a DataFrame, or a list of them. With `y`, the rows themselves:
        a list of texts, a Series, records, an array or a DataFrame.
    y
        Each row's class, matched by position. Without it, name the column with `label`.
    estimator
        A scikit-learn pipeline of your own, which is given the raw columns. It is searched alone,
        or if you name a `space`, beside what that holds.
    params
        Its settings to try, as GridSearchCV's `param_grid` gives them. A list may be one of
        Optuna's distributions. With lists alone, every combination is tried.
    progress
        Show the search as it goes: in place in a notebook, and otherwise on standard error.
    listeners
        Objects that are told of each trial as it ends.
    **options
        The flags of `pilah search`, such as `label="sentiment"`, `time="30s"` or `register=False`.
        A flag that repeats takes a list, and `space` may be a dict with the keys of its YAML.

    Returns
    -------
    SearchResult
        The `best` trial, its `holdout` score, the `leaderboard`, and the registered `model`.

    Examples
    --------
    >>> result = pilah.search("example", trials=2, register=False)
    >>> result.leaderboard["state"].tolist()
    ['complete', 'complete']

    >>> from sklearn.feature_extraction.text import TfidfVectorizer
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.svm import LinearSVC
    >>> own = make_pipeline(TfidfVectorizer(), LinearSVC())
    >>> grid = {"linearsvc__C": [0.1, 1]}
    >>> list(pilah.search("example", estimator=own, params=grid, register=False).best.params)
    ['linearsvc__C']
    """
    request = SearchRequest.of(data, options | {"estimator": estimator, "params": params}, y)
    try:
        with progress_display(progress) as shown:
            result = run(request, [*listeners, shown], shown.study_designed)
            shown.search_ended(result)
    except KeyboardInterrupt:
        # Raised anew, so that a notebook shows this and not the depths of the search.
        raise KeyboardInterrupt(_INTERRUPTED) from None
    return result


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


def run_in_memory(request: SearchRequest, progress: Progress) -> Study:
    """Carry out a request as far as the winner's final fit, and write nothing to disk."""
    from pilah.execution.inline import Inline

    started, options = time.monotonic(), request.search
    # Only a worker process can be stopped when time runs out, but it takes seconds to start.
    alone = options.jobs == 1 and options.trials and not (options.time or options.scheduler)
    with closing(Inline() if alone else _executor(request)) as executor:
        from pilah.search.final_fit import fit_final
        from pilah.search.storage.studies import MemoryStorage
        from pilah.workflows.search.design import design_study
        from pilah.workflows.search.optimizing import open_study, optimize

        design = design_study(request, started)
        progress.study_designed(design)
        with open_study(design, MemoryStorage(), [progress]) as study:
            objective, _ = optimize(study, design, executor)
            fit_final(objective, study.ranked()[0])
    return study


def _executor(request: SearchRequest) -> Executor:
    if request.search.scheduler is not None:
        from pilah.execution.cluster import DaskCluster

        return DaskCluster(request.search.scheduler)
    from pilah.execution.local import LocalPool

    return LocalPool(request.search.jobs)
