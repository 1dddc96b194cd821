"""Optuna's journal file, which is where a study is kept unless a database is named."""

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from optuna.distributions import distribution_to_json
from optuna.storages import JournalStorage
from optuna.storages.journal import BaseJournalBackend, JournalFileBackend, JournalFileOpenLock
from optuna.trial import FrozenTrial

_CREATE_TRIAL = 4
"""The journal's code for that operation. A trial's id is the count of those before its own."""


def opened(journal: Path) -> JournalStorage:
    return JournalStorage(_Backend(journal))


def draft_of(journal: Path) -> Path:
    """Where `amend` writes the next journal. Only a kill leaves that file behind."""
    return journal.with_suffix(".partial")


def amend(journal: Path, trials: Mapping[int, FrozenTrial]) -> JournalStorage:
    """Give the trials with these ids other params and constraints, and open the journal again.

    Optuna ignores changes to a finished trial, so the line that created it is rewritten. The file
    is replaced whole or not at all. If only a constraint changes, every line keeps its place, and
    even plain Optuna can go on reading it.
    """
    lines = journal.read_bytes().splitlines(keepends=True)
    logs = ((place, json.loads(line)) for place, line in enumerate(lines))
    created = ((place, log) for place, log in logs if log["op_code"] == _CREATE_TRIAL)
    for trial_id, (place, log) in enumerate(created):
        if trial := trials.get(trial_id):
            domains = trial.distributions
            log["distributions"] = {name: distribution_to_json(d) for name, d in domains.items()}
            log["params"] = {n: domains[n].to_internal_repr(v) for n, v in trial.params.items()}
            log["system_attrs"] = trial.system_attrs
            lines[place] = json.dumps(log, separators=(",", ":")).encode() + b"\n"
    draft = draft_of(journal)
    # The disk may have no room for a copy, and Windows refuses while another program has the file
    # open. pilah itself needs none of these changes, so they can wait for the next search.
    with suppress(OSError):
        try:
            with draft.open("wb") as file:
                with suppress(OSError):  # Some file systems have no permissions.
                    shutil.copymode(journal, draft)
                file.writelines(lines)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(journal)
        finally:
            draft.unlink(missing_ok=True)
    return opened(journal)


def drop_torn_line(journal: Path) -> None:
    """A kill or a full disk can leave half a line, which would spoil the next one written."""
    if journal.exists() and not (content := journal.read_bytes()).endswith(b"\n"):
        os.truncate(journal, content.rfind(b"\n") + 1)


class _Backend(BaseJournalBackend):
    """Optuna's file backend, which finds its place again if another process amends the journal."""

    def __init__(self, journal: Path) -> None:
        self._journal = journal
        self._open()

    def read_logs(self, log_number_from: int) -> Iterable[dict[str, Any]]:
        if self._journal.stat().st_ino != self._inode:
            self._open()
        return self._file.read_logs(log_number_from)

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        self._file.append_logs(logs)

    def _open(self) -> None:
        """A new backend counts lines from the top, whereas a used one remembers their offsets."""
        self._file = JournalFileBackend(str(self._journal), _NoLock(str(self._journal)))
        self._inode = self._journal.stat().st_ino


class _NoLock(JournalFileOpenLock):
    """The study's lock allows one writer already, and Optuna's own would outlive a kill."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass
