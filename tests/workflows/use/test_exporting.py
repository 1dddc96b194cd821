import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from typer.testing import CliRunner

import pilah
from pilah.cli.use import commands
from pilah.errors import InputError, PilahError
from pilah.options import Data
from pilah.tracking.serving import exports
from tests.clean_python import answers_in_clean_python
from tests.studies import mixed
from tests.tracking.made import a_store, a_version, patients
from tests.workflows.quick import quick_search

ROWS, NEW = patients(200), patients(60, seed=1)

OWN_MODULES = {
    "ward_model.py": """
from sklearn.linear_model import LogisticRegression
class Mine(LogisticRegression):
    def decision_function(self, X):
        import ward_rules
        return ward_rules.FACTOR * super().decision_function(X)
""",
    "ward_rules.py": "import cachetools\nFACTOR = 2\n",
}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def model():
    a_store()
    return a_version("clinic", ROWS, metric="accuracy").model


def run(*arguments):
    return CliRunner().invoke(commands, arguments, catch_exceptions=False)


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def assert_same(answers, expected):
    pd.testing.assert_frame_equal(answers, expected, check_dtype=False, atol=1e-12)


def test_a_folder_answers_the_same_with_nothing_but_its_requirements():
    rows = mixed(160)
    quick_search(rows[:120], label="label", model="posts", trials=3, folds=2)
    exported = pilah.export("posts@challenger", "posts to share")
    needed = {pin.partition("==")[0].lower() for pin in exported.requirements}
    assert not needed & {"mlflow", "optuna", "numba", "matplotlib", "imbalanced-learn", "pilah"}
    new = rows[120:].drop(columns="label").reset_index(drop=True)
    expected = pilah.load_model("posts@challenger").answers(new)
    assert_same(answers_in_clean_python("posts to share", new), expected)


def test_a_folder_stands_in_for_a_name_where_there_is_no_project(model):
    expected = pilah.predict("clinic/1", NEW), pilah.evaluate("clinic/1", NEW)
    done = json.loads(run("export", "clinic/1", "out/clinic", "--json").stdout)
    assert (done["model"], done["version"], done["holds_training_rows"]) == ("clinic", 1, [])
    shutil.rmtree("mlruns")
    shutil.move("out/clinic", "received")
    NEW.to_csv("new.csv", index=False)
    before = contents(".")

    for reference in ("received", "./received", "received/", Path("received").resolve()):
        assert pilah.predict(reference, NEW).equals(expected[0])
    found = json.loads(run("evaluate", "received", "new.csv", "--json").stdout)
    assert (found["model"], found["metric"], found["trained_on"]) == ("clinic", "accuracy", None)
    assert (found["score"], found["baseline"]) == (expected[1].score, expected[1].baseline)
    assert "no record of its training rows" in run("evaluate", "received", "new.csv").stdout
    assert (contents("."), Path("mlruns").exists()) == (before, False)


def test_mlflow_loads_a_folder_too(model):
    import mlflow

    pilah.export("clinic/1", "out")
    loaded = mlflow.pyfunc.load_model("out")
    assert loaded.metadata.get_input_schema().input_names() == ["x", "noise", "kind"]
    assert_same(loaded.predict(NEW), model.answers(NEW))


def test_a_name_means_the_champion_even_beside_a_folder_of_that_name(model):
    pilah.export("clinic/1", "clinic")
    newer = a_version("clinic", ROWS, uses=["noise"]).model
    assert pilah.evaluate("clinic", NEW).version == 1
    pilah.promote("clinic", force=True)
    assert (pilah.load_model("clinic").predict(NEW) == newer.predict(NEW)).all()
    assert (pilah.load_model("./clinic").predict(NEW) == model.predict(NEW)).all()


def test_a_folder_holds_no_rows_unless_a_member_does_and_then_says_so():
    a_store()
    rows = ROWS.assign(nama=[f"Pasien Rahasia {i}" for i in range(200)])
    data = Data(label=("label",), ignore=("nama",))
    a_version("clinic", rows, data=data)
    a_version("clinic", rows, data=data, learner=KNeighborsClassifier())

    assert not run("export", "clinic/1", "linear").stderr
    written = b"".join(contents("linear").values())
    assert b"Rahasia" not in written
    assert not [x for x in ROWS["x"].to_numpy() if x.tobytes() in written]
    assert not list(Path("linear").rglob("*.npz"))
    assert "No member of this model" in Path("linear/README.md").read_text()

    assert "holds training rows" in run("export", "clinic/2", "neighbours").stderr
    assert "**This model holds training rows**" in Path("neighbours/README.md").read_text()


def test_the_users_own_classes_travel_with_what_they_import(project, monkeypatch):
    for name, source in OWN_MODULES.items():
        Path(name).write_text(source)
    monkeypatch.syspath_prepend(project)
    a_store()
    model = a_version("clinic", ROWS, learner=__import__("ward_model").Mine()).model
    with pytest.raises(InputError, match=r"--trust ward_model\.Mine"):
        pilah.export("clinic/1", "out")
    exported = pilah.export("clinic/1", "out", trust="ward_model.Mine")
    assert any(pin.startswith("cachetools==") for pin in exported.requirements)
    expected = model.answers(NEW)
    for name in OWN_MODULES:
        Path(name).unlink()
        del sys.modules[name.removesuffix(".py")]
    assert_same(answers_in_clean_python("out", NEW), expected)

    with pytest.raises(InputError, match=r"--trust ward_model\.Mine"):
        pilah.load_model("out")
    assert "ward_model" not in sys.modules
    assert_same(pilah.load_model("out", trust="ward_model.Mine").answers(NEW), expected)


def test_a_metric_that_a_folder_names_is_not_imported_unasked(model):
    pilah.export("clinic/1", "out")
    record = json.loads(Path("out/export.json").read_text())
    Path("out/export.json").write_text(json.dumps(record | {"metric": "their_code:score"}))
    with pytest.raises(InputError, match="--metric their_code:score"):
        pilah.evaluate("out", NEW)
    Path("out/export.json").write_text(json.dumps(record | {"metric": "recall:yes"}))
    assert pilah.evaluate("out", NEW).metric == "recall:yes"


@pytest.mark.parametrize("target", ["thesis", "thesis/notes.txt", ".", "mlruns"])
def test_a_place_that_holds_other_things_is_left_alone(model, target):
    Path("thesis").mkdir()
    Path("thesis/notes.txt").write_text("mine")
    before = contents(".")
    with pytest.raises(InputError, match="left it alone"):
        pilah.export("clinic/1", target)
    assert contents(".") == before


def test_exporting_again_replaces_only_what_pilah_wrote(model):
    [weights] = Path("mlruns").rglob("model.zip")
    weights.with_name("encoder.safetensors").write_bytes(b"weights")
    Path("out").mkdir()
    pilah.export("clinic/1", "out")
    assert Path("out/data/encoder.safetensors").read_bytes() == b"weights"
    mine = {"app.py": b"import streamlit", "data/rows.csv": b"x\n1"}
    for name, content in mine.items():
        Path("out", name).write_bytes(content)

    newer = a_version("clinic", ROWS, uses=["noise"]).model
    assert pilah.export("clinic/2", "out").version == 2
    assert contents("out").items() >= mine.items()
    assert not Path("out/data/encoder.safetensors").exists()
    assert (pilah.load_model("out").predict(NEW) == newer.predict(NEW)).all()

    Path("out/requirements.txt").write_text("streamlit")
    before = contents("out")
    with pytest.raises(InputError, match=r"changed.*requirements\.txt"):
        pilah.export("clinic/1", "out")
    assert contents("out") == before


def test_a_record_that_lists_a_file_outside_its_folder_does_not_remove_it(model):
    pilah.export("clinic/1", "out")
    shutil.copy("out/README.md", "mine.md")
    record = json.loads(Path("out/export.json").read_text())
    record["files"]["../mine.md"] = record["files"]["README.md"]
    Path("out/export.json").write_text(json.dumps(record))
    pilah.export("clinic/1", "out")
    assert Path("mine.md").exists()


def test_a_full_disk_leaves_no_part_of_a_folder(model, monkeypatch):
    def full(folder, files):
        write_files(folder, dict([*files.items()][:2]))
        raise OSError(28, "No space left on device")

    write_files = exports.write_files
    monkeypatch.setattr(exports, "write_files", full)
    with pytest.raises(PilahError, match="No space left"):
        pilah.export("clinic/1", "out")
    assert [path.name for path in Path().iterdir()] == ["mlruns"]


def test_a_folder_that_is_no_whole_export_says_so(model):
    pilah.export("clinic/1", "out")
    with pytest.raises(InputError, match="not a folder that `pilah export` wrote"):
        pilah.load_model("out/data")
    Path("out/data/model.zip").unlink()
    with pytest.raises(InputError, match="whole folder again"):
        pilah.load_model("out")
    record = json.loads(Path("out/export.json").read_text())
    Path("out/export.json").write_text(json.dumps(record | {"format": 999}))
    with pytest.raises(InputError, match="Upgrade pilah"):
        pilah.load_model("out")
