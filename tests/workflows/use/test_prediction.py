import io
import json
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score, log_loss
from typer.testing import CliRunner

from pilah.cli.use import commands
from pilah.errors import InputError
from pilah.workflows.use.prediction import load_model, predict
from pilah.workflows.use.scoring import evaluate
from tests.tracking.made import a_store, a_version, patients

ROWS, NEW = patients(200), patients(100, seed=1)

pytestmark = pytest.mark.filterwarnings("ignore:This version has no profile")


@pytest.fixture
def model():
    a_store()
    return a_version("clinic", ROWS).model


def run(*arguments):
    return CliRunner().invoke(commands, arguments, catch_exceptions=False).stdout


def test_each_wrong_reference_says_what_to_type(model):
    for reference, cure in {
        "clinic": "pilah promote clinic.*clinic@challenger",
        "clinik": "Did you mean 'clinic'",
        "clinic/2": "Choose from: 1",
        "clinic@chalenger": "Did you mean 'challenger'",
    }.items():
        with pytest.raises(InputError, match=cure):
            load_model(reference)


def test_asking_for_a_model_where_there_is_no_store_creates_none():
    with pytest.raises(InputError, match="pilah search"):
        load_model("clinic")
    assert not Path("mlruns").exists()


def test_every_row_and_column_of_the_input_comes_back_as_it_was(model):
    rows = NEW.assign(
        id=[f"{i:03}" for i in range(100)], prediction="old", input_prediction="older"
    )
    rows.to_csv("new.csv", index=False)
    counts = json.loads(run("predict", "clinic/1", "new.csv", "--output", "out.csv", "--json"))
    written = pd.read_csv("out.csv", dtype={"id": str})
    kept = rows.rename(columns={"prediction": "input_input_prediction"})
    pd.testing.assert_frame_equal(written[kept.columns], kept)
    assert written["prediction"].tolist() == model.predict(NEW).tolist()
    assert written["probability_yes"].tolist() == model.predict_proba(NEW)[:, 1].round(4).tolist()
    assert counts["predictions"] == written["prediction"].value_counts().to_dict()


def test_without_an_output_the_rows_are_printed(model):
    NEW.to_csv("new.csv", index=False)
    as_csv = pd.read_csv(io.StringIO(run("predict", "clinic/1", "new.csv")))
    as_json = pd.DataFrame(json.loads(run("predict", "clinic/1", "new.csv", "--json")))
    assert list(as_csv["prediction"]) == list(as_json["prediction"]) == list(model.predict(NEW))


def test_the_input_is_never_overwritten_nor_the_output_half_written(model):
    NEW.to_csv("new.csv", index=False)
    NEW.drop(columns="x").to_csv("short.csv", index=False)
    before = Path("new.csv").read_bytes()
    with pytest.raises(InputError, match="overwrite the input"):
        run("predict", "clinic/1", "new.csv", "--output", "mlruns/../new.csv")
    with pytest.raises(InputError, match="no column 'x'"):
        run("predict", "clinic/1", "short.csv", "--output", "new.csv")
    assert Path("new.csv").read_bytes() == before


def test_a_frame_keeps_its_index_and_is_not_changed(model):
    frame = NEW.set_axis([7] * 100)
    answered = predict("clinic/1", frame)
    assert answered.index.equals(frame.index)
    assert answered["prediction"].tolist() == model.predict(NEW).tolist()
    assert list(frame.columns) == list(NEW.columns)


def test_evaluate_agrees_with_scikit_learn_and_counts_the_rows_it_was_trained_on(model):
    rows = pd.concat([ROWS[:30], NEW])
    rows.to_csv("test.csv", index=False)
    found = json.loads(run("evaluate", "clinic/1", "test.csv", "--json"))
    truth, predicted = rows["label"], model.predict(rows)
    assert (found["metric"], found["rows"], found["trained_on"]) == ("f1_macro", 130, 30)
    assert found["low"] < found["score"] < found["high"]
    assert found["score"] == pytest.approx(f1_score(truth, predicted, average="macro"))
    assert found["metrics"]["accuracy"] == pytest.approx(accuracy_score(truth, predicted))
    fresh = f1_score(truth[30:], predicted[30:], average="macro")
    assert found["unseen"]["score"] == pytest.approx(fresh)
    assert "trained on 30 of these rows" in run("evaluate", "clinic/1", "test.csv")


def test_a_class_that_the_model_never_met_counts_against_it(model):
    rows = NEW.assign(label=["other"] * 10 + NEW["label"][10:].tolist())
    found = evaluate("clinic/1", rows, metric="accuracy")
    assert found.score == pytest.approx(accuracy_score(rows["label"], model.predict(rows)))
    assert found.metrics["recall:other"] == 0
    loss = log_loss(NEW["label"], model.predict_proba(NEW))
    assert evaluate("clinic/1", NEW, metric="neg_log_loss").score == pytest.approx(-loss)


def test_the_models_columns_show_which_sheet_to_read(model):
    with pd.ExcelWriter("new.xlsx") as book:
        pd.DataFrame({"village": range(200), "visits": 3}).to_excel(book, sheet_name="Recap")
        NEW.to_excel(book, sheet_name="Rows", index=False, startrow=2)
    assert predict("clinic/1", "new.xlsx")["prediction"].tolist() == model.predict(NEW).tolist()


def test_cells_that_are_no_number_are_counted_but_blanks_are_not(model):
    NEW.assign(x=["absent", "absent", "ill", "", "NA", *NEW["x"][5:]]).to_csv("new.csv")
    for flags in ([], ["--output", "out.csv"]):
        result = CliRunner().invoke(commands, ["predict", "clinic/1", "new.csv", "--json", *flags])
        assert "'x' is not a number in 3 rows" in result.stderr
    assert json.loads(result.stdout)["unreadable"] == {"x": 3}


def test_a_saved_model_remembers_the_unit_it_was_trained_in():
    a_store()
    a_version("ages", ROWS.assign(x=[f"{round(40 + 10 * x)} tahun" for x in ROWS["x"]]))
    model = load_model("ages/1")
    for ages, expected in {(25, "300 bulan"): "no", (60, "60", "60 tahun"): "yes"}.items():
        for age in ages:
            row = pd.DataFrame([{"x": age, "noise": 0, "kind": "a"}])
            assert model.predict(row).tolist() == [expected]


def test_rows_in_a_pipe_are_utf_8_whatever_the_consoles_encoding():
    a_store()
    a_version("clinic", patients(100))
    NEW.assign(remark="demam 😷 発熱").to_csv("new.csv", index=False)
    piped = CliRunner(charset="cp1252").invoke(commands, ["predict", "clinic/1", "new.csv"])
    assert set(pd.read_csv(io.BytesIO(piped.stdout_bytes))["remark"]) == {"demam 😷 発熱"}
