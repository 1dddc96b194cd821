"""Studies and their trials in Optuna's storage, which is the truth about them."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

import optuna
from filelock import FileLock, Timeout
from optuna.distributions import BaseDistribution
from optuna.storages import BaseStorage, JournalStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import FrozenTrial, TrialState
from pydantic import TypeAdapter

from pilah.errors import InputError, unknown, without_passwords
from pilah.records import FORMAT_VERSION, STORE, Setting, Study, Trial

STUDIES = STORE / "studies"

_STUDY, _TRIAL = TypeAdapter(Study), TypeAdapter(Trial)
_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}
_JOURNAL = "optuna.log"


class History:
    """One study's trials. Only the holder of the study's lock may write."""

    def __init__(self, storage: BaseStorage, study_id: int, study: Study) -> None:
        self.study = study
        self._storage, self._id = storage, study_id
        self._stored = storage.get_all_trials(study_id, deepcopy=False)
        self._ids = {stored.number: stored._trial_id for stored in self._stored}
        self.trials: dict[int, Trial] = {
            stored.number: _TRIAL.validate_python(stored.user_attrs["trial"])
            for stored in self._stored
            if "trial" in stored.user_attrs
        }
        """The finished ones, by number."""

    def __len__(self) -> int:
        """How many trials were ever begun, which is the next one's number."""
        return len(self._ids)

    @property
    def folder(self) -> Path:
        return STUDIES / self.study.name / self.study.uid[:8]

    def ranked(self) -> list[Trial]:
        return sorted(self.trials.values(), key=lambda trial: trial.rank)

    def recover(self) -> dict[int, dict[str, Setting]]:
        """Close trials whose results were written, and give the settings of those that were not."""
        open_trials = [stored for stored in self._stored if not stored.state.is_finished()]
        for stored in open_trials:
            if stored.number in self.trials:
                self._close(self.trials[stored.number])
        return {
            s.number: s.user_attrs["settings"] for s in open_trials if s.number not in self.trials
        }

    def begin(
        self, params: Mapping[str, Setting], choices: Mapping[str, tuple[BaseDistribution, Setting]]
    ) -> int:
        """Record in one write that a candidate is running, and return its trial's number."""
        return self._create(
            optuna.trial.create_trial(
                state=TrialState.RUNNING,
                params={name: value for name, (_, value) in choices.items()},
                distributions={name: domain for name, (domain, _) in choices.items()},
                user_attrs={"settings": dict(params)},
            )
        )

    def finish(self, trial: Trial) -> None:
        """Record a begun trial's result, or in one write a whole trial with the next number."""
        record = _TRIAL.dump_python(trial, mode="json")
        if trial.number in self._ids:
            self._storage.set_trial_user_attr(self._ids[trial.number], "trial", record)
            self._close(trial)
        else:
            state, attrs = _STATES[trial.state], {"trial": record}
            self._create(
                optuna.trial.create_trial(state=state, value=trial.score, user_attrs=attrs)
            )
        self.trials[trial.number] = trial

    def _create(self, template: FrozenTrial) -> int:
        template.datetime_start = datetime.now()
        number = len(self._ids)
        self._ids[number] = self._storage.create_new_trial(self._id, template)
        return number

    def _close(self, trial: Trial) -> None:
        values = None if trial.score is None else [trial.score]
        self._storage.set_trial_state_values(self._ids[trial.number], _STATES[trial.state], values)


class Archive:
    """Where studies are kept: a database if one is named, or else a journal file for each."""

    def __init__(self, url: str | None) -> None:
        self._url = url or os.environ.get("PILAH_STORAGE") or None
        self._database = None
        if self._url is not None:
            from pilah.search.database import Database

            self._database = Database(self._url)

    def names(self) -> list[str]:
        if self._database is not None:
            studies = self._database.storage.get_all_studies()
            return sorted(study.study_name for study in studies if "study" in study.user_attrs)
        return sorted(journal.parent.name for journal in STUDIES.glob(f"*/{_JOURNAL}"))

    def find(self, name: str) -> History | None:
        name = self._as_stored(name)
        if self._database is None and name not in self.names():
            return None
        storage = self._storage(name)
        try:
            study_id = storage.get_study_id_from_name(name)
        except KeyError:
            return None
        record = storage.get_study_user_attrs(study_id).get("study")
        if record is None:
            return None
        if record["format"] > FORMAT_VERSION:
            raise InputError(f"A newer pilah stored the study {name}. Upgrade pilah to open it.")
        return History(storage, study_id, _STUDY.validate_python(record))

    def open(self, name: str) -> History:
        if (history := self.find(name)) is None:
            raise unknown("study", name, self.names())
        return history

    def create(self, study: Study) -> History:
        storage = self._storage(study.name)
        made = optuna.create_study(
            storage=storage, study_name=study.name, direction="maximize", load_if_exists=True
        )
        if made.get_trials(deepcopy=False):
            raise InputError(f"{study.name} is another program's study. Choose another --name.")
        made.set_user_attr("study", _STUDY.dump_python(study, mode="json"))
        return self.open(study.name)

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Keep other coordinators off the study. The lock dies with this process.

        Optuna's messages are about its own view of the search, so it is quiet meanwhile.
        """
        check_name(name := self._as_stored(name))
        (STUDIES / name).mkdir(parents=True, exist_ok=True)
        which = hashlib.sha256(without_passwords(self._url or "").encode()).hexdigest()[:8]
        with ExitStack() as locks:
            try:
                locks.enter_context(FileLock(STUDIES / name / f"{which}.lock", timeout=0))
                if self._database is not None:
                    locks.enter_context(self._database.locked(name))
            except (Timeout, BlockingIOError):
                raise InputError(
                    f"The study {name} is running in another process. "
                    "Wait for it to end, or choose another --name."
                ) from None
            _drop_torn_line(STUDIES / name / _JOURNAL)
            locks.callback(optuna.logging.set_verbosity, optuna.logging.get_verbosity())
            optuna.logging.set_verbosity(optuna.logging.ERROR)
            yield

    def _as_stored(self, name: str) -> str:
        """Names that differ only in case are one study, as their folders are on most laptops."""
        return next((known for known in self.names() if known.casefold() == name.casefold()), name)

    def _storage(self, name: str) -> BaseStorage:
        if self._database is not None:
            return self._database.storage
        return JournalStorage(JournalFileBackend(str(STUDIES / name / _JOURNAL), _NoLock()))


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w([\w. +-]{0,98}\w)?", name):
        raise InputError(
            f"{name!r} cannot name a study. Use up to 100 letters, digits, spaces and . _ + -, "
            "beginning and ending with a letter or digit."
        )


class _NoLock(optuna.storages.journal._file.BaseJournalFileLock):
    """The study's lock allows one writer already, and Optuna's own would outlive a kill."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass


def _drop_torn_line(journal: Path) -> None:
    """A kill or a full disk can leave half a line, which would spoil the next one written."""
    if journal.exists() and not (content := journal.read_bytes()).endswith(b"\n"):
        os.truncate(journal, content.rfind(b"\n") + 1)
