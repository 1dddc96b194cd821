"""What pilah writes into MLflow's tables is what MLflow's own client would write."""

import re
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from mlflow.store.db import utils

from pilah.tracking.stores import internals, schemas
from pilah.tracking.stores.entities import RunData
from pilah.tracking.stores.local import LocalStore
from pilah.tracking.stores.store import Store
from tests.fresh_python import python_command

WITHOUT_MLFLOW = """
import sys, pilah
pilah.search("example", name="s", model="m", trials=2, jobs=1, folds=2)
pilah.promote("m", force=True)
pilah.register("s", pilah.trials("s")[-1].number)
pilah.promote("m", force=True), pilah.rollback("m"), pilah.versions()
pilah.export("m", "out"), pilah.evaluate("m", "example"), pilah.delete("s")
print([name for name in ("mlflow", "alembic", "sqlalchemy") if name in sys.modules])
"""


def rows(path, query):
    with closing(sqlite3.connect(path)) as tables:
        return tables.execute(query).fetchall()


def test_a_new_store_has_the_schema_that_mlflows_migrations_make():
    def described(path):
        # Alembic lists a table's constraints in no fixed order, and SQLAlchemy 2.0 brackets a 0.
        found = rows(path, "SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
        found = [(name, sql.replace("DEFAULT (0)", "DEFAULT 0")) for name, sql in found]
        return {name: sorted(re.split(r",?\s*\n\s*", sql)) for name, sql in found}

    assert internals.installed_revision() == utils._get_latest_schema_revision()
    schemas.create(Path("ours.db").resolve())
    with closing(sqlite3.connect("theirs.db")) as tables:
        internals.migrate(tables)
        tables.execute(internals.HOME_TABLE)
    assert described("ours.db") == described("theirs.db")
    for table in ("alembic_version", "workspaces"):
        query = f"SELECT * FROM {table}"
        assert rows("ours.db", query) == rows("theirs.db", query)


def test_each_write_leaves_what_mlflows_client_would():
    def written(store):
        experiment = store.experiment("clinic")
        assert store.experiment("clinic") == experiment
        data = RunData("run", "RUNNING", 5, 0, {"C": "1"}, {"a": "1", "b": "2"}, {"m": (0.5, 0.25)})
        run = store.add_run(experiment, data)
        was_running = store.client.get_run(run).info
        store.write(run, data)
        store.write(run, replace(data, finished=9, tags={"a": "3"}, metrics={"m": (1,), "n": (2,)}))
        store.write(run, RunData(finished=7, metrics={"n": (3,)}))
        store.write(run, RunData(tags={"mlflow.runName": "renamed"}))
        store.untag_run(run, "b"), store.untag_run(run, "absent")
        store.set_status(run, "KILLED", 11), store.set_status(run, "RUNNING")
        for value in "12":
            store.tag_experiment(experiment, "view", value)
            store.tag_experiment(experiment, "gone", value)
            store.untag_experiment(experiment, "gone")
            store.create_model("m")
            store.client.delete_model_version("m", store.add_version("m", run, "s", {}, ""))
            number = store.add_version("m", run, "runs:/a/b", {"t": value}, "about")
            store.set_alias("m", "best", number), store.tag_model("m", "k", value)
            store.tag_version("m", 2, "t", f"now {value}")
        store.tag_version("m", 2, "gone", "1"), store.untag_version("m", 2, "gone")
        store.describe_version("m", number, "other words")
        client = store.client
        found, model = client.get_run(run), client.get_registered_model("m")
        version = {k: v for k, v in client.get_model_version("m", number) if "timestamp" not in k}
        return (
            (was_running.status, was_running.end_time),
            (found.info.status, found.info.start_time, found.info.end_time, found.info.run_name),
            found.data.to_dictionary(),
            sorted((m.step, m.timestamp, m.value) for m in client.get_metric_history(run, "m")),
            [(e.name, e.tags) for e in client.search_experiments(order_by=["name"])],
            (model.aliases, model.tags, client.get_model_version("m", 2).tags),
            [(v.number, v.tags, v.description) for v in store.versions()],
            version | {"run_id": version["run_id"] == run},
        )

    direct, other = LocalStore(Path("a/mlflow.db")), LocalStore(Path("b/mlflow.db"))
    other.open()
    assert written(direct) == written(Store(other.uri))


def test_everyday_commands_on_pilahs_own_store_never_import_mlflow():
    printed = subprocess.run(python_command(WITHOUT_MLFLOW), capture_output=True, text=True)
    assert printed.stdout == "[]\n", printed.stderr
