"""Tracking a search in MLflow without holding it up."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from importlib import import_module
from queue import SimpleQueue
from types import TracebackType

from pilah.errors import InputError, PilahError, StoreRefusedError
from pilah.records import HoldoutResult, StudyDefinition, Trial
from pilah.tracking.runs.sync import RunSync
from pilah.tracking.stores.address import configured_store, opened_store
from pilah.tracking.stores.settings import mlflow_settings
from pilah.tracking.stores.store import collector_paused

_STARTUP_SECONDS = 3.0
_ACCESS_SECONDS = 15.0
_RETRY_SECONDS = 30.0
_FRESH_FAILURE_SECONDS = 2.0
_INTERRUPT_SECONDS = 1.5
_LONGEST_EXPERIMENT = 256


class Tracker:
    """A listener that writes a study to MLflow from a thread of its own.

    It remembers all it is told. After a failure it tries again now and then, and on `flush`,
    which reports it. A refusal, which no retry can mend, is reported by `check_access` too. Once
    MLflow is up it imports the modules in `preload`, which the end of the search will need.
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
        self._conclusion: tuple[HoldoutResult, Mapping[str, bytes]] | None = None
        self._ending: str | None = None
        self._deadline = math.inf
        # Each item wakes the thread. An event asks to be set when all so far is written.
        self._calls: SimpleQueue[threading.Event | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="pilah-tracker", daemon=True)
        self._mirror: RunSync | None = None
        self._written = 0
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
        self._importing.acquire()  # The thread releases it once it has imported MLflow.
        self._thread.start()
        self._calls.put(None)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        interrupted = kind is not None and not issubclass(kind, Exception)
        if interrupted:  # The other half is for closing the parent run.
            self._deadline = time.monotonic() + _INTERRUPT_SECONDS / 2
        self._ending = "KILLED" if interrupted else "FAILED" if kind else "FINISHED"
        self._calls.put(None)
        with self._settings:
            if self._study:
                self._thread.join(_INTERRUPT_SECONDS if interrupted else None)

    def study_opened(self, study: StudyDefinition, trials: tuple[Trial, ...]) -> None:
        self._trials.extend(trials)
        self._study = study
        self._calls.put(None)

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
        return self._mirror is not None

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
        self._calls.put(None)

    def status_changed(self, status: str) -> None:
        """Progress is not tracked."""

    def conclude(self, verdict: HoldoutResult, files: Mapping[str, bytes]) -> None:
        """Record the verdict on the parent's and the winner's runs, and give the winner `files`."""
        self._conclusion = verdict, dict(files)
        self._calls.put(None)

    def backlog_seconds(self) -> float:
        """About how long `flush` would take now."""
        if self._failure:
            return 0.0
        starting = 0.0 if self._mirror else _STARTUP_SECONDS - (time.monotonic() - self._began)
        return max(starting, 0.1) + (len(self._trials) - self._written) * self._seconds_each

    def flush(self) -> None:
        """Wait until MLflow holds everything, or raise PilahError."""
        done = threading.Event()
        self._calls.put(done)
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

    def _serve(self) -> None:
        with mlflow_settings():
            _import_all(("mlflow",))
        self._importing.release()
        ending = preloader = None
        while not ending:
            waiting = self._calls.get()
            ending = self._ending
            pause = _FRESH_FAILURE_SECONDS if waiting else _RETRY_SECONDS
            if not self._failure or (not ending and time.monotonic() - self._failed_at > pause):
                try:
                    with self._store.guarded():
                        self._catch_up(ending)
                    self._failure = None
                except Exception as error:
                    self._mirror, self._failure, self._failed_at = None, error, time.monotonic()
                    self._answered.set()
            if waiting:
                waiting.set()
            if self._preload and self._searching and self._mirror and not ending:
                preloader = preloader or _started(self._import_preload)

    def _import_preload(self) -> None:
        with self._importing:
            modules, self._preload = self._preload, ()
            _import_all(modules)

    def _catch_up(self, ending: str | None) -> None:
        if not self._study:
            if not ending:
                self._store.client  # noqa: B018  (imports MLflow and opens the store)
            return
        # Read first, so that its trial is among those written below.
        conclusion = self._conclusion
        if not self._mirror:
            if self._ending == "KILLED":  # There would be no time to close a run opened now.
                return
            mirror = RunSync(self._store, self._study, self._experiment, self._tags)
            mirror.reconcile(list(self._trials))
            self._mirror, self._written = mirror, 0
            self._answered.set()
        while self._written < len(self._trials) and time.monotonic() < self._deadline:
            start = time.monotonic()
            self._mirror.add(self._trials[self._written])
            self._written += 1
            self._seconds_each += (time.monotonic() - start - self._seconds_each) / 5
        if conclusion:
            self._mirror.conclude(*conclusion, self._trials)
            if self._conclusion is conclusion:
                self._conclusion = None
        if ending:
            self._mirror.close(ending, self._trials)


def _started(job: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=job, daemon=True)
    thread.start()
    return thread


def _import_all(modules: Sequence[str]) -> None:
    # Whatever goes wrong here will go wrong again, and be reported, where the module is used.
    with suppress(Exception), collector_paused():
        for module in modules:
            import_module(module)


def run_ids(study: StudyDefinition) -> dict[int, str]:
    """Each trial's run, by trial number. A trial that has not reached MLflow is left out."""
    with opened_store() as store:
        runs = store.runs(study.uid) if store.exists() else []
    return {run.trial: run.id for run in runs if run.trial is not None}


def restore_runs(
    study: StudyDefinition,
    trials: Sequence[Trial],
    verdict: HoldoutResult | None,
    needed: int | None = None,
) -> None:
    """Give a study its parent run and the run of the trial `needed`, if MLflow has lost either.

    Runs that were deleted in MLflow's pages are brought back. If they are gone for good, every
    trial without a run is written again. No run is removed, for the study may be running.
    """
    with opened_store() as store:

        def present() -> set[int | None]:
            return {run.trial for run in store.runs(study.uid)} if store.exists() else set()

        if not {None, needed} <= present():
            store.undelete(study.uid, needed)
        if not {None, needed} <= (found := present()):
            mirror = RunSync(store, study, study.data, {})
            for trial in trials:
                if trial.number not in found:
                    mirror.add(trial)
            if verdict is not None:
                mirror.conclude(verdict, {}, trials)
            mirror.close("FINISHED", trials)


def log_report(study: StudyDefinition, html: str) -> None:
    """Attach the report to the study's parent run."""
    with opened_store() as store:
        runs = store.runs(study.uid) if store.exists() else []
        if store.exists() and all(run.trial is not None for run in runs):
            store.undelete(study.uid, None)
            runs = store.runs(study.uid)
        parent = next((run for run in runs if run.trial is None), None)
        if parent is None:
            raise PilahError(
                f"MLflow's store at {store} has no run for the study {study.name}. "
                "Run the study's command again to write it."
            )
        store.attach(parent.id, {"report.html": html.encode()})
