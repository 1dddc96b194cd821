import contextlib
import html
import json
import re
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import sklearn.metrics
from sklearn.metrics import confusion_matrix, f1_score
from typer.testing import CliRunner

from pilah.cli.app import app
from pilah.errors import InputError
from pilah.reports.contents import gather
from pilah.reports.languages import current_language, in_language
from pilah.reports.page import plots_of
from pilah.reports.sheets import sheets_of
from pilah.reports.tables.export import write_named
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.workflows.reporting import report
from tests.reports.pages import words_of
from tests.studies import children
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


def test_every_table_is_exported_with_its_numbers_and_users_text_stays_text(tmp_path):
    study = Study.open("posts", Storage(None))
    truth, predicted = study.held_out.targets[:, 0], study.final().predictions.predicted[:, 0]
    written = report("posts", tables=tmp_path / "all.xlsx", examples="7, 3")
    book = openpyxl.load_workbook(*written.tables)
    assert {"class_counts", "term_weights", "leaderboard", "mistakes"} < set(book.sheetnames)
    assert not [c for sheet in book for row in sheet for c in row if c.data_type == "f"]
    headers, *rows, _caption = book["confusion_matrix"].values
    assert headers[1:] == study.definition.schema.classes == (SCRIPT, FORMULA)
    assert [list(row[1:]) for row in rows] == confusion_matrix(truth, predicted).tolist()
    _, *rows, _caption = book["scores_by_class"].values
    assert [row[4] for row in rows] == pytest.approx(f1_score(truth, predicted, average=None))
    shown = [row[::2] for row in book["preprocessing"].values if isinstance(row[0], int)]
    assert shown == [(n, study.dataset.features.post[n]) for n in (7, 3)]

    with in_language("id"):
        sheets = sheets_of(gather(study))
        for suffix in ("csv", "md", "tex"):
            write_named(sheets, tmp_path / f"all.{suffix}")
    assert len(list(tmp_path.glob("all-*.csv"))) == len(book.sheetnames)
    cells = pd.read_csv(tmp_path / "all-confusion_matrix.csv", header=None, dtype=str).to_numpy()
    assert not [cell for cell in cells.flat if cell.startswith("=")]
    markdown, latex = ((tmp_path / f"all.{end}").read_text("utf-8") for end in ("md", "tex"))
    assert "<script" not in markdown and "<img" not in markdown and "Matriks konfusi" in markdown
    assert r"\bad{" not in latex and latex.count(r"\begin{table}") == len(book.sheetnames)


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [
        ("posts", {"tables": "all.docx"}, "End its name in one of .xlsx"),
        ("posts", {"examples": "1-3"}, "row numbers, such as 12,40, and not '1-3'"),
        ("posts", {"examples": [200]}, "no row 200"),
        ("labels", {"examples": 2}, "uses none of pilah's text preprocessing"),
    ],
)
def test_bad_tables_or_examples_are_refused_before_anything_is_written(
    name, flags, cause, tmp_path
):
    with pytest.raises(InputError, match=cause):
        report(name, output=tmp_path / "page.html", **flags)
    assert not list(tmp_path.iterdir())


def test_no_table_replaces_a_file_that_a_study_was_read_from(tmp_path):
    (tmp_path / "all-leaderboard.csv").hardlink_to("dated.csv")
    with pytest.raises(InputError, match="Give --tables another name"):
        report("dated", output=tmp_path / "page.html", tables=tmp_path / "all.csv")
    assert len(list(tmp_path.iterdir())) == 1


def test_in_indonesian_no_english_is_left_on_the_page_or_in_its_plots(project):
    flags = ["--in", "id", "--plots", str(project), "--plot-format", "svg", "--json"]
    printed = json.loads(CliRunner().invoke(app, ["report", "tested", *flags]).stdout)
    page = Path(printed["path"]).read_text("utf-8")
    plots = [re.findall("<text.*?</text>", Path(p).read_text("utf-8")) for p in printed["plots"]]
    text = words_of(page + "".join(line for plot in plots for line in plot))
    verdict = Study.open("tested", Storage(None)).final().verdict
    assert '<html lang="id">' in page
    assert f"{verdict.holdout.low:.3f} hingga".replace(".", ",") in text
    assert SCRIPT in text
    assert not re.findall(r"(?i)\b(?:the|and|is|in|with|rows?|class|trial|scores|winner)\b", text)
    assert not re.findall(r"(?<![\d.])0\.\d+(?![\d.])", text)
    for kind, tag in (("Gambar", "<figure"), ("Tabel", "<table")):
        assert re.findall(rf"{kind} (\d+)\.", text) == [str(n + 1) for n in range(page.count(tag))]
    assert current_language() == "en"


def test_another_trial_gets_a_report_of_its_own_and_the_look_is_recorded(project, monkeypatch):
    monkeypatch.chdir(project)
    monkeypatch.setattr("pilah.reports.plots.canvas.Plot.image", lambda *_: b"")
    space = {"classifier": {"softmax": {"C": [0.001, 1]}}}
    result = quick_search(children(), label="label", space=space, sampler="grid", folds=2, name="s")
    winner, other = (trial.number for trial in result.trials)
    first = report("s", trial=winner)
    kept = {file: file.read_bytes() for file in project.rglob("*report.html")}
    kept |= {file: file.read_bytes() for file in project.rglob("final/*")}
    assert (first.path.name, len(kept)) == ("s-report.html", 3)
    assert not Study.open("s", Storage(None)).store.looks()

    written = report("s", trial=other)

    study, text = Study.open("s", Storage(None)), words_of(written.path.read_text("utf-8"))
    assert (written.path.name, written.logged) == (f"s-trial-{other}-report.html", True)
    assert "This trial is not the winner" in text
    predicted = study.artifacts.judged(other).predictions.predicted
    score = sklearn.metrics.f1_score(study.held_out.targets, predicted, average="macro")
    assert f"{score:.3f} macro-F1 on" in text and abs(score - result.holdout.score) > 0.01
    assert [look.trials for look in study.store.looks()] == [(other,)]
    assert study.ranked()[0].number == winner
    assert {file: file.read_bytes() for file in kept} == kept
    assert f"the holdout was used to score trial {other}" in report("s").path.read_text("utf-8")


def test_without_a_holdout_another_trial_has_validation_scores_and_no_look(project, monkeypatch):
    monkeypatch.setattr("pilah.reports.plots.canvas.Plot.image", lambda *_: b"")
    last = Study.open("labels", Storage(None)).complete()[-1]
    page = report("labels", trial=last.number, output=project / "r.html").path.read_text("utf-8")
    assert f"{last.score:.3f} macro-F1 in validation" in words_of(page)
    assert not Study.open("labels", Storage(None)).store.looks()
    with pytest.raises(InputError, match="Trial 99 of labels does not exist"):
        report("labels", trial=99)
