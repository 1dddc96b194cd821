"""Columns and words that could not exist before the label, and dates."""

import numpy as np
import pandas as pd
import pytest

from pilah import cells
from pilah.datasets.loading import load, load_like
from pilah.options import Data
from tests.collected import CLASSES, clinic, posts

POSTS, CLINIC = posts(300), clinic(300)
LABELS, RANDOM = POSTS["label"], np.random.default_rng(0)
OPINION = LABELS.mask(RANDOM.random(300) < 0.2, RANDOM.choice(CLASSES, 300))
DAYS = pd.to_timedelta(RANDOM.integers(30, 1800, 300), "D")


def loaded(frame, **options):
    return load(frame, Data(label=("label",), **options))


def said(data):
    return " ".join(finding.message for finding in data.findings)


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        (OPINION, "another opinion"),
        (OPINION.where(RANDOM.random(300) < 0.1), "another opinion"),
        (OPINION.mask(RANDOM.random(300) < 0.15, "ragu"), "another opinion"),
        (OPINION.map(CLASSES.index).mask(RANDOM.random(300) < 0.05, 9), "another opinion"),
        (POSTS["text"].str[::-1].where(LABELS == "marah"), "filled in"),
        (OPINION.map(dict(zip(CLASSES, "zxy", strict=True))), "another opinion"),
        (OPINION.map(dict(zip(CLASSES, (2, 0, 1), strict=True))), "another opinion"),
        (LABELS.map(dict(zip(CLASSES, (1.0, 2.5, 1.0), strict=True))), "follows from the label"),
        (LABELS.map(dict(zip(CLASSES, ("neg", "neg", "pos"), strict=True))), "follows from"),
        (pd.Series(RANDOM.choice(list("pqr"), 300)).where(LABELS == "marah"), "label"),
        ((LABELS == "marah") & (RANDOM.random(300) < 0.5), "a part of the label"),
        (OPINION.map({c: f"2024-03-1{n}" for n, c in enumerate(CLASSES)}), "calendar date"),
        (OPINION.map({c: f"Maret 202{n}" for n, c in enumerate(CLASSES)}), "calendar date"),
    ],
)
def test_a_column_made_with_the_label_is_left_out_with_its_reason_and_can_be_kept(column, reason):
    data = loaded(POSTS.assign(x=column))
    assert list(data.features) == ["text"]
    assert reason in said(data)
    assert "--keep" in said(data)
    assert "x" in loaded(POSTS.assign(x=column), keep=("x",)).features


def test_a_vote_is_known_by_the_classes_before_they_were_merged():
    data = loaded(POSTS.assign(x=OPINION), merge=("buruk=marah,sedih",))
    assert list(data.features) == ["text"]


def test_counts_of_votes_give_the_label_away_together():
    counts = RANDOM.multinomial(3, [0.45, 0.55], 300)
    halves = RANDOM.binomial(counts[:, 0], 0.5)
    frame = POSTS.assign(a=halves, b=counts[:, 0] - halves, shop=RANDOM.choice(list("pqr"), 300))
    assert list(loaded(frame.assign(label=counts.argmax(axis=1))).features) == ["text", "shop"]


def test_scores_of_which_the_larger_is_the_label_are_left_out():
    scores = pd.DataFrame(RANDOM.integers(20, size=(300, 2)), columns=["skor_pos", "skor_neg"])
    frame = POSTS.assign(**scores, label=scores["skor_pos"] > scores["skor_neg"])
    assert list(loaded(frame).features) == ["text"]


def test_a_stamp_is_found_though_its_words_occur_elsewhere_too():
    words = POSTS["text"].str.split()
    natural = words.str[:6].str.join(" ") + " " + LABELS.to_numpy()[::-1] + " " + POSTS["text"]
    texts = loaded(POSTS.assign(text="[" + LABELS + "] " + natural)).features["text"]
    assert not texts.str.contains("|".join(CLASSES)).any()


def test_columns_that_only_predict_well_stay_beside_a_text():
    good = LABELS == "senang"
    stars = (np.where(good, 4.2, 1.8) + RANDOM.normal(0, 0.9, 300)).round().clip(1, 5)
    frame = POSTS.assign(stars=stars, photo=RANDOM.random(300) < np.where(good, 0.6, 0.1))
    for labels in (LABELS, good):
        assert not loaded(frame.assign(label=labels)).findings


def test_in_a_table_only_clear_cases_go():
    ill = CLINIC["label"] == "ill"
    agreeing = CLINIC["label"].mask(CLINIC.index % 8 == 0, "well")
    frame = CLINIC.assign(
        dokter2=agreeing, status_bulan_lalu=agreeing, onset=CLINIC["age"].where(ill) - 1
    )
    assert {n for n, role in loaded(frame).roles.items() if role == "ignored"} == {
        "dokter2",
        "onset",
    }


def test_a_label_that_a_tables_columns_really_determine_is_no_leak():
    flags = pd.DataFrame(RANDOM.random((300, 3)) < 0.5, columns=["fever", "cough", "rash"])
    frame = CLINIC.assign(**flags, label=flags["fever"] * 2 + (flags["cough"] & flags["rash"]))
    assert "ignored" not in loaded(frame).roles.values()


@pytest.mark.parametrize(
    "tag",
    [
        " #" + LABELS,
        " #" + LABELS.where(RANDOM.random(300) < 0.6, "x"),
        " " + LABELS.map(dict(zip(CLASSES, "😡😭😂", strict=True))),
        " sumber " + LABELS.map(dict(zip(CLASSES, ("kompas", "detik", "tempo"), strict=True))),
    ],
    ids=["hashtags", "on some texts", "emoji", "plain words"],
)
def test_words_that_give_the_label_away_are_taken_out_now_and_later(tag):
    frame = POSTS.assign(text=POSTS["text"] + tag)
    data = loaded(frame)
    plain = data.features["text"].str.removesuffix(" sumber").str.removesuffix(" #x")
    assert plain.tolist() == POSTS["text"].tolist()
    assert [(f.kind, f.doubt) for f in data.findings] == [("leak", False)]
    assert cells.typed(frame, data.schema.columns).equals(data.features)
    kept = loaded(frame, keep=("text",))
    assert list(kept.features["text"]) == list(frame["text"])
    assert [(f.kind, f.doubt) for f in kept.findings] == [("leak", True)]


def test_a_keyword_amid_the_text_stays_and_is_doubted():
    words = POSTS["text"].str.split()
    middle = np.where(LABELS == "senang", " vaksin ", " ")
    texts = words.str[:7].str.join(" ") + middle + words.str[7:].str.join(" ")
    data = loaded(POSTS.assign(text=texts, label=LABELS == "senang"))
    assert data.features["text"].tolist() == texts.tolist()
    assert [(f.kind, f.doubt) for f in data.findings] == [("leak", True)]


def test_a_word_that_is_typical_of_a_class_stays():
    typical = (LABELS == "senang") & (RANDOM.random(300) < 0.7)
    assert not loaded(POSTS.assign(text=POSTS["text"] + np.where(typical, " senang", ""))).findings


def test_two_dates_become_the_span_between_them():
    seen = pd.Timestamp("2024-08-01") + pd.to_timedelta(np.arange(300) % 20, "D")
    frame = CLINIC.assign(seen=seen, born=(seen - DAYS).strftime("%d/%m/%Y"))
    data = loaded(frame)
    assert data.features["days from born to seen"].tolist() == DAYS.days.tolist()
    assert (data.roles["seen"], data.roles["born"]) == ("ignored", "ignored")
    assert data.schema.inputs == ("age", "sugar", "pressure", "fat", "born", "seen")
    later = load_like(frame[:1].assign(born="2030-01-01", seen="31 Januari 2030"), data.schema)
    assert later.features["days from born to seen"].tolist() == [30]


def test_a_span_from_a_fixed_day_is_only_a_date_again():
    frame = CLINIC.assign(start="2019-01-01", seen=pd.Timestamp("2019-01-01") + DAYS)
    assert list(loaded(frame).features) == ["age", "sugar", "pressure", "fat"]


def test_labels_from_a_lexicon_are_doubted_and_others_beside_its_score_are_not():
    scores = RANDOM.integers(-3, 4, 300)
    assert "lexicon, and not" in said(loaded(POSTS.assign(lexicon_score=scores, label=scores > 0)))
    assert not any(f.doubt for f in loaded(POSTS.assign(lexicon_score=scores)).findings)
