"""A study's looks at its holdout, as tags of its parent run and of its versions."""

from collections.abc import Sequence

from pilah.records import Look, StudyDefinition
from pilah.tracking.registry.version_tags import facts_of
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.entities import LOOKED, TRIAL, UID, RunData

WINNER_THEN = "pilah.holdout_looked.winner"
TRIALS_SEEN = "pilah.holdout_looked.trials"
"""How many trials have been scored on it."""


def log_looks(study: StudyDefinition, looks: Sequence[Look]) -> None:
    """Tag the study's parent run, and the versions that these looks may have chosen."""
    if not looks:
        return
    seen = {number for look in looks for number in look.trials}
    tags = {LOOKED: looks[0].when, WINNER_THEN: str(looks[0].winner), TRIALS_SEEN: str(len(seen))}
    with opened_store() as store:
        for run in store.runs(study.uid):
            if run.trial is None:
                store.write(run.id, RunData(tags=tags))
        for version in store.versions():
            own = facts_of(version).get(UID) == study.uid and LOOKED not in version.tags
            if own and version.tags.get(TRIAL) != tags[WINNER_THEN]:
                store.tag_version(version.name, version.number, LOOKED, tags[LOOKED])
