"""Progress outside a notebook. tests/test_notebooks.py watches it in a real kernel."""

import pytest

import pilah
from tests.studies import children
from tests.workflows.quick import quick_search

OPTIONS = {"label": "label", "trials": 2, "folds": 2, "register": False}


def test_a_script_gets_plain_lines_on_standard_error_unless_it_declines_them(capsys):
    result = quick_search(children(90), **OPTIONS)
    printed = capsys.readouterr()
    assert printed.out == "" and "\x1b" not in printed.err
    assert f"{result.best.score:.4f}  {result.best.name}" in printed.err
    assert f"{result.holdout.score:.4f} (95% interval" in printed.err
    quick_search(children(90), progress=False, **OPTIONS)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("asked", [{}, {"progress": True}])
def test_the_estimator_is_quiet_unless_asked(asked, capsys):
    rows = children(90)
    pilah.AutoClassifier(trials=1, folds=2, jobs=1, **asked).fit(rows.iloc[:, :-1], rows["label"])
    assert ("trial 0" in capsys.readouterr().err) == bool(asked)
