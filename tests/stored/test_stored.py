"""Studies and models that an earlier version stored, in another folder, still open whole."""

import json
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import sklearn

import pilah
from pilah.execution.inline import Inline
from pilah.records import FORMAT_VERSION
from pilah.reports.importances import trial_importances
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.tracking.runs import views
from pilah.tracking.stores.address import configured_store
from pilah.workflows.registry.restoring import restore_leaderboard
from pilah.workflows.search import launch
from tests.clean_python import answers_in_clean_python
from tests.fresh_python import python_command
from tests.studies import in_optuna

PLAIN_MLFLOW = """
import sys, mlflow, pandas
if sys.argv[1] == "imported":
    import pilah
answers = mlflow.pyfunc.load_model(sys.argv[2]).predict(pandas.read_csv("rows.csv"))
answers.to_csv("answers.csv", index=False)
print(sys.modules["pilah"].__file__)
"""

MODELS = ("text", "table", "labels")
"""Those that a store of every format holds."""

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module", params=range(1, FORMAT_VERSION + 1), ids="format {}".format)
def unpacked(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(Path(__file__).with_name(f"format-{request.param}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder, request.param


@pytest.fixture
def stored(unpacked, project, monkeypatch):
    """By model, what its study and its champion gave when they were made."""
    monkeypatch.setattr(launch, "_executor", lambda request: Inline())
    shutil.copytree(unpacked[0], project, dirs_exist_ok=True)
    return json.loads(Path("expected.json").read_text(encoding="utf-8"))


def assert_answers(answers, expected, tolerance=1e-6):
    wanted = pd.DataFrame(expected["answers"]).fillna("")
    pd.testing.assert_frame_equal(
        answers[wanted.columns].fillna(""), wanted, check_dtype=False, atol=tolerance
    )


def answers_of(model, expected):
    return pilah.load_model(model).answers(pd.DataFrame(expected["rows"]))


@pytest.mark.parametrize("unpacked", range(3, FORMAT_VERSION + 1), indirect=True)
@pytest.mark.parametrize("model", ["aspects", "encoder"])
def test_a_model_of_several_labels_or_with_encoders_gives_what_it_gave(stored, model):
    if model == "encoder":
        pytest.importorskip("transformers", reason="the embeddings extra is not installed")
        shutil.rmtree("tiny")
    expected = stored[model]
    assert {str(t.number): t.score for t in pilah.trials(expected["study"])} == expected["scores"]
    assert_answers(answers_of(model, expected), expected, 1e-4)
    rows = pd.DataFrame(expected["rows"])[:2]
    assert pilah.explain(model, rows)["reasons_label"].str.startswith('"makan" (+').all()

    # A fine-tuned trial cannot be fitted again, and the frozen encoder's folder is gone.
    study = Study.open(expected["study"], Storage(None))
    ranked = study.complete()
    found = trial_importances(study, next((t for t in ranked if t.epochs), ranked[0]))
    assert found.trial == ranked[0]
    assert found.words[0].effects[0].names == ("demam",)


@pytest.mark.parametrize("model", MODELS)
def test_a_study_and_its_ensemble_give_what_they_gave(stored, unpacked, model):
    expected, study = stored[model], stored[model]["study"]
    trials = pilah.trials(study)
    assert {str(trial.number): trial.score for trial in trials} == expected["scores"]
    assert all(trial.run_id for trial in trials)
    answers = answers_of(model, expected)
    assert_answers(answers, expected)
    assert (answers["review_reason"] == "not checked").all() == (unpacked[1] == 1)

    continued = pilah.search(**expected["options"])
    assert (continued.study.name, len(continued.trials)) == (study, len(trials))
    assert not continued.fresh
    plain = in_optuna(study)
    assert plain.best_trial.number == continued.best.number
    assert {t.number: t.params for t in plain.trials} == {t.number: t.params for t in trials}


@pytest.mark.parametrize("model", ["text", "table"])
def test_a_stored_model_and_its_folder_give_reasons(stored, unpacked, model):
    rows = pd.DataFrame(stored[model]["rows"])[:5]
    pilah.export(model, "out")
    for reference in (model, "out"):
        found = pilah.explain(reference, rows)
        assert found["prediction"].equals(answers_of(model, stored[model])["prediction"][:5])
        assert found["reasons"].str.contains("(+0.", regex=False).any()
        against_gaps = (unpacked[1], model, reference) == (1, "table", "out")
        assert ("compared with a missing one" in found.notes[-1]) == against_gaps


def test_a_stored_model_is_described_with_its_study(stored):
    described = pilah.explain("table")
    assert sum(member.weight for member in described.members) == pytest.approx(1)
    assert any(one.low for member in described.members for one in member.odds_ratios)
    assert any(rule.rows for member in described.members for rule in member.rules)


def test_showing_a_stored_study_brings_its_pages_up_to_date(stored):
    study, store, before = stored["table"]["study"], configured_store(), pilah.versions("table")
    restore_leaderboard(study)

    view = views.find(store, study)
    tag = json.loads(store.client.get_experiment(view.experiment).tags[views.view_tag(view.uid)])
    runs = store.client.search_runs(
        view.experiment, tag["searchFilter"], order_by=[tag["orderByKey"]]
    )
    ranked = pilah.trials(study, where="state=complete")
    names = [f"#{trial.number} {trial.name}" for trial in ranked]
    assert [run.info.run_name for run in runs] == [f"★ winner {names[0]}", *names[1:]]
    shown = tag["selectedColumns"][0].split("`")[1]
    assert [run.data.metrics[shown] for run in runs] == [round(t.score, 4) for t in ranked]

    for version in store.versions("table"):
        visible = {key for key in version.tags if not key.startswith("mlflow.")}
        decided = ["pilah.decision"] if before[version.number - 1].history else []
        assert visible == {"pilah.study", "pilah.trial", "pilah.format", *decided}
        assert f"{before[version.number - 1].holdout:.4f} on held-out rows" in version.description
    assert list(pilah.versions("table")) == list(before)


def test_the_commands_work_on_a_stored_project(stored, unpacked):
    stored = {model: stored[model] for model in MODELS}
    assert pilah.compare([expected["study"] for expected in stored.values()], rows="study")
    for model, expected in stored.items():
        study, (single, ensemble) = expected["study"], expected["champions"]
        # The ensemble's final fit is in the study's folder, and is registered without a new fit.
        pilah.register(study, expected["ensemble"], model=f"{model} again")
        assert_answers(answers_of(f"{model} again/1", expected), expected)
        assert (pilah.load_model(f"{model} again/1").profile is None) == (unpacked[1] == 1)

        pilah.rollback(model)
        assert answers_of(model, expected).equals(answers_of(f"{model}/{single}", expected))
        pilah.promote(f"{model}/{ensemble}", force=True)
        assert_answers(answers_of(model, expected), expected)

    table = stored["table"]
    assert "stack of" in pilah.report(table["study"]).path.read_text(encoding="utf-8")
    refitted = pilah.register(table["study"], 3).version
    assert refitted > max(table["champions"])
    assert pilah.promote(f"table/{refitted}", dry_run=True)


def test_a_stored_study_is_reviewed_with_the_numbers_of_its_file(stored):
    for expected in (stored[model] for model in MODELS):
        found = pilah.review(expected["study"])
        assert found.checked > found.doubted
        if (data := Path(expected["options"]["data"])).is_file():
            label = found.schema.labels[0]
            written = pd.read_csv(data, dtype=str)[label][found.table["row"] - 2]
            assert (written.tolist(), found.warnings) == (found.table[label].tolist(), ())


@pytest.mark.parametrize("unpacked", [1], indirect=True)
@pytest.mark.parametrize("which", ["imported", "its own copy"])
def test_plain_mlflow_loads_a_folder_of_format_1(stored, which):
    expected = stored["table"]
    pd.DataFrame(expected["rows"]).to_csv("rows.csv", index=False)
    files = [f for f in Path().rglob("model.skops") if b"C45Classifier" in f.read_bytes()]
    folder = max(files, key=lambda file: file.stat().st_size).parents[1]
    pins = (folder / "requirements.txt").read_text(encoding="utf-8").split()
    if which == "its own copy" and f"scikit-learn=={sklearn.__version__}" not in pins:
        pytest.skip("the copy needs the scikit-learn that its folder pins")
    root = str(Path(pilah.__file__).parents[1])
    used = subprocess.check_output(
        python_command(PLAIN_MLFLOW, which, str(folder)),
        text=True,
        env=os.environ | {"PYTHONPATH": root},
    )
    assert (used.strip() == pilah.__file__) == (which == "imported")
    assert_answers(pd.read_csv("answers.csv"), expected)


@pytest.mark.parametrize("unpacked", [1], indirect=True)
def test_a_damaged_version_is_written_again_without_its_old_code(stored):
    expected = stored["table"]
    for file in list(Path().rglob("evidence.npz")):
        file.unlink()
    assert pilah.register(expected["study"], expected["ensemble"]).version in expected["champions"]
    [written] = Path().rglob("model.zip")
    assert not (written.parents[1] / "code" / "pilah").exists()
    assert_answers(answers_of("table", expected), expected)


def test_a_stored_version_exports_and_outlives_its_study(stored):
    expected = stored["text"]
    assert pilah.delete(expected["study"]).kept == ()
    assert not Path("mlruns/studies", expected["study"]).exists()
    pilah.export("text", "out")
    assert_answers(answers_in_clean_python("out", pd.DataFrame(expected["rows"])), expected)


def test_other_trials_are_scored_on_the_holdout_beside_the_winners_own_score(stored):
    found = pilah.compare(stored["labels"]["study"], on_holdout=True, top=2)
    winner, other = found.holdout[:2]
    [version] = (v for v in pilah.versions("labels") if v.trial == winner.trial)
    assert (winner.scores[version.metric], list(other.tests)) == (version.holdout, [version.metric])
