"""Files that were oversampled before they were saved."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import ADASYN, SMOTE, RandomOverSampler
from sklearn.datasets import load_breast_cancer

from pilah.datasets.loading import load, load_like
from pilah.options import Data
from tests.collected import clinic, posts, reworded

LABEL = Data(label=("label",))
WHOLE = clinic()
FINE = WHOLE.assign(**(WHOLE.iloc[:, :4] + np.random.default_rng(0).random((600, 4))))
INTEGERS = WHOLE.astype(dict.fromkeys(WHOLE.columns[:4], int))


def oversampled(frame, sampler=SMOTE):
    rows, labels = sampler(random_state=0).fit_resample(frame.iloc[:, :-1], frame["label"])
    return rows.assign(label=labels)


def shuffled(frame):
    return frame.sample(frac=1, random_state=0)


def findings(data):
    return [finding for finding in data.findings if finding.kind == "synthetic"]


@pytest.mark.parametrize(
    ("original", "saved"),
    [
        (WHOLE, shuffled(oversampled(WHOLE))),
        (WHOLE, shuffled(oversampled(WHOLE, ADASYN)).round(2)),
        (WHOLE, shuffled(oversampled(WHOLE, RandomOverSampler))),
        (FINE, shuffled(oversampled(FINE))),
        (INTEGERS, oversampled(INTEGERS)),
    ],
    ids=["SMOTE", "ADASYN, rounded", "copies", "no grid", "whole numbers, appended"],
)
def test_synthetic_rows_are_set_aside_and_counted(original, saved):
    data = load(saved, LABEL)
    (finding,) = findings(data)
    assert data.counts == pytest.approx(original["label"].value_counts().to_dict(), abs=6)
    assert np.isin(load(original, LABEL).twins, data.twins).mean() > 0.99
    assert f"Set aside {len(saved) - len(data)} synthetic rows of 'ill'" in finding.message
    assert not finding.doubt


def test_rows_are_found_when_every_class_was_enlarged():
    sampler = partial(SMOTE, sampling_strategy={"ill": 1000, "well": 1000})
    assert len(load(shuffled(oversampled(FINE, sampler)), LABEL)) == pytest.approx(600, abs=20)


def test_rows_that_cannot_be_told_apart_all_stay_and_are_doubted():
    saved = shuffled(oversampled(INTEGERS))
    data = load(saved, LABEL)
    (finding,) = findings(data)
    assert (len(data), finding.doubt) == (len(saved), True)
    assert "--test" in finding.message
    assert "--on" in finding.message


def test_a_test_file_cut_from_an_oversampled_one_loses_its_synthetic_rows():
    test = shuffled(oversampled(WHOLE))[:400]
    assert len(load_like(test, load(WHOLE, LABEL).schema)) == (test.index < 600).sum()


def test_texts_that_were_augmented_to_balance_a_class_are_set_aside():
    frame = posts(250).assign(label=np.where(np.arange(250) < 50, "rare", "usual"))
    more = [frame[:50].assign(text=reworded(frame["text"][:50], seed)) for seed in range(3)]
    assert list(load(pd.concat([frame, *more]), LABEL).features["text"]) == list(frame["text"])


def test_real_rows_stay():
    grid = np.random.default_rng(0).integers(30, size=(3000, 2))
    lattice = pd.DataFrame(grid).assign(label=np.abs(grid[:, 0] - grid[:, 1]) < 5)
    cancer = load_breast_cancer(as_frame=True).frame.rename(columns={"target": "label"})
    imputed = WHOLE.copy()
    imputed.iloc[::3, :2] = WHOLE.iloc[:, :2].groupby(WHOLE["label"]).transform("mean")[::3]
    well, random = WHOLE["label"] == "well", np.random.default_rng(0)
    finer, one_sided = WHOLE.copy(), WHOLE.copy()
    finer.loc[well & (WHOLE.index % 3 == 0), ["age", "fat"]] += 0.3
    one_sided.loc[~well & (WHOLE.index % 3 == 0), ["age", "fat"]] = (
        WHOLE[["age", "fat"]].mean().array
    )
    ill = np.arange(1000) % 2
    symptoms = pd.DataFrame(random.random((1000, 12)) < 0.1 + 0.4 * ill[:, None]).assign(label=ill)
    praise = posts(200).assign(text=random.choice(["bagus", "mantap", "ok"], 200), label="good")
    reviews = pd.concat([posts(900).assign(label=["good", "bad", "bad"] * 300), praise])
    frames = WHOLE, FINE, lattice, cancer, imputed, finer, one_sided, symptoms, reviews
    for frame in (*frames, pd.concat([WHOLE] * 3)):
        assert not findings(load(frame, LABEL))
