import contextlib
import shutil
import sqlite3

import pandas as pd
import pytest

import pilah
from tests.tracking.made import patients
from tests.workflows.quick import quick_search

ROWS, NEW = patients(400), patients(200, seed=1)
REFUSED = "those rows cannot judge it. Give --on FILE"


def search(name, strengths=(0.1, 1), rows=ROWS, **options):
    space = {"defaults": {"sampler": "grid"}, "classifier": {"logistic": {"C": [*strengths]}}}
    options = {"label": "label", "model": name, "folds": 2} | options
    return quick_search(rows, name=name, space=space, **options)


def judged(model, **options):
    return pilah.promote(model, dry_run=True, **options)


@pytest.fixture(scope="module")
def looked(tmp_path_factory):
    """A look at the study `s`, whose versions 1 and 2 are the winner and the other trial."""
    with contextlib.chdir(path := tmp_path_factory.mktemp("looked")):
        other = search("s").trials[1].number
        pilah.register("s", other)
        search("earlier", [10], register=False)
        assert judged("s").decision == "promoted"
        pilah.compare("s", on_holdout=True)
    return path, other


@pytest.fixture
def other(looked, project):
    shutil.copytree(looked[0], project, dirs_exist_ok=True)
    return looked[1]


def test_only_the_winner_is_still_promoted_on_the_holdout_even_once_the_study_is_gone(other):
    pilah.register("s", other, model="later")
    assert pilah.studies()[0].looks[0].trials == (0, 1)
    for _ in range(2):
        assert judged("s/1").decision == "promoted"
        for version in ("s/2", "later"):
            assert judged(version).decision == "inconclusive"
            assert REFUSED in judged(version).reason
            assert judged(version, on=NEW).decision == "promoted"
        with contextlib.suppress(pilah.InputError):
            pilah.delete("s")
    forced = pilah.promote("s/2", force=True)
    assert (forced.decision, forced.forced, REFUSED in forced.reason) == ("promoted", True, True)


def test_a_machine_that_shares_only_the_registry_knows_of_the_look(other):
    pilah.register("s", other, model="later")
    with contextlib.closing(sqlite3.connect("mlruns/mlflow.db")) as database:
        tags = database.execute("SELECT value FROM tags WHERE key = 'pilah.holdout_looked'")
        assert tags.fetchall() == [(pilah.studies()[0].looks[0].when,)]
    shutil.rmtree("mlruns/looks")
    assert [judged(v).decision for v in ("s/1", "s/2", "later")] == [
        "promoted",
        *["inconclusive"] * 2,
    ]


def test_a_winner_chosen_after_the_look_needs_new_rows_and_an_earlier_one_does_not(other):
    assert "before the winner of s was chosen" in search("s", [5]).remark
    assert "before the winner of again was chosen" in search("again", ignore="noise").remark
    page = pilah.report("again").path.read_text("utf-8")
    assert "Trials of another study had been" in page and "took no part" not in page
    pilah.compare("s", on_holdout=True)
    pilah.register("earlier")
    assert [REFUSED in judged(model).reason for model in ("s", "again")] == [True, True]
    assert [judged(model).decision for model in ("s/1", "earlier")] == ["promoted", "promoted"]


def test_rows_that_nobody_looked_at_and_other_labels_still_count(other):
    held = search("grown", [1], pd.concat([ROWS, NEW])).verdict.rows
    result = judged("grown")
    assert (result.decision, result.rows + result.looked_at) == ("promoted", held)
    assert result.looked_at == pytest.approx(80, abs=10)
    search("another", [1], ROWS.rename(columns={"label": "ill"}), label="ill")
    assert judged("another").decision == "promoted"


def test_a_test_file_that_was_looked_at_is_not_new_when_given_with_on():
    trials = search("s", test=NEW).trials
    pilah.compare("s", on_holdout=True)
    pilah.register("s", trials[1].number)
    assert REFUSED in judged("s", on=NEW).reason
    assert judged("s/1", on=NEW).decision == "promoted"
    search("fewer", [1], test=NEW, ignore="noise")
    assert [REFUSED in judged("fewer", on=on).reason for on in (None, NEW)] == [True, True]
    assert judged("fewer", on=patients(200, seed=2)).rows == 200


def test_a_trial_picked_from_several_registered_ones_is_still_judged_but_with_a_warning():
    _, second, third = search("s", [0.001, 0.01, 10]).trials
    pilah.register("s", second.number)
    assert judged("s").notes == ()
    pilah.register("s", third.number)
    assert "3 trials of s are registered" in judged("s/2").notes[0]
    assert judged("s/2").rows == judged("s/1").rows == 80
    assert judged("s/1").notes == judged("s/2", on=NEW).notes == ()
