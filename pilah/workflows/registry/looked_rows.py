"""The rows on which other trials than a winner have been scored, which may have chosen a version.

Studies of one file share holdout rows, and a version outlives its study. So the project keeps
hashes of each study's looked-at rows in a folder of their own, and deleting a study leaves those.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Self

import numpy as np

from pilah import cells
from pilah.datasets.audit.origins import seen
from pilah.datasets.audit.twins import shared_hashes
from pilah.errors import InputError
from pilah.evaluation.splitters.groups import origins_of
from pilah.records import STORE, Array, Dataset, Evidence
from pilah.search.storage.array_files import ArrayFiles
from pilah.tracking.stores.entities import LOOKED, STUDY, TRIAL, UID, ModelVersion

if TYPE_CHECKING:
    from pilah.search.storage.studies import Storage
    from pilah.search.study import Study

_FOLDER = STORE / "looks"


@dataclass(frozen=True, eq=False)
class LookedRows:
    """A study's holdout or test rows, as they were at its first look."""

    study: str
    uid: str
    when: str
    labels: Array
    twins: Array
    origins: Array
    winners: Array = field(default_factory=lambda: np.empty(0, str))
    """Each study's winner at that time, as "UID/TRIAL"."""
    folder: str = ""
    """The study's folder within the store, if the rows are a test file's."""

    @classmethod
    def of(cls, study: str, uid: str, when: str, rows: Dataset) -> Self:
        hashes = np.unique(rows.twins), np.unique(origins_of(rows))
        return cls(study, uid, when, _label_keys(rows), *hashes)

    def __str__(self) -> str:
        return f"Other trials were scored on the holdout of {self.study} on {self.when[:10]}"

    def spares(self, uid: str | None, trial: object) -> bool:
        """Whether this trial of the study with this uid had won before the look."""
        return f"{uid}/{trial}" in self.winners

    def among(self, rows: Dataset, from_file: bool = False) -> Array:
        """Which of these rows were looked at. A look tells nothing about another label.

        The rows are a study's holdout, unless they are `from_file`.
        """
        if not np.isin(_label_keys(rows), self.labels).any():
            return np.zeros(len(rows), dtype=bool)
        if from_file and rows.schema.by_row:  # Such rows equal the looked-at ones by chance.
            return seen(rows, self.twins, None, None)
        found = np.isin(rows.twins, self.twins) | np.isin(origins_of(rows), self.origins)
        if self.folder:  # Unlike a holdout's origins, a test file's depend on the columns in use.
            from pilah.search.storage.artifacts import stored_test_rows

            test = stored_test_rows(STORE / self.folder)
            if test is not None and (shared := shared_hashes(rows, test)):
                found |= np.isin(*shared)
        return found


def are_kept(study: Study) -> bool:
    """Whether this project knows of the study's looks, if it has any."""
    return not study.store.looks() or _read(study.definition.uid) is not None


def keep(study: Study, storage: Storage) -> None:
    """Note the rows of a study that has had a look, and the winners that it cannot have chosen."""
    first, definition = study.store.looks()[0], study.definition
    winners = [f"{definition.uid}/{first.winner}"]
    for name in set(storage.names()) - {definition.name}:
        with suppress(InputError):  # A newer pilah may have stored it.
            if (store := storage.find(name)) is not None:
                earlier = (t for t in store.ranked()[:1] if t.finished < _seconds(first.when))
                winners += [f"{store.definition.uid}/{trial.number}" for trial in earlier]
    assert study.held_out is not None
    rows = LookedRows.of(definition.name, definition.uid, first.when, study.held_out)
    if study.test is not None and study.artifacts.path:
        rows = replace(rows, folder=study.artifacts.path.relative_to(STORE).as_posix())
    files = ArrayFiles(_FOLDER, writable=True)
    files.write(definition.uid, **vars(replace(rows, winners=np.array(winners))))


def behind(version: ModelVersion, evidence: Evidence) -> list[LookedRows]:
    """The looks that may have chosen this version.

    A look at its own study's holdout may have, whenever it was registered. One at another study's
    may have only if it was registered afterwards.
    """
    uid, created = version.tags.get(UID), version.created / 1000
    looks = [
        look
        for look in _every()
        if not look.spares(uid, version.tags.get(TRIAL))
        and (look.uid == uid or created >= _seconds(look.when))
    ]
    # The look may have been made on another machine that shares this registry.
    if (when := version.tags.get(LOOKED)) and evidence.holdout is not None:
        looks.append(LookedRows.of(version.tags.get(STUDY, ""), uid or "", when, evidence.holdout))
    return looks


def chosen_after_look(study: Study) -> str | None:
    """A warning if the study's winner was chosen after a look at the rows that judge it."""
    definition, winner, held = study.definition, study.ranked()[0].number, study.held_out
    if held is None:
        return None
    looks = [look for look in _every() if not look.spares(definition.uid, winner)]
    looks += [
        LookedRows.of(definition.name, definition.uid, first.when, held)
        for first in study.store.looks()[:1]
        if first.winner != winner
    ]
    if not (sharing := [look for look in looks if look.among(held).any()]):
        return None
    count = np.any([look.among(held) for look in sharing], axis=0).sum()
    return (
        f"{sharing[0]}, before the winner of {definition.name} was chosen. So its score may be "
        f"flattered, and {count:,} of its {len(held):,} held-out rows do not count in `promote`."
    )


def _every() -> list[LookedRows]:
    """The project's looks, oldest first."""
    found = filter(None, (_read(path.stem) for path in _FOLDER.glob("*.npz")))
    return sorted(found, key=lambda look: look.when)


def _read(uid: str) -> LookedRows | None:
    if (stored := ArrayFiles(_FOLDER, writable=False).read(uid)) is None:
        return None
    arrays = {name: stored[name] for name in ("labels", "twins", "origins", "winners")}
    study, when, folder = (str(stored.get(name, "")) for name in ("study", "when", "folder"))
    return LookedRows(study, uid, when, folder=folder, **arrays)


def _seconds(when: str) -> float:
    return datetime.fromisoformat(when).timestamp()


def _label_keys(rows: Dataset) -> Array:
    return np.array([cells.key(name) for name in rows.schema.labels])
