import shlex
import time
from types import SimpleNamespace

import pytest
from sklearn.naive_bayes import GaussianNB
from typer.testing import CliRunner

from pilah.cli.app import app
from pilah.execution.inline import Inline
from pilah.reports.methods.reproduction import reproduction
from pilah.search.storage.studies import Storage
from pilah.search.storage.trials import TrialStore
from pilah.search.study import Study
from pilah.workflows.search.design import design_study
from pilah.workflows.search.optimizing import open_study, optimize
from pilah.workflows.search.repeating import repeating_code
from pilah.workflows.search.request import SearchRequest
from tests.reports.pages import contents_of
from tests.studies import children, outline, searched, space_file

SPACE = {
    "defaults": {"folds": 2},
    "fields": ["numbers", "categories"],
    "classifier": {"softmax": None},
    "ensembles": [{"head": "pool"}],
}


def carry_out(request):
    design = design_study(request, time.monotonic())
    with open_study(design, Storage(None)) as study:
        optimize(study, design, Inline())


@pytest.fixture
def replayed(project, monkeypatch):
    """Runs a report's steps in a new folder, as a reader would, and gives the study they make."""

    def run(request, *_):
        carry_out(request)
        raise SystemExit(0)

    def search(data, y=None, **options):
        carry_out(SearchRequest.of(data, options, y))

    def replay(study, **objects):
        steps = reproduction(contents_of(study))
        (project / "again").mkdir()
        monkeypatch.chdir(project / "again")
        monkeypatch.setattr("pilah.workflows.search.launch.run", run)
        for code in (step.code for step in steps if step.code):
            if code.startswith("pilah "):
                assert CliRunner().invoke(app, shlex.split(code)[1:]).exit_code == 0
            else:
                exec(code, {"pilah": SimpleNamespace(search=search), **objects})
        return Study.open(study.definition.name, Storage(None))

    return replay


def test_a_continued_study_gives_every_search_that_added_trials(project, replayed):
    children(120).to_csv(data := project / "children.csv", index=False)
    space = space_file(SPACE, project / "space.yaml")
    for trials in (4, 4, 7):
        study = searched(data.as_posix(), space=space.as_posix(), trials=trials, name="s")
    assert [call.after for call in study.store.searches()] == [4, 7]
    assert study.trials[3].members  # A single search of seven trials has its ensemble last.
    assert outline(replayed(study)) == outline(study)


def test_a_search_from_python_is_given_as_python(replayed):
    study = searched(frame := children(120), space=SPACE, trials=3, seed=4)
    assert outline(replayed(study, data=frame)) == outline(study)


def test_the_call_names_objects_and_holds_neither_rows_nor_passwords():
    frame, url = children(20), "postgresql://me:secret@localhost/db"
    options = {"estimator": GaussianNB(), "params": {"var_smoothing": [0.1]}, "storage": url}
    request = SearchRequest.of(frame[["height"]], options | {"test": frame}, frame.label)
    assert repeating_code(request, 2).splitlines() == [
        "# test: DataFrame, 20 × 4",
        "# estimator: GaussianNB()",
        "pilah.search(X, y, test=test, jobs=2, storage='postgresql://me:***@localhost/db', "
        "estimator=estimator, params={'var_smoothing': [0.1]})",
    ]


def test_a_study_with_no_record_of_its_searches_gets_its_total_and_a_doubt(monkeypatch):
    monkeypatch.setattr(TrialStore, "add_search", lambda *_: None)
    for trials in (2, 3):
        study = searched(children(120), space=SPACE, trials=trials, name="s")
    _, first, second, doubt = reproduction(contents_of(study))
    assert "--trials 2" in first.code and "--trials 3" in second.code
    assert "left no record" in doubt.text and "in capitals" in doubt.text
    assert doubt.code == f"pilah register s --trial {study.ranked()[0].number}"


def test_a_time_limit_is_said_to_make_another_run_differ():
    study = searched(children(120), space=SPACE, trials=1, time="10m")
    assert "depends on the machine's speed" in reproduction(contents_of(study))[-1].text
