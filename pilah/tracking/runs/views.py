"""The saved view that makes MLflow's UI open a study as a leaderboard, and the link to it."""

import base64
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pilah.errors import unknown
from pilah.fingerprints import digest
from pilah.records import StudyDefinition, Trial
from pilah.tracking.runs.run_data import DOUBT, WINNER_MARK, key, rounded_figures, standing_data
from pilah.tracking.stores.entities import FORMAT, ORDER, STATE, STUDY, UID
from pilah.tracking.stores.store import Store

OPENED = "pilah.opened"
"""A parent run's tag: when a search last opened its study, in milliseconds since the epoch."""

_MOST_SETTINGS = 6
_LEADING = 14
_NAME = "attributes.`Run Name`"
_FIT_TIME = "metrics.`fit s`"
_CREATED = "runDateAndNestInfo"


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
    parents.sort(key=lambda run: _last_active(store, run))
    named = {run.data.tags[STUDY]: run for run in parents}
    if study is not None and study not in named:
        raise unknown("study", study, named)
    if not parents:
        return None
    run = parents[-1] if study is None else named[study]
    return SavedView(run.data.tags[STUDY], run.info.experiment_id, run.data.tags[UID])


def is_current(store: Store, view: SavedView) -> bool:
    """False if an earlier release saved the view, or if it was deleted in MLflow."""
    tags = store.client.get_experiment(view.experiment).tags
    return '"createdAt"' in tags.get(view_tag(view.uid), "")


def save(store: Store, experiment: str, study: StudyDefinition, trials: Sequence[Trial]) -> None:
    """Save the study's view, with columns chosen from the trials so far."""
    complete = sorted((t for t in trials if t.state == "complete"), key=lambda t: t.rank)
    widths = _columns(study, complete)
    conditions = {STUDY: study.name, STATE: "complete", UID: study.uid}
    view = {
        "searchFilter": " AND ".join(f"tags.`{tag}` = '{v}'" for tag, v in conditions.items()),
        "orderByKey": f"tags.`{ORDER}`",
        "orderByAsc": True,
        "runsHiddenMode": "SHOW_ALL",
        "selectedColumns": [*list(widths)[2:], "attributes.`Models`"],
        "columnOrder": list(widths),
        "columnWidths": widths,
        # Without this, the sections that MLflow adds for each class would come first.
        "isAccordionReordered": True,
        "compareRunSections": [{"uuid": "study", "name": "Trials", "display": True}],
        "compareRunCharts": _charts(key(study.metric)),
    }
    # With these, MLflow lists it under "Views". Servers from before that menu read the rest.
    named = {
        "name": study.name,
        "createdAt": round(study.created * 1000),
        "updatedAt": last_trial_time(study, trials),
        "state": "deflate;" + base64.b64encode(zlib.compress(json.dumps(view).encode())).decode(),
    }
    store.tag_experiment(experiment, view_tag(study.uid), json.dumps(view | named))


def last_trial_time(study: StudyDefinition, trials: Sequence[Trial]) -> int:
    """When the study's last trial ended, in milliseconds since the epoch."""
    return round(1000 * max([study.created, *(trial.finished for trial in trials)]))


def view_tag(uid: str) -> str:
    """The key of the experiment's tag that holds the view of the study with this uid."""
    return f"mlflow.sharedViewState.{digest(uid)}"


def _last_active(store: Store, parent: Any) -> int:
    """When a study last ran. One that was killed stays RUNNING, so its trials must tell."""
    opened = parent.data.tags.get(OPENED, "")
    times = [parent.info.start_time, parent.info.end_time, opened.isdecimal() and int(opened)]
    if parent.info.status == "RUNNING":
        where = [parent.info.experiment_id], f"tags.`{UID}` = '{parent.data.tags[UID]}'"
        last = store.client.search_runs(*where, max_results=1, order_by=["end_time DESC"])
        times += [run.info.end_time for run in last]
    return max(filter(None, times), default=0)


def _columns(study: StudyDefinition, complete: Sequence[Trial]) -> dict[str, int]:
    """Each column's width in pixels, in order.

    MLflow lets nobody hide the first two, so the second, the run's date, is narrowed to its icon.
    """
    leading = complete[:_LEADING]
    names = [WINNER_MARK * (t is leading[0]) + standing_data(study, t).name for t in leading]
    widths = {_NAME: min(_width(names or ["-" * 40]) + 10, 440), _CREATED: 42}
    figures = rounded_figures(study, Trial(0, "complete", "", {}))
    widths |= {f"metrics.`{key(name)}`": _width([name, "0.1234"]) for name in figures}
    if any(trial.shortfall or trial.narrow for trial in complete):
        widths[f"tags.`{DOUBT}`"] = 135
    for name in _params_to_show(leading, study.table):
        values = (str(trial.params.get(name))[:16] for trial in leading)
        widths[f"params.`{key(name)}`"] = min(_width([name, *values]), 240)
    if study.require:  # The floors have taken its room, and the settings matter more.
        widths[_FIT_TIME] = widths.pop(_FIT_TIME)
    return widths


def _params_to_show(leading: Sequence[Trial], tabulated: Sequence[str]) -> list[str]:
    """The params of the space's table, then those that tell apart the best trials of one name."""
    values: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for trial in leading:
        for name, value in trial.params.items():
            values[name][str(value)] += 1
    shown = [name for name in tabulated if name in values]

    def merit(name: str) -> tuple[int, int, int]:
        """The rows that it would tell apart with the others and alone, and how much it varies."""
        together = {(t.name, *(t.params.get(n) for n in (*shown, name))) for t in leading}
        alone = {(t.name, t.params.get(name)) for t in leading}
        return len(together), len(alone), values[name].total() - max(values[name].values())

    while len(shown) < _MOST_SETTINGS and (left := [name for name in values if name not in shown]):
        shown.append(max(left, key=merit))
    return shown


def _width(texts: Sequence[str]) -> int:
    """The pixels that a column needs for these texts."""
    return 34 + round(6.2 * max(map(len, texts)))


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
