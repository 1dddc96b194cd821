"""The terminal, JSON and the report say the same about floors, doubts and withheld scores."""

import html
import json
import re
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from pilah.cli.app import app
from pilah.records import Finding, HoldoutResult
from pilah.reports.contents import gather
from pilah.reports.floors import floor_results
from pilah.reports.page import page
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from pilah.workflows.search.conduct import SearchResult
from tests.studies import children, searched
from tests.tracking.made import a_study

SPACE = {"classifier": {"softmax": {}}}


@pytest.fixture
def views(monkeypatch):
    """What the terminal, the JSON, and the report's verdict and methods say of a final fit."""
    monkeypatch.setattr("pilah.reports.plots.canvas.Plot.image", lambda *_: b"")

    def of(study, verdict):
        study.artifacts.save_final(replace(study.final(), verdict=verdict), {})
        result = SearchResult(study.definition, tuple(study.ranked()), verdict, None, False)
        monkeypatch.setattr("pilah.workflows.search.launch.run", lambda *_: result)
        terminal, printed = (
            CliRunner().invoke(app, ["search", "example", *flags]).stdout
            for flags in ([], ["--json"])
        )
        sections = dict(
            re.findall(r'<section id="(\w+)"[^>]*>(.*?)</section>', page(gather(study)), re.S)
        )
        verdict, methods = (
            " ".join(html.unescape(re.sub("<[^>]+>", "", sections[name])).split())
            for name in ("verdict", "methods")
        )
        return terminal, json.loads(printed), verdict, methods

    return of


def test_a_floor_missed_on_the_test_file_is_said_first_with_its_value_everywhere(views):
    test = children(200, seed=1)
    test.loc[:39, "label"] = "normal"
    floors = ["roc_auc_ovr>=0.6", "specificity:stunted>=0.5", "precision:stunted>=0.55"]
    study = searched(children(600), space=SPACE, test=test, require=floors, trials=1)
    final = fit_final(Objective(study), study.trial(0))
    held = study.test
    flagged = held.targets[study.model(final).predict(held.features) == "stunted"]
    precision = (flagged == held.schema.classes.index("stunted")).mean()
    assert precision < 0.55 < study.trial(0).metrics["precision:stunted"]

    terminal, printed, verdict, methods = views(study, final.verdict)

    missed = f"The floor precision:stunted>=0.55 is missed on the test rows, with {precision:.4f}."
    messages = [floor["message"] for floor in printed["floors"]]
    assert [floor["met"] for floor in printed["floors"]] == [False, True, True]
    assert messages[0] == missed
    assert verdict.startswith(" ".join(messages))
    assert "beats" not in verdict
    assert "\n".join([*messages, "Winner"]) in terminal
    told = "The floor of 0.55 on precision of “stunted” was missed on the test rows, with"
    assert f"{told} {precision:.4f}." in methods.partition("it scored")[0]
    assert methods.count("was met on the test rows") == 2


def test_without_a_holdout_a_floor_is_judged_as_the_search_judged_it():
    study = a_study(require=("accuracy>=0.9", "recall:yes>=0.5"))
    metrics = {"accuracy": 0.91, "pooled_accuracy": 0.89}
    missed, unknown = floor_results(study, HoldoutResult(0, None, 0.5, 9, metrics, "validation"))
    assert (missed.met, missed.score, unknown.met) == (False, 0.89, None)


def test_a_withheld_score_leaves_only_its_reason(views):
    study = searched(children(), space=SPACE, require="accuracy>=0.3", trials=1)
    reason, scored = (
        "Some rows were synthesised. Give --test.",
        fit_final(Objective(study), study.trial(0)).verdict,
    )
    withheld = replace(scored, holdout=None, source="validation", withheld=reason)

    terminal, printed, verdict, methods = views(study, withheld)

    assert (printed["holdout"], printed["withheld"], printed["floors"]) == (None, reason, [])
    for text in (terminal.partition("Winner")[2], verdict, methods):
        assert reason in text
        assert not re.search(r"0\.\d{3}|guessing|beats", text.partition("To reproduce")[0])


@pytest.mark.parametrize("stored_as", [1, 2])
def test_a_report_says_what_its_studys_audit_looked_for_and_gives_no_all_clear(views, stored_as):
    study = searched(children(), space=SPACE, trials=1)
    lexicon = Finding("lexicon", "A lexicon made these labels.", doubt=True)
    study.definition = replace(
        study.definition, format=stored_as, findings=(lexicon,) * (stored_as - 1)
    )

    _, _, verdict, methods = views(study, fit_final(Objective(study), study.trial(0)).verdict)

    assert "The audit looked for duplicate rows" in verdict
    assert "no reason" not in verdict
    for text in (verdict, methods):
        assert ("near-copies" in text) == ("lexicon" in text) == (stored_as == 2)
