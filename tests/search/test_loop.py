import shutil

import numpy as np
import pandas as pd
import pytest

from pilah.errors import PilahError
from pilah.records import Trial
from pilah.search import pruners
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.spaces.importing import imported
from tests.studies import children, forum, outline, searched

WIDE = {
    "classifier": {
        "softmax": {"C": {"low": 1e-5, "high": 10, "log": True}},
        "gaussian-bayes": None,
    },
    "ensembles": ["pool"],
}
FAMILIES = {
    "pipelines": [
        {"name": "linear", "classifier": "softmax"},
        {"name": "bayes", "classifier": "gaussian-bayes"},
        {"name": "neighbours", "classifier": "neighbours"},
    ],
    "ensembles": ["pool"],
}
BROKEN = {"sklearn.svm.NuSVC": {"nu": 0.99}}


class Interrupter:
    """Presses Ctrl-C once so many trials have finished."""

    def __init__(self, after):
        self.left = after

    def study_opened(self, study, trials):
        pass

    def trial_finished(self, trial):
        self.left -= 1
        if not self.left:
            raise KeyboardInterrupt

    def status_changed(self, status):
        pass


def test_weak_trials_are_pruned_and_never_outrank_complete_ones():
    ranked = searched(children(), space=WIDE, sampler="random", trials=24).ranked()
    states = [trial.state for trial in ranked]
    assert len(ranked) == 24
    assert 0 < states.count("pruned") < 24
    assert states == sorted(states)
    assert all(len(t.fold_scores) < 5 and t.score is None for t in ranked if t.state == "pruned")


def test_a_grid_is_not_pruned():
    space = {"classifier": {"softmax": {"C": [*range(1, 11), 1e-6]}}}
    assert searched(children(), space=space, sampler="grid").trial(10).state == "complete"


def test_tpe_learns_which_columns_tell():
    settings = {"C": {"low": 0.1, "high": 1e9, "log": True}}
    space = {"fields": ["categories", "numbers"], "classifier": {"softmax": settings}}
    study = searched(children(), space=space, trials=24, folds=2)
    chosen = [study.trials[n].params["fields"] for n in range(4, 24)]
    assert chosen.count("numbers") >= 15  # Random draws do that once in fifty studies.


@pytest.mark.parametrize(
    ("space", "sampler", "trials", "after"),
    [
        *((WIDE, "random", 14, after) for after in (1, 11, 13)),
        (WIDE, "tpe", 22, 15),
        (FAMILIES, "tpe", 18, 9),
    ],
)
def test_an_interrupted_study_ends_as_an_uninterrupted_one(space, sampler, trials, after):
    options = {"space": space, "trials": trials, "folds": 3, "sampler": sampler}
    whole = searched(children(), name="whole", **options)
    with pytest.raises(KeyboardInterrupt):
        searched(children(), name="broken", listeners=[Interrupter(after)], **options)
    kept = dict(Storage(None).open("broken").trials)

    continued = searched(children(), name="broken", **options)

    assert len(kept) == after
    assert all(continued.trials[number] == trial for number, trial in kept.items())
    assert outline(continued) == outline(whole)


def test_continuing_repeats_no_candidate_and_never_lowers_the_best():
    first = searched(children(), space=WIDE, trials=8, folds=2).ranked()[0]
    ranked = searched(children(), space=WIDE, trials=16, folds=2).ranked()
    assert len({repr(trial.params) for trial in ranked}) == 16
    assert ranked[0].score >= first.score


def test_a_failing_trial_is_recorded_and_the_study_goes_on():
    study = searched(children(), space={"classifier": BROKEN | {"softmax": {}}}, sampler="grid")
    best, failed = study.ranked()
    assert (best.state, failed.state) == ("complete", "failed")
    assert "nu is infeasible" in failed.reason


def test_when_every_trial_fails_the_reasons_are_counted():
    with pytest.raises(PilahError, match=r"1 x ValueError: .*nu is infeasible"):
        searched(children(), space={"classifier": BROKEN}, sampler="grid")


def test_a_tiny_budget_still_gives_a_model():
    study = searched(forum(), time="0.001s")
    assert [trial.state for trial in study.ranked()] == ["complete"]


def test_a_grid_cut_short_by_time_is_completed_later():
    options = {"space": {"classifier": {"softmax": {"C": [1, 2, 3]}}}, "sampler": "grid"}
    searched(children(), time="0.001s", **options)
    ranked = searched(children(), **options).ranked()
    assert sorted(t.params["softmax.C"] for t in ranked if t.state == "complete") == [1, 2, 3]


def test_only_a_small_study_that_stopped_improving_settles():
    def study(scores):
        return [Trial(n, "complete", "", {}, score) for n, score in enumerate(scores)]

    assert pruners.has_settled(study([0.7] * 80), rows=400)
    assert not pruners.has_settled(study([0.7] * 79 + [0.72]), rows=400)
    assert not pruners.has_settled(study([0.7] * 80), rows=40_000)


def test_lost_predictions_are_computed_again():
    study = searched(children(), space=WIDE, trials=8, name="lossy")
    head = next(trial for trial in study.ranked() if trial.members)
    before = Objective(study).predictions(head.number, probabilities=True)
    for lost in ("scores", "predicted"):
        shutil.rmtree(study.artifacts.path / lost)
    after = Objective(Study.open("lossy", Storage(None))).predictions(
        head.number, probabilities=True
    )
    assert after.probabilities == pytest.approx(before.probabilities, abs=1e-5)


def test_the_holdout_is_judged_before_the_final_fit_sees_it():
    frame = children().assign(label=np.random.default_rng(0).permutation(np.arange(300) % 2))
    space = {"classifier": {"neighbours": {"n_neighbors": 1}}}
    study = searched(frame, space=space, trials=1, metric="accuracy")
    final = fit_final(Objective(study), study.trial(0))
    assert final.verdict.holdout.low < 0.5 < final.verdict.holdout.high
    assert (final.verdict.rows, final.verdict.baseline) == (60, 0.5)
    assert (study.model(final).predict(frame) == frame["label"]).all()


def test_a_test_file_replaces_the_holdout_and_its_shared_rows_do_not_count():
    frame = children(400).assign(height=lambda f: f["height"] + f.index / 9973)
    frame.loc[399, "label"] = "unheard of"
    study = searched(frame[:300], test=frame[290:], space={"classifier": {"softmax": {}}}, trials=1)
    final = fit_final(Objective(study), study.trial(0))
    right = study.model(final).predict(frame[300:]) == frame["label"][300:]
    assert (final.verdict.source, final.verdict.rows, len(study.splits.rows)) == ("test", 100, 300)
    assert final.verdict.metrics["accuracy"] == right.mean()


@pytest.mark.parametrize(("sample", "fitted_on"), [(250, 300), (96, 150)])
def test_the_final_fit_takes_the_share_of_rows_that_the_folds_did(sample, fitted_on):
    study = searched(
        children(), space={"sample": sample, "classifier": {"neighbours": {}}}, trials=1
    )
    classifier = study.model(fit_final(Objective(study), study.trial(0))).steps[-1].estimator
    assert len(classifier.codes) == pytest.approx(fitted_on, abs=3)


def test_a_sampled_trial_that_leads_is_tried_on_more_rows():
    study = searched(children(), space={"sample": 40, "classifier": {"softmax": {}}}, time="1h")
    assert {trial.params.get("sample") for trial in study.ranked()} == {40, 120, None}


@pytest.mark.parametrize("metric", ["neg_brier_score", "average_precision", "roc_auc_ovr"])
def test_a_metric_of_probabilities_survives_a_rare_class(metric):
    if metric == "neg_brier_score":
        pytest.importorskip("sklearn", "1.7", "scikit-learn 1.6 has this for two classes only")
    frame = children(200)
    frame.loc[:4, "label"] = "rare"
    study = searched(frame, space={"classifier": {"softmax": {}}}, trials=1, metric=metric)
    verdict = fit_final(Objective(study), study.trial(0)).verdict
    assert verdict.holdout.score > verdict.baseline
    assert study.final().verdict == verdict


def test_a_study_in_which_everything_failed_tries_again(monkeypatch):
    options = {"space": {"classifier": {"softmax": {}}}, "sampler": "grid"}
    with monkeypatch.context() as patch, pytest.raises(PilahError, match="No trial completed"):
        patch.delattr("sklearn.linear_model.LogisticRegression")
        searched(children(), **options)
    assert searched(children(), **options).trial(1).score > 0.5


def test_only_the_best_trials_and_the_members_of_ensembles_keep_their_raw_scores():
    classifiers = {"gaussian-bayes": {}, "softmax": {"C": [*range(1, 40)]}, "neighbours": {}}
    space = {"classifier": classifiers, "ensembles": ["pool"]}
    study = searched(children(), space=space, sampler="grid", folds=2)
    ranked = study.ranked()
    members = {number for trial in ranked for number in trial.members}
    best = {trial.number for trial in ranked[:36]}
    kept = {trial.number for trial in ranked if study.artifacts.scores(trial.number) is not None}
    assert members - best
    assert kept == best | members != set(study.trials)
    assert all(study.artifacts.predicted(trial.number) is not None for trial in ranked)


def test_folds_without_the_class_cost_no_trial_its_score_in_pruning_or_in_a_head():
    """The rarest class takes the first two folds, which leaves the ill to the other three."""
    row = np.arange(600)
    ill, rare = (row % 20 < 3) & (row % 3 == 0), (row % 20 > 17) & (row % 3 == 0)
    x = np.random.default_rng(0).normal(10 * ill - 10 * rare, 0.5)
    label = np.select([ill, rare], ["sakit", "pindah"], "sehat")
    frame = pd.DataFrame({"x": x, "site": row % 20, "label": label})
    space = {"classifier": {"softmax": {"C": {"low": 1e-3, "high": 1e4, "log": True}}}}
    goal = {"metric": "recall:sakit", "require": "accuracy>=0.9", "group": "site", "keep": "x"}
    study = searched(frame, space=space, sampler="random", trials=24, holdout=0, **goal)
    ranked = study.ranked()
    strong = [t for t in ranked if t.members or t.params["softmax.C"] > 1]
    assert not ill[study.splits.folds[0].valid].any()
    assert {trial.fold_scores for trial in strong} == {(1, 1, 1)}
    assert {trial.fold_scores for trial in ranked if trial.state == "pruned"} == {(0,)}
    assert any(trial.members for trial in ranked)


CAUTIOUS = """
from sklearn.naive_bayes import GaussianNB

class Cautious(GaussianNB):
    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > 0.15).astype(int)
"""


def test_a_users_classifier_is_scored_and_used_by_its_own_predict(project):
    (project / "cautious.py").write_text(CAUTIOUS)
    frame = children()[["height"]].assign(label=(children()["label"] != "normal").astype(int))
    space = {"scaler": "none", "classifier": {"cautious.Cautious": {}}}
    study = searched(frame, space=space, trials=1)
    X, y = study.dataset.features.to_numpy(), study.dataset.targets[:, 0]

    def own(train, valid):
        return imported("cautious.Cautious")().fit(X[train], y[train]).predict(X[valid]).tolist()

    final, everyone = fit_final(Objective(study), study.trial(0)), np.arange(len(y))
    folds = [code for fold in study.splits.folds for code in own(fold.train, fold.valid)]
    holdout = own(study.splits.holdout.train, study.splits.holdout.valid)
    assert Objective(study).predictions(0).predicted[:, 0].tolist() == folds
    assert final.predictions.predicted[:, 0].tolist() == holdout
    assert study.model(final).predict(study.dataset.features).tolist() == own(everyone, everyone)
    assert np.mean(folds) > 1.5 * y.mean()


def test_average_precision_is_that_of_the_rarer_class():
    frame = children(600)
    frame["label"] = np.where(np.random.default_rng(1).random(600) < 0.05, "sakit", "sehat")
    space = {"classifier": {"softmax": {}}}
    study = searched(frame, space=space, trials=1, metric="average_precision")
    assert study.definition.metric == "average_precision:sakit"
    assert study.trial(0).score < 0.3
