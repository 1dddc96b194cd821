"""The saved view that makes MLflow's UI open a study as a leaderboard, and the link to it."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pilah.errors import unknown
from pilah.evaluation.bounds import bounds_among
from pilah.fingerprints import digest
from pilah.records import StudyDefinition, Trial
from pilah.tracking.runs.run_data import key
from pilah.tracking.stores.entities import FORMAT, ORDER, STATE, STUDY, TRIAL, UID
from pilah.tracking.stores.store import Store

_MOST_SETTINGS = 6
_LEADING = 20
_NAME = "attributes.`Run Name`"


@dataclass(frozen=True)
class SavedView:
    """Locates a study's leaderboard in MLflow's UI: its name, experiment id and uid."""

    study: str
    experiment: str
    uid: str


def link(address: str, view: SavedView | None) -> str:
    """The link to a leaderboard, or to the front page, without the address's credentials."""
    parts = urlsplit(address)
    front = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/")
    if view is None:
        return front
    return (
        f"{front}/#/experiments/{view.experiment}/runs"
        f"?workflowType=machine_learning&viewStateShareKey={digest(view.uid)}"
    )


def find(store: Store, study: str | None) -> SavedView | None:
    """The leaderboard of the named study, or of the one that ran last, if any has."""
    # Only a study's parent run has this tag. Any of its tags may have been deleted in MLflow.
    found = store.search_runs(f"tags.`{FORMAT}` != ''")
    parents = [run for run in found if {STUDY, UID} <= run.data.tags.keys()]
    parents.sort(key=lambda run: (run.info.status == "RUNNING", run.info.end_time or 0))
    named = {run.data.tags[STUDY]: run for run in parents}
    if study is not None and study not in named:
        raise unknown("study", study, named)
    if not parents:
        return None
    run = parents[-1] if study is None else named[study]
    return SavedView(run.data.tags[STUDY], run.info.experiment_id, run.data.tags[UID])


def save(store: Store, experiment: str, study: StudyDefinition, trials: Sequence[Trial]) -> None:
    """Save the study's view, with columns chosen from the trials so far."""
    complete = sorted((t for t in trials if t.state == "complete"), key=lambda t: t.rank)
    score = key(study.metric)
    bounded = [bound.name for bound in bounds_among(study.require)]
    metrics = dict.fromkeys([score, "std", "accuracy", "fit_seconds", *bounded])
    leading = complete[:_LEADING]
    warnings = ["pilah.shortfall"] if any(trial.shortfall for trial in complete) else []
    warnings += ["pilah.narrow"] if any(t.narrow and not t.shortfall for t in complete) else []
    widths = {
        _NAME: _width([trial.name for trial in leading]) + 30,
        **{
            f"metrics.`{name}`": _width([name, "0.123456"]) + 20 * (name == score)
            for name in metrics
        },
        **{f"tags.`{name}`": _width([name]) for name in (*warnings, TRIAL)},
        **{
            f"params.`{key(name)}`": _width(
                [name, *(str(t.params.get(name))[:14] for t in leading)]
            )
            for name in _params_to_show(leading, study.table)
        },
    }
    view = {
        "searchFilter": f"tags.`{UID}` = '{study.uid}' AND tags.`{STATE}` = 'complete'",
        "orderByKey": f"tags.`{ORDER}`",
        "orderByAsc": True,
        "runsHiddenMode": "SHOW_ALL",
        "selectedColumns": [*list(widths)[1:], "attributes.`Models`"],
        "columnOrder": list(widths),
        "columnWidths": widths,
        # Without this, the sections that MLflow adds for each class would come first.
        "isAccordionReordered": True,
        "compareRunSections": [{"uuid": "study", "name": "Trials", "display": True}],
        "compareRunCharts": _charts(score),
    }
    store.tag_experiment(experiment, view_tag(study.uid), json.dumps(view))


def view_tag(uid: str) -> str:
    """The key of the experiment's tag that holds the view of the study with this uid."""
    return f"mlflow.sharedViewState.{digest(uid)}"


def _params_to_show(leading: Sequence[Trial], tabulated: Sequence[str]) -> list[str]:
    """The params that the space's table uses, then those that vary most among the best trials."""
    values: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for trial in leading:
        for name, value in trial.params.items():
            values[name][str(value)] += 1
    differing = {name: seen.total() - max(seen.values()) for name, seen in values.items()}
    ranked = sorted(values, key=lambda name: (name not in tabulated, -differing[name]))
    return ranked[:_MOST_SETTINGS]


def _width(texts: Sequence[str]) -> int:
    """The pixels that a column needs for these texts."""
    return min(40 + 6 * max(map(len, texts), default=20), 380)


def _charts(score: str) -> list[dict[str, Any]]:
    charts: list[dict[str, Any]] = [
        {"type": "BAR", "metricKey": score},
        {
            "type": "SCATTER",
            "xaxis": {"type": "METRIC", "key": "fit_seconds"},
            "yaxis": {"type": "METRIC", "key": score},
        },
        {"type": "LINE", "metricKey": "fold_score", "xAxisKey": "step", "lineSmoothness": 0},
    ]
    shared = {"metricSectionId": "study", "deleted": False, "isGenerated": False}
    return [{"uuid": f"chart{i}", **shared, **chart} for i, chart in enumerate(charts)]
