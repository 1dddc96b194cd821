import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

import pilah
from pilah.cli.app import app
from pilah.errors import InputError, PilahError
from pilah.search.storage.studies import Storage
from pilah.tracking.runs import views
from pilah.tracking.runs.sync import log_report
from pilah.tracking.stores.address import configured_store
from pilah.tracking.stores.local import LocalStore
from tests.studies import children, space_file
from tests.workflows.quick import quick_search

GRID = {"defaults": {"sampler": "grid", "folds": 2}, "classifier": {"softmax": {"C": [1, 0.1, 9]}}}
DATABASE = "sqlite:///trials.db"


def search(name, **options):
    space = space_file(GRID)
    return quick_search(children(), label="label", space=space, name=name, model=name, **options)


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("searched"))
        search("old"), search("other")
    return folder


@pytest.fixture
def two_studies(searched, project):
    shutil.copytree(searched, project, dirs_exist_ok=True)


def megabytes(folder="."):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6


def run(*arguments, **options):
    return CliRunner().invoke(app, arguments, catch_exceptions=False, **options)


def test_a_deleted_study_frees_its_disk_and_its_name_and_leaves_its_versions(two_studies):
    pilah.report("old", output="report.html")
    log_report(pilah.studies()[0].study, "<p>", "trial-1-report.html")
    expected, others = pilah.predict("old/1", children(20)), pilah.trials("other")
    before = megabytes()
    done = json.loads(run("delete", "OLD", "--json").stdout)

    assert (done["study"], done["trials"], done["runs"]) == ("old", 3, 3)
    assert (done["versions"], done["kept"]) == (["old/1"], [])
    assert before - megabytes() == pytest.approx(done["megabytes"], abs=0.006)
    assert done["megabytes"] > 0.05
    assert [path.name for path in Path("mlruns/studies").iterdir()] == ["other"]
    assert not list(Path("mlruns").rglob("*report.html"))
    with closing(sqlite3.connect("mlruns/mlflow.db")) as tables:
        assert tables.execute("SELECT count(*) FROM runs").fetchall() == [(4 + 1,)]
        assert tables.execute("PRAGMA freelist_count").fetchall() == [(0,)]
    assert views.find(configured_store(), None).study == "other"
    assert pilah.trials("other") == others

    assert pilah.promote("old").decision == "promoted"
    assert pilah.predict("old", children(20)).equals(expected)
    assert pilah.export("old", "out").version == 1
    again = search("old", seed=1)
    assert (len(again.trials), again.model.version) == (3, 2)


def test_listings_give_the_sizes_on_disk(two_studies):
    [old, _] = json.loads(run("studies", "--json").stdout)
    assert old["megabytes"] == pytest.approx(megabytes("mlruns/studies/old"), abs=0.006)
    [version] = json.loads(run("models", "old", "--json").stdout)
    [folder] = Path("mlruns").glob(f"mlartifacts/*/{version['run_id'][:12]}/version-*")
    assert version["megabytes"] == pytest.approx(megabytes(folder), abs=0.006)
    assert f"{version['megabytes']:.1f}" in run("models").stdout


def test_files_that_pilah_did_not_write_are_left(two_studies):
    loser = pilah.trials("old")[-1].run_id
    configured_store().attach(loser, {"notes/mine.txt": b"mine"})
    [arrays] = Path("mlruns/studies/old").glob("*/")
    mine = [arrays / "rows.csv", arrays.parent / "thesis.docx"]
    for path in mine:
        path.write_text("mine")
    kept = pilah.delete("old").kept
    assert sorted(kept) == sorted([*map(str, mine), f"runs:/{loser}/notes/mine.txt"])
    assert sorted(p for p in arrays.parent.rglob("*") if p.is_file()) == sorted(mine)
    assert configured_store().read(loser, "notes/mine.txt") == b"mine"


def test_the_files_of_a_deleted_version_go_but_those_of_its_copy_stay(two_studies):
    client = configured_store().client
    client.copy_model_version("models:/old/1", "live")
    for name in ("old", "other"):
        client.delete_registered_model(name)
    assert (pilah.delete("old").versions, pilah.delete("other").versions) == (("live/1",), ())
    assert len(list(Path("mlruns").rglob("version-*"))) == 1
    assert len(pilah.predict("live/1", children(20))) == 20


def test_a_running_or_unknown_study_is_refused(two_studies):
    before = megabytes()
    with Storage(None).locked("old"), pytest.raises(InputError, match="is running"):
        pilah.delete("old")
    for name in ("odl", "..", "", "*"):
        with pytest.raises(InputError, match="There is no study"):
            pilah.delete(name)
    assert (megabytes(), len(list(Path("mlruns/studies").iterdir()))) == (before, 2)


def test_a_terminal_is_asked_first(two_studies, monkeypatch):
    monkeypatch.setattr("pilah.cli.studies._on_a_terminal", lambda: True)
    assert run("delete", "old", input="\n").exit_code == 1
    assert len(pilah.studies()) == 2
    assert "its 3 trials for good" in run("delete", "old", input="y\n").stderr
    assert "Still registered: other/1" in run("delete", "other", "--yes").stdout
    assert pilah.studies() == []


def test_after_a_failure_the_study_is_whole_and_deleting_can_be_repeated(two_studies, monkeypatch):
    def fails(*_):
        raise sqlite3.OperationalError("database is locked")

    with monkeypatch.context() as patch, pytest.raises(PilahError, match="is locked"):
        patch.setattr(LocalStore, "purge_runs", fails)
        pilah.delete("old")
    assert pilah.compare("old", metrics="roc_auc_ovr")
    assert pilah.delete("old").runs == 3


def test_a_study_in_a_database_is_deleted_there_and_its_namesake_stays(two_studies):
    search("old", storage=DATABASE, register=False)
    assert pilah.delete("old", storage=DATABASE).runs == 4
    with closing(sqlite3.connect("trials.db")) as tables:
        for table in ("studies", "trials", "trial_user_attributes"):
            assert tables.execute(f"SELECT count(*) FROM {table}").fetchall() == [(0,)]
        assert tables.execute("PRAGMA freelist_count").fetchall() == [(0,)]
    assert len(list(Path("mlruns/studies/old").glob("*/"))) == 1
    assert pilah.register("old", pilah.trials("old")[-1].number).version == 2
