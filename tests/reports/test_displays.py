"""Results in a notebook, as a repr and as a DataFrame."""

import html
import pickle
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import pilah
from pilah.cli.app import app
from pilah.records import Finding
from pilah.reports.displays.history import history
from pilah.reports.displays.view import Mark, Table, sheet_of
from tests.studies import children, space_file
from tests.tracking.made import a_trial
from tests.workflows.quick import quick_search

MARKUP = "<blink onclick='x'>$a$ & \"b\""
FLOOR = "recall:stunted>=0.6"
SPACE = {"classifier": {"logistic": {"C": [0.001, 1], "class_weight": [None, "balanced"]}}}
RESULTS = (
    *("search", "best", "holdout", "study", "inspect", "label", "compare", "tabulate", "report"),
    *("promote", "register", "rollback", "evaluate", "model", "studies", "trials", "versions"),
    *("export", "delete"),
)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """What each function returns for a table that has markup in a header and in a class."""
    rows = children(240).replace({"at risk": MARKUP}).rename(columns={"village": MARKUP})
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("displays"))
        options = {"space": space_file(SPACE), "sampler": "grid", "require": FLOOR, "folds": 3}
        search = quick_search(rows, label="label", name="kids", model="kids", **options)
        Path("words.csv").write_text("word,weight\nblink,2\n")
        found = {
            "search": search,
            "best": search.best,
            "holdout": search.holdout,
            "study": search.study,
            "inspect": pilah.inspect(rows, label="label"),
            "label": pilah.label(pd.DataFrame({MARKUP: [MARKUP, "tidak"]}), MARKUP, "words.csv"),
            "compare": pilah.compare("kids"),
            "tabulate": pilah.compare("kids", rows="C", columns="class_weight"),
            "report": pilah.Report("kids", folder / "page.html", (), False, (MARKUP,)),
            "promote": pilah.promote("kids", force=True),
            "register": pilah.register("kids", search.trials[1].number),
            "forced": pilah.promote("kids", force=True),
            "rollback": pilah.rollback("kids"),
            "evaluate": pilah.evaluate("kids", rows),
            "model": pilah.load_model("kids"),
            "studies": pilah.studies(),
            "trials": pilah.trials("kids"),
            "versions": pilah.versions(),
            "printed": CliRunner().invoke(app, ["trials", "kids"]).stdout,
            "export": pilah.export("kids", "folder"),
            "delete": pilah.delete("kids"),
        }
        (folder / "page.html").write_text('<head></head>"><blink>')
    return found


def tags_in(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append(tag)
    parser.feed(page)
    return found


def text_in(result):
    page = re.sub(r"<style>.*?</style>", "", result._repr_html_(), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_has_a_short_repr_a_flat_frame_and_a_display_without_users_markup(results, name):
    result = results[name]
    assert len(repr(result)) < 900 and not re.search(r"\.\d{7}", repr(result))
    frame = result.to_frame()
    assert len(frame) and frame.columns.is_unique and frame.columns.nlevels == 1
    assert all(map(pd.api.types.is_scalar, frame.to_numpy(object).ravel()))
    tags = tags_in(result._repr_html_())
    assert "div" in tags and not {"blink", "script"} & set(tags)


@pytest.mark.parametrize("name", ["inspect", "label", "report", "promote", "evaluate", "model"])
def test_users_text_is_shown_as_they_wrote_it(results, name):
    assert MARKUP in text_in(results[name])


def test_the_notebook_the_frame_and_the_terminal_rank_trials_alike(results):
    search = results["search"]
    ranked = [trial.number for trial in search.trials]
    assert any(trial.shortfall for trial in search.trials)
    assert [int(n) for n in re.findall(r"^ *(\d+)  ", results["printed"], re.MULTILINE)] == ranked
    assert search.to_frame()["trial"].tolist() == ranked
    for result in (search, results["trials"]):
        firsts = re.findall(r"<tr><td[^>]*>(\d+)</td>", result._repr_html_())
        assert [*map(int, firsts)] == ranked
        assert search.trials[-1].shortfall in text_in(result)


def test_a_search_shows_its_held_out_score_its_floor_and_its_doubts(results):
    search = results["search"]
    findings = (Finding("leak", "A column may leak.", doubt=True),)
    doubted = replace(search, study=replace(search.study, findings=findings))
    held = search.holdout
    for shown in (text_in(doubted), repr(doubted)):
        assert f"{held.score:.4f} (95% interval {held.low:.4f} to {held.high:.4f})" in shown
        assert f"The floor {FLOOR} is" in shown
        assert "A column may leak." in shown


def test_a_withheld_score_is_not_shown_nor_are_the_plots_that_would_give_it_away(results):
    search = replace(results["search"], plots={"confusion_matrix.png": b"png"})
    assert "img" in tags_in(search._repr_html_())
    withheld = replace(search, verdict=replace(search.verdict, withheld="The rows are synthetic."))
    assert "img" not in tags_in(withheld._repr_html_())
    for shown in (text_in(withheld), repr(withheld)):
        assert "The rows are synthetic." in shown
        assert "interval" not in shown


def test_an_evaluation_on_training_rows_says_that_it_flatters(results):
    assert "trained on 240 of these rows" in repr(results["evaluate"])
    assert results["evaluate"].to_frame().loc[0, "score"] == results["evaluate"].score


def test_a_tables_frame_has_each_cells_settings_and_its_score_as_a_number(results):
    frame = results["tabulate"].to_frame().set_index("trial")
    assert len(frame) == 4
    for trial in (trial for trial in results["trials"] if not trial.members):
        expected = [trial.params["logistic.C"], trial.score]
        assert frame.loc[trial.number, ["C", "f1_macro"]].tolist() == expected


def test_a_listing_is_a_list_whose_slices_and_pickles_display_too(results):
    trials = results["trials"]
    assert isinstance(trials, list) and trials == [*trials]
    assert len(trials[:2].to_frame()) == 2
    assert repr(pickle.loads(pickle.dumps(trials))) == repr(trials)
    assert (repr(trials[:0]), text_in(trials[:0])) == ("[]", "The list is empty.")
    assert results["studies"][:0].to_frame().empty


def test_a_long_listing_shows_its_start_and_its_frame_has_it_all():
    trials = pilah.Listing(pilah.Trial, [a_trial(n, n / 2000) for n in range(2000)])
    assert len(trials._repr_html_()) < 30_000 and "2000 trials" in text_in(trials)
    assert len(repr(trials).splitlines()) < 25
    assert len(trials.to_frame()) == 2000


def test_bars_start_at_zero_and_ranges_fill_their_scale():
    sheet = sheet_of(["x"], [[1], [2]])
    assert [Table(sheet, [Mark(5), Mark(10)]).percent(x) for x in (0, 5, 10)] == [3, 50, 97]
    assert [Table(sheet, [Mark(5, 4, 6), None]).percent(x) for x in (4, 5, 6)] == [3, 50, 97]


def test_the_history_follows_the_ranking_so_a_trial_that_misses_a_floor_never_leads():
    trials = [a_trial(0, 0.5), a_trial(1, 0.9, shortfall="misses"), a_trial(2, 0.7)]
    plot = history(trials, "f1_macro")
    assert [point.trial.number for point in plot.leaders] == [0, 2]
    low, high, middle = (point.y for point in plot.points)
    assert high < middle == (low + high) / 2
