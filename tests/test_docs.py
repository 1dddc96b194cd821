"""The manual says what the code does."""

import re
import shlex
from pathlib import Path

import mlflow
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import pilah
from docs import generate
from pilah.cli.app import app
from pilah.datasets.named import fetch_files
from pilah.execution.inline import Inline
from pilah.spaces.parsing import parse_space
from pilah.workflows.search import launch

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language=r"\w*"):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [text for kind, text in found if re.fullmatch(language, kind)]


def commands_in(block):
    lines = (re.sub(r"^python run\.py (?!test)", "pilah ", line) for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("pilah ")]


@pytest.mark.parametrize("page", generate.PAGES)
def test_reference_pages_are_current(page):
    assert (ROOT / "docs" / page).read_text("utf-8") == generate.PAGES[page]()


def test_every_command_shown_exists_with_its_flags():
    known = typer.main.get_command(app).commands
    shown = [words for page in PAGES for block in blocks(page) for words in commands_in(block)]
    assert len(shown) > 30
    for name, *words in shown:
        known[name].make_context(name, words)


def test_every_space_shown_is_valid(project):
    (project / "my_module.py").write_text(
        "from sklearn.feature_extraction.text import CountVectorizer as Exclamations\n"
        "from sklearn.pipeline import Pipeline\n"
        "from sklearn.svm import SVC\n"
        "pipeline = Pipeline([('tfidf', Exclamations()), ('svc', SVC())])\n"
    )
    shown = [block for page in PAGES for block in blocks(page, "yaml")]
    assert [parse_space("shown", block).pipelines for block in shown]


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_tutorial_runs(project, monkeypatch):
    monkeypatch.setattr(launch, "_executor", lambda request: Inline())
    tutorial = ROOT / "docs" / "tutorial.md"
    for block in blocks(tutorial, "sh"):
        for words in commands_in(block):
            assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0, words
    for block in blocks(tutorial, "python"):
        exec(block, {})
    made = {"answers.xlsx", "table.xlsx", "figures", "thesis-report.html", "mine.yaml"}
    assert made <= {path.name for path in project.iterdir()}


def test_the_python_page_runs(project, monkeypatch):
    monkeypatch.setattr(launch, "_executor", lambda request: Inline())
    names = {}
    for block in blocks(ROOT / "docs" / "python.md", "python"):
        exec(block, names)
    assert names["classifier"].score(names["X"], names["y"]) > 0.9


def test_the_python_examples_of_the_released_manual_still_run(project, monkeypatch, request):
    monkeypatch.setattr(launch, "_executor", lambda _: Inline())
    monkeypatch.setenv("PILAH_DATA", str(project))
    Path("inset").mkdir()
    Path("inset/positive.tsv").write_text("word\tweight\nsehat\t4\n")
    Path("inset/negative.tsv").write_text("word\tweight\nsakit\t-4\n")
    request.addfinalizer(lambda: mlflow.set_tracking_uri(None))
    frame = pd.read_csv(*fetch_files("example"))[:60]
    frame.to_csv("test.csv", index=False)
    Path("tweets.csv").write_text("text\nanak sehat\nanak sakit\ntidak sehat\n")
    march = pd.DataFrame({"text": [f"jadwal vaksin ke {n}" for n in range(30)]})
    march.assign(label=["imunisasi", "layanan"] * 15).to_excel("march.xlsx", index=False)

    first, *others = blocks(ROOT / "tests" / "stored" / "examples.md", "python")
    names = {"frame": frame}
    exec(first, names)
    assert pilah.promote("forum").decision == "promoted"
    for block in others:
        exec(block, names)
    assert list(names["labelled"].table["label"]) == ["positive", "negative", "negative"]
