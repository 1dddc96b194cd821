"""Scores and splits of several labels that each have classes of their own."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from pilah.datasets.loading import load
from pilah.errors import InputError
from pilah.evaluation.goal import Goal
from pilah.evaluation.intervals import interval
from pilah.evaluation.metrics import is_import_path, metric_named, summary
from pilah.evaluation.splitters import SplitSettings
from pilah.evaluation.splitters.shuffled import shuffled_splits
from pilah.options import Data
from pilah.records import Predictions, Schema
from tests.reviews import LABELS, reviews

# "service" lacks a class, so its codes mean other things than those of "food".
CLASSES = (("bad", "good", "none"), ("good", "none"), ("1", "2", "3", "4", "5"))
SCHEMA = Schema((), ("food", "service", "stars"), (*CLASSES[0], *CLASSES[2]), label_classes=CLASSES)


def judged(rows=300, seed=0):
    random, proba = np.random.default_rng(seed), np.zeros((rows, 3, 5))
    truth = np.column_stack([random.binomial(len(own) - 1, 0.7, rows) for own in CLASSES])
    for label, own in enumerate(CLASSES):
        chances = random.random((rows, len(own))) + 0.5 * np.eye(len(own))[truth[:, label]]
        proba[:, label, : len(own)] = chances / chances.sum(axis=1, keepdims=True)
    return truth, Predictions(proba.argmax(axis=2), proba)


def spelled(codes):
    return np.column_stack([np.array(own)[codes[:, i]] for i, own in enumerate(CLASSES)])


TRUTH, ANSWERS = judged()
TRUE, SAID, PROBA = spelled(TRUTH), spelled(ANSWERS.predicted), ANSWERS.probabilities
CELLS, EACH = (TRUE.ravel(), SAID.ravel()), [*zip(TRUE.T, SAID.T, strict=True)]
TWO = TRUE[:, :2].ravel(), SAID[:, :2].ravel()
LOSSES = [metrics.log_loss(TRUE[:, i], PROBA[:, i, : len(own)]) for i, own in enumerate(CLASSES)]
EXPECTED = {
    "f1_macro": metrics.f1_score(*CELLS, average="macro"),
    "precision_weighted": metrics.precision_score(*CELLS, average="weighted"),
    "f1_micro": metrics.accuracy_score(*CELLS),
    "balanced_accuracy": metrics.balanced_accuracy_score(*CELLS),
    "accuracy": (TRUE == SAID).all(axis=1).mean(),
    "accuracy:stars": metrics.accuracy_score(*EACH[2]),
    "f1_macro:service": metrics.f1_score(*EACH[1], average="macro"),
    "f1_macro:each": np.mean([metrics.f1_score(*own, average="macro") for own in EACH]),
    "recall:service=good": metrics.recall_score(*EACH[1], pos_label="good"),
    "precision:stars=2": metrics.precision_score(*(own == "2" for own in EACH[2])),
    "f1:good": metrics.f1_score(*(own == "good" for own in TWO)),
    "specificity:good": metrics.recall_score(*(own != "good" for own in TWO)),
    "roc_auc:service=good": metrics.roc_auc_score(TRUE[:, 1] == "good", PROBA[:, 1, 0]),
    "roc_auc:service": metrics.roc_auc_score(TRUE[:, 1], PROBA[:, 1, 1]),
    "roc_auc_ovr:food": metrics.roc_auc_score(TRUE[:, 0], PROBA[:, 0, :3], multi_class="ovr"),
    "neg_log_loss": -np.mean(LOSSES),
    "matthews_corrcoef": np.mean([metrics.matthews_corrcoef(*own) for own in EACH]),
    "sklearn.metrics.cohen_kappa_score": np.mean([metrics.cohen_kappa_score(*own) for own in EACH]),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_metric_equals_scikit_learns(name):
    metric = metric_named(name, SCHEMA)
    assert metric(TRUTH, ANSWERS) == pytest.approx(EXPECTED[name])
    assert summary(TRUTH, ANSWERS, SCHEMA).get(name, EXPECTED[name]) == pytest.approx(
        EXPECTED[name]
    )
    times = np.random.default_rng(0).integers(3, size=len(TRUTH))
    drawn = np.repeat(np.arange(len(TRUTH)), times)
    resampled = metric.of_resamples(TRUTH, ANSWERS, times[None])
    assert resampled == pytest.approx([metric(TRUTH[drawn], ANSWERS[drawn])])


def test_names_are_read_in_any_case_and_stored_as_the_file_spells_them():
    names = ["recall:FOOD=Bad", "f1_macro:Food", "f1:GOOD"]
    assert [metric_named(name, SCHEMA).name for name in names] == [
        *("recall:food=bad", "f1_macro:food", "f1:good")
    ]
    assert not is_import_path("neg_log_loss:food", SCHEMA)
    assert is_import_path("module:food", SCHEMA)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("recall", "as in recall:food=bad"),
        ("average_precision", "Say which class"),
        ("recall:service=bad", "no class 'service=bad'"),
        ("f1_macro:fod", "Did you mean 'food'"),
        ("roc_auc", "cannot score a label with 3 classes"),
    ],
)
def test_a_name_that_means_nothing_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        metric_named(name, SCHEMA, {})


def test_a_goal_of_one_class_is_guarded_in_its_own_label():
    [guard] = Goal.of("recall:service=good", (), SCHEMA).guards
    assert guard.text == "specificity:service=good>=0.5"


def test_a_fold_without_the_class_is_scored_with_its_neighbour():
    truth, folds = TRUTH.copy(), [slice(0, 100), slice(100, 200), slice(200, 300)]
    truth[:100, 1] = 1
    joined = metric_named("recall:service=good", SCHEMA).joined_folds(truth, folds)
    assert joined == (slice(0, 200), slice(200, 300))
    assert metric_named("f1_macro", SCHEMA).joined_folds(truth, folds) == tuple(folds)


@pytest.mark.parametrize("name", ["f1_macro", "f1_macro:food", "recall:food=bad", "f1_macro:each"])
def test_intervals_hold_the_truth_without_being_wide(name):
    metric = metric_named(name, SCHEMA)
    true = metric(*judged(100_000))
    found = [interval(metric, *judged(150, seed), np.arange(150)) for seed in range(1, 41)]
    assert sum(one.low <= true <= one.high for one in found) >= 36
    assert np.mean([one.high - one.low for one in found]) < 5.5 * np.std([o.score for o in found])


def test_a_rare_class_of_any_label_is_in_every_fold_and_the_holdout():
    rows = reviews()
    rows.loc[rows.index[rows["stars"] == 5][10:], "stars"] = 4
    data = load(rows, Data(label=tuple(LABELS)))
    splits = shuffled_splits(data, SplitSettings(4, 1, 0.2, True, 0, False))
    rare = pd.Series(rows["stars"] == 5).to_numpy()
    assert [rare[split.valid].sum() for split in (splits.holdout, *splits.folds)] == [2] * 5
