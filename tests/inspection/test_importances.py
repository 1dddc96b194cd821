import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pilah.inspection.importances import HeldOut, Mean
from pilah.inspection.importances.columns import column_importances
from pilah.inspection.importances.words import word_importances
from pilah.records import Dataset
from tests.inspection.rules import following


def measured(measure, frame, targets, says_yes, roles=None):
    """What the measure finds for a model whose probability of yes follows a known rule."""
    model = following(frame, says_yes, roles)
    rows = Dataset("d", model.schema, frame, np.array(targets, int)[:, None], np.arange(len(frame)))
    return measure([HeldOut(model, rows)], rows)


def names(found):
    return [[effect.names for effect in one.effects] for one in found]


def noise(rows, columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def test_a_mean_has_students_interval_and_copies_of_a_row_do_not_narrow_it():
    values = np.array([1.0, 4, 2, 8, 5])
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    for copies in (1, 3):
        groups = np.repeat(np.arange(5), copies)
        found = Mean.of(values[groups], np.ones(len(groups)), groups).named("x")
        assert (found.low, found.high) == pytest.approx(expected)


def test_a_word_must_be_both_typical_of_a_class_and_used_by_the_model():
    frame = pd.DataFrame({"t": ["Demam tinggi", "sehat", "demam tinggi acak", "sehat acak"] * 10})

    def says_yes(rows):
        odds = np.where(rows.t.str.contains("emam"), 9, 1 / 9) * 5.0 ** rows.t.str.count("acak")
        return odds / (1 + odds)

    [found] = measured(word_importances, frame, [1, 0] * 20, says_yes, {"t": "text"})
    [effect] = found.effects
    assert (found.class_name, effect.names) == ("yes", ("demam",))
    assert effect.value == pytest.approx(np.log(81), abs=1e-4)


def test_words_that_always_come_together_do_not_hide_each_other():
    frame = pd.DataFrame({"t": ["demam batuk", "sehat"] * 20})

    def says_yes(rows):
        return np.where(rows.t.str.contains("demam|batuk"), 0.9, 0.1)

    [found] = names(measured(word_importances, frame, [1, 0] * 20, says_yes, {"t": "text"}))
    assert sorted(found) == [("batuk",), ("demam",)]


def test_two_columns_that_matter_only_together_are_found_in_a_wide_table():
    frame = noise(200, 150).assign(kind=["a", "b", "", "c"] * 50, gap=np.nan)

    def says_yes(rows):
        return np.where(rows.x90 * rows.x7 > 0, 0.9, 0.1)

    targets = says_yes(frame) > 0.5
    [found] = measured(column_importances, frame, targets, says_yes, {"kind": "category"})
    assert {effect.names for effect in found.effects} == {("x90",), ("x7",)}
    # A shuffle turns half of the rows from 0.9 to 0.1.
    # Over 1,000 shuffled rows, that is 0.4 with a standard error of 0.4 / 1000 ** 0.5.
    for effect in found.effects:
        assert effect.value == pytest.approx(0.4, abs=0.04)
        assert effect.high - effect.value == pytest.approx(1.96 * 0.0126, rel=0.15)


def test_noise_that_a_model_leans_on_heavily_is_not_listed_even_if_its_values_are_rare():
    listed = []
    for seed in range(20):
        frame = noise(300, 6, seed)
        frame[["x3", "x4", "x5"]] = (frame[["x3", "x4", "x5"]] > 2) * -4.0
        targets = np.arange(300) < 30
        listed += measured(
            column_importances, frame, targets, lambda x: stats.norm.cdf(x.sum(axis=1))
        )
    assert listed == []


def test_columns_that_repeat_each_other_are_shuffled_together():
    frame = noise(200, 2).assign(inches=lambda rows: rows.x0 / 2.54)
    frame["code"] = np.random.default_rng(1).choice(["1", "2", "3"], 200)
    frame["town"] = frame.code.map({"1": "solo", "2": "medan", "3": "tegal"})

    def says_yes(rows):
        high, solo = rows[["x0", "inches"]].max(axis=1) > 0, rows.town == "solo"
        return np.where(high | solo, 0.9, 0.1)

    roles = {"code": "category", "town": "category"}
    found = measured(column_importances, frame, says_yes(frame) > 0.5, says_yes, roles)
    assert names(found) == [[("x0", "inches"), ("code", "town")]]
