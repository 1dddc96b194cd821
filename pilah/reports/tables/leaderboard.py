"""Trials as a flat DataFrame."""

from collections.abc import Sequence

import pandas as pd

from pilah.records import Trial


def leaderboard(trials: Sequence[Trial]) -> pd.DataFrame:
    """A row for each trial, in the given order, with a column for each metric and each setting."""
    rows = [
        {
            "trial": trial.number,
            "name": trial.name,
            "score": trial.score,
            "std": trial.std,
            "fit_seconds": trial.fit_seconds,
            "state": trial.state,
            "remark": trial.reason or trial.shortfall,
        }
        for trial in trials
    ]
    metrics = pd.DataFrame([trial.metrics for trial in trials])
    settings = pd.DataFrame([trial.params for trial in trials]).add_prefix("param_")
    return pd.concat([pd.DataFrame(rows), metrics, settings], axis=1)
