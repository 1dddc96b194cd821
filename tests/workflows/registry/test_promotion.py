import json

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score, recall_score
from sklearn.tree import DecisionTreeClassifier
from typer.testing import CliRunner

import pilah
from pilah import rollback
from pilah.cli.registry import commands
from pilah.errors import InputError
from pilah.options import Data
from pilah.tracking.registry import champions
from pilah.workflows.registry.promotion import promote
from tests.tracking.made import a_store, a_version, patients

ROWS = patients(600)
WEAK = {"uses": ["noise"]}
MEMORISER = {"uses": ["noise"], "learner": DecisionTreeClassifier(random_state=0)}


@pytest.fixture(autouse=True)
def store():
    return a_store()


def a_champion(frame=ROWS, **how):
    made = a_version("m", frame, **how)
    promote("m", force=True)
    return made


def holdout_f1(made):
    evidence = made.evidence
    return f1_score(evidence.holdout.targets, evidence.predictions.predicted, average="macro")


def test_a_first_champion_beats_guessing_and_its_namesakes_are_pointed_out(store):
    a_version("older", ROWS)
    made = a_version("m", ROWS)
    truth = made.evidence.holdout.targets[:, 0]
    result = promote("m")
    assert (result.decision, result.rows, result.champion) == ("promoted", len(truth), None)
    guessing = f1_score(truth, np.zeros_like(truth), average="macro")
    assert result.gain.score == pytest.approx(holdout_f1(made) - guessing)
    assert result.classes["yes"].rows == truth.sum()
    assert "--model older" in result.notes[0]
    assert store.aliases("m")["champion"] == 1
    assert promote("m").reason == "It is the champion already."


def test_a_first_champion_that_knows_nothing_is_refused_whatever_the_min_gain(store):
    a_version("m", ROWS, metric="accuracy", **WEAK)
    assert promote("m", min_gain=-1).decision == "inconclusive"
    assert "champion" not in store.aliases("m")


def test_a_champion_is_judged_by_predictions_made_before_it_saw_its_holdout():
    champion, challenger = a_champion(**MEMORISER), a_version("m", ROWS)
    assert (champion.model.predict(ROWS) == ROWS["label"]).mean() > 0.99
    result = promote("m")
    assert result.decision == "promoted"
    assert (result.score, result.against) == pytest.approx(
        (holdout_f1(challenger), holdout_f1(champion))
    )


def test_on_a_grown_file_rows_that_the_champion_learnt_are_left_out():
    old = ROWS[:300]
    champion = a_champion(old, holdout=0.1, **MEMORISER)
    holdout = a_version("m", ROWS).evidence.holdout
    learnt = set(old["x"]) - set(champion.evidence.holdout.features["x"])
    result = promote("m")
    assert result.left_out == holdout.features["x"].isin(learnt).sum() > 0
    assert (result.decision, result.rows) == ("promoted", len(holdout) - result.left_out)


def test_a_file_counts_only_for_rows_that_neither_version_saw():
    champion, challenger = a_champion(ROWS[:300], **WEAK), a_version("m", ROWS[200:])
    assert "--on FILE" in promote("m", on=ROWS).reason
    new = patients(200, seed=1)
    result = promote("m", on=pd.concat([ROWS, new]))
    assert (result.decision, result.rows, result.left_out) == ("promoted", 200, 600)
    assert [result.score, result.against] == pytest.approx(
        [
            f1_score(new["label"], m.model.predict(new), average="macro")
            for m in (challenger, champion)
        ]
    )


def test_new_rows_of_a_group_that_was_seen_are_no_evidence():
    a_version("m", ROWS.assign(child=np.arange(600) // 3), group="child")
    new = patients(100, seed=1).assign(child=np.arange(170, 270))
    assert promote("m", on=new, dry_run=True).rows == 70
    assert "no column 'child'" in promote("m", on=new.drop(columns="child")).reason


def test_a_worse_challenger_exits_with_3_and_only_force_moves_the_alias(store):
    a_champion()
    a_version("m", ROWS, **MEMORISER)

    def run(*flags):
        ran = CliRunner().invoke(commands, ["promote", "m", "--json", *flags])
        return ran.exit_code, json.loads(ran.stdout)["decision"], store.aliases("m")["champion"]

    assert run() == (3, "worse", 1)
    assert run("--force", "--dry-run") == (0, "promoted", 1)
    assert run("--force") == (0, "promoted", 2)
    history = pilah.versions("m")[1].history
    assert [(d["decision"], d["forced"]) for d in history] == [("worse", False), ("promoted", True)]
    assert "promoted (forced)" in CliRunner().invoke(commands, ["models"]).stdout


def test_an_equal_challenger_passes_only_if_no_worse_is_enough():
    a_champion()
    a_version("m", ROWS)
    assert promote("m").decision == "inconclusive"
    assert promote("m", min_gain=-0.1).decision == "promoted"


def test_the_studys_floors_and_further_ones_are_kept():
    evidence = a_version("m", ROWS, require=("recall:yes>=0.99",)).evidence
    result = promote("m", require="accuracy>=0.5")
    recall = recall_score(evidence.holdout.targets, evidence.predictions.predicted)
    assert result.decision == "below_floor"
    assert [check.met for check in result.floors] == [False, True]
    assert result.floors[0].score == pytest.approx(recall)


@pytest.mark.parametrize(
    "guesser",
    [DummyClassifier(strategy="constant", constant=1), DummyClassifier(strategy="stratified")],
)
def test_recall_that_comes_from_guessing_never_passes(guesser):
    guesser.set_params(random_state=0)
    a_version("m", ROWS, learner=guesser, metric="recall:yes")
    result = promote("m")
    assert result.gain.low > 0
    assert result.decision == "inconclusive"


def test_a_good_model_for_the_recall_of_the_largest_class_can_be_the_first_champion():
    a_version("m", ROWS, metric="recall:no")
    assert promote("m").decision == "promoted"


def test_without_a_holdout_it_says_what_to_supply():
    a_version("m", ROWS, holdout=0)
    result = promote("m")
    assert (result.decision, "--on FILE" in result.reason) == ("inconclusive", True)
    assert promote("m", on=patients(100, seed=1)).decision == "promoted"


def test_classes_are_matched_by_name_across_merges_and_additions():
    finer = ROWS.assign(label=ROWS["label"].mask(ROWS["x"] > 1.2, "Acute"))
    champion = a_champion(finer)
    a_version("m", finer, data=Data(label=("label",), merge=("yes=yes,Acute",)), **WEAK)
    new = patients(200, seed=1)
    merged = np.where(champion.model.predict(new) == "no", "no", "yes")
    result = promote("m", on=new, force=True)
    assert result.against == pytest.approx(f1_score(new["label"], merged, average="macro"))
    # The merged champion cannot answer the finer question, so beating it there proves nothing.
    assert "another --model name" in promote("m/1").reason


def test_several_labels_are_matched_by_name():
    rows = ROWS.assign(high=(ROWS["label"] == "yes") * 1, loud=(ROWS["noise"] > 1) * 1)
    how = {"uses": ["x", "noise"], "frame": rows}
    options = {"ignore": ("label",), "keep": ("noise",)}
    a_champion(data=Data(label=("high", "loud"), **options), **how)
    a_version("m", data=Data(label=("loud", "high"), **options), **how)
    result = promote("m")
    assert result.score == result.against
    assert all(count.challenger == count.against > 0 for count in result.classes.values())


def test_a_challenger_may_drop_a_column_but_not_need_a_new_one():
    a_champion(ROWS[:300], **WEAK)
    a_version("m", ROWS[300:].drop(columns="noise"))
    assert promote("m").decision == "promoted"
    refused = promote("m", version=1)
    assert (refused.decision, "take: noise" in refused.reason) == ("inconclusive", True)


def test_in_a_table_of_few_distinct_rows_a_new_file_is_new_and_the_old_one_is_not():
    def survey(rows, seed):
        found = patients(rows, seed)
        return found.assign(kind=np.where(found["x"] > 0.3, "a", "b"))[["kind", "label"]]

    assert a_version("m", survey(400, 0), uses=["kind"]).model.schema.by_row
    assert promote("m", on=survey(400, 0)).rows == 0
    result = promote("m", on=survey(100, 1))
    assert (result.decision, result.rows) == ("promoted", 100)


def test_a_promotion_that_another_overtakes_is_judged_against_the_new_champion(store, monkeypatch):
    a_champion(**WEAK)
    a_version("m", ROWS)
    a_version("m", ROWS)
    set_champion = champions.set_champion

    def overtaken(*arguments):
        monkeypatch.setattr(champions, "set_champion", set_champion)
        assert promote("m/2").decision == "promoted"
        return set_champion(*arguments)

    monkeypatch.setattr(champions, "set_champion", overtaken)
    result = promote("m/3")
    assert (result.decision, result.champion) == ("inconclusive", 2)
    assert store.aliases("m")["champion"] == 2


@pytest.mark.parametrize(("writes", "champion"), [(0, 1), (1, 2)])
def test_a_kill_in_a_promotion_leaves_the_history_true(store, monkeypatch, writes, champion):
    a_champion(**WEAK)
    a_version("m", ROWS)
    move = type(store).set_alias

    def killed(*arguments):
        for _ in range(writes):
            move(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(store), "set_alias", killed)
        promote("m")
    assert (store.aliases("m")["champion"], len(pilah.versions("m")[1].history)) == (
        champion,
        writes,
    )
    assert promote("m").decision == "promoted"
    assert rollback("m").version == 1
    assert len(pilah.versions("m")[1].history) == 1


def test_rollbacks_retrace_every_promotion_and_then_stop():
    a_champion()
    a_champion()
    promote("m/1", force=True)
    assert [rollback("m").version for _ in range(2)] == [2, 1]
    with pytest.raises(InputError, match="no earlier champion"):
        rollback("m")
