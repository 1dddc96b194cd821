import json
import shutil
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import pilah
from pilah.cli.app import app
from pilah.inspection.descriptions import bootstrap
from pilah.reports.descriptions.tree_plot import TreeLayout
from tests.inspection.descriptions.planted import patients
from tests.workflows.quick import quick_search

HOSTILE = "<script>alert(1)</script>"
SPACES = {
    "tree": {"classifier": {"cart": {"leaves": 12, "penalty": 0}}, "encoding": {"onehot": {}}},
    "odds": {"classifier": {"softmax": {}}},
    "both": {
        "classifier": {"softmax": {}, "forest": {"n_estimators": 10, "min_samples_leaf": 5}},
        "ensembles": [{"head": "stack"}],
    },
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("described")):
        frame = patients().rename(columns={"age": f"age {HOSTILE}"})
        frame.assign(village=frame["village"].str.upper()).to_csv("rows.csv", index=False)
        for name, space in SPACES.items():
            options = {"space": space, "sampler": "grid", "folds": 2, "name": name, "model": name}
            quick_search("rows.csv", label="label", **options)
        pilah.register("both", trial=2)
    return folder


@pytest.fixture(autouse=True)
def in_project(models, project, monkeypatch):
    shutil.copytree(models, project, dirs_exist_ok=True)
    monkeypatch.setattr(bootstrap, "_MANY", 30)


def test_the_terminal_shows_what_is_clear_in_the_files_own_spelling():
    printed = CliRunner().invoke(app, ["explain", "odds/1"]).stdout
    assert "Odds of sick against healthy" in printed and "descriptive" in printed
    assert '"CIBODAS" against "SUKAMAJU"' in printed
    assert "shoe" not in printed and "shoe" in str(pilah.explain("odds/1"))


def test_a_folder_gives_the_same_ratios_and_says_what_it_lacks():
    whole = pilah.explain("odds/1")
    alone = pilah.explain(pilah.export("odds/1", "folder").folder)
    assert list(alone.to_frame()["odds_ratio"]) == list(whole.to_frame()["odds_ratio"])
    assert whole.missing is None and "intervals" in alone.missing


def test_a_version_outlives_its_study():
    shutil.rmtree("mlruns/studies/tree")
    printed = json.loads(CliRunner().invoke(app, ["explain", "tree/1", "--json"]).stdout)
    assert "The study tree is not in this project" in printed["missing"]
    assert [rule["rows"] for rule in printed["members"][0]["rules"]] == [None] * 12


def test_an_ensemble_is_its_members_and_what_the_whole_leans_on():
    described = pilah.explain("both@challenger", output="both.html")
    linear, forest = sorted(described.members, key=lambda member: not member.odds_ratios)
    assert linear.weight + forest.weight == pytest.approx(1) and "10 trees" in forest.summary
    leaned_on = {one.name for one in described.influences}
    assert {"income", f"age {HOSTILE}"} <= leaned_on and not leaned_on & {"shoe", "luck", "colour"}
    assert "are its own" in Path("both.html").read_text("utf-8")


@pytest.mark.parametrize("suffix", ["html", "md", "tex", "svg"])
def test_a_column_name_stays_text(suffix):
    [path] = pilah.explain("tree/1", output=f"tree.{suffix}").files
    written = path.read_text("utf-8")
    outside_code = "".join(written.split("```")[::2])
    assert "alert(1)" in written and "<script>" not in outside_code


def test_a_table_holds_each_ratio_as_a_number_and_as_a_paper_prints_it():
    described = pilah.explain("odds/1", output="odds.csv")
    first, row = (
        described.members[0].odds_ratios[0],
        pd.read_csv("odds.csv").iloc[0],
    )
    assert (row["odds_ratio"], row["descriptive_95_low"]) == pytest.approx((first.ratio, first.low))
    assert float(row["printed"].split()[0]) == pytest.approx(first.ratio, rel=0.005)


@pytest.mark.parametrize("down", [0, 1])
def test_no_two_texts_of_a_drawing_overlap(down):
    figure = TreeLayout(pilah.explain("tree/1").members[0], down).figure()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts if text.get_text()]
    assert len(boxes) > 60
    assert not any(
        a.padded(-2).overlaps(b.padded(-2)) for i, a in enumerate(boxes) for b in boxes[:i]
    )


@pytest.mark.parametrize(
    ("output", "message"), [("a.docx", "End its name"), ("rows.csv", "read from")]
)
def test_a_bad_output_is_refused(output, message):
    with pytest.raises(pilah.InputError, match=message):
        pilah.explain("tree/1", output=output)
