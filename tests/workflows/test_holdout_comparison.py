import contextlib
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from typer.testing import CliRunner

from pilah.cli.app import app
from pilah.errors import InputError
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.workflows.comparison import compare
from tests.studies import children, searched
from tests.tracking.made import patients

SPACE = {
    "defaults": {"sampler": "grid", "folds": 2},
    "fields": ["numbers", "categories"],
    "classifier": {"logistic": {"C": 1}, "gaussian-bayes": {}},
}
SPLITS = {"a": 0.3, "b": 0.2, "c": 0.1}
ROWS = patients(500).replace({"label": {"yes": "=yes"}})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with contextlib.chdir(path := tmp_path_factory.mktemp("looked")):
        for name, share in SPLITS.items():
            searched(ROWS, space=SPACE, name=name, holdout=share)
    return path


@pytest.fixture
def inside(folder, project, monkeypatch):
    monkeypatch.chdir(folder)


def answers(name, trial):
    study = Study.open(name, Storage(None))
    return study.held_out.targets[:, 0], study.artifacts.judged(trial).predictions.predicted[:, 0]


def test_scores_matrices_and_corrected_p_values_are_scikit_learns_and_scipys(inside):
    found = compare("a", on_holdout=True, metrics="accuracy")
    best, *others = found.holdout
    assert [one.trial for one in found.holdout] == [one.trial for one in found.differences]
    assert (best.winner, best.tests, any(one.winner for one in others)) == (True, {}, False)
    truth, winners = answers("a", best.trial)
    for one in others:
        said, test = answers("a", one.trial)[1], one.tests["accuracy"]
        assert one.scores["f1_macro"] == pytest.approx(
            metrics.f1_score(truth, said, average="macro")
        )
        assert (one.confusion["label"].counts == metrics.confusion_matrix(truth, said)).all()
        right = (said == truth)[said != winners]
        expected = binomtest(right.sum(), len(right)).pvalue if len(right) else 1
        assert (test.test, test.p_uncorrected) == ("mcnemar", pytest.approx(expected))
    worst = min((one.tests["accuracy"] for one in others), key=lambda test: test.p_uncorrected)
    assert (worst.standing, worst.p_value) == ("worse", pytest.approx(3 * worst.p_uncorrected))
    assert "McNemar's exact test" in found.sheets()[0].caption
    assert found.to_frame()["accuracy_p_value"].min() == worst.p_value
    assert "Confusion matrix of trial" in found._repr_html_()


def test_validation_chooses_each_cell_and_the_winner_whatever_the_holdout_says(inside):
    chosen, looked = (compare("a", rows="classifier", on_holdout=on) for on in (False, True))
    assert [cell.trial for cell in looked.table.cells] == [c.trial for c in chosen.table.cells]
    for cell in looked.table.cells:
        expected = metrics.f1_score(*answers("a", cell.trial), average="macro")
        assert cell.scores["f1_macro"].mean == pytest.approx(expected)
    assert looked.sheets()[0].best == chosen.sheets()[0].best
    assert "Holdout f1_macro" in looked.sheets()[0].caption
    assert "chosen by validation" in looked.sheets()[0].caption


def test_every_algorithm_is_listed_however_few_trials_lead(inside):
    found = compare("a", on_holdout=True, top=1).holdout
    assert sorted(one.algorithm for one in found) == ["gaussian-bayes", "logistic"]


@pytest.mark.parametrize("flags", [[], ["--rows", "classifier"]])
def test_splits_stand_side_by_side_with_no_p_values(inside, flags):
    command = ["compare", *SPLITS, "--on-holdout", *flags]
    assert "70:30 80:20 90:10" in " ".join(CliRunner().invoke(app, command).stdout.split())
    listed = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)["holdout"]
    assert [one["rows"] for one in listed] == pytest.approx([150, 150, 100, 100, 50, 50], abs=2)
    assert not any(one["tests"] for one in listed)


@pytest.mark.parametrize("test", [None, patients(90, seed=1)], ids=["holdout", "test"])
def test_studies_of_other_columns_are_tested_on_the_rows_that_both_hold_out(test):
    for name, ignore in (("all", ()), ("blind", "x")):
        searched(patients(300), space=SPACE, name=name, trials=1, ignore=ignore, test=test)
    blind = compare(["all", "blind"], on_holdout=True, metrics="accuracy").holdout[1]
    (truth, ours), (_, theirs) = answers("all", 0), answers("blind", 0)
    right = (theirs == truth)[ours != theirs]
    expected = binomtest(right.sum(), len(right)).pvalue
    assert (blind.study, blind.tests["accuracy"].p_value) == ("blind", pytest.approx(expected))


def test_every_format_holds_the_scores_and_the_matrices(inside, project):
    found = compare("a", rows="classifier", on_holdout=True, output=project / "t.xlsx")
    counts = [one.confusion["label"].counts.tolist() for one in found.holdout]
    book = openpyxl.load_workbook(project / "t.xlsx")
    assert book.sheetnames == ["table", "scores", "confusion"]
    cells = list(book["confusion"].values)
    assert [list(row[1:]) for row in cells[1:3] + cells[6:8]] == counts[0] + counts[1]
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}

    assert [f.name for f in found.save(project / "t.csv")] == [
        "t.csv",
        "t-scores.csv",
        "t-confusion.csv",
    ]
    stacked = pd.read_csv(project / "t-confusion.csv")
    assert stacked.filter(like="predicted").to_numpy().tolist() == counts[0] + counts[1]
    for suffix in (".md", ".tex"):
        text = found.save(project / f"t{suffix}")[0].read_text("utf-8")
        assert (text.count("Confusion matrix of"), text.count("p (Holm)")) == (2, 1)
    assert [b"<svg" in file.read_bytes() for file in found.save(project / "t.svg")] == [True, True]


def test_a_comparison_that_is_refused_spends_no_look():
    searched(ROWS, space=SPACE, name="kept", trials=2)
    searched(ROWS, space=SPACE, name="none", trials=1, holdout=0)
    with pytest.raises(InputError, match="none kept no holdout"):
        compare(["kept", "none"], on_holdout=True)
    with pytest.raises(InputError, match=r"t\.docx"):
        compare("kept", on_holdout=True, output="t.docx")
    assert Storage(None).open("kept").looks() == ()


def test_groups_get_the_permutation_test_and_several_labels_a_matrix_each():
    rows = children(200).assign(child=np.arange(200) // 4)
    options = {"label": ["label", "village"], "group": "child", "name": "both", "trials": 2}
    searched(rows, space=SPACE, **options)
    other = compare("both", on_holdout=True, metrics="accuracy").holdout[1]
    assert (other.tests["accuracy"].test, [*other.confusion]) == (
        "permutation",
        ["label", "village"],
    )
