import io

import pandas as pd
import pytest
import typer
from rich.console import Console
from typer.testing import CliRunner

from pilah.cli import output
from pilah.cli.app import app
from pilah.cli.use import _preview

MODEL = "stemmed tfidf word 1-2 + smote + multinomial bayes"


def printed(monkeypatch, headers, rows, terminal=True):
    console = Console(file=io.StringIO(), width=80, force_terminal=terminal, color_system=None)
    monkeypatch.setattr(output, "out", console)
    output.show_table(headers, rows)
    lines = console.file.getvalue().splitlines()
    assert not terminal or max(map(len, lines)) <= 80
    return lines


def test_a_long_text_goes_beneath_its_row_in_a_terminal_and_stays_in_it_in_a_pipe(monkeypatch):
    headers = ["trial", "model", "f1_macro", "difference", "95% low", "95% high", "verdict"]
    row = [2, MODEL, "0.6721 ± 0.0096", -0.0236, -0.0304, -0.017, "worse"]
    *_, figures, name = printed(monkeypatch, headers, [row])
    assert " ".join(figures.split()) == "2 0.6721 ± 0.0096 -0.0236 -0.0304 -0.0170 worse"
    assert name.strip() == MODEL
    *_, whole = printed(monkeypatch, headers, [row], terminal=False)
    assert MODEL in whole
    assert whole.endswith("worse")


def test_a_name_to_copy_is_not_broken_while_other_cells_can_wrap(monkeypatch):
    headers = ["model", "aliases", "metric", "validation", "holdout", "study", "trial"]
    row = ["sentiment/1", "challenger, champion", "f1_macro", 0.7, 0.7, "labelled-573819", 5]
    assert "labelled-573819" in printed(monkeypatch, headers, [row])[2]


@pytest.mark.parametrize("name", typer.main.get_command(app).commands)
def test_help_shows_every_flag_and_its_whole_meaning_at_80_columns(name):
    page = CliRunner().invoke(app, [name, "--help"], terminal_width=80).stdout
    assert max(map(len, page.splitlines())) <= 80
    for parameter in typer.main.get_command(app).commands[name].params:
        assert "".join(parameter.help.split()) in "".join(page.split())
        assert parameter.param_type_name == "argument" or parameter.opts[0] in page


def test_a_preview_of_wide_predictions_keeps_the_text_and_the_answers(capsys):
    flags = {f"flag{i}": [0, 1] for i in range(12)}
    answers = {"prediction": ["a", "b"], "probability_a": [0.9, 0.2], "probability_b": [0.1, 0.8]}
    _preview(
        pd.DataFrame(flags | {"text": ["anak demam", "batuk pilek"]} | answers).assign(
            review_reason=""
        )
    )
    shown = capsys.readouterr()
    assert shown.out.splitlines()[-1].split()[2:] == ["batuk", "pilek", "b", "0.2000", "0.8000"]
    assert "--output" in shown.err


def test_a_preview_of_several_labels_shows_their_predictions_and_not_the_labels_again(capsys):
    answers = {"prediction_food": ["good"], "prediction_stars": [4], "review_reason": [""]}
    rows = pd.DataFrame({"text": ["tasty"], "food": ["bad"], **answers})
    _preview(rows, ["prediction_food", "prediction_stars"])
    header, _, row = capsys.readouterr().out.splitlines()
    assert header.split() == ["text", "prediction_food", "prediction_stars"]
    assert row.split() == ["tasty", "good", "4"]
