"""Sharing steps between folds and trials must change no score and leak no row."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import ComplementNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from pilah.evaluation import evaluator
from pilah.text.preparation import Preparation, prepare
from tests.studies import children, forum, mixed, outline, searched


def by_scikit_learn(study, pipeline, X):
    folds = [(fold.train, fold.valid) for fold in study.splits.folds]
    scores = cross_validate(pipeline, X, study.dataset.targets[:, 0], cv=folds, scoring="f1_macro")
    return pytest.approx(scores["test_score"].tolist())


def test_a_text_trials_fold_scores_equal_cross_validate():
    space = {
        "features": {"words": {"ngrams": "1-2"}},
        "weighting": {"tfidf": {"min_df": 2}},
        "classifier": {"complement-bayes": {"alpha": 0.3}},
    }
    study = searched(forum(), space=space, trials=1)
    terms = TfidfVectorizer(ngram_range=(1, 2), min_df=2, token_pattern=r"\S+", lowercase=False)
    texts = prepare(study.dataset.features["text"], Preparation())
    pipeline = make_pipeline(terms, ComplementNB(alpha=0.3))
    assert list(study.trial(0).fold_scores) == by_scikit_learn(study, pipeline, texts)


def test_a_table_trials_fold_scores_equal_cross_validate():
    study = searched(children(), space={"classifier": {"softmax": {}}}, trials=1)
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    columns = make_column_transformer(
        (numbers, ["height", "weight"]), (OneHotEncoder(), ["village"])
    )
    pipeline = make_pipeline(columns, LogisticRegression())
    assert list(study.trial(0).fold_scores) == by_scikit_learn(
        study, pipeline, study.dataset.features
    )


def test_forests_that_share_trees_score_as_if_grown_apart():
    frame = children().drop(columns="village")
    study = searched(
        frame, space={"classifier": {"forest": {"n_estimators": [8, 3, 12]}}}, sampler="grid"
    )
    for number, size in enumerate([8, 3, 12]):
        expected = by_scikit_learn(
            study, RandomForestClassifier(size, random_state=0), study.dataset.features
        )
        assert list(study.trial(number).fold_scores) == expected


@pytest.mark.parametrize(
    "pipeline",
    [
        {"features": {"concepts": {}}},
        {"selector": {"chi2": {"k": 100}}},
        {"resampler": "oversample"},
        {"resampler": "smote"},
        {"fields": "categories", "encoding": "target"},
    ],
    ids=str,
)
def test_shuffled_labels_score_at_chance(pipeline):
    frame = forum().assign(code=[f"k{i // 2}" for i in range(480)])
    frame["label"] = np.random.default_rng(0).permutation(np.arange(480) % 2)
    space = {**pipeline, "classifier": {"logistic": {"C": 100}}}
    study = searched(frame, space=space, trials=1, metric="accuracy", category="code", keep="code")
    assert study.trial(0).score == pytest.approx(0.5, abs=0.08)


def test_copies_of_rows_cannot_be_memorised_unless_the_split_is_random():
    frame = forum(120).assign(label=np.arange(120) % 2).loc[np.repeat(np.arange(120), 4)]
    space = {"classifier": {"logistic": {"C": 100}}}
    grouped, random = (
        searched(frame, space=space, trials=1, metric="accuracy", split=split).trial(0).score
        for split in ("grouped", "random")
    )
    assert grouped < 0.65 < 0.9 < random


def test_a_cache_too_small_for_anything_changes_no_score(monkeypatch):
    options = {"space": {"classifier": {"logistic": {"C": [1, 10]}}}, "sampler": "grid", "folds": 2}
    roomy = outline(searched(mixed(), name="roomy", **options))
    monkeypatch.setattr(evaluator, "_MOST_CACHE", 1)
    assert outline(searched(mixed(), name="cramped", **options)) == roomy
