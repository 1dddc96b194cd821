"""What MLflow shows of the ranking: each run's place in the order, and the one marked winner."""

from collections.abc import Iterable
from dataclasses import replace

from pilah.records import StudyDefinition, Trial
from pilah.tracking.runs.run_data import DOUBT, SHORTFALL, WINNER_MARK, standing_data
from pilah.tracking.stores.entities import BEST, ORDER, RUN_NAME, Run, RunData
from pilah.tracking.stores.store import Store


class Standings:
    """Keeps a study's runs in line with its ranking. The best trial so far is the winner."""

    def __init__(self, store: Store, study: StudyDefinition, trials: Iterable[Trial]) -> None:
        self._store, self._study = store, study
        self._winner = min(filter(_may_win, trials), key=lambda trial: trial.rank, default=None)
        self._marked: dict[str, str] = {}
        """The name without the mark, by the id of the run that has the mark."""

    def mend(self, run: Run, trial: Trial) -> None:
        """Correct a run that an earlier release wrote, or whose trial now ranks otherwise."""
        data, wins = standing_data(self._study, trial), self._wins(trial)
        name = run.tags.get(RUN_NAME, "").removeprefix(WINNER_MARK)
        if run.tags.get(ORDER, data.tags[ORDER]) != data.tags[ORDER]:
            # The trial has left the space or returned to it. An empty tag undoes an earlier one.
            self._store.write(run.id, replace(data, tags={SHORTFALL: "", DOUBT: ""} | data.tags))
        elif BEST not in run.tags or ORDER not in run.tags:
            self._store.write(run.id, data)
        if run.tags.get(BEST) != _spelled(wins):
            # A name that the user gave it in MLflow stays.
            name = data.name if name in ("", trial.name) else name
            self._mark(run.id, name, wins)
        if wins:
            self._marked[run.id] = name

    def add(self, experiment: str, trial: Trial, data: RunData) -> str:
        """Create a trial's run, which takes the mark if it is the best yet. Returns its id."""
        if _may_win(trial) and (self._winner is None or trial.rank < self._winner.rank):
            self._winner = trial
        wins = self._wins(trial)
        while wins and self._marked:
            self._mark(*self._marked.popitem(), wins=False)
        tags = data.tags | {BEST: _spelled(wins)}
        marked = replace(data, name=WINNER_MARK * wins + data.name, tags=tags)
        run_id = self._store.add_run(experiment, marked)
        if wins:
            self._marked[run_id] = data.name
        return run_id

    def _wins(self, trial: Trial) -> bool:
        return self._winner is not None and trial.number == self._winner.number

    def _mark(self, run_id: str, name: str, wins: bool) -> None:
        tags = {BEST: _spelled(wins), RUN_NAME: WINNER_MARK * wins + name}
        self._store.write(run_id, RunData(tags=tags))


def _may_win(trial: Trial) -> bool:
    return trial.state == "complete" and not trial.retired


def _spelled(wins: bool) -> str:
    return "true" if wins else "false"
