"""Labels with classes of their own, from a search to everything that is done with its winner."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, recall_score
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from typer.testing import CliRunner

import pilah
from pilah.cli.use import commands
from pilah.tracking.serving.pyfunc import PyfuncWrapper
from tests.reviews import LABELS, reviews
from tests.workflows.quick import quick_search

ROWS, NEW = reviews(), reviews(120, seed=1)
PREDICTIONS = [f"prediction_{label}" for label in LABELS]
SPACE = {
    "features": {"words": {"ngrams": "1-3"}},
    "classifier": {"linear-svm": {}, "complement-bayes": {}},
}
QUICK = {"label": LABELS, "space": SPACE, "sampler": "grid", "folds": 2, "model": "m"}


def cells_of(frame):
    return frame.astype(str).to_numpy().ravel()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, before = tmp_path_factory.mktemp("labels"), Path.cwd()
    os.chdir(folder)
    space = SPACE | {"ensembles": [{"head": "blend", "thresholds": "prior"}]}
    floor = "recall:service=bad>=0.9"
    result = quick_search(ROWS, **QUICK | {"space": space}, name="s", require=floor)
    os.chdir(before)
    return folder, result


@pytest.fixture
def searched(folder, project, monkeypatch):
    monkeypatch.chdir(folder[0])
    return folder[1]


def test_each_label_is_answered_in_its_own_classes(searched):
    rows = pd.concat([NEW[["text"]], pd.DataFrame({"text": [""]})], ignore_index=True)
    with pytest.warns(UserWarning, match="1 of 121 rows got no prediction"):
        answers = pilah.predict("m/1", rows)
    assert list(answers)[:6] == ["text", *PREDICTIONS, "probability_food_bad"]
    assert answers.iloc[-1, 1:-1].isna().all()
    model, answers = pilah.load_model("m/1"), answers[:-1]
    for label, classes in zip(LABELS, model.classes_, strict=True):
        assert classes.tolist() == sorted(ROWS[label].unique())
        assert (answers[f"prediction_{label}"] == NEW[label]).mean() > 0.6
        own = answers[[f"probability_{label}_{name}" for name in classes]]
        assert np.allclose(own.sum(axis=1), 1)
    assert model.predict(NEW).tolist() == answers[PREDICTIONS].to_numpy().tolist()
    assert [*map(type, model.predict(NEW)[0])] == [str, str, int, bool]
    assert np.allclose(model.predict_proba(NEW), answers.filter(like="probability_"))


def test_a_server_gives_nulls_for_a_row_that_cannot_be_judged(searched, monkeypatch):
    monkeypatch.setenv("_MLFLOW_IS_IN_SERVING_ENVIRONMENT", "true")
    served = PyfuncWrapper(pilah.load_model("m/1")).predict(pd.DataFrame({"text": ["", "food"]}))
    assert served.loc[0, PREDICTIONS].tolist() == [None] * 4
    assert served.loc[1, "prediction_stars"] in range(1, 6)


def test_evaluate_gives_scikit_learns_f1_over_all_cells_with_unseen_classes_as_mistakes(searched):
    rows = NEW.assign(food=NEW["food"].mask(NEW.index < 4, "cold"))
    rows["stars"] = rows["stars"].mask(rows.index > 115, 0)
    found, said = pilah.evaluate("m/1", rows), pd.DataFrame(pilah.load_model("m/1").predict(rows))
    expected = f1_score(cells_of(rows[LABELS]), cells_of(said), average="macro")
    assert found.low < found.score == pytest.approx(expected)
    assert found.metrics["f1_macro:food"] == pytest.approx(
        f1_score(rows["food"], said[0], average="macro")
    )
    assert (found.classes["food=cold"], found.metrics["recall:food=cold"]) == (4, 0)
    rows.to_csv("new.csv", index=False)
    printed = CliRunner().invoke(commands, ["evaluate", "m/1", "new.csv"]).stdout
    assert re.search(rf"service +{found.metrics['accuracy:service']:.4f}", printed)
    assert "each label's commonest answer" in printed


def test_a_floor_on_one_labels_class_is_met_by_its_thresholds(searched):
    assert searched.best.metrics["pooled_recall:service=bad"] >= 0.9
    said = pilah.load_model("m/1").answers(NEW)["prediction_service"]
    assert recall_score(NEW["service"] == "bad", said == "bad") > 0.85
    assert any(s.startswith("For 'service'") for s in pilah.evaluate("m/1", NEW).thresholds)


def test_trials_are_compared_by_one_label(searched):
    table = pilah.compare("s", metrics="f1_macro:stars,neg_log_loss,recall:food=bad").to_frame()
    scores = {trial.number: trial.metrics["f1_macro:stars"] for trial in searched.trials}
    own = table[table["metric"] == "f1_macro:stars"]
    assert len(table) == 3 * len(own) > 0
    assert own["score"].tolist() == pytest.approx(own["trial"].map(scores).tolist(), abs=0.02)


def test_the_report_has_a_matrix_for_each_label_and_true_words(searched):
    pilah.report("s", output="report.html")
    page = re.sub(r"\s+", " ", Path("report.html").read_text(encoding="utf-8"))
    assert re.findall(r'alt="Confusion matrix of (\w+)"', page) == LABELS
    assert "240 rows · 4 labels of 2 to 5 classes" in page
    assert "guessing the largest" not in page and "good, in all labels" in page


def test_an_export_lists_each_labels_classes_and_answers_the_same(searched):
    pilah.export("m/1", "exported")
    assert 'classes of "again": ["False", "True"]' in Path("exported/README.md").read_text()
    assert pilah.predict("exported", NEW).equals(pilah.predict("m/1", NEW))


def test_versions_are_paired_by_the_names_of_labels_and_classes():
    quick_search(ROWS[ROWS["food"] != "bad"], **QUICK, name="old", trials=1)
    pilah.promote("m", force=True)
    merged = {"label": LABELS[::-1], "merge": "stars:low=1,2"}
    quick_search(ROWS, **QUICK | merged, name="new", trials=1)
    result = pilah.promote("m", on=NEW, dry_run=True)

    def f1_of(version):
        said = pilah.load_model(version).answers(NEW)[PREDICTIONS]
        pair = (
            np.where(np.isin(c, ["1", "2"]), "low", c) for c in map(cells_of, (NEW[LABELS], said))
        )
        return f1_score(*pair, average="macro")

    assert (result.score, result.against) == pytest.approx((f1_of("m/2"), f1_of("m/1")))
    assert result.classes["food=bad"].challenger > result.classes["food=bad"].against == 0
    assert pilah.promote("m", dry_run=True).classes["stars=low"].rows > 0

    quick_search(ROWS, **QUICK | {"label": LABELS[:2]}, name="fewer", trials=1)
    assert "but the champion answers food, service, stars" in pilah.promote("m").reason


def test_a_test_file_may_hold_a_class_that_training_lacked():
    NEW.to_csv("test.csv", index=False)
    result = quick_search(ROWS[ROWS["stars"] != 1], **QUICK, trials=1, test="test.csv")
    said = pd.DataFrame(pilah.load_model("m/1").predict(NEW))
    expected = f1_score(cells_of(NEW[LABELS]), cells_of(said), average="macro")
    assert result.holdout.score == pytest.approx(expected)


def test_a_users_pipeline_is_fitted_for_each_label():
    pipeline = make_pipeline(TfidfVectorizer(), MultiOutputClassifier(LogisticRegression()))
    quick_search(ROWS["text"], y=ROWS[LABELS], estimator=pipeline, folds=2, model="m")
    said = pilah.load_model("m/1").predict(NEW["text"])
    for i, label in enumerate(LABELS):
        alone = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(
            ROWS["text"], ROWS[label]
        )
        assert said[:, i].tolist() == alone.predict(NEW["text"]).tolist()


@pytest.mark.parametrize(
    "y",
    [
        ROWS[LABELS],
        ROWS[LABELS[:2]].to_numpy(),
        pd.DataFrame({"a": ROWS["again"], "b": np.where(ROWS["stars"] > 3, "ya", "tidak")}),
    ],
    ids=["mixed frame", "array", "yes and no"],
)
def test_autoclassifier_takes_a_y_of_several_columns(y):
    fitted = pilah.AutoClassifier(space=SPACE, trials=1, folds=2, jobs=1).fit(ROWS["text"], y)
    said, true = fitted.predict(ROWS["text"]), np.asarray(y)
    assert fitted.score(ROWS["text"], y) == (said == true).all(axis=1).mean() > 0.9
    for i, proba in enumerate(fitted.predict_proba(ROWS["text"])):
        assert (fitted.classes_[i][proba.argmax(axis=1)] == said[:, i]).all()


def test_delete_knows_each_labels_confusion_matrix():
    options = {"label": LABELS[:2], "name": "plotted", "trials": 1, "jobs": 1, "register": False}
    assert "confusion_matrix_2.png" in pilah.search(ROWS, **options).plots
    assert pilah.delete("plotted").kept == ()
