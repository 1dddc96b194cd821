from dataclasses import replace

import pytest

from pilah.records import WordLists
from pilah.text.sentiment import CLEANING, LexiconScorer

WEIGHTS = {
    "bagus": 3,
    "sakit": -2,
    "hati": 1,
    "sakit hati": -5,
    "rumah sakit": 0,
    "luar biasa": 5,
    "menang": 4,
    "menangis": -4,
    "mengecewakan": -4,
    "kekecewaan": -2,
    "yang": -5,
    "tidak": -1,
    "tidak suka": -3,
    "(barang) bekas": -1,
    "👍": 2,
}


def read(text, weights=WEIGHTS, **changes):
    return LexiconScorer(weights, replace(CLEANING, **changes)).score([text])[0]


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("BAGUUUS, bgs 👍", 3 + 3 + 2),
        ("sakit hati", -5),
        ("sakit hatinya", -5),
        ("sakit. Hati", -2 + 1),
        ("di rumah sakit", 0),
        ("luar biasa", 5),
        ("yang bagus", 3),
        ("menangis", -4),
        ("kemenangan", 4),
        ("mengecewakan", -4),
        ("kecewa", (-4 - 2) / 2),
        ("barang bekas", -1),
        ("tidak bagus", -1 + 3),
    ],
)
def test_the_score_is_the_sum_of_the_longest_matching_entries(text, score):
    assert read(text).score == score


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("tidak bagus", -3),
        ("gak sakit hati", 5),
        ("tidak begitu bagus", -3),
        ("tidak, bagus", -1 + 3),
        ("tidak suka menangis", -3 - 4),
        ("tidak mahal dan memang bagus", 3),
    ],
)
def test_negation_reverses_the_next_words_and_adds_no_weight_of_its_own(text, score):
    assert read(text, negation=True).score == score


def test_without_stemming_only_listed_forms_match():
    assert read("kemenangan menangis", stem=False).matches == (("menangis", -4),)


def test_a_stop_word_listed_as_slang_silences_its_standard_form():
    assert read("bgs bagus", lists=WordLists(stop_words=("bgs",))).score == 0


def test_words_are_counted_after_cleaning():
    reading = read("Vaksin yang luar biasa, bagus!")
    assert (reading.words, reading.known) == (4, 3)


def test_weights_that_cancel_give_zero():
    assert (
        read("satu dua tiga", {"satu": 0.1, "dua": 0.2, "tiga": -0.3}, stop_words="keep").score == 0
    )


def test_each_text_of_a_mixed_file_meets_the_lexicon_in_its_own_language():
    scorer = LexiconScorer({"loved": 2, "kecewa": -3}, replace(CLEANING, language="mixed"))
    assert [r.score for r in scorer.score(["she loves it", "ini mengecewakan"])] == [2, -3]
