"""`review` finds labels that were changed on purpose, and says where they are."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import pilah
from pilah.cli.app import app
from pilah.inspection.suspect_labels import Suspects
from pilah.search.out_of_fold import row_probabilities
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from tests.workflows.quick import quick_search

SPACE = {
    "classifier": {"logistic": {"C": [1]}, "linear-svm": {"C": [1]}},
    "defaults": {"sampler": "grid"},
}
CLASSES = np.array(["kurang", "normal", "lebih"])


def children(rows=400, seed=0):
    """Rows whose class follows their size, with every tenth label wrong, and the right labels."""
    random = np.random.default_rng(seed)
    codes = random.integers(3, size=rows)
    frame = pd.DataFrame(
        {
            "name": [f"=anak{i}" for i in range(rows)],
            "weight": (10 + 4 * (codes > 0) + random.normal(0, 0.3, rows)).round(3),
            "height": (80 + 9 * (codes > 1) + random.normal(0, 0.7, rows)).round(2),
            "row": range(rows),
            "status": CLASSES[(codes + (np.arange(rows) % 10 == 0)) % 3],
        }
    )
    return frame, CLASSES[codes]


def searched(data, **options):
    options = {"label": "status", "ignore": "name", "name": "s", "trials": 2} | options
    return quick_search(data, space=SPACE, register=False, **options)


def held_out(name="s"):
    study = Study.open(name, Storage(None))
    return set(study.dataset.row_numbers[study.splits.holdout.valid].tolist())


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("reviewed"))
        written = children()[0].to_csv(index=False, sep=";", decimal=",")
        (folder / "anak.csv").write_text(f"Posyandu Melati\n{written}")
        searched("anak.csv")
    return folder


@pytest.fixture
def study(template, project):
    shutil.copytree(template, project, dirs_exist_ok=True)


def test_it_lists_the_changed_labels_outside_the_holdout_with_their_own_cells(study, project):
    frame, right = children()
    table = pilah.review("s", output="sheet.csv").table
    place = table["row"] - 3  # The title and the header come first.
    assert list(table)[:-1] == [
        "row",
        "name",
        "weight",
        "height",
        "input_row",
        "status",
        "suggested",
    ]
    assert table["name"].tolist() == frame["name"][place].tolist()
    assert table["suggested"].tolist() == right[place].tolist()
    assert table["label_probability"].is_monotonic_increasing
    wrong = set(range(3, 403, 10)) - held_out()
    assert set(table["row"]) <= wrong
    assert len(table) >= len(wrong) - 2
    number, name, weight = (project / "sheet.csv").read_text().splitlines()[1].split(";")[:3]
    assert (name, "," in weight) == (f"'=anak{int(number) - 3}", True)


@pytest.mark.parametrize("seed", range(3))
def test_no_corrected_row_joins_the_next_holdout(seed):
    frame = children(300, seed)[0]
    searched(frame, holdout=0.4, trials=1)
    table = pilah.review("s").table
    frame.loc[table["row"], "status"] = table["suggested"].to_numpy()
    searched(frame, holdout=0.4, trials=1, name="next")
    assert len(table) > 10
    assert not set(table["row"]) & held_out("next")


def test_it_follows_the_file_as_it_is_corrected_and_sorted(study):
    before = pilah.review("s").table
    frame = children()[0].set_index("name")
    frame.loc[before["name"][:5], "status"] = before["suggested"][:5].to_numpy()
    frame.sort_values("weight").to_csv("anak.csv")
    found = pilah.review("s")
    assert found.table["name"].tolist() == before["name"][5:].tolist()
    assert pd.read_csv("anak.csv")["name"][found.table["row"] - 2].tolist() == list(
        before["name"][5:]
    )
    assert "5 that have been corrected" in found.warnings[0]


def test_without_the_file_it_gives_the_studys_own_copy(study, project):
    before = pilah.review("s").table
    (project / "anak.csv").unlink()
    found = pilah.review("s")
    assert list(found.table)[:4] == ["row", "weight", "height", "status"]
    assert found.table["row"].tolist() == before["row"].tolist()
    assert "has moved or changed" in found.warnings[0]


def test_the_command_prints_writes_and_never_replaces_the_data(study):
    run = CliRunner().invoke
    shown = json.loads(run(app, ["review", "s", "--json", "--top", "3", "-o", "a.xlsx"]).stdout)
    assert [row["name"] for row in shown["rows"]] == pd.read_excel("a.xlsx", engine="openpyxl")[
        "name"
    ].tolist()
    assert (len(shown["rows"]), shown["checked"] + shown["held_out"]) == (3, 400)
    assert f"labels of {shown['doubted']} of" in run(app, ["review", "s"]).stdout
    assert f"labels of {shown['doubted']} of" in pilah.review("s")._repr_html_()
    with pytest.raises(pilah.InputError, match="will not overwrite"):
        pilah.review("s", output="anak.csv")


@pytest.mark.parametrize("options", [{"folds": 1}, {"repeats": 2}, {"order": "day"}])
def test_every_searched_row_is_checked_once_whatever_the_folds(options):
    frame = children()[0].assign(day=range(400))
    searched(frame, holdout=0, ignore=["name"] + ["day"] * ("order" not in options), **options)
    found = pilah.review("s")
    assert (found.checked, sorted(found.table["row"])) == (400, list(range(0, 400, 10)))
    assert "will flatter" in repr(found)


def test_a_study_of_very_few_groups_is_reviewed():
    searched(children()[0].assign(post=list("abcd") * 100), group="post", folds=2, trials=1)
    assert set(pilah.review("s").table["row"] % 10) == {0}


def test_each_of_several_labels_gets_a_suggestion_where_it_is_doubted():
    frame, right = children()
    frame["size"] = np.where((frame["weight"] > 12) ^ (frame.index % 20 == 5), "besar", "kecil")
    searched(frame, label=["status", "size"], holdout=0)
    table = pilah.review("s").table.set_index("row").sort_index()
    assert table["suggested_status"].dropna().to_dict() == {n: right[n] for n in range(0, 400, 10)}
    assert list(table["suggested_size"].dropna().index) == list(range(5, 400, 20))


def test_a_yes_or_no_label_is_suggested_as_its_own_column_writes_it():
    frame = children()[0].drop(columns="status")
    frame["heavy"] = ((frame["weight"] > 12) ^ (frame.index % 10 == 0)).astype(int)
    frame["tall"] = np.where((frame["height"] > 85) ^ (frame.index % 10 == 5), "ya", "tidak")
    frame.to_csv("anak.csv", index=False)
    searched("anak.csv", label=["heavy", "tall"], trials=1)
    table = pilah.review("s").table
    assert set(table["suggested_tall"].dropna()) == {"ya", "tidak"}
    assert set(table["suggested_heavy"].dropna().map(str)) == {"0", "1"}


def test_it_says_how_many_rows_no_trial_has_predicted(study, monkeypatch):
    def first_half(opened):
        found = row_probabilities(opened)
        found[opened.splits.holdout.train[:160]] = np.nan
        return found

    monkeypatch.setattr("pilah.workflows.reviewing.row_probabilities", first_half)
    assert pilah.review("s").warnings[0].startswith("160 rows are not checked")


def test_a_model_that_knows_nothing_does_not_doubt_a_rare_class():
    targets = (np.arange(1000) % 20 == 0).astype(int)[:, None]
    ill = np.random.default_rng(0).uniform(0.04, 0.06, 1000)
    ill[40] = 0.001
    suspects = Suspects.of(targets, np.c_[1 - ill, ill][:, None])
    assert (suspects.rows.tolist(), suspects.suggested.tolist()) == ([40], [[0]])
