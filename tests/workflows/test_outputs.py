import shutil
import subprocess
from pathlib import Path

import pytest

import pilah
from pilah.errors import InputError
from pilah.workflows.outputs import check_output, protect_sources
from tests.fresh_python import python_command
from tests.studies import children, searched
from tests.tracking.made import a_study

GRID = {"defaults": {"sampler": "grid", "folds": 2}, "classifier": {"softmax": {"C": [1]}}}


def test_a_study_known_only_by_its_journal_keeps_its_files_under_any_name():
    children().to_csv("data anak.csv", index=False)
    children(seed=1).to_csv("test.csv", index=False)
    Path("other.csv").write_text("text\nbagus\n")
    Path("link.csv").hardlink_to("data anak.csv")
    searched("data anak.csv", space=GRID, test="test.csv", name="s")

    for taken in ("data anak.csv", Path("test.csv").absolute(), "link.csv", "new/../test.csv"):
        with pytest.raises(InputError, match="The study s was read from"):
            check_output(taken)
    check_output("other.csv")
    check_output("new.csv")

    before = Path("test.csv").read_bytes()
    Path("lexicon.csv").write_text("word,weight\nbagus,1\n")
    with pytest.raises(InputError, match="The study s was read from"):
        pilah.label("other.csv", "text", "lexicon.csv", "test.csv")
    assert Path("test.csv").read_bytes() == before


def test_files_stay_protected_in_a_moved_project_and_outside_it(project, monkeypatch):
    inside, outside = project / "old" / "train.csv", project / "shared.csv"
    inside.parent.mkdir()
    inside.touch()
    outside.touch()
    monkeypatch.chdir(inside.parent)
    protect_sources(a_study(sources=(str(inside), str(outside))))
    monkeypatch.chdir(project)
    monkeypatch.chdir(shutil.move(project / "old", project / "new"))
    for taken in ("train.csv", outside):
        with pytest.raises(InputError, match="The study clinic was read from"):
            check_output(taken)


def test_of_a_folder_only_the_texts_are_protected():
    Path("texts/good").mkdir(parents=True)
    for name in ("texts/good/1.txt", "texts/answers.csv"):
        Path(name).touch()
    protect_sources(a_study(sources=(str(Path("texts").absolute()),)))
    check_output("texts/answers.csv")
    for name in ("texts/good/1.txt", "texts/new.txt"):
        with pytest.raises(InputError, match="was read from"):
            check_output(name)


def test_the_check_imports_no_large_library():
    script = (
        "import sys, pilah.workflows.outputs; "
        "sys.exit(bool({'mlflow', 'optuna', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run(python_command(script)).returncode == 0
