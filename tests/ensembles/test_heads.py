import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from pilah.ensembles import pooling
from pilah.ensembles.calibration import inverse_temperature
from pilah.ensembles.genetic import GeneticSettings, evolve
from pilah.evaluation.metrics import metric_named
from pilah.models.head import Head
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from tests.studies import children, forum, mixed, searched

LOGITS = np.random.default_rng(0).normal(0, 1.5, (4000, 3))
TRUTH = (softmax(LOGITS, axis=1).cumsum(axis=1) < np.random.default_rng(1).random((4000, 1))).sum(1)
THREE = {"classifier": {"softmax": {}, "gaussian-bayes": {}, "neighbours": {}}}


@pytest.mark.parametrize("exaggeration", [0.01, 1, 500])
def test_temperature_recovers_the_true_scale(exaggeration):
    scale = inverse_temperature(LOGITS * exaggeration, TRUTH)
    assert scale * exaggeration == pytest.approx(1, rel=0.1)


def test_a_pool_weights_the_member_that_knows():
    logs = np.log(softmax(np.array([LOGITS[::-1], LOGITS]), axis=2))
    assert pooling.pool(logs, TRUTH)[0] == pytest.approx([0, 1], abs=0.08)


@pytest.mark.parametrize("fit", [pooling.pool, partial(pooling.blend, penalty=150)])
def test_members_that_add_nothing_leave_and_those_that_know_something_else_stay(fit):
    noise = np.random.default_rng(2).normal(0, 1, (3, *LOGITS.shape))
    half, other_half = LOGITS / 2 + noise[0], LOGITS / 2 - noise[0]
    members = [half, other_half, half + noise[1] / 100, noise[2]]
    weights, _ = fit(np.log(softmax(np.array(members), axis=2)), TRUTH)
    kept = weights.reshape(4, -1).any(axis=1).tolist()
    assert kept in ([True, True, False, False], [False, True, True, False])


def test_a_blend_keeps_a_member_that_only_its_corrections_can_use():
    noise = np.random.default_rng(2).normal(0, 1, LOGITS.shape)
    logs = np.log(softmax(np.array([LOGITS + noise, np.roll(LOGITS, 1, axis=1)]), axis=2))
    assert pooling.pool(logs, TRUTH)[0][1] == 0
    assert pooling.blend(logs, TRUTH, 150)[0][1].any()


def test_a_member_with_blank_columns_has_no_say():
    head = Head(np.ones(2), np.ones(2), np.zeros(2), np.zeros(2))
    scores = np.array([[[1.0, 0.0]] * 2, [[0.0, 9.0]] * 2])
    predicted, chances = head.predict_with_proba(scores, np.array([[False, False], [False, True]]))
    assert predicted.tolist() == [1, 0]
    assert chances[1] == pytest.approx(softmax([1, 0]))


def test_the_genetic_search_finds_a_known_optimum_and_is_seeded():
    optimum = np.array([0.9, 0.0, 0.35])
    breeding = GeneticSettings(population=30, mutation=0.2)
    state = random.getstate()

    def run():
        return evolve(lambda genes: -np.abs(genes - optimum).sum(axis=1), 3, breeding, seed=4)

    weights, history = run()
    assert weights == pytest.approx(optimum, abs=0.02)
    assert len(history) == 100
    assert [best for best, _ in history] == sorted(best for best, _ in history)
    assert run()[1] == history
    assert random.getstate() == state


@pytest.mark.parametrize("folds", [1, 5])
@pytest.mark.parametrize("head", ["pool", "stack", "blend", "genetic"])
def test_a_head_cannot_win_by_memorising(head, folds):
    noise = np.random.default_rng(0)
    frame = children(500).assign(label=noise.permutation(np.arange(500) % 10))
    space = THREE | {"ensembles": [{"head": head, "thresholds": "classes"}]}
    study = searched(frame, space=space, sampler="grid", folds=folds, metric="accuracy", holdout=0)
    assert study.trial(3).members == (0, 1, 2)
    assert study.trial(3).score < (0.14 if folds == 5 else 0.17)


def test_every_subset_is_stacked_and_the_best_setting_of_each_classifier_joins():
    classifiers = THREE["classifier"] | {"softmax": {"C": [1e-6, 1]}}
    space = {"classifier": classifiers, "ensembles": [{"head": "stack", "members": "subsets"}]}
    study = searched(children(), space=space, sampler="grid", folds=1)
    stacks = {trial.members for trial in study.ranked() if trial.members}
    assert stacks == {(1, 2), (1, 3), (2, 3), (1, 2, 3)}


def test_fusion_takes_the_texts_and_then_each_set_of_side_features():
    study = searched(mixed(), space="field-fusion", text="title", repeats=1)
    fields = [study.trial(n).params["fields"] for n in range(4)]
    fusions = [study.trial(n) for n in range(4, 7)]
    assert fields == ["text:text", "text:title", "numbers", "categories"]
    assert fusions[0].members == (0, 1)
    assert [fusion.members[-1] for fusion in fusions[1:]] == [2, 3]
    assert all(len(fusion.generations) == 100 for fusion in fusions)


def test_thresholds_meet_a_floor_that_the_plain_model_misses_and_it_holds_on_new_rows():
    options = {"space": {"classifier": {"softmax": {}}}, "sampler": "grid"}
    study = searched(children(1500), require="recall:stunted>=0.9", **options)
    plain, winner = study.trial(0), study.ranked()[0]
    assert plain.metrics["recall:stunted"] < 0.8
    assert plain.shortfall
    assert (winner.members, winner.shortfall) == ((0,), None)

    new = children(3000, seed=1)
    predicted = study.model(fit_final(Objective(study), winner)).predict(new)
    assert (predicted[new["label"] == "stunted"] == "stunted").mean() >= 0.9
    assert (predicted[new["label"] == "normal"] == "normal").mean() > 0.5


def test_a_floor_out_of_reach_is_said_to_be():
    options = {"space": {"classifier": {"softmax": {}}}, "sampler": "grid"}
    study = searched(children(), require="accuracy>=0.99", **options)
    assert "below 0.99" in study.ranked()[0].shortfall


def test_an_svm_gets_calibrated_probabilities_and_keeps_its_predictions():
    study = searched(forum(), space={"classifier": {"linear-svm": {}}}, trials=1)
    calibrated = Objective(study).predictions(0, probabilities=True)
    assert (calibrated.predicted == Objective(study).predictions(0).predicted).all()
    accuracy = metric_named("accuracy", study.definition.schema)(study.truth, calibrated)
    assert calibrated.probabilities.max(axis=2).mean() == pytest.approx(accuracy, abs=0.05)


def test_labels_that_do_not_exclude_each_other():
    frame = forum()
    frame["anak"] = frame["text"].str.contains(r"\banak\b", case=False).astype(int)
    frame["gizi"] = (frame.pop("label") == "gizi").astype(int)
    space = {
        "classifier": {"nb-svm": {}, "logistic": {}},
        "ensembles": [{"head": "pool", "thresholds": "prior"}],
    }
    study = searched(frame, label=["anak", "gizi"], space=space, sampler="grid")
    answers = study.model(fit_final(Objective(study), study.trial(2))).answers(frame)
    assert study.trial(2).metrics["f1:anak"] > 0.9
    assert (answers["prediction_gizi"] == frame["gizi"]).mean() > 0.9
    assert {"anak, gizi", ""} <= set(answers["prediction"])


def test_dropping_a_weightless_member_changes_nothing():
    head = Head(np.ones(2), np.array([1.0, 0.0]), np.zeros(2), np.zeros(2))
    scores, blank = np.array([[[0.0, 2.0]], [[5.0, 0.0]]]), np.array([[True], [False]])
    assert head.predict_with_proba(scores, blank)[1] == pytest.approx(
        head.among([0]).predict_with_proba(scores[:1], blank[:1])[1]
    )


def test_a_floor_on_the_goal_itself_does_not_let_flagging_everyone_win():
    options = {"space": {"classifier": {"softmax": {}}}, "sampler": "grid"}
    study = searched(
        children(600), metric="recall:stunted", require="recall:stunted>=0.9", **options
    )
    winner = Objective(study).predictions(study.ranked()[0].number).predicted
    stunted = study.definition.schema.classes.index("stunted")
    assert (winner[study.truth != stunted] != stunted).mean() >= 0.5


def test_a_trial_that_barely_meets_a_floor_loses_to_one_with_a_margin():
    options = {"space": {"classifier": {"softmax": {}}}, "sampler": "grid"}
    recall = searched(children(1500), **options).trial(0).metrics["recall:stunted"]
    study = searched(children(1500), require=f"recall:stunted>={recall - 0.001:.4f}", **options)
    assert (study.trial(0).shortfall, study.trial(0).narrow) == (None, True)
    assert study.ranked()[0].metrics["recall:stunted"] > recall + 0.02


def test_a_floor_on_specificity_is_not_raised_by_the_error_of_a_few_positives():
    def patients(rows, ill, seed):
        sick = np.arange(rows) < ill
        x = np.random.default_rng(seed).normal(1.8 * sick, 1)
        return pd.DataFrame({"x": x, "label": np.where(sick, "sakit", "sehat")})

    goal = {"metric": "recall:sakit", "require": "specificity:sakit>=0.9", "sampler": "grid"}
    study = searched(patients(3000, 37, 0), space={"classifier": {"softmax": {}}}, **goal)
    new = patients(20_000, 10_000, 1)
    flagged = study.model(fit_final(Objective(study), study.ranked()[0])).predict(new) == "sakit"
    # At a specificity of 0.9, the best recall is that of 1.8 - 1.28 deviations: 0.70.
    assert flagged[:10_000].mean() > 0.63
    assert flagged[10_000:].mean() < 0.105
