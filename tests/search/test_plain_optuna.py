"""Optuna alone can open a study, and sees pilah's winner and every trial's params."""

import errno
import os
from dataclasses import replace
from pathlib import Path

import pytest
from optuna.distributions import FloatDistribution

from pilah.records import Look
from pilah.search.storage import journal
from pilah.search.storage.studies import Storage
from tests.studies import children, in_optuna, searched
from tests.tracking.made import a_study, a_trial


@pytest.mark.parametrize("url", [None, "sqlite:///optuna.db"], ids=["journal", "database"])
def test_the_best_trial_is_the_winner_through_floors_ties_and_edits(url):
    storage = Storage(url)
    with storage.locked("clinic"):
        store = storage.create(a_study())

    def best_after(*added):
        for score, changes in added:
            params = {"classifier": f"kind {len(store)}", "C": 0.5}
            store.finish(a_trial(len(store), score, params=params, **changes))
        store.align_with_ranking()
        return in_optuna("clinic", url).best_trial.number

    assert best_after((0.8, {"shortfall": "misses"}), (0.9, {"shortfall": "misses"})) == 1
    assert best_after((0.7, {"narrow": True}), (None, {"state": "pruned"})) == 2
    assert best_after((0.6, {}), (0.6, {})) == 4
    assert best_after((0.6, {"metrics": {"f1_macro": 0.1}})) == 6
    store = storage.redefine(replace(store.definition, retired=(4, 5, 6)))
    assert best_after() == 2
    plain = in_optuna("clinic", url)
    assert plain.best_params == {"classifier": "kind 2", "C": 0.5}
    assert [trial.value for trial in plain.trials] == [0.8, 0.9, 0.7, None, 0.6, 0.6, 0.6]


def test_a_continued_study_has_params_for_listed_drawn_and_combined_trials():
    space = {
        "classifier": {"softmax": {"C": {"low": 0.01, "high": 9.0}}},
        "ensembles": [{"head": "temperature", "thresholds": "prior"}],
    }
    for trials in (4, 7):
        study = searched(children(120), space=space, trials=trials, folds=2, name="s")
    plain = in_optuna("s")
    assert any(trial.members for trial in study.trials.values())
    assert [t.params for t in plain.trials] == [study.trials[n].params for n in range(7)]
    assert plain.best_params == study.ranked()[0].params
    assert plain.trials[0].distributions["softmax.C"] == FloatDistribution(0.01, 9.0)


def test_a_reader_that_has_the_journal_open_goes_on_after_the_winner_changes():
    with Storage(None).locked("clinic"):
        store = Storage(None).create(a_study())
    store.finish(a_trial(0, 0.9, shortfall="misses"))
    reader = in_optuna("clinic")
    store.finish(a_trial(1, 0.5))
    store.align_with_ranking()
    store.finish(a_trial(2, 0.25))
    assert [trial.value for trial in reader.trials] == [0.9, 0.5, 0.25]
    assert not list(Path("mlruns").rglob("*.partial"))


def outranked_study():
    """A store whose first trial must be marked, and its journal."""
    with Storage(None).locked("clinic"):
        store = Storage(None).create(a_study())
    store.finish(a_trial(0, 0.9, shortfall="misses"))
    store.finish(a_trial(1, 0.5))
    return store, Path("mlruns/studies/clinic/optuna.log")


def test_a_disk_with_no_room_for_a_second_journal_stops_nothing(monkeypatch):
    def fill_up(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    store, log = outranked_study()
    log.chmod(0o600)
    before, mode = log.read_bytes(), log.stat().st_mode
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        store.align_with_ranking()
    assert (log.read_bytes(), journal.draft_of(log).exists()) == (before, False)
    store.align_with_ranking()
    assert (in_optuna("clinic").best_trial.number, log.stat().st_mode) == (1, mode)


def test_another_command_goes_on_reading_when_old_trials_gain_their_params():
    store, _ = outranked_study()
    reader = Storage(None).open("clinic")
    store.trials[0] = replace(store.trials[0], params={f"setting {n}": n for n in range(30)})
    store.align_with_ranking()
    store.add_look(look := Look("2026-01-01", (0,), 1))
    assert reader.looks() == (look,)


def test_deleting_a_study_removes_the_draft_that_a_kill_left():
    store, log = outranked_study()
    journal.draft_of(log).write_bytes(log.read_bytes()[:99])
    assert Storage(None).delete(store.definition)[1] == []
