"""A search as a scikit-learn classifier, and the shapes of rows that Python callers hold."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import pilah
from pilah import AutoClassifier
from tests.studies import children, forum
from tests.workflows.quick import quick_search

TABLE = children()
X, Y = TABLE.drop(columns="label"), TABLE["label"]


def quick(**options):
    return AutoClassifier(trials=1, folds=2, jobs=1, **options)


@parametrize_with_checks([quick()])
def test_it_passes_the_estimator_checks(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline_under_cross_validation():
    pipeline = make_pipeline(StandardScaler(), quick(metric="accuracy"))
    scores = cross_val_score(pipeline, X[["height", "weight"]], Y, cv=2, scoring="roc_auc_ovr")
    assert scores.min() > 0.7


@pytest.mark.parametrize("jobs", [1, 2])
def test_it_writes_nothing_not_even_stems(jobs, project, monkeypatch):
    monkeypatch.setenv("PILAH_CACHE", str(project / "cache"))
    Path("space.yaml").write_text("text: {stem: true}\nclassifier: {softmax: {}}")
    posts = forum(120)
    texts = [f"{text} mempertanggungjawabkannya{'lah' * jobs}" for text in posts["text"]]
    fitted = AutoClassifier(trials=1, jobs=jobs, space="space.yaml").fit(texts, posts["label"])
    copy = pickle.loads(pickle.dumps(fitted))
    assert list(copy.predict(["pemberitahuan vaksin"])) == ["imunisasi"]
    assert [path.name for path in project.iterdir()] == ["space.yaml"]


def test_tracking_is_asked_for():
    with pytest.raises(pilah.InputError, match="track=True"):
        quick(model="m").fit(X, Y)
    fitted = quick(model="m", track=True).fit(X, Y)
    assert list(pilah.load_model("m@challenger").predict(X)) == list(fitted.predict(X))
    assert fitted.leaderboard_[["trial", "state"]].to_numpy().tolist() == [[0, "complete"]]


def test_probabilities_follow_the_sorted_classes():
    codes = Y.map({"normal": "10", "at risk": "9", "stunted": "B"})
    fitted = quick().fit(X, codes)
    assert list(fitted.classes_) == ["10", "9", "B"]
    assert list(fitted.classes_[fitted.predict_proba(X).argmax(axis=1)]) == list(fitted.predict(X))
    assert fitted.score(X, codes) > 0.55


@pytest.fixture(scope="module")
def model():
    return quick().fit(X, Y).model_


@pytest.mark.parametrize(
    "shaped",
    [
        lambda rows: rows.to_dict("records"),
        lambda rows: rows.to_dict("list"),
        lambda rows: rows.to_numpy(),
        lambda rows: rows.to_numpy().tolist(),
        lambda rows: rows.iloc[:, ::-1],
    ],
)
def test_a_model_takes_rows_in_any_shape(model, shaped):
    np.testing.assert_allclose(model.predict_proba(shaped(X)), model.predict_proba(X))


def test_a_model_takes_one_row_and_names_what_an_array_lacks(model):
    for row in (X.iloc[0], X.iloc[0].to_dict()):
        np.testing.assert_allclose(model.predict_proba(row), model.predict_proba(X[:1]))
    with pytest.raises(pilah.InputError, match="height, weight, village"):
        model.predict([[85, 11]])


def test_columns_of_one_name_are_told_apart_by_position():
    twice = X[["weight", "height"]].set_axis(["size", "size"], axis=1)
    fitted, plain = quick().fit(twice, Y), quick().fit(X[["weight", "height"]], Y)
    assert fitted.model_.schema.inputs == ("size", "size (2)")
    assert (fitted.model_.predict(twice) == plain.predict(X)).mean() > 0.95


def test_search_takes_texts_and_labels_by_position():
    posts = forum(120)
    labels = posts["label"].set_axis(posts.index[::-1])
    found = quick_search(list(posts["text"]), y=labels, trials=1, model="m")
    whole = quick_search(posts, label="label", trials=1, name="whole", register=False)
    assert found.leaderboard["score"][0] == found.best.score == whole.best.score
    model, texts = pilah.load_model("m@challenger"), list(posts["text"][:3])
    assert list(model.classes_) == sorted(set(labels))
    for shaped in (texts, pd.Series(texts, name="other"), np.array(texts)):
        assert list(model.predict(shaped)) == list(posts["label"][:3])
    with pytest.raises(pilah.InputError, match="3 rows but 2 labels"):
        quick_search(texts, y=["a", "b"])


def test_inspect_takes_its_flags_as_keywords():
    found = pilah.inspect(TABLE, label="label", ignore="village")
    assert found.dataset.schema.inputs == ("height", "weight")


def test_an_array_is_read_by_position_whatever_the_columns_were_called():
    values = X[["weight", "height"]].assign(constant=1).to_numpy()
    named = pd.DataFrame(values, columns=["x2", "x0", "x1"])
    for trained in (named, values):
        fitted = quick().fit(trained, Y)
        given = values if trained is values else values[:, :2]
        assert list(fitted.model_.predict(given)) == list(fitted.predict(trained))
        with pytest.raises(pilah.InputError, match="Each row has 4 values"):
            fitted.model_.predict(np.c_[values, values[:, 0]])
