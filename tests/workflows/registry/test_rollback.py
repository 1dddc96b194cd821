"""Promotion and rollback stay right whatever is done to a model in MLflow's pages."""

import json

import pytest

import pilah
from pilah import promote, rollback
from pilah.errors import InputError
from pilah.tracking.stores.address import configured_store
from tests.tracking.made import a_store, a_version, patients

ROWS = patients(300)


@pytest.fixture
def client():
    """A model `m` of four versions, of which none has been promoted."""
    client = a_store().client
    a_version("m", ROWS, require=("accuracy>=0.99",))
    first = client.get_model_version("m", "1")
    for _ in range(3):
        client.create_model_version("m", first.source, first.run_id, first.tags)
    return client


def promote_in_turn(*numbers, name="m"):
    for number in numbers:
        promote(name, version=number, force=True)


def all_rollbacks(name="m"):
    restored = []
    with pytest.raises(InputError, match="no earlier champion"):
        for _ in range(9):
            restored.append(rollback(name).version)
    return restored


def decisions(name="m"):
    found = sorted((d for v in pilah.versions(name) for d in v.history), key=lambda d: d["when"])
    return [(d["decision"], d["version"], d["champion"]) for d in found]


def test_a_champion_set_by_hand_is_rolled_back_to_the_one_that_it_replaced(client):
    promote_in_turn(1, 2, 3)
    assert all_rollbacks() == [2, 1]
    client.set_registered_model_alias("m", "champion", "3")
    assert decisions()[-1] == ("set_in_mlflow", 3, 1)
    assert all_rollbacks() == [1]
    assert decisions()[-2:] == [("set_in_mlflow", 3, 1), ("rolled_back", 1, 3)]


def test_a_champion_that_was_never_promoted_takes_its_place_among_the_champions(client):
    promote_in_turn(1)
    client.set_registered_model_alias("m", "champion", "4")
    promote_in_turn(2)
    assert all_rollbacks() == [4, 1]


def test_a_move_that_a_refused_promotion_saw_outlasts_the_next_move(client):
    promote_in_turn(1)
    client.set_registered_model_alias("m", "champion", "2")
    assert promote("m/4").decision != "promoted"
    client.set_registered_model_alias("m", "champion", "3")
    assert all_rollbacks() == [2, 1]


def test_a_deleted_champion_gives_way_to_the_last_one_that_exists(client):
    promote_in_turn(1, 2, 3, 4)
    rollback("m")
    for number in ("2", "3"):
        client.delete_model_version("m", number)
    with pytest.raises(InputError, match=r"deleted in MLflow.*rollback m` to restore version 1"):
        pilah.load_model("m")
    assert all_rollbacks() == [1]


def test_a_deleted_alias_is_restored_and_a_promotion_meanwhile_says_so(client):
    promote_in_turn(1, 2)
    client.delete_registered_model_alias("m", "champion")
    assert "former champion, m/2" in promote("m/3", dry_run=True).notes[0]
    assert all_rollbacks() == [2, 1]
    client.delete_registered_model_alias("m", "challenger")
    with pytest.raises(InputError, match="Name a version, such as m/4"):
        promote("m")


def test_a_renamed_model_keeps_its_history(client):
    promote_in_turn(1, 2)
    client.rename_registered_model("m", 'new "m"')
    assert all_rollbacks('new "m"') == [1]
    assert {d["model"] for v in pilah.versions() for d in v.history} == {'new "m"'}


@pytest.mark.parametrize("text", [None, "oops", "[1]", '{"line": 3}'])
def test_a_lost_or_edited_champions_tag_is_worked_out_from_the_decisions(client, text):
    promote_in_turn(1, 2, 3)
    rollback("m")
    promote_in_turn(4)
    client.delete_registered_model_tag("m", "pilah.champions")
    if text:
        client.set_registered_model_tag("m", "pilah.champions", text)
    assert all_rollbacks() == [2, 1]


def test_the_history_of_format_1_goes_on(client):
    def decide(second, decision, version, champion):
        when = f"2026-01-01T00:00:0{second}.000+00:00"
        record = {"decision": decision, "version": version, "champion": champion, "when": when}
        return {"key": f"pilah.decision.{second}", "decision": record}

    steps = [("promoted", 1, None), ("promoted", 2, 1), ("worse", 4, 2), ("rolled_back", 1, 2)]
    for second, step in enumerate(steps):
        key, decision = decide(second, *step).values()
        client.set_model_version_tag("m", str(step[1]), key, json.dumps(decision))
    # The last promotion was killed just after it moved the alias.
    note = {"predecessors": [1], **decide(9, "promoted", 3, 1)}
    client.set_model_version_tag("m", "3", "pilah.reign", json.dumps(note))
    client.set_registered_model_alias("m", "champion", "3")

    assert all_rollbacks() == [1]
    assert decisions() == [*steps, ("promoted", 3, 1), ("rolled_back", 1, 3)]


@pytest.mark.parametrize("edited", [False, True])
def test_a_versions_tags_can_be_lost_but_not_its_floor(client, edited):
    promote_in_turn(2)
    before = pilah.versions("m")[0]
    for number in ("1", "2"):
        for key in client.get_model_version("m", number).tags:
            if edited:
                client.set_model_version_tag("m", number, key, "oops")
            else:
                client.delete_model_version_tag("m", number, key)
    assert pilah.versions("m")[0] == before
    assert [check.floor for check in promote("m/1").floors] == ["accuracy>=0.99"]


@pytest.mark.parametrize("query", ["", "?timeout=30"], ids=["direct", "client"])
def test_a_copy_predicts_outlives_its_original_and_has_a_history_of_its_own(monkeypatch, query):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", a_store().uri + query)
    made = a_version("staging", ROWS)
    promote("staging")
    client = configured_store().client
    client.copy_model_version("models:/staging/1", "live")
    client.delete_registered_model("staging")
    assert decisions("live") == []
    assert promote("live/1").decision == "promoted"
    assert (pilah.load_model("live").predict(ROWS) == made.model.predict(ROWS)).all()
    assert decisions("live") == [("promoted", 1, None)]
