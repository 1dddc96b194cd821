from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from pilah.tracking.runs.run_data import key, parent_data, trial_data
from tests.tracking.made import a_study, a_trial


def test_ordinary_names_stay_readable():
    assert key("f1_macro") == "f1_macro"
    assert key("recall:Sangat Pendek") == "recall/Sangat Pendek"


@given(
    st.lists(st.text(" ./:<>_aé\n", max_size=6) | st.text(min_size=300), unique=True, max_size=30)
)
def test_any_names_give_distinct_keys_that_mlflow_accepts(names):
    from mlflow.utils.validation import _validate_metric

    keys = [key(name) for name in names]
    assert len(set(keys)) == len(names)
    for made in keys:
        assert ":" not in made  # refused on Windows
        _validate_metric(made, 0.5, 1, 0)


def test_classes_that_differ_only_in_a_symbol_keep_their_own_scores():
    trial = a_trial(0, metrics={"recall:>50K": 0.25, "recall:<50K": 0.75, "recall:_50K": 1.0})
    metrics = trial_data(a_study(), trial, "parent", {}).metrics
    assert sorted(v for k, v in metrics.items() if k.startswith("recall")) == [
        (0.25,),
        (0.75,),
        (1,),
    ]


def test_no_folder_or_password_reaches_a_run():
    study = a_study(space=r"C:\Users\someone\mine.yaml")
    trial = a_trial(0, state="failed", reason=f"No file {Path.home() / 'words.txt'}")
    tags = {"db": "postgresql://ana:hunter2@db/x"}
    written = str([parent_data(study, tags), trial_data(study, trial, "parent", tags)])
    assert "mine.yaml" in written
    assert [word for word in ("someone", "hunter2", str(Path.home())) if word in written] == []


def test_of_very_many_classes_only_those_that_the_goal_names_are_logged():
    study = a_study(metric="f1:k7", require=("recall:k8>=0.9",))
    scores = {f"{kind}:k{n}": 0.5 for kind in ("recall", "f1") for n in range(900)}
    logged = trial_data(study, a_trial(0, metrics=scores | {"accuracy": 0.5}), "", {}).metrics
    assert {name for name in logged if "/" in name} == {
        "f1/k7",
        "recall/k8",
        "cv.f1/k7",
        "cv.recall/k8",
    }
    assert "accuracy" in logged


def test_the_leaderboard_gets_rounded_copies_and_the_metrics_stay_exact():
    study = a_study(require=("recall:yes>=0.5", "megabytes<=5"))
    trial = a_trial(0, 2 / 3, metrics={"pooled_recall:yes": 1 / 7}, megabytes=1.23456)
    metrics = trial_data(study, trial, "", {}).metrics
    assert (metrics["f1_macro"], metrics["megabytes"]) == ((2 / 3,), (1.23456,))
    shown = [metrics[name] for name in ("cv.f1_macro", "cv.recall/yes", "MB")]
    assert shown == [(0.6667,), (0.1429,), (1.23,)]
