"""Tracking a search in MLflow without holding it up."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from importlib import import_module
from queue import SimpleQueue
from types import TracebackType

from pilah.errors import InputError, PilahError, StoreRefusedError
from pilah.records import HoldoutResult, StudyDefinition, Trial
from pilah.tracking.runs.sync import RunSync
from pilah.tracking.stores.address import configured_store
from pilah.tracking.stores.settings import mlflow_settings
from pilah.tracking.stores.store import collector_paused

_STARTUP_SECONDS = 3.0
_ACCESS_SECONDS = 15.0
_RETRY_SECONDS = 30.0
_FRESH_FAILURE_SECONDS = 2.0
_INTERRUPT_SECONDS = 1.5
_LONGEST_EXPERIMENT = 256


class Tracker:
    """A listener that writes a study's trials to MLflow from a background thread.

    Use it as a context manager around the search. A failure to write does not stop the search: the
    trials are kept, the write is retried now and then, and `flush` raises if it still fails. After
    the first trial it imports the modules in `preload`, so that the end of the search need not wait
    for them.
    """

    def __init__(
        self, experiment: str, tags: Mapping[str, str], preload: Sequence[str] = ()
    ) -> None:
        if not experiment.strip() or len(experiment) > _LONGEST_EXPERIMENT:
            raise InputError(f"Give --experiment a name of 1 to {_LONGEST_EXPERIMENT} characters.")
        self._experiment, self._tags = experiment, dict(tags)
        self._preload, self._searching = preload, False
        self._store = configured_store()
        self._study: StudyDefinition | None = None
        self._trials: list[Trial] = []
        self._result: tuple[HoldoutResult, Mapping[str, bytes]] | None = None
        self._end_status: str | None = None
        self._deadline = math.inf
        # Each item wakes the thread. An event asks to be set when all so far is written.
        self._wakeups: SimpleQueue[threading.Event | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="pilah-tracker", daemon=True)
        self._sync: RunSync | None = None
        self._written = self._in_view = 0
        self._seconds_each = 0.005
        self._began = time.monotonic()
        self._failure: Exception | None = None
        self._failed_at = 0.0
        self._answered = threading.Event()
        self._settings = ExitStack()
        self._importing = threading.Lock()

    def __enter__(self) -> Tracker:
        # MLflow imports these too, and two threads that import one package can each be handed
        # half of it. The search needs them anyway.
        for module in ("pandas", "scipy.sparse"):
            import_module(module)
        self._began = time.monotonic()
        # Held throughout, so that the thread never changes the environment under the search.
        self._settings.enter_context(mlflow_settings())
        self._importing.acquire()  # The thread releases it once it has imported what it needs.
        self._thread.start()
        self._wakeups.put(None)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        interrupted = kind is not None and not issubclass(kind, Exception)
        if interrupted:  # Write trials for half of the time allowed, then close the parent run.
            self._deadline = time.monotonic() + _INTERRUPT_SECONDS / 2
        self._end_status = "KILLED" if interrupted else "FAILED" if kind else "FINISHED"
        self._wakeups.put(None)
        with self._settings:
            if self._study:
                self._thread.join(_INTERRUPT_SECONDS if interrupted else None)

    def study_opened(self, study: StudyDefinition, trials: tuple[Trial, ...]) -> None:
        self._trials.extend(trials)
        self._study = study
        self._wakeups.put(None)

    def check_access(self) -> bool:
        """Raise StoreRefusedError if the store will not take the study. Call it once that is open.

        pilah's own store is not waited for. Returns whether another store has taken the study.
        """
        with self._store.guarded():
            if not self._store.may_refuse():
                return False
        deadline = time.monotonic() + _ACCESS_SECONDS
        while time.monotonic() < deadline and not self._answered.wait(0.1):
            pass
        if isinstance(self._failure, StoreRefusedError):
            raise self._failure
        return self._sync is not None

    def finish_importing(self) -> None:
        """Wait for the imports under way in the background, and preload nothing more.

        Call it before importing a large library: two threads that both do so can deadlock.
        """
        self._preload = ()
        while not self._importing.acquire(timeout=0.1):
            pass
        self._importing.release()

    def trial_finished(self, trial: Trial) -> None:
        self._trials.append(trial)
        self._searching = True
        self._wakeups.put(None)

    def status_changed(self, status: str) -> None:
        """Progress is not tracked."""

    def conclude(self, result: HoldoutResult, files: Mapping[str, bytes]) -> None:
        """Log the winner's holdout result on its run and the parent's, and attach `files`."""
        self._result = result, dict(files)
        self._wakeups.put(None)

    def backlog_seconds(self) -> float:
        """About how long `flush` would take now."""
        if self._failure:
            return 0.0
        starting = 0.0 if self._sync else _STARTUP_SECONDS - (time.monotonic() - self._began)
        return max(starting, 0.1) + (len(self._trials) - self._written) * self._seconds_each

    def flush(self) -> None:
        """Wait until MLflow holds everything, or raise PilahError."""
        done = threading.Event()
        self._wakeups.put(done)
        # Waking now and then lets Ctrl-C through on Windows.
        while self._thread.is_alive() and not done.wait(0.1):
            pass
        if isinstance(self._failure, StoreRefusedError):
            raise StoreRefusedError(f"{self._failure} No finished trial is lost.")
        if self._failure:
            raise PilahError(
                f"{self._failure} No finished trial is lost: run the same command again, and the "
                "results reach MLflow when the study continues."
            )

    def _run(self) -> None:
        with mlflow_settings(), suppress(Exception):  # Opening the store will report any fault.
            _import_all(("mlflow",) if self._store.needs_client() else ())
        self._importing.release()
        end_status = None
        preloader = threading.Thread(target=self._import_preload, daemon=True)
        while not end_status:
            flushed = self._wakeups.get()
            end_status = self._end_status
            pause = _FRESH_FAILURE_SECONDS if flushed else _RETRY_SECONDS
            if not self._failure or (not end_status and time.monotonic() - self._failed_at > pause):
                try:
                    with self._store.guarded():
                        self._write_backlog(end_status)
                    self._failure = None
                except Exception as error:
                    self._sync, self._failure, self._failed_at = None, error, time.monotonic()
                    self._answered.set()
            if flushed:
                flushed.set()
            if self._searching and self._sync and not end_status and preloader.ident is None:
                preloader.start()

    def _import_preload(self) -> None:
        with self._importing:
            modules, self._preload = self._preload, ()
            _import_all(modules)

    def _write_backlog(self, end_status: str | None) -> None:
        if not self._study:
            if not end_status:
                self._store.open()
            return
        # Read before the loop, so that the winner's run exists by the time that it is needed.
        result = self._result
        if not self._sync:
            if self._end_status == "KILLED":  # There would be no time to close a run opened now.
                return
            trials = list(self._trials)
            sync = RunSync(self._store, self._study, self._experiment, self._tags, trials)
            sync.reconcile(trials)
            self._sync, self._written = sync, 0
            self._answered.set()
        while self._written < len(self._trials) and time.monotonic() < self._deadline:
            start = time.monotonic()
            self._sync.add(self._trials[self._written])
            self._written += 1
            self._seconds_each += (time.monotonic() - start - self._seconds_each) / 5
        if self._written > 2 * self._in_view:  # So that a running study has its columns too.
            self._in_view = self._written
            self._sync.save_view(self._trials[: self._written])
        if result:
            self._sync.conclude(*result, self._trials)
            if self._result is result:
                self._result = None
        if end_status:
            self._sync.close(end_status, self._trials)


def _import_all(modules: Sequence[str]) -> None:
    # Whatever goes wrong here will go wrong again, and be reported, where the module is used.
    with suppress(Exception), collector_paused():
        for module in modules:
            import_module(module)
