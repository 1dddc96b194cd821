"""Reasons for models that follow known rules, whose Shapley values can be worked by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from pilah.inspection.reasons import Explainer
from pilah.inspection.words import Words
from pilah.models.checks.numbers import NumberProfile
from tests.inspection.rules import following

TEXT = {"t": "text"}
FILLERS = [f"w{number}x" for number in range(300)]


def reasons(model, rows):
    """For each row, its effects by name, in order."""
    explainer, predicted = Explainer(model, model.profile), model.predict_with_proba(rows).predicted
    batches = (explainer.reasons(rows[one], predicted[one]) for one in explainer.batches(rows))
    return [{one.name: one.effect for one in own} for batch in batches for [own] in batch]


def uniform(columns):
    return pd.DataFrame(np.random.default_rng(0).random((2000, columns))).add_prefix("x")


def test_a_cell_is_compared_with_typical_values_and_not_with_a_gap():
    def says_yes(rows):
        return (0.1 + 0.5 * rows.x0 + 0.3 * rows.x1).fillna(0.99)

    row = pd.DataFrame({"x0": [1.0], "x1": 0.0, "x2": 1.0})
    [found] = reasons(following(uniform(3), says_yes), row)
    # In a sum, each term's value is its distance from its mean.
    assert found == pytest.approx({"x0": 0.5 * 0.5, "x1": 0.3 * -0.5}, abs=0.01)


@pytest.mark.parametrize("columns", [4, 20, 200])
@pytest.mark.parametrize("join", [np.any, np.all])
def test_causes_that_repeat_or_need_each_other_share_a_saturated_answer(columns, join):
    causes = ["x0", "x2", f"x{columns - 1}"]
    model = following(uniform(columns), lambda rows: join(rows[causes] > 0.9, axis=1))
    row = uniform(columns).head(1).assign(**dict.fromkeys(causes, 0.95))
    [found] = reasons(model, row)
    typical = 1 - 0.9**3 if join is np.any else 0.1**3
    # Sixteen orders cannot share it evenly among three.
    assert found == pytest.approx(dict.fromkeys(causes, (1 - typical) / 3), abs=0.15)


def test_a_category_is_compared_with_the_others_and_a_usual_gap_can_be_the_reason():
    frame = uniform(10).assign(ward=["a", "b", "c", "d"] * 500)
    frame.loc[::4, "x5"] = np.nan
    model = following(
        frame,
        lambda rows: 0.1 + 0.45 * (rows.ward == "c") + 0.45 * rows.x5.isna(),
        {"ward": "category"},
    )
    [found] = reasons(model, frame.head(1).assign(ward="c"))
    assert found == pytest.approx({"ward": 0.45 * 0.75, "x5": 0.45 * 0.75}, abs=0.01)


def test_a_column_that_is_nearly_always_one_value_is_no_reason_when_it_has_that_value():
    frame = uniform(1).assign(country=np.where(np.arange(2000) % 50, 1.0, 109))
    model = following(frame, lambda rows: expit(4 * rows.x0 - 2 - 5 * (rows.country > 50)))
    row = pd.DataFrame({"x0": [0.95], "country": 1.0})
    columns = [replace(c, values=replace(c.values, typical=())) for c in model.profile.columns]
    earlier = replace(model, profile=replace(model.profile, columns=tuple(columns)))
    assert [*reasons(model, row)[0]] == [*reasons(earlier, row)[0]] == ["x0"]


def test_typical_values_give_away_no_single_row():
    values = np.random.default_rng(0).lognormal(size=40).round(3)
    typical = NumberProfile.of(values, []).typical
    assert not set(typical) & set(values)
    assert np.median(typical) == pytest.approx(np.median(values), rel=0.1)


def test_under_a_threshold_a_small_rise_in_probability_is_a_reason():
    model = following(
        uniform(3), lambda rows: 0.002 + 0.02 * (rows[["x0", "x1"]] > 0.75).sum(axis=1)
    )
    model = replace(model, heads=(replace(model.heads[0], offsets=np.log([1, 30])),))
    [found] = reasons(model, pd.DataFrame({"x0": [0.9], "x1": 0.9, "x2": 0.9}))
    assert found == pytest.approx({"x0": 0.015, "x1": 0.015}, abs=0.001)


@pytest.mark.parametrize("length", [0, 12, 300])
def test_words_that_say_the_same_share_the_credit_in_a_text_of_any_length(length):
    words = FILLERS[:length]
    text = " ".join(["Demam,", *words[::2], "batuk", *words[1::2], "dan DEMAM lagi"])
    rows = pd.DataFrame({"t": [text, "biasa saja"]})
    model = following(rows, lambda x: x.t.str.contains("(?i)demam|batuk") * 0.8 + 0.1, TEXT)
    assert reasons(model, rows) == [pytest.approx({"Demam": 0.4, "batuk": 0.4}, abs=1e-3), {}]


def test_a_negation_stays_with_its_word_and_links_and_emoji_are_whole():
    words = Words(["Tidak terlalu enak, tidak! not good but 👍🏽 http://a.co/b?c", ""])
    assert [*words.spellings.values()] == [
        *("Tidak terlalu enak", "tidak", "!", "not good", "but", "👍🏽", "http://a.co/b?c")
    ]
    kept = np.array([[1, 0, 0, 0, 1, 0, 0]], dtype=bool)
    assert words.keeping(kept) == [["Tidak terlalu enak, but"], [""]]


def test_batches_cover_the_rows_and_a_huge_text_has_one_nearly_to_itself():
    rows = pd.DataFrame({"t": ["a b"] * 500 + ["c " * 50_000] * 2 + ["a b"] * 3})
    batches = Explainer(following(rows, np.zeros_like, TEXT), None).batches(rows)
    assert [i for one in batches for i in range(one.start, one.stop)] == list(range(505))
    assert max(rows.t[one].str.len().sum() for one in batches) < 101_000
