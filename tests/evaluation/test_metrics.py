import numpy as np
import pytest
from sklearn import metrics as reference
from sklearn.linear_model import LogisticRegression

from pilah.errors import InputError
from pilah.evaluation.goal import Goal
from pilah.evaluation.metrics import floor_named, metric_named
from pilah.evaluation.metrics.counts import OVERALL, ConfusionCounts
from pilah.evaluation.metrics.denominators import denominator
from pilah.records import Predictions, Schema
from pilah.spaces.importing import imported

RANDOM = np.random.default_rng(0)
THREE = Schema((), ("label",), ("normal", "Sangat Pendek", ">50K"))
ASPECTS = Schema((), ("fuel", "price", "service"), ("0", "1"))
TRUTH = RANDOM.integers(3, size=(60, 1))
CHANCES = RANDOM.dirichlet(np.ones(3), size=(60, 1))
PREDICTIONS = Predictions(CHANCES.argmax(axis=2), CHANCES)


def by_scikit_learn(name, truth, predicted):
    scorer = reference.get_scorer(name)
    return scorer._score_func(truth, predicted, **scorer._kwargs)


@pytest.mark.parametrize("name", [*OVERALL, "matthews_corrcoef"])
def test_metrics_equal_scikit_learns(name):
    expected = by_scikit_learn(name, TRUTH[:, 0], PREDICTIONS.predicted[:, 0])
    assert metric_named(name, THREE)(TRUTH, PREDICTIONS) == pytest.approx(expected)


@pytest.mark.parametrize("name", [name for name in OVERALL if name != "balanced_accuracy"])
def test_metrics_of_several_labels_equal_scikit_learns(name):
    truth, predicted = np.random.default_rng(1).integers(2, size=(2, 50, 3))
    score = metric_named(name, ASPECTS)(truth, Predictions(predicted))
    assert score == pytest.approx(by_scikit_learn(name, truth, predicted))


def test_metrics_of_probabilities():
    auc = reference.roc_auc_score(TRUTH[:, 0], CHANCES[:, 0], multi_class="ovr")
    loss = reference.log_loss(TRUTH[:, 0], CHANCES[:, 0])
    assert metric_named("roc_auc_ovr", THREE)(TRUTH, PREDICTIONS) == pytest.approx(auc)
    assert metric_named("neg_log_loss", THREE)(TRUTH, PREDICTIONS) == pytest.approx(-loss)


def test_a_class_is_named_in_any_case():
    metric = metric_named("recall:sangat pendek", THREE)
    expected = reference.recall_score(TRUTH, PREDICTIONS.predicted, average=None)[1]
    assert (metric.name, metric(TRUTH, PREDICTIONS)) == ("recall:Sangat Pendek", expected)


def test_a_users_function_sees_the_classes_by_name(project):
    source = "def normal_share(truth, predicted):\n    return (predicted == 'normal').mean()\n"
    (project / "own_metric.py").write_text(source)
    score = metric_named("own_metric.normal_share", THREE)(TRUTH, PREDICTIONS)
    assert score == (PREDICTIONS.predicted == 0).mean()


def test_a_floor_may_name_a_class_with_symbols():
    assert floor_named("recall:>50K >= 0,9", THREE).text == "recall:>50K>=0.9"
    assert floor_named("accuracy>=90,7 %", THREE).text == "accuracy>=0.907"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("f1_marco", "Did you mean 'f1_macro'"),
        ("recall:norml", "Did you mean 'normal'"),
        ("f1", "f1_macro"),
        ("average_precision_typo.f", "Could not import"),
    ],
)
def test_a_wrong_metric_is_explained(name, words):
    with pytest.raises(InputError, match=words):
        metric_named(name, THREE)


@pytest.mark.parametrize("others_right", [0, 3])
def test_flagging_nearly_everyone_is_no_good_answer_to_a_recall_goal(others_right):
    predicted = np.ones_like(TRUTH)
    predicted[np.flatnonzero(TRUTH == 0)[:others_right]] = 0
    scores = Goal.of("recall:Sangat Pendek", (), THREE).score(
        TRUTH, Predictions(predicted), [slice(60)]
    )
    assert scores.folds == (1.0,)
    assert scores.shortfall is not None


def binary(*classes):
    """A schema, and truth and predictions in which the first class is the rarer."""
    random = np.random.default_rng(2)
    truth = (random.random((400, 1)) > 0.1).astype(int)
    second = 1 / (1 + np.exp(-random.normal(1.5 * truth, 1)))
    chances = np.stack([1 - second, second], axis=2)
    return Schema((), ("label",), classes), truth, Predictions(chances.argmax(axis=2), chances)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("average_precision", reference.average_precision_score(TRUTH == 2, CHANCES[..., 2])),
        ("roc_auc", reference.roc_auc_score(TRUTH == 2, CHANCES[..., 2])),
        ("jaccard", reference.jaccard_score(TRUTH == 2, PREDICTIONS.predicted == 2)),
        (
            "positive_likelihood_ratio",
            reference.class_likelihood_ratios(TRUTH == 2, PREDICTIONS.predicted == 2)[0],
        ),
    ],
)
def test_a_metric_of_two_classes_takes_a_class(kind, expected):
    assert metric_named(f"{kind}:>50k", THREE)(TRUTH, PREDICTIONS) == pytest.approx(expected)


def test_a_metric_of_two_classes_takes_one_of_several_labels():
    random = np.random.default_rng(3)
    truth, chances = random.integers(2, size=(50, 3)), random.dirichlet([1, 1], size=(50, 3))
    score = metric_named("average_precision:price", ASPECTS)(truth, Predictions(truth, chances))
    assert score == pytest.approx(reference.average_precision_score(truth[:, 1], chances[:, 1, 1]))


@pytest.mark.parametrize(
    ("classes", "typed", "name", "code"),
    [
        (("sakit", "sehat"), True, "average_precision:sakit", 0),
        (("no", "yes"), True, "average_precision", 1),
        (("sakit", "sehat"), False, "average_precision", 1),
    ],
)
def test_without_a_class_it_is_of_yes_or_the_rarer_but_a_stored_name_keeps_its_meaning(
    classes, typed, name, code
):
    schema, truth, predictions = binary(*classes)
    counts = dict(zip(classes, (40, 360), strict=True)) if typed else None
    goal = Goal.of("average_precision", ["average_precision>=0.1"], schema, counts)
    expected = reference.average_precision_score(
        truth == code, predictions.probabilities[..., code]
    )
    assert (goal.metric.name, goal.floors[0].text) == (name, f"{name}>=0.1")
    assert goal.metric(truth, predictions) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["average_precision", "roc_auc_ovr"])
def test_a_curve_is_drawn_for_the_classes_that_the_rows_have(name):
    truth = np.array([[0], [2], [0], [2]])
    assert metric_named(name, THREE)(truth, Predictions(truth, np.eye(3)[truth])) == 1


SCORERS = """
from sklearn.metrics import *
first = make_scorer(recall_score, pos_label=1)
ill = make_scorer(average_precision_score, response_method="predict_proba", pos_label="sakit")
loss = make_scorer(log_loss, response_method="predict_proba", greater_is_better=False)
area = make_scorer(roc_auc_score, response_method="predict_proba")
f2 = make_scorer(fbeta_score, beta=2)
"""


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("first", ("1", "2")),
        ("ill", ("sakit", "sehat")),
        ("loss", ("sakit", "Sehat")),
        ("area", ("sakit", "Sehat")),
    ],
)
def test_a_users_scorer_gives_what_it_would_in_scikit_learn(project, name, classes):
    (project / "own_scorers.py").write_text(SCORERS)
    schema, truth, predictions = binary(*classes)
    X, y = predictions.probabilities[:, 0, 1:], np.array(schema.values)[truth[:, 0]]
    model = LogisticRegression(class_weight="balanced").fit(X, y)
    chances = model.predict_proba(X)[
        :, None, [list(model.classes_).index(v) for v in schema.values]
    ]
    metric = metric_named(f"own_scorers.{name}", schema, dict.fromkeys(classes, 1))
    expected = imported(f"own_scorers.{name}")(model, X, y)
    assert metric(truth, Predictions(chances.argmax(axis=2), chances)) == pytest.approx(expected)


def test_a_scorer_that_names_no_class_is_of_yes_and_is_refused_where_there_is_none(project):
    (project / "own_scorers.py").write_text(SCORERS)
    schema, truth, predictions = binary("no", "yes")
    expected = reference.fbeta_score(truth, predictions.predicted, beta=2)
    assert (
        metric_named("own_scorers.f2", schema, {"no": 1, "yes": 9})(truth, predictions) == expected
    )
    schema = binary("sakit", "sehat")[0]
    with pytest.raises(InputError, match="name that class in its pos_label"):
        metric_named("own_scorers.f2", schema, {"sakit": 1, "sehat": 9})
    stored = metric_named("own_scorers.f2", schema)
    assert stored(truth, predictions) == expected


@pytest.mark.parametrize(
    "name",
    ["recall:a", "specificity:a", "precision:a", "f1:a", "accuracy", "balanced_accuracy"],
)
def test_a_floors_standard_error_is_the_spread_of_its_metric_over_new_samples(name):
    random, metric = np.random.default_rng(0), metric_named(name, binary("a", "b")[0])
    truths = (random.random((400, 2000, 1)) > 0.05).astype(int)
    answers = truths ^ (random.random(truths.shape) < 0.2)
    scores = np.array([metric(t, Predictions(a)) for t, a in zip(truths, answers, strict=True)])
    rows = denominator(metric, ConfusionCounts.of(truths[0], answers[0], 2))[0]
    error = np.sqrt(scores.mean() * (1 - scores.mean()) / rows)
    assert error == pytest.approx(scores.std(), rel=0.15)


@pytest.mark.parametrize(("repeats", "narrow"), [(1, False), (9, True)])
def test_a_specificity_floor_is_cleared_by_the_error_of_the_other_rows(repeats, narrow):
    """The error of 0.9 is 0.01 on 900 rows, and 0.03 on the 100 that nine repeats would hold."""
    truth = (np.arange(910) >= 10).astype(int)[:, None]
    predicted = (np.arange(910) >= 82).astype(int)[:, None]
    goal = Goal.of("recall:a", ["specificity:a>=0.9"], binary("a", "b")[0])
    scores = goal.score(truth, Predictions(predicted), [slice(0, 910)], repeats)
    assert (scores.metrics["pooled_specificity:a"], scores.narrow) == (0.92, narrow)


@pytest.mark.parametrize(("visits", "narrow"), [(1, False), (5, True)])
def test_a_floors_margin_counts_people_and_not_their_visits(visits, narrow):
    truth = (np.arange(910) >= 10).astype(int)[:, None]
    predicted = (np.arange(910) >= 82).astype(int)[:, None]
    goal = Goal.of("recall:a", ["specificity:a>=0.9"], binary("a", "b")[0])
    goal = goal.for_groups(np.arange(910) // visits)
    assert goal.score(truth, Predictions(predicted), [slice(0, 910)]).narrow == narrow


FOLDS = [slice(start, start + 4) for start in range(0, 20, 4)]
PATCHY = np.isin(np.arange(20), [5, 12, 13, 14, 15]).astype(int)[:, None]
"""The second class is missing from three folds, and the first from one."""


@pytest.mark.parametrize(
    "name", ["recall:b", "precision:b", "f1:b", "specificity:b", "jaccard", "roc_auc", "f1_macro"]
)
def test_a_perfect_model_scores_one_though_folds_lack_a_class(name):
    goal = Goal.of(name, (), binary("a", "b")[0])
    assert goal.score(PATCHY, Predictions(PATCHY, np.eye(2)[PATCHY]), FOLDS).folds == (1, 1)


def test_false_alarms_in_a_fold_without_the_class_still_count():
    predicted = PATCHY.copy()
    predicted[[0, 19]] = 1
    scores = Goal.of("precision:b", (), binary("a", "b")[0]).score(
        PATCHY, Predictions(predicted), FOLDS
    )
    assert (scores.folds, scores.metrics["recall_macro"]) == (
        (1 / 2, 4 / 5),
        (13 / 14 + 15 / 16) / 2,
    )


def test_a_fold_without_one_of_several_labels_does_not_lower_their_average():
    truth = np.c_[PATCHY, np.arange(20) % 2, np.arange(20) % 3 == 0]
    assert set(Goal.of("f1_macro", (), ASPECTS).score(truth, Predictions(truth), FOLDS).folds) == {
        1
    }


def test_rows_without_the_class_give_no_score_at_all():
    goal, truth = Goal.of("recall:b", (), binary("a", "b")[0]), PATCHY[:4]
    assert np.isnan(goal.metric(truth, Predictions(truth)))
    with pytest.raises(ValueError, match="recall:b is undefined"):
        goal.score(truth, Predictions(truth), FOLDS[:1])
