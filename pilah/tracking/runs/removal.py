"""Taking a study's runs and their files out of MLflow, and leaving its versions whole."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pilah.tracking.runs.views import view_tag
from pilah.tracking.stores.entities import PARENT, UID, ModelVersion, Run
from pilah.tracking.stores.store import Store

PLOT = re.compile(r"(confusion_matrix(_\d+)?|roc_curves)\.png")
_PILAHS = re.compile(rf"space\.yaml|(trial-\d+-)?report\.html|version-[0-9a-f]{{8}}|{PLOT.pattern}")
"""The files and folders that pilah attaches to a run."""


@dataclass(frozen=True)
class RemovedRuns:
    """What `remove_runs` did."""

    count: int
    freed: int
    """In bytes."""
    versions: tuple[str, ...]
    """The versions that came from these runs, and stay."""
    kept: tuple[str, ...]
    """The files that someone else attached to a run, which stay with that run."""


def remove_runs(store: Store, uid: str) -> RemovedRuns:
    """Remove the runs of the study with this uid. If it is interrupted, it can be repeated.

    A run stays, as one of no study, if a version or someone else's file depends on it.
    """
    runs = store.runs(uid, deleted_too=True)
    versions = store.versions() if runs else []
    removed, freed, own_versions, kept = [], 0, list[ModelVersion](), list[str]()
    for run in runs:
        dependants = [v for v in versions if v.run_id == run.id or run.id[:12] in v.source]
        discarded, foreign = _discard_files(store, run, dependants)
        freed, own_versions, kept = freed + discarded, own_versions + dependants, kept + foreign
        if not (dependants or foreign):
            removed.append(run)
        elif run.active:
            store.untag_run(run.id, PARENT)
            store.untag_run(run.id, UID)
    for experiment in {run.experiment for run in runs if run.active}:
        store.untag_experiment(experiment, view_tag(uid))
    freed += store.purge_runs(removed) if runs else 0
    return RemovedRuns(len(removed), freed, tuple(map(str, own_versions)), tuple(kept))


def _discard_files(
    store: Store, run: Run, versions: Sequence[ModelVersion]
) -> tuple[int, list[str]]:
    """Remove what pilah attached to a run, but for its versions and their plots.

    Returns the bytes freed, and the addresses of the files that are not pilah's.
    """
    freed, foreign, discarded = 0, [], set()
    for path, size in store.files(run.id).items() if store.may_have_files(run) else ():
        top = path.partition("/")[0]
        if not _PILAHS.fullmatch(top):
            foreign.append(f"runs:/{run.id}/{path}")
        elif not any(top in version.source or top.endswith(".png") for version in versions):
            freed += size
            discarded.add(top)
    for top in discarded:
        store.discard(run.id, top)
    return freed, foreign
