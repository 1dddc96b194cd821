"""One model for labels that share their classes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from pilah.ensembles.fitting import OutOfFoldScores, fit_heads
from pilah.errors import InputError
from pilah.evaluation.goal import Goal
from pilah.models import persistence
from pilah.models.classifiers.aspects import AspectModel
from pilah.records import Schema
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from tests.reviews import LABELS, reviews
from tests.studies import designed, forum, searched

CLASSES = ("bad", "good", "none")


def chances(training, texts, classes=(CLASSES, CLASSES)):
    """The probabilities for some texts, as (rows, labels, classes)."""
    frame = pd.DataFrame(training)
    y = np.column_stack([frame[i + 1].map(own.index) for i, own in enumerate(classes)])
    words = TfidfVectorizer(token_pattern=r"\S+").fit(frame[0])
    model = AspectModel(classes, random_state=0).fit(words.transform(frame[0]), y)
    return np.exp(model.transform(words.transform(texts))).reshape(len(texts), len(classes), -1)


def test_an_opinion_learnt_for_one_label_serves_another():
    training = [
        *[("food awful", "bad", "none"), ("food lovely", "good", "none")] * 10,
        *[("service slow", "none", "bad"), ("service quick", "none", "good")] * 10,
        *[("we went there", "none", "none")] * 10,
    ]
    found = chances(training, ["service awful", "service lovely"])[:, 1]
    assert found[0, 0] > 2 * found[0, 1] and found[1, 1] > 2 * found[1, 0]


def test_a_word_may_mean_the_opposite_for_another_label():
    training = [
        *[("price high", "bad", "none"), ("price low", "good", "none")] * 10,
        *[("quality high", "none", "good"), ("quality low", "none", "bad")] * 10,
        *[("we went there", "none", "none")] * 10,
    ]
    found = chances(training, ["price high", "quality high"])
    assert found.argmax(axis=2).tolist() == [[0, 2], [2, 1]]


def test_a_row_that_mentions_nothing_else_is_given_to_the_label_with_no_words_of_its_own():
    training = [(f"{word} w{i}", "good", "none") for i, word in enumerate(["food", "soup"] * 30)]
    training += [(f"v{i}", "none", "good") for i in range(40)]
    training += [(f"food u{i}", "good", "none") for i in range(20)]
    assert chances(training, ["unheard of"]).argmax(axis=2).tolist() == [[2, 1]]


def test_classes_are_matched_by_name_and_those_never_seen_get_no_chance():
    classes = (CLASSES, ("good", "none"), ("a", "b", "c", "d"))
    training = [("x", "bad", "none", "a"), ("y", "good", "good", "b"), ("z", "none", "none", "c")]
    found = chances(training * 8, ["x", "y", "z"], classes)
    assert found.argmax(axis=2).tolist() == [[0, 1, 0], [1, 0, 1], [2, 1, 2]]
    assert np.allclose(found.sum(axis=2), 1)
    assert not found[:, 2, 3].any() and not found[:, 1, 2:].any()


def test_a_model_holds_one_fit_for_all_labels_and_answers_the_same_when_loaded():
    rows = reviews()
    study = searched(rows, label=LABELS, space={"classifier": "aspects"}, trials=1, folds=2)
    loaded = persistence.loads(fit_final(Objective(study), study.trial(0)).model)
    assert [type(step.estimator).__name__ for step in loaded.steps].count("AspectScores") == 1
    assert loaded.answers(rows).equals(study.models[0].answers(rows))
    assert (loaded.predict(rows)[:, 2:] == rows[LABELS[2:]]).mean().min() > 0.9


def test_it_cannot_follow_a_resampler():
    space = {"resampler": "oversample", "classifier": "aspects"}
    with pytest.raises(InputError, match="cannot be resampled"):
        searched(reviews(), label=LABELS, space=space, trials=1)


def test_auto_tries_it_only_where_labels_share_classes():
    def tried(frame, labels):
        candidates = designed(frame, label=labels).candidates
        return any(pipeline.name == "aspects" for pipeline in candidates._start)

    rows = reviews(60)
    assert tried(rows, LABELS)
    assert not tried(rows, LABELS[1:]) and not tried(forum(60), "label")
    assert not tried(rows.assign(high=rows["stars"] > 3), ["again", "high"])


@pytest.mark.parametrize("covered", [80, 50], ids=["whole members", "a costly member"])
def test_a_shared_head_is_the_head_of_all_cells_taken_as_one_label(covered):
    random = np.random.default_rng(0)
    truth = random.choice(3, (80, 2), p=[0.1, 0.2, 0.7])
    scores = random.normal(size=(2, 80, 2, 3)) + 2 * np.eye(3)[truth]
    scores[1, covered:] = np.nan
    schema = Schema((), ("a", "b"), CLASSES, label_classes=(CLASSES, CLASSES))
    params = {"head": "pool", "pool.thresholds": "prior"}
    oof = OutOfFoldScores(scores, np.zeros((2, 80), bool), truth)
    shared = fit_heads(params | {"shared_head": True}, oof, Goal.of("f1_macro", (), schema), 0)

    end_to_end = np.concatenate([scores[:, :, :1], scores[:, :, 1:]], axis=1)
    cells = OutOfFoldScores(end_to_end, np.zeros((2, 160), bool), truth.T.reshape(-1, 1))
    [alone] = fit_heads(params, cells, Goal.of("f1_macro", (), schema.only(0)), 0).heads
    for head in shared.heads:
        assert head.weights == pytest.approx(alone.weights, abs=1e-3)
        assert head.offsets == pytest.approx(alone.offsets)


@pytest.mark.parametrize(
    ("labels", "options", "shared"),
    [(LABELS[:2], {}, 1), (LABELS[:3], {}, 0), (LABELS[:2], {"metric": "f1_macro:food"}, 0)],
)
def test_a_shared_head_is_tried_where_labels_and_the_goal_allow(labels, options, shared):
    space = {
        "classifier": {"logistic": {}, "complement-bayes": {}},
        "ensembles": [{"head": "pool"}],
    }
    rows = reviews(90)[["text", *labels]]
    study = searched(rows, label=labels, space=space, sampler="grid", folds=2, **options)
    heads = [trial for trial in study.complete() if trial.members]
    assert (len(heads), sum("shared head" in trial.name for trial in heads)) == (1 + shared, shared)
