"""Whose database it is decides what pilah may do to it."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy
from alembic import command
from alembic.script import ScriptDirectory
from mlflow.store.db import utils
from mlflow.store.tracking.dbmodels.initial_models import Base

import pilah
from pilah.errors import PilahError, StoreRefusedError
from pilah.tracking.runs.sync import run_ids
from pilah.tracking.stores import internals
from pilah.tracking.stores.address import configured_store
from tests.fresh_python import python_command
from tests.tracking.made import a_store, a_study, a_trial, a_version, patients, track

# Root may write to anything, so it gives that up, once Python's own files have been read.
READER = """
import os, sys
import pandas, pilah

def read(folder):
    os.chdir(folder)
    answers = pilah.predict("clinic", pandas.DataFrame({"x": [2], "noise": 0, "kind": "a"}))
    return [v.aliases for v in pilah.versions()], answers["prediction"].tolist()

read(sys.argv[1])
if os.getuid() == 0:
    os.setuid(65534)
assert not os.access(sys.argv[2] + "/mlruns", os.W_OK)
print(read(sys.argv[2]))
"""


@pytest.fixture(scope="module")
def older(tmp_path_factory):
    """A database as MLflow made it one migration ago."""
    path = tmp_path_factory.mktemp("older") / "older.db"
    config = utils._get_alembic_config("sqlite://")
    engine = sqlalchemy.create_engine(f"sqlite:///{path}", poolclass=sqlalchemy.NullPool)
    Base.metadata.create_all(engine)
    with engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA synchronous = OFF")
        config.attributes["connection"] = connection
        head = ScriptDirectory.from_config(config).get_revision("head")
        command.upgrade(config, head.down_revision)
    return path


def sql(path, *statements):
    with closing(sqlite3.connect(path)) as tables, tables:
        return [tables.execute(statement).fetchall() for statement in statements][-1]


def copied(database, to):
    Path(to).parent.mkdir(exist_ok=True)
    return Path(shutil.copy(database, to))


@pytest.mark.parametrize(
    ("file", "address"),
    [
        ("team/runs.db", "sqlite:///team/runs.db"),
        ("team/runs.db", "sqlite:///team/runs.db?timeout=5"),
        ("mlruns/mlflow.db", ""),
    ],
)
def test_someone_elses_older_database_is_left_exactly_as_it_was(older, monkeypatch, file, address):
    path = copied(older, file)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
    for attempt in (pilah.versions, lambda: pilah.load_model("m"), lambda: track(a_study())):
        with pytest.raises(StoreRefusedError, match="mlflow db upgrade"):
            attempt()
    assert path.read_bytes() == older.read_bytes()
    assert list(path.parent.iterdir()) == [path]


def test_a_database_of_another_program_is_left_alone(monkeypatch):
    sql("clinic.db", "CREATE TABLE patients (name TEXT)")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///clinic.db")
    with pytest.raises(StoreRefusedError, match="another program"):
        track(a_study())
    assert sql("clinic.db", "SELECT name FROM sqlite_master") == [("patients",)]


def test_optunas_tables_are_not_added_to_a_database_with_another_schema(older):
    path = copied(older, "team/runs.db")
    with pytest.raises(PilahError, match="Could not open the storage"):
        pilah.studies("sqlite:///team/runs.db")
    assert path.read_bytes() == older.read_bytes()


def test_someone_elses_current_database_is_used_and_gains_no_table():
    path = a_store().path
    before = sql(path, "DROP TABLE pilah_home", "SELECT name FROM sqlite_master")
    a_version("clinic", rows := patients(100))
    assert len(pilah.load_model("clinic/1").predict(rows)) == 100
    assert sql(path, "SELECT name FROM sqlite_master") == before


def test_pilahs_own_older_store_is_backed_up_and_upgraded(older):
    path = copied(older, "mlruns/mlflow.db")
    model = "INSERT INTO registered_models (name) VALUES ('kept')"
    [(revision,)] = sql(path, internals.HOME_TABLE, model, "SELECT * FROM alembic_version")

    track(study := a_study(), new=[a_trial(0)])

    assert list(run_ids(study)) == [0]
    assert configured_store().client.get_registered_model("kept")
    backup = f"mlruns/mlflow.db.{revision}.backup"
    assert sql(backup, "SELECT * FROM alembic_version") == [(revision,)]
    assert sql(backup, "SELECT name FROM registered_models") == [("kept",)]


def test_a_store_of_a_newer_mlflow_asks_for_that_mlflow():
    sql(a_store().path, "UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(StoreRefusedError, match="pip install --upgrade mlflow"):
        pilah.versions()


def test_the_installed_schema_is_one_that_this_suite_vouches_for():
    assert utils._get_latest_schema_revision() in internals.TESTED_REVISIONS


def test_on_an_untested_schema_trials_are_written_by_mlflows_client(monkeypatch):
    client, created = type(a_store().client), []
    create = client.create_run
    monkeypatch.setattr(internals, "TESTED_REVISIONS", frozenset())
    monkeypatch.setattr(client, "create_run", lambda *a: created.append(a[-1]) or create(*a))
    a_version("clinic", rows := patients(300))
    assert created == ["clinic", "★ winner #0 candidate 0"]
    assert pilah.promote("clinic").decision == "promoted"
    assert len(pilah.load_model("clinic").predict(rows)) == 300


def test_a_truncated_store_says_how_to_rebuild_it():
    os.truncate(a_store().path, 10_000)
    with pytest.raises(PilahError, match=r"is damaged.*pilah register STUDY"):
        pilah.versions()


@pytest.mark.skipif(os.name != "posix", reason="the test sets POSIX permissions")
def test_a_read_only_copy_lists_its_models_and_predicts(project):
    a_store()
    a_version("clinic", patients(300))
    pilah.promote("clinic")
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree("mlruns", Path(copy, "mlruns"))
        for path in (Path(copy), *Path(copy).rglob("*")):
            path.chmod(0o555 if path.is_dir() else 0o444)
        command = python_command(READER, project, copy)
        printed = subprocess.run(command, capture_output=True, text=True)
    assert printed.stdout == "([('challenger', 'champion')], ['yes'])\n", printed.stderr
