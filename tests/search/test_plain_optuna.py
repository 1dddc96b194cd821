"""Optuna alone can open a study, and sees pilah's winner and every trial's params."""

from dataclasses import replace
from pathlib import Path

import pytest
from optuna.distributions import FloatDistribution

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
