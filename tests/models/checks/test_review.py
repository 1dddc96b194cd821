"""Rows and files against the profile of a model that a search has fitted."""

import json
from contextlib import chdir
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

from pilah import cells
from pilah.errors import InputError
from pilah.models import persistence
from pilah.models.checks.categories import CategoryProfile
from pilah.models.checks.drift import DriftMonitor
from pilah.models.checks.examples import invented_rows
from pilah.models.checks.review import near_ties
from pilah.models.head import Head
from pilah.records import Column, Predictions, Schema
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from tests.studies import forum, searched
from tests.visits import visits

TRAINING, NEW = visits(600), visits(400, seed=1)
TRAINING.loc[0, ["village", "height"]] = "Dusun Rahasia", 131.789


def fitted(frame, classifier="softmax", **options):
    study = searched(frame, space={"classifier": {classifier: {}}}, trials=1, folds=2, **options)
    return persistence.loads(fit_final(Objective(study), study.trial(0)).model)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("study")):
        return fitted(TRAINING)


def answer(model, **cells):
    row = {"age": 24, "height": 95, "weight": 12, "shoe": 20, "village": "Cibodas"} | cells
    [found] = model.answers(pd.DataFrame([row])).to_dict("records")
    return None if pd.isna(found["prediction"]) else found["prediction"], found["review_reason"]


def drifted(model, *chunks):
    monitor = DriftMonitor(model.profile, model.schema)
    for reviewed in map(model.review, chunks):
        monitor.add(reviewed.rows, reviewed.predictions.predicted[~reviewed.unanswered])
    return {drift.column: drift.message for drift in monitor.drift()}


def test_ordinary_rows_are_answered_and_marked_only_for_near_ties(model):
    answers = model.answers(NEW)
    assert answers["prediction"].tolist() == model.predict(NEW).tolist()
    assert set(answers["review_reason"]) == {"", "near tie"}
    tied = answers["probability_stunted"].between(4 / 9, 5 / 9)
    assert (answers["review_reason"] == "near tie").tolist() == tied.tolist()


@pytest.mark.parametrize(
    ("cells", "prediction", "reason"),
    [
        ({}, "normal", ""),
        ({"height": None}, None, "height is missing"),
        ({"height": "-"}, None, "height is missing"),
        ({"height": "tidak diukur"}, None, "height is not a number"),
        ({"height": 849}, None, "height is far outside its usual"),
        ({"height": 0.95}, None, "height is far outside its usual"),
        ({"height": 150}, "normal", "height is outside its usual"),
        ({"shoe": None}, "normal", "shoe is missing"),
        ({"shoe": 70}, "normal", "shoe is far outside its usual"),
        ({"shoe": 1e35}, None, "shoe is far outside its usual"),
        ({"weight": None}, "normal", ""),
        ({"weight": "rewel"}, "normal", "weight is not a number"),
        ({"village": "Bandung"}, "normal", "village has a value that training never had"),
        ({"village": "dusun rahasia"}, "normal", ""),
        (dict.fromkeys(["age", "height", "weight", "shoe", "village"]), None, "the row is empty"),
    ],
)
def test_each_fault_gets_its_reason_and_only_grave_ones_no_answer(model, cells, prediction, reason):
    found = answer(model, **cells)
    assert (found[0], found[1].split(" usual")[0]) == (prediction, reason.split(" usual")[0])


def test_an_implausible_value_in_a_minor_column_never_decides_the_class(model):
    assert {answer(model, shoe=size)[0] for size in (1e6, -1e6)} == {"normal", None}


def test_a_rows_answer_does_not_depend_on_its_batch(model):
    rows = NEW[:150].astype(object)
    rows.iloc[0, 1], rows.iloc[1, 1], rows.iloc[2, 4], rows.iloc[3] = "?!", 849, "Bandung", None
    alone = pd.concat([model.answers(rows[i : i + 1]) for i in range(6)])
    pd.testing.assert_frame_equal(model.answers(rows)[:6], alone)
    assert alone.filter(like="probability").isna().all(axis=1).sum() == 3


def test_predict_gives_every_row_a_class_and_warns(model):
    erased = NEW[:5].assign(height=None)
    with pytest.warns(UserWarning, match="5 of 5 rows cannot be judged.*height is missing"):
        classes = model.predict(erased)
    regardless = model.answers(erased, answer_all=True)
    assert regardless["prediction"].tolist() == classes.tolist()
    assert set(regardless["review_reason"]) == {"height is missing"}


def test_a_near_tie_is_near_the_threshold_that_decides():
    head = Head(np.ones(1), np.ones(1), np.zeros(2), np.log([1, 9]))
    chances = np.array([[[0.5, 0.5]], [[0.9, 0.1]], [[0.99, 0.01]]])
    assert near_ties(Predictions(np.zeros((3, 1)), chances), [head]).tolist() == [0, 1, 0]


def test_the_profile_holds_no_rare_category_and_no_extreme(model):
    stored = json.dumps(asdict(model.profile))
    assert "cibodas" in stored
    assert "rahasia" not in stored and "131.7" not in stored


def test_files_like_the_training_one_show_no_drift_whatever_their_size(model):
    assert not any(drifted(model, visits(rows, seed)) for rows in (3, 12, 40) for seed in range(8))
    slightly_taller = visits(30_000, 2).eval("height = height + 0.5")
    assert not drifted(model, slightly_taller)


def test_drift_names_a_changed_unit_or_spelling_and_adds_up_over_chunks(model):
    years = NEW[:60].assign(age=NEW["age"] / 12)
    assert set(drifted(model, *(years[i : i + 6] for i in range(0, 60, 6)))) == {"age"}
    renamed = drifted(model, NEW.assign(village="Bandung"))
    assert renamed == {
        "village": "'village' has a new value in 100% of these rows, against 0% in training."
    }
    assert "'stunted'" in drifted(model, NEW[NEW["label"] == "stunted"])["prediction"]


def test_texts_of_unknown_words_are_marked_and_drift_and_rare_words_are_not_kept():
    rows = forum()
    rows.loc[:9, "text"] = "Anak bu Suminten demam tinggi dan batuk sudah tiga hari ini"
    model = fitted(rows[:380])
    english = pd.DataFrame(
        {"text": [f"these {n} dresses were lovely but they ran rather small" for n in range(20)]}
    )
    answers = model.answers(english)
    assert answers["prediction"].notna().all()
    assert answers["review_reason"].str.startswith("text is mostly unknown words").all()
    assert "text" in drifted(model, english)
    assert model.answers(rows[380:])["review_reason"].str.contains("unknown").sum() <= 2
    assert not drifted(model, rows[380:])
    assert "suminten" not in json.dumps(asdict(model.profile))


def test_with_several_labels_a_declined_row_has_none_of_them():
    rows = TRAINING.assign(label=TRAINING["label"] == "stunted", old=TRAINING["age"] > 30)
    model = fitted(rows.astype({"label": int, "old": int}), label=["label", "old"], keep=["age"])
    answers = model.answers(NEW[:2].assign(height=[np.nan, 100], age=50))
    assert answers.drop(columns="review_reason").isna().sum(axis=1).tolist() == [5, 0]
    assert answers["prediction_old"][1] == 1


def test_a_wide_tables_one_telling_column_is_found():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(400, 90))).add_prefix("x")
    rows["label"] = np.where(rows["x57"] + random.normal(0, 0.3, 400) > 0, "yes", "no")
    columns = fitted(rows, "lightgbm").profile.columns
    assert [column.name for column in columns if column.reliance >= 1] == ["x57"]


def test_invented_rows_pass_the_checks_and_give_a_span_its_two_dates(model):
    example = invented_rows(model.schema, model.profile)
    assert set(model.answers(example)["review_reason"]) <= {"", "near tie"}
    assert example.merge(TRAINING.astype({"age": float}), on=["age", "height", "shoe"]).empty

    schema = Schema((Column("age", "number", between=("born", "seen")),), ("label",), ("a", "b"))
    dates = invented_rows(schema, replace(model.profile, columns=model.profile.columns[:1]))
    days = (pd.to_datetime(dates["seen"]) - pd.to_datetime(dates["born"])).dt.days
    assert list(dates) == ["born", "seen"] and days.between(20, 40).all()


def test_a_few_gaps_do_not_teach_a_model_to_do_without_its_main_column():
    gapped = TRAINING.assign(height=TRAINING["height"].mask(TRAINING.index % 50 == 1))
    assert answer(fitted(gapped), height=None) == (None, "height is missing")


def test_a_measurement_that_cannot_be_read_is_no_ordinary_gap():
    model = fitted(TRAINING.assign(height=TRAINING["height"].mask(TRAINING.index % 8 == 1)))
    assert answer(model, height=None)[0] and answer(model, height="tidak diukur")[0]
    assert answer(model, height=">100") == (None, "height cannot be read as in training")


def test_one_cell_in_another_unit_costs_only_its_own_row(model):
    rows = NEW[:50].astype({"height": object})
    rows.loc[3, "height"] = "85 cm"
    answers = model.answers(rows)
    assert answers["prediction"].isna().tolist() == [i == 3 for i in range(50)]
    assert answers["review_reason"][3] == "height cannot be read as in training"
    with pytest.raises(InputError, match="cannot be read as in training"):
        model.answers(NEW.assign(height=NEW["height"].astype(str) + " cm"))


def test_one_persons_visits_do_not_make_a_category_common():
    values = pd.Series(["rahasia"] * 6 + ["umum"] * 6, dtype=cells.STRING)
    profile = CategoryProfile.of(values, np.array([0] * 6 + [1, 2, 3, 4, 5, 6]))
    assert profile.names == ("umum",)
    assert not list(profile.faults(np.array(["rahasia"], dtype=object)))
