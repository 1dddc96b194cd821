"""`pilah.search` without the parts that take seconds and that most tests do not look at."""

from pathlib import Path

import pytest

import pilah
from pilah.execution.inline import Inline
from pilah.workflows.search import launch
from tests.tracking.made import a_store


def quick_search(data, **options):
    """Search in this process, in a ready-made store, and draw no plots of the winner."""
    if not Path("mlruns/mlflow.db").exists():
        a_store()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launch, "_executor", lambda request: Inline())
        patch.setattr("pilah.reports.plots.winner.winner_plots", lambda *_, **__: {})
        return pilah.search(data, **options)
