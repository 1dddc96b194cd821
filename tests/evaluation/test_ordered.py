"""`--order`: no model, and no head, is judged on rows earlier than those it learnt from."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pilah
from pilah.datasets.loading import load
from pilah.errors import InputError
from pilah.evaluation.splits import Splits
from pilah.evaluation.splitters import SplitSettings
from pilah.evaluation.splitters.ordered import ordered_splits
from pilah.options import Data
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from tests.collected import clinic, posts, visits
from tests.studies import designed, searched
from tests.workflows.quick import quick_search

LABEL = Data(label=("label",))
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(600) // 5, "D")


@given(
    st.integers(0, 99), st.integers(8, 300), st.sampled_from([1, 2, 5]), st.sampled_from([0, 0.2])
)
def test_whatever_is_predicted_comes_after_all_that_was_learnt_from(seed, values, folds, holdout):
    when = np.random.default_rng(seed).permutation(np.arange(300) ** 2 * values // 300**2)
    data = load(clinic(300).assign(when=when), LABEL, order="when")
    made = ordered_splits(data, SplitSettings(folds, holdout=holdout, heads=True))
    splits = Splits.from_arrays(made.to_arrays())

    assert (len(splits.folds), splits.fingerprint) == (folds, made.fingerprint)
    for split in (*splits.folds, *splits.inner, *[splits.holdout] * bool(holdout)):
        assert when[split.train].max() < when[split.valid].min()
    predicted = when[splits.predicted_rows]
    for split in splits.head_folds:
        assert predicted[split.train].max() < predicted[split.valid].min()
    assert np.concatenate([s.valid for s in splits.head_folds]).tolist() == [
        *range(len(splits.rows))
    ]
    assert set(splits.predicted_rows) <= set(splits.holdout.train)
    assert "when" not in data.features


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%B %Y", "%Y%m%d", "%s"])
def test_the_holdout_is_the_latest_rows_however_their_dates_are_written(spelling):
    seconds = (DAYS - pd.Timestamp(0)).total_seconds().astype(int)
    frame = clinic().assign(day=seconds if spelling == "%s" else DAYS.strftime(spelling))[::-1]
    held = ordered_splits(load(frame, LABEL, order="day"), SplitSettings(2)).holdout.valid
    assert held.tolist() == [*range(145 if spelling == "%B %Y" else 120)]


def test_later_visits_of_known_people_are_predicted_only_under_a_random_split():
    frame = visits(60, 6).assign(month=np.arange(360) // 60)
    data = load(frame, LABEL, order="month")
    with pytest.raises(InputError, match="add --split random"):
        ordered_splits(data, SplitSettings(2))
    assert len(ordered_splits(data, SplitSettings(2, grouped=False)).holdout.valid) == 60


@pytest.mark.parametrize(
    ("column", "settings", "message"),
    [
        ([1, None] * 300, SplitSettings(), "no date or number in 300 rows"),
        ([1, 2, 3] * 200, SplitSettings(), "3 different values, and 5 folds need 7"),
        (range(600), SplitSettings(repeats=2), "--repeats"),
    ],
)
def test_what_cannot_be_ordered_is_explained(column, settings, message):
    with pytest.raises(InputError, match=message):
        ordered_splits(load(clinic().assign(batch=column), LABEL, order="batch"), settings)


def test_a_rule_that_stops_holding_is_seen_only_under_order():
    frame = clinic().assign(day=DAYS)
    frame["label"] = (frame["age"] > 55) == (frame.index < 480)
    space = {"classifier": {"softmax": {"C": [1, 2]}, "gaussian-bayes": {}}, "ensembles": ["pool"]}

    def headline(**options):
        study = searched(frame, space=space, sampler="grid", metric="accuracy", **options)
        assert any(trial.members and trial.score > 0.7 for trial in study.ranked())
        return fit_final(Objective(study), study.ranked()[0]).verdict.holdout

    assert headline(order="day").high < 0.2 < 0.65 < headline().low


def test_order_is_suggested_where_classes_or_words_shift_along_a_date():
    def suggestions(frame, **options):
        found = load(frame.assign(tanggal=DAYS), LABEL, **options).findings
        return [finding.message for finding in found if finding.kind == "shift"]

    texts, topic = posts(600), np.where(np.arange(600) < 300, " lebaran mudik", " pemilu debat")
    sorted_table = clinic().sort_values("age")
    assert suggestions(texts) == suggestions(clinic()) == []
    assert (
        "words change along 'tanggal'" in suggestions(texts.assign(text=texts["text"] + topic))[0]
    )
    assert "classes change" in suggestions(sorted_table)[0]
    assert "--order tanggal" in suggestions(sorted_table)[0]
    assert suggestions(sorted_table, order="tanggal") == []


@pytest.mark.parametrize(
    "spelled",
    [
        DAYS.strftime("%m.%Y"),
        DAYS.strftime("%d%m%Y"),
        DAYS.strftime("%y-%m-%d"),
        [f"2024.{1 + row // 50}" for row in range(600)],
        DAYS.strftime("%B"),
    ],
)
def test_dates_that_would_sort_wrongly_are_refused(spelled):
    with pytest.raises(InputError, match=r"--order cannot .* Write dates as"):
        load(clinic().assign(day=spelled), LABEL, order="day")


@pytest.mark.parametrize("order", ["day", None])
def test_probabilities_are_never_calibrated_on_the_rows_that_they_score(order):
    options = {"space": {"classifier": {"softmax": {}}}, "folds": 1, "metric": "neg_log_loss"}
    splits = designed(clinic().assign(day=DAYS), order=order, **options).inputs.splits
    assert not any(np.intersect1d(head.train, head.valid).size for head in splits.head_folds)


def test_a_test_file_from_before_the_training_rows_raises_a_doubt():
    frame = clinic().assign(day=DAYS)

    def doubts(data, test):
        test.to_csv("test.csv", index=False)
        found = designed(data, order="day", test="test.csv").study.findings
        return [finding.kind for finding in found if finding.doubt]

    assert doubts(frame[200:], frame[:200]) == ["order"]
    assert doubts(frame[:400], frame[400:]) == []


def test_a_shuffled_fit_is_not_set_against_an_ordered_one_on_their_holdouts():
    frame = clinic(1500).assign(day=np.arange(1500))
    options = {"label": "label", "trials": 1, "folds": 2, "model": "m"}
    quick_search(frame, order="day", **options)
    pilah.promote("m", force=True)
    quick_search(frame, ignore="day", **options)
    assert "Only 0 independent rows" in pilah.promote("m").reason
