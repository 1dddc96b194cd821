import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilah.datasets.loading import load
from pilah.errors import InputError
from pilah.evaluation.splits import subsample
from pilah.evaluation.splitters import SplitSettings
from pilah.evaluation.splitters.shuffled import shuffled_splits
from pilah.options import Data
from pilah.records import Dataset, Schema
from tests.collected import clinic, visits


def dataset(classes, twins=None, groups=None):
    def hashed(values):
        return None if values is None else pd.util.hash_array(np.asarray(values))

    twins = np.arange(len(classes)) if twins is None else twins
    schema = Schema((), ("label",), ("a", "b", "c"))
    targets = np.asarray(classes)[:, None]
    return Dataset("made", schema, pd.DataFrame(), targets, hashed(twins), hashed(groups))


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 5]), st.booleans(), st.sampled_from([0, 0.2]))
def test_no_twin_or_group_ever_crosses_a_split(seed, folds, grouped, holdout):
    random = np.random.default_rng(seed)
    twins, groups = random.integers(400, size=200), random.integers(250, size=200)
    data = dataset(random.integers(3, size=200), twins, groups if grouped else None)
    plan = shuffled_splits(data, SplitSettings(folds, 2, holdout, seed=seed, heads=True))

    for split in (plan.holdout, *plan.folds, *plan.inner):
        assert not set(twins[split.train]) & set(twins[split.valid])
        assert not (grouped and set(groups[split.train]) & set(groups[split.valid]))
    for split in (*plan.folds, *plan.inner):
        assert not set(plan.holdout.valid) & {*split.train, *split.valid}
    for split in plan.inner:
        outer = plan.folds[int(split.name.split(".")[0])]
        assert not set(outer.valid) & {*split.train, *split.valid}


def test_folds_are_stratified_and_cover_each_searched_row_once():
    classes = np.repeat([0, 1, 2], [500, 100, 25])
    plan = shuffled_splits(dataset(classes), SplitSettings())
    assert np.bincount(classes[plan.holdout.valid]).tolist() == [100, 20, 5]
    assert [np.bincount(classes[f.valid]).tolist() for f in plan.folds] == [[80, 16, 4]] * 5
    assert sorted(plan.rows) == plan.holdout.train.tolist()


def test_the_holdout_stays_much_the_same_as_the_data_grows():
    classes = np.arange(1200) % 3
    before, after = (
        shuffled_splits(dataset(classes[:n]), SplitSettings()).holdout.valid for n in (1000, 1200)
    )
    assert np.isin(before, after).mean() > 0.93


def test_a_random_split_lets_twins_cross():
    twins = np.arange(300) // 3
    fold = shuffled_splits(dataset(twins % 3, twins), SplitSettings(grouped=False)).folds[0]
    assert np.isin(twins[fold.valid], twins[fold.train]).mean() > 0.5


def test_a_class_of_two_rows_stays_in_the_search():
    classes = np.repeat([0, 1, 2], [50, 50, 2])
    plan = shuffled_splits(dataset(classes), SplitSettings())
    assert all((classes[fold.train] == 2).any() for fold in plan.folds)


def test_too_few_groups_are_refused():
    with pytest.raises(InputError, match="groups are too few for 5 folds"):
        shuffled_splits(dataset(np.arange(90) % 3, groups=np.arange(90) // 30), SplitSettings())


def test_a_subsample_keeps_the_shares_and_the_rare_class():
    data = dataset(np.repeat([0, 1, 2], [8000, 2000, 4]))
    split = subsample(shuffled_splits(data, SplitSettings()).everything, data.targets, 1000, seed=0)
    assert np.bincount(data.targets[split.train, 0]).tolist() == [800, 200, 4]


def held_out(frame, grouped=True, **options):
    data = load(frame, Data(label=("label",), **options))
    return shuffled_splits(data, SplitSettings(grouped=grouped)).holdout.valid.tolist()


@pytest.mark.parametrize(
    "flags",
    [
        {"ignore": ("fat",)},
        {"category": ("age",)},
        {"keep": ("No",)},
        {"only": ("age", "sugar", "fat")},
        {"merge": ("sick=ill",)},
        {"grouped": False},
    ],
)
def test_one_file_keeps_one_holdout(flags):
    frame = clinic().assign(No=range(1, 601))
    usual, found = set(held_out(frame)), set(held_out(frame, **flags))
    assert found <= usual
    assert len(usual - found) <= ("only" in flags)  # Three columns make one of them a twin.


def test_rows_that_the_flags_make_twins_never_judge_each_other():
    answers = pd.DataFrame(np.random.default_rng(0).choice(list("pqrs"), (150, 8))).add_prefix("q")
    copies = pd.concat([answers.assign(label=np.arange(150) % 2)] * 4)
    copies["sent"] = np.random.default_rng(0).random(600)
    for frame, flags in ((clinic(), {"only": ("age", "sugar")}), (copies, {"ignore": ("sent",)})):
        data = load(frame, Data(label=("label",), **flags))
        plan = shuffled_splits(data, SplitSettings())
        assert len(plan.holdout.valid) > 60
        assert not set(data.twins[plan.holdout.train]) & set(data.twins[plan.holdout.valid])


def test_no_persons_visits_cross_a_split_and_the_same_people_stay_held_out():
    frame = visits()
    plan = shuffled_splits(load(frame, Data(label=("label",))), SplitSettings())
    for split in (plan.holdout, *plan.folds):
        assert not set(frame["NIK"][split.train]) & set(frame["NIK"][split.valid])
    assert plan.holdout.valid[plan.holdout.valid < 120].tolist() == held_out(frame[:120])


def test_a_few_copies_between_large_groups_do_not_merge_them_but_judge_nothing():
    twins, sites = np.arange(600), np.arange(600) // 60
    twins[::60] = 0
    plan = shuffled_splits(dataset(np.arange(600) % 3, twins, sites), SplitSettings())
    assert len(plan.holdout.valid) == 118
    assert twins[plan.holdout.valid].all()
