import contextlib
import html
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from typer.testing import CliRunner

from pilah.cli.app import app
from pilah.errors import InputError
from pilah.reports.contents import gather
from pilah.reports.page import plots_of
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.workflows.reporting import report
from tests.workflows.quick import quick_search

SCRIPT, FORMULA = "<script>alert(1)</script>", r"=SUM(A1) $\bad{$"
TEXT_SPACE = """
defaults: {sampler: grid, folds: 3}
fields: all
features: {words: {ngrams: 1-1}}
resampler: oversample
classifier: {softmax: {C: 10}}
"""
FUSION_SPACE = """
defaults: {sampler: grid, folds: 3, holdout: 0}
fields: [numbers, categories]
classifier: {gaussian-bayes: {}}
ensembles: [{head: genetic, members: fields, generations: 3}]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Rows whose class is told by one word, nine times in ten, and by nothing else."""
    random = np.random.default_rng(0)
    rare = random.random(200) < 0.3
    cues = np.where(rare ^ (random.random(200) < 0.1), "demam", "sehat")
    noise = [" ".join(f"kata{k}" for k in row) for row in random.integers(30, size=(200, 6))]
    frame = pd.DataFrame(
        {
            "post": [f"{cue} {words} <img src=x>" for cue, words in zip(cues, noise, strict=True)],
            "age": random.normal(30, 5, 200),
            "region": random.choice(["north", "south"], 200),
            "contact": [f"private{i}" for i in range(200)],
            "y": np.where(rare, SCRIPT, FORMULA),
        }
    )
    labels = frame[["age", "region"]].assign(
        old=(frame.age + random.normal(0, 3, 200) > 30).astype(int), ill=rare.astype(int)
    )
    path = tmp_path_factory.mktemp("reported")
    (path / "text.yaml").write_text(TEXT_SPACE)
    (path / "fusion.yaml").write_text(FUSION_SPACE)
    with contextlib.chdir(path), pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        patch.delenv("PILAH_STORAGE", raising=False)
        common = {"register": False}
        posts = {"label": "y", "text": "post", "ignore": "contact", "space": "text.yaml"} | common
        quick_search(frame, name="posts", **posts)
        test = frame[150:].assign(y=["novel"] * 5 + list(frame.y[155:]))
        quick_search(frame[:150], name="tested", test=test, **posts)
        quick_search(labels, name="labels", label=["old", "ill"], space="fusion.yaml", **common)
        frame.assign(day=pd.date_range("2024-01-01", periods=200)).to_csv("dated.csv", index=False)
        quick_search("dated.csv", name="dated", order="day", **posts)
    return path


@pytest.fixture(autouse=True)
def inside(folder, project, monkeypatch):
    monkeypatch.chdir(folder)


def test_the_page_is_offline_inert_private_and_logged():
    printed = CliRunner().invoke(app, ["report", "posts", "--json"])
    page = Path(json.loads(printed.stdout)["path"]).read_text("utf-8")
    verdict = Study.open("posts", Storage(None)).final().verdict
    opening = page[page.index('id="verdict"') : page.index("<nav>")]
    assert f"{verdict.holdout.low:.3f} to {verdict.holdout.high:.3f}" in opening
    assert f"{verdict.baseline:.3f}" in opening
    assert "<script" not in page
    assert "<img src=x" not in page
    assert SCRIPT in html.unescape(page)
    assert "<img src=x>" in html.unescape(page)
    assert set(re.findall(r'(?:src|href)="(#|\w*)', page)) == {"data", "#"}
    assert not re.search(r"private\d", page)
    assert page in [file.read_text("utf-8") for file in Path("mlruns").rglob("report.html")]


def test_the_planted_word_and_column_are_the_most_important():
    contents = gather(Study.open("posts", Storage(None)))
    words, [columns] = contents.importances.words, contents.importances.columns
    assert {one.class_name: [effect.names for effect in one.effects] for one in words} == {
        SCRIPT: [("demam",)],
        FORMULA: [("sehat",)],
    }
    assert [effect.names for effect in columns.effects] == [("post",)]
    assert "resampling" in plots_of(contents)


def test_mistakes_are_wrong_answers_with_their_own_rows_the_surest_first():
    study = Study.open("posts", Storage(None))
    mistakes = gather(study).scores.mistakes
    classes = dict(zip(study.dataset.features.post, study.dataset.targets[:, 0], strict=True))
    sureness = [mistake.confidence for mistake in mistakes]
    assert sureness[1:]
    assert sureness == sorted(sureness, reverse=True)
    for mistake in mistakes:
        truth = study.definition.schema.classes[classes[mistake.texts["post"]]]
        assert mistake.predicted != mistake.truth == truth


@pytest.mark.parametrize(("study", "ordered"), [("posts", False), ("dated", True)])
def test_the_methods_say_how_rows_were_split_and_with_which_libraries(study, ordered):
    page = " ".join(report(study).path.read_text("utf-8").split())
    assert ("The latest 20% of the rows by “day” was held out" in page) == ordered
    assert ("3-fold forward-chaining" in page) == ordered
    assert ("stratified" in page) == ("on one side of every split" in page) == (not ordered)
    assert f"scikit-learn {sklearn.__version__}" in page


def test_inspect_reads_the_order_column_as_a_search_does():
    command = ["inspect", "dated.csv", "--label", "y", "--order", "age"]
    printed = CliRunner().invoke(app, command, catch_exceptions=False).stdout
    assert "ordered by age" in printed
    assert re.search(r"^age +ignored", printed, re.MULTILINE)


def test_a_class_that_only_the_test_file_has_is_never_found():
    novel = gather(Study.open("tested", Storage(None))).scores.classes[-1]
    assert (novel.name, novel.rows, novel.recall) == ("novel", 5, 0)


def test_several_labels_without_a_holdout_get_a_report_and_plots_for_print(project):
    written = report("labels", output=project / "r.html", plots=project / "p", plot_format="pdf")
    assert "No rows were held out" in written.path.read_text("utf-8")
    assert {"genetic_search", "ensemble_weights", "roc_curves"} <= {p.stem for p in written.plots}
    assert all(path.read_bytes().startswith(b"%PDF") for path in written.plots)


def test_an_interrupted_study_that_mlflow_lacks_still_gets_its_file(folder, project, monkeypatch):
    skipped = shutil.ignore_patterns("final")
    shutil.copytree(folder / "mlruns" / "studies", project / "mlruns" / "studies", ignore=skipped)
    monkeypatch.chdir(project)
    written = report("posts")
    assert not written.logged
    assert len(written.warnings) == 2
    assert "stopped before it fitted its winner" in written.path.read_text("utf-8")


def test_a_report_never_overwrites_a_file_of_another_kind():
    with pytest.raises(InputError, match=r"ends in \.html"):
        report("posts", output="text.yaml")
