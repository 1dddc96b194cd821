import contextlib
import json
import re
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import pilah
from pilah.cli.app import app
from pilah.cli.reasons import give_reasons
from pilah.inspection.reasons import Reason
from pilah.records import Column, Header, Schema
from pilah.reports.progress.rows import RowProgress
from pilah.reports.reasons import FAILED, ReasonWriter
from pilah.workflows.explanation.rows import ExplanationRun
from pilah.workflows.use.references import OpenedModel
from tests import planted
from tests.encoders import cued
from tests.inspection.rules import following
from tests.studies import space_file
from tests.workflows.quick import quick_search

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with contextlib.chdir(path := tmp_path_factory.mktemp("explained")):
        space = space_file({"classifier": {"logistic": {"C": 10}}})
        common = {"space": space, "sampler": "grid", "folds": 2}
        quick_search(planted.patients(400), label="label", name="ill", model="ill", **common)
        texts = cued(200)
        quick_search(texts, label=["label", "mood"], name="two", model="two", **common)
        flags = {word: texts.text.str.contains(word) * 1 for word in ("demam", "sedih")}
        texts = texts[["text"]].assign(fever=flags["demam"], sad=flags["sedih"])
        quick_search(texts, label=["fever", "sad"], name="tags", model="tags", **common)
    return path


@pytest.fixture(autouse=True)
def inside(folder, project, monkeypatch):
    monkeypatch.chdir(folder)


def new_patients():
    """One with a high dose and nothing else, one whose dose is impossible, and others."""
    rows = planted.patients(30, seed=5).drop(columns="label")
    rows.loc[0, ["dose", "ward", "smoker", "drinker"]] = 74.5, "East", "no", "yes"
    rows.loc[1, "dose"] = 9000
    return rows


def test_a_file_gets_what_predict_gives_in_its_own_dialect_and_words(tmp_path):
    rows = new_patients().rename(columns={"dose": "DOSE"}).assign(reasons="mine")
    rows.to_csv(source := tmp_path / "new.csv", sep=";", decimal=",", index=False)
    written = {}
    for command in ("predict", "explain"):
        output = tmp_path / f"{command}.csv"
        words = [command, "ill@challenger", str(source), "--output", str(output), "--json"]
        assert json.loads(CliRunner().invoke(app, words).stdout)["unanswered"] == 1
        written[command] = pd.read_csv(output, sep=";", dtype=str)
    reasons = written["explain"].pop("reasons")
    assert (
        written["explain"].rename(columns={"input_reasons": "reasons"}).equals(written["predict"])
    )
    assert re.match(r"DOSE = 74,5 \(\+0\.\d\d\)", reasons[0])
    assert reasons.isna().tolist() == [False, True] + [False] * 28


def test_reasons_are_the_same_alone_among_other_rows_and_from_an_exported_folder(tmp_path):
    rows = new_patients().set_axis(range(100, 130))
    every = pilah.explain("ill@challenger", rows, answer_all=True)
    assert every["reasons"][101].startswith("dose = 9000 (+")
    pilah.export("ill@challenger", tmp_path / "out")
    assert pilah.explain(tmp_path / "out", rows[:1:-1])["reasons"].equals(every["reasons"][:1:-1])
    assert pilah.explain("ill@challenger", rows[7:8])["reasons"].equals(every["reasons"][7:8])
    assert len(pilah.explain("ill@challenger", rows[:0])) == 0


def test_labels_with_classes_of_their_own_each_get_reasons_for_a_list_of_texts():
    found = pilah.explain("two@challenger", ["kataba Sedih katabi VAKSIN katabu"])
    assert [*found][:5] == [
        *("text", "prediction_label", "reasons_label", "prediction_mood", "reasons_mood")
    ]
    assert found["reasons_label"][0].startswith('"VAKSIN" (+')
    assert found["reasons_mood"][0].startswith('"Sedih" (+')


def test_yes_or_no_labels_get_reasons_each_and_together_for_those_that_were_given():
    found = pilah.explain("tags@challenger", ["demam kataba sedih", "demam senang", "makan senang"])
    named = found["reasons"].str.replace(r" \(.*?\)", "", regex=True).tolist()
    assert named == ['fever: "demam" | sad: "sedih"', 'fever: "demam"', ""]
    assert found["reasons_sad"][1].startswith('"senang" (+')


def test_a_notebook_and_a_terminal_show_whole_reasons_and_users_text_stays_text(
    capsys, monkeypatch
):
    rows = pd.DataFrame({"text": ["<b>vaksin</b> sedih\x1b"] * 25}, index=["<blink>"] * 25)
    found = pilah.explain("two@challenger", rows)
    assert "<blink>" not in found._repr_html_() and "&#34;vaksin&#34; (+" in found._repr_html_()
    assert found.to_frame().equals(found.table)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    give_reasons(ExplanationRun("two@challenger", rows), "two", None, False)
    printed = capsys.readouterr()
    assert printed.out.count('reasons_label: "vaksin" (+') == 20
    assert "\x1b" not in printed.out and "Only the first 20 rows" in printed.err


def test_the_input_is_not_overwritten(tmp_path):
    new_patients().to_csv(source := tmp_path / "new.csv", index=False)
    with pytest.raises(pilah.InputError, match="overwrite the input"):
        pilah.explain("ill@challenger", source, output=source)


def test_a_row_whose_variations_fail_in_the_users_own_code_does_not_stop_the_others(monkeypatch):
    def says_yes(rows):
        if ((rows.dose == 71) & (rows.ward == "icu")).any():
            raise ValueError("No such patient.")
        return rows.dose / 100

    rows = planted.patients()
    model = following(
        rows[["dose"]].assign(ward=rows.ward.str.lower()), says_yes, {"ward": "category"}
    )
    model = replace(model, schema=replace(model.schema, layout=(Header("dose", "dose"),)))
    opened = OpenedModel(model, "own", 1, None)
    monkeypatch.setattr("pilah.workflows.use.prediction.open_model", lambda *_: opened)
    found = pilah.explain("own", pd.DataFrame({"dose": [70.0, 71], "ward": "East"}))
    assert found["reasons"].tolist() == ["dose = 70 (+0.20)", FAILED]


def test_a_line_spells_spans_gaps_long_decimals_and_what_speaks_against():
    columns = Column("age", "number", between=("born", "seen")), Column("hb", "number")
    schema = Schema((*columns, Column("mean", "number")), ("y",), ("a", "b"))
    raw = pd.DataFrame({"HB": ["-"], "Mean": "15,285714285714"})
    writer = ReasonWriter(schema, raw, pd.DataFrame({"age": [340.0], "hb": np.nan, "mean": 15.3}))
    reasons = Reason("age", False, 0.414), Reason("hb", False, 0.004), Reason("mean", False, -0.2)
    assert writer.text(0, reasons) == (
        "born to seen = 340 days (+0.41); HB is missing (+0.004); despite Mean = 15,2857 (-0.20)"
    )
    assert writer.text(0, ()) == "nothing stands out"


def test_progress_appears_after_a_second_with_the_time_left_and_is_then_erased(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with RowProgress("Explained", iter([0, 0.5, 20]).__next__).over(1000) as advance:
        advance(50)
        advance(50)
    _, shown, erased, _ = capsys.readouterr().err.split("\r")
    assert (shown, erased) == ("Explained 100 of 1,000 rows read, 3 min left", " " * len(shown))
