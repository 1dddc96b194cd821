from types import SimpleNamespace

import numpy as np
import pytest

from pilah.records import Predictions, Schema, Trial
from pilah.reports.tables.differences import TrialComparer
from pilah.reports.tables.settings import StudyTrial

TRUTH = np.tile([0, 1], 50)[:, None]


def scorer_of(truth, *answers):
    """A study of two folds, aimed at another metric, whose trials gave these answers."""
    study = SimpleNamespace(
        definition=SimpleNamespace(schema=Schema((), ("y",), ("a", "b")), metric="f1_weighted"),
        splits=SimpleNamespace(
            fold_slices=(slice(0, 10), slice(10, 100)),
            group_ids=np.arange(100),
            rows=np.arange(100),
        ),
        truth=truth,
    )
    entries = [StudyTrial("s", Trial(n, "complete", "model", {})) for n in range(len(answers))]
    objective = SimpleNamespace(predictions=lambda number, _: Predictions(answers[number]))
    return TrialComparer({"s": study}, _objectives={"s": objective}), entries


def test_one_row_cannot_tell_two_trials_apart_however_much_its_fold_weighs():
    slip = TRUTH.copy()
    slip[0] = 1
    comparer, entries = scorer_of(TRUTH, TRUTH, slip, TRUTH, 1 - TRUTH)
    _, slipped, same, opposite = comparer.differences(entries, "accuracy")
    assert slipped.difference == pytest.approx(-0.05)
    assert slipped.low <= slipped.difference
    assert (slipped.standing, same.standing, opposite.standing) == ("tied", "tied", "worse")


def test_a_fold_without_the_class_does_not_count_as_a_recall_of_zero():
    truth = (np.arange(100) > 90).astype(int)[:, None]
    comparer, (entry,) = scorer_of(truth, truth)
    assert comparer.spread(entry, "recall:b").mean == 1
