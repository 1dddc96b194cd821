import subprocess
from types import SimpleNamespace

import pytest

from pilah.errors import InputError
from pilah.records import Trial
from pilah.reports.tables.pivot import Layout, Spread, paper_table, pivot
from pilah.reports.tables.settings import StudyTrial
from tests.fresh_python import python_command


def trial(number, score, classifier, shortfall=None, **params):
    params = {"classifier": classifier, "features": "words"} | {
        key.replace("__", "."): value for key, value in params.items()
    }
    folds = (score - 0.1, score + 0.1)
    return Trial(number, "complete", classifier, params, score, 0.1, folds, shortfall=shortfall)


TRIALS = [
    trial(0, 0.5, "svm", svm__C=10),
    trial(1, 0.7, "svm", svm__C=1),
    trial(2, 0.6, "svm", svm__C=1, text__stem=True),
    trial(3, 0.8, "logistic", logistic__C=10, text__stem=True),
    trial(4, 0.9, "forest", "misses", weighting="tfidf", tfidf__max_features=5),
]


def sheet_of(rows, columns=(), metrics=("f1",)):
    entries = [StudyTrial("s", one) for one in sorted(TRIALS, key=lambda one: one.rank)]
    layout = Layout(rows, columns, metrics, "f1")
    return pivot(
        entries, ["s"], layout, lambda e: dict.fromkeys(metrics, Spread.of_trial(e.trial))
    ).sheet()


def test_a_cell_holds_its_best_trial_and_an_unsaid_setting_has_its_default():
    sheet = sheet_of(("classifier",), ("stem",))
    assert sheet.headers == ("classifier", "no stem", "stem")
    assert sheet.rows == (
        ("svm", "0.7000 ± 0.1000", "0.6000 ± 0.1000"),
        ("logistic", "", "0.8000 ± 0.1000"),
        ("forest", "0.9000 ± 0.1000 †", ""),
    )
    assert sheet.best == {(1, 2)}


def test_c_stands_for_each_classifiers_own():
    assert sheet_of(("C",)).rows == (("1", "0.7000 ± 0.1000"), ("10", "0.8000 ± 0.1000"))


def test_several_metrics_stand_side_by_side_or_else_one_under_another():
    assert sheet_of(("C",), metrics=("a", "b")).headers == ("C", "a", "b")
    stacked = sheet_of(("C",), ("stem",), ("a", "b"))
    assert [row[:2] for row in stacked.rows] == [("1", "a"), ("1", "b"), ("10", "a"), ("10", "b")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (("max_features",), "tfidf.max_features or forest.max_features"),
        (("stemm",), "Did you mean 'stem'"),
        (("svm.C", "logistic.C"), "No complete trial has svm.C and logistic.C"),
    ],
)
def test_a_name_that_finds_no_single_setting_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        sheet_of(rows)


def test_a_spaces_table_leaves_out_settings_that_the_data_has_no_use_for():
    study = SimpleNamespace(name="s", metric="f1", table=("classifier", "text.stem,scaler"))
    failed = Trial(5, "failed", "c45", {"classifier": "c45"})
    assert paper_table(study, [*TRIALS, failed]).sheet() == sheet_of(("classifier",), ("stem",))


def test_the_table_after_a_search_loads_nothing_heavy():
    code = "import sys, pilah.cli.reports, pilah.reports.tables.pivot; print(*sys.modules)"
    loaded = subprocess.check_output(python_command(code), text=True).split()
    assert not {"numpy", "jinja2", "matplotlib", "optuna", "pydantic"} & set(loaded)
