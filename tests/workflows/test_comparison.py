import contextlib
import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from typer.testing import CliRunner

from pilah.cli.app import app
from pilah.errors import InputError
from pilah.search.objective import Objective
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.workflows import studies
from pilah.workflows.comparison import compare
from tests.studies import children, searched
from tests.workflows.quick import quick_search

SPACE = """
defaults: {sampler: grid, folds: 3, holdout: 0}
table: {rows: classifier, columns: fields}
fields: [numbers, categories]
classifier: {softmax: {C: [1, 1.001]}, gaussian-bayes: {}}
"""
ODD = "yes, [red] often"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Studies on a table whose number tells the class, and whose category is noise."""
    random = np.random.default_rng(0)
    codes = random.integers(3, size=240)
    frame = pd.DataFrame(
        {
            "size": codes + random.normal(0, 0.5, 240),
            "shade": random.choice(["dark", "pale"], 240),
            "y": np.array(["never", "seldom", ODD])[codes],
        }
    )
    path = tmp_path_factory.mktemp("compared")
    (path / "space.yaml").write_text(SPACE)
    with contextlib.chdir(path), pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        patch.delenv("PILAH_STORAGE", raising=False)
        for name, options in {
            "grid": {},
            "other-goal": {"metric": "accuracy", "trials": 1},
            "other-folds": {"folds": 2, "trials": 1},
        }.items():
            quick_search(frame, label="y", space="space.yaml", name=name, register=False, **options)
    return path


@pytest.fixture(autouse=True)
def inside(folder, project, monkeypatch):
    monkeypatch.chdir(folder)


def test_trials_on_noise_are_worse_and_a_near_copy_of_the_best_is_tied():
    found = compare("grid").differences
    assert [one.standing for one in found] == ["best", "tied", "tied", "worse", "worse", "worse"]
    for one in found:
        assert one.difference == pytest.approx(one.score - found[0].score)
        assert one.name.startswith("categories") == (one.standing == "worse")


def test_a_difference_in_accuracy_has_the_interval_of_a_mean_of_paired_rows():
    study, (best, *_, worst) = (
        Study.open("grid", Storage(None)),
        compare("grid", metrics="accuracy").differences,
    )
    right = [
        Objective(study).predictions(one.trial).predicted == study.truth for one in (worst, best)
    ]
    gaps = right[0].astype(int) - right[1]
    margin = 1.96 * gaps.std() / np.sqrt(len(gaps))
    expected = gaps.mean() - margin, gaps.mean() + margin
    assert (worst.low, worst.high) == pytest.approx(expected, abs=margin / 4)


def test_studies_keep_their_order_and_the_caption_says_what_chose_each_cell():
    for names in (["grid", "other-goal"], ["other-goal", "grid"]):
        (sheet,) = compare(names, rows="fields", columns="study", metrics="recall_macro").sheets()
        assert sheet.headers == ("fields", *names)
        assert (
            f"best trial by {Study.open(names[0], Storage(None)).definition.metric},"
            in sheet.caption
        )


def test_a_trial_that_barely_meets_a_floor_is_the_best_in_no_view(project, monkeypatch):
    monkeypatch.chdir(project)
    space = {"classifier": {"softmax": {}}, "table": {"rows": "model"}}
    options = {"space": space, "sampler": "grid", "metric": "accuracy"}
    recall = searched(children(1500), **options).trial(0).metrics["recall:stunted"]
    floor = f"recall:stunted>={recall - 0.001:.4f}"
    study = searched(children(1500), require=floor, name="floor", **options)
    winner, narrow = study.ranked()
    assert narrow.score > winner.score

    found = compare("floor")
    table, differences = found.sheets()
    assert [one.trial for one in found.differences] == [winner.number, narrow.number]
    assert [table.rows[row][0] for row, _ in table.best] == [winner.name]
    assert differences.rows[1][-1].endswith("barely meets a floor")
    assert studies.trials("floor", runs=False)[0] == studies.studies()[-1].best == winner


def test_a_cell_is_the_mean_and_deviation_of_scikit_learns_scores_on_each_fold():
    table = compare("grid", rows="classifier", metrics=f"accuracy,recall:{ODD},roc_auc_ovr").table
    study, cell = Study.open("grid", Storage(None)), table.cells[0]
    answers, code = (
        Objective(study).predictions(cell.trial, True),
        study.definition.schema.classes.index(ODD),
    )
    folds = [
        (
            metrics.accuracy_score(
                truth := study.truth[fold, 0], said := answers.predicted[fold, 0]
            ),
            metrics.recall_score(truth == code, said == code),
            metrics.roc_auc_score(truth, answers.probabilities[fold, 0], multi_class="ovr"),
        )
        for fold in study.splits.fold_slices
    ]
    assert list(cell.scores) == ["accuracy", f"recall:{ODD}", "roc_auc_ovr"]
    assert [s.mean for s in cell.scores.values()] == pytest.approx(np.mean(folds, axis=0))
    assert [s.std for s in cell.scores.values()] == pytest.approx(np.std(folds, axis=0))


def test_the_spaces_table_comes_without_flags_and_is_what_is_saved(project):
    compare("grid", output=project / "table.csv")
    compare("grid", paired=True, output=project / "paired.csv")
    table = pd.read_csv(project / "table.csv", index_col="classifier")
    assert set(table.index) == {"softmax", "gaussian-bayes"}
    assert set(table.columns) == {"numbers", "categories"}
    assert len(pd.read_csv(project / "paired.csv")["difference"]) == 6


def test_studies_that_share_folds_are_paired_in_the_first_ones_metric():
    found = compare(["grid", "other-goal"]).differences
    (other,) = (one for one in found if one.study == "other-goal")
    (same,) = (one for one in found if one.study == "grid" and one.trial == other.trial)
    assert other.metric == "f1_macro"
    assert (other.score, other.low) == pytest.approx((same.score, same.low))
    assert {one.study for one in compare(["grid", "other-goal"], top=1).differences} == {
        "grid",
        "other-goal",
    }


def test_studies_with_other_folds_can_only_stand_side_by_side():
    with pytest.raises(InputError, match=r"different folds.*--rows study"):
        compare(["grid", "other-folds"])
    table = compare(["grid", "other-folds"], rows="study").table
    assert {cell.row for cell in table.cells} == {("grid",), ("other-folds",)}


def test_the_command_prints_json_or_tables_in_which_markup_is_text():
    printed = CliRunner().invoke(app, ["compare", "grid", "--top", "2", "--json"])
    answer = json.loads(printed.stdout)
    assert (answer["trials"], len(answer["differences"]), len(answer["table"]["cells"])) == (
        6,
        2,
        4,
    )
    assert ODD in CliRunner().invoke(app, ["compare", "grid", "--metrics", f"f1:{ODD}"]).stdout
