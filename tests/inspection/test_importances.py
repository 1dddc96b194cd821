from types import SimpleNamespace

import numpy as np
import pandas as pd

from pilah.inspection.importances import column_importances, word_importances
from pilah.records import Column, Dataset, Predictions, Schema


def made(frame, roles, targets, says_yes):
    """A dataset, and a model that follows a known rule."""
    schema = Schema(tuple(Column(n, roles.get(n, "number")) for n in frame), ("y",), ("no", "yes"))

    def judge(rows):
        yes = np.where(says_yes(rows), 0.9, 0.1)
        return Predictions((yes > 0.5).astype(int)[:, None], np.c_[1 - yes, yes][:, None])

    members = [SimpleNamespace(columns=tuple(frame))]
    dataset = Dataset("d", schema, frame, np.array(targets, int)[:, None], np.arange(len(frame)))
    return SimpleNamespace(schema=schema, members=members, predict_with_proba=judge), dataset


def test_a_word_that_is_typical_of_a_class_but_unused_by_the_model_is_not_important():
    frame = pd.DataFrame({"t": ["Demam tinggi sekali", "sehat sekali"] * 10})
    pair = made(frame, {"t": "text"}, [1, 0] * 10, lambda rows: rows.t.str.contains("Demam"))
    (importance,) = word_importances(*pair, budget=400)
    assert importance.class_name == "yes"
    assert [(word, round(fall, 3)) for word, fall in importance.effects] == [
        ("demam", 4.394)
    ]  # ln 81


def test_the_one_column_that_matters_is_found_in_a_wide_table():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 100))).add_prefix("x")
    frame = frame.assign(kind=random.choice(["a", "b", ""], 200), gap=np.nan)
    pair = made(frame, {"kind": "category"}, frame.x90 > 0, lambda rows: rows.x90 > 0)
    found = column_importances(*pair, budget=4000)
    assert [[name for name, _ in importance.effects] for importance in found] == [["x90"], ["x90"]]
