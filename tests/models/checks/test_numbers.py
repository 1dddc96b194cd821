import numpy as np
import pytest

from pilah.models.checks.numbers import NumberProfile

SHAPES = {
    "normal": lambda r, n: r.normal(85, 10, n).round(1),
    "near zero": lambda r, n: r.normal(3, 1, n),
    "signed": lambda r, n: r.standard_t(4, n),
    "laboratory": lambda r, n: r.lognormal(0.5, 1.2, n).round(2),
    "income": lambda r, n: (1e6 * (1 + r.pareto(2, n))).round(-3),
    "count": lambda r, n: r.negative_binomial(0.4, 0.1, n),
    "mostly zero": lambda r, n: r.lognormal(8, 1, n).round() * (r.random(n) < 0.08),
    "rare tick": lambda r, n: r.random(n) < 0.01,
    "rating": lambda r, n: r.choice([1, 2, 3, 4, 5], n, p=[0.01, 0.04, 0.1, 0.25, 0.6]),
    "year": lambda r, n: r.integers(2015, 2024, n),
}


def found(profile, values, *faults):
    values = np.asarray(values, dtype=float)
    masks = [rows for fault, rows in profile.faults(values) if fault in faults]
    return np.any([np.zeros(len(values), bool), *masks], axis=0)


def profiled(values, labels=None):
    values = np.asarray(values, dtype=float)
    return NumberProfile.of(values, [] if labels is None else [values[labels], values[~labels]])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rows", [150, 5000])
def test_a_columns_ordinary_tail_is_plausible_and_seldom_unusual(shape, rows):
    random = np.random.default_rng(0)
    refused, marked = [], []
    for _ in range(20):
        profile, new = profiled(SHAPES[shape](random, rows)), SHAPES[shape](random, 2000)
        refused.append(found(profile, new, "implausible").mean())
        marked.append(found(profile, new, "implausible", "unusual").mean())
    assert np.mean(refused) < (0.002 if rows < 1000 else 0.0003)
    assert np.mean(marked) < (0.02 if rows < 1000 else 0.002)


@pytest.mark.parametrize("rows", [60, 5000])
@pytest.mark.parametrize("unit", [1, 0.01, 1000])
def test_slipped_decimals_and_other_units_are_implausible_though_training_has_some(rows, unit):
    heights = np.random.default_rng(0).uniform(60, 112, rows).round(1)
    heights[: rows // 30] *= 10
    heights[-(rows // 30) :] /= 100
    profile = profiled(heights * unit)
    assert found(profile, np.array([849, 0.85, 8.5, 0, -99]) * unit, "implausible").all()
    assert not found(profile, np.array([50, 60, 112, 125]) * unit, "implausible", "unusual").any()


def test_one_typo_made_several_times_is_still_a_typo():
    ages = np.random.default_rng(0).integers(18, 80, 2000)
    ages[:10] = 455
    assert found(profiled(ages), [455], "implausible").all()


def test_the_values_of_a_rare_class_are_no_typos():
    random = np.random.default_rng(0)
    ill = np.arange(2000) < 12
    marker = np.where(ill, random.normal(500, 100, 2000), random.normal(5, 1, 2000))
    assert not found(profiled(marker, ill), [350, 650], "implausible", "unusual").any()


def test_codes_that_training_used_on_purpose_are_no_typos():
    answers = [*range(1, 6)] * 200
    assert found(profiled(answers + [99] * 8), [99, 55], "implausible").tolist() == [False, True]
    jobs = answers + [123] * 6 + [131, 144, 152, 171, 193]
    assert not found(profiled(jobs), [123, 144, 182], "implausible").any()


def test_too_few_values_set_no_limits():
    assert not found(profiled([1, 2, 3, np.nan]), [1e9], "implausible", "unusual").any()


def odd_share(training, new):
    profile = NumberProfile.of(np.asarray(training, dtype=float), [])
    return sum(found.mean() for _, found in profile.faults(np.asarray(new, dtype=float)))


def test_heights_in_inches_are_marked():
    heights = np.random.default_rng(0).uniform(45, 120, 2000).round(1)
    assert odd_share(heights, [20, 25, 28]) == 1
    assert odd_share(heights, [42, 124]) == 0


def test_a_rare_flag_has_a_range_too():
    flags = [0] * 491 + [1] * 9
    assert (odd_share(flags, [0, 1, 2]), odd_share(flags, [999])) == (0, 1)


def test_a_small_files_skewed_column_marks_few_ordinary_values():
    random = np.random.default_rng(0)
    shares = [odd_share(random.lognormal(size=60), random.lognormal(size=500)) for _ in range(50)]
    assert np.mean(shares) < 0.01
