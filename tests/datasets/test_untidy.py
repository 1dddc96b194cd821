import json

import pandas as pd

import pilah
from pilah.execution.inline import Inline
from pilah.options import Reading
from pilah.workflows.search import launch
from pilah.workflows.use.prediction import PredictionRun
from tests.studies import space_file

SPACE = {"defaults": {"sampler": "grid"}, "classifier": {"c45": None}}
FILES = ["escapes.csv", "huge-number.csv", "id-no-header.data", "per-class", "survey.sav"]


def test_untidy_files_go_through_search_and_predict(shared, project, monkeypatch):
    monkeypatch.setattr(launch, "_executor", lambda request: Inline())
    folder = shared / "untidy"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    for i, name in enumerate(FILES):
        flags, model = expected[name]["args"], f"model{i}"
        header, output = "--no-header" not in flags, project / f"{model}.parquet"
        options = {"label": flags[-1:], "header": header, "folds": 1, "holdout": 0}
        pilah.search(folder / name, space=space_file(SPACE), model=model, **options)
        new = folder / name.replace(".data", "-new.data")
        PredictionRun(f"{model}@challenger", new, reading=Reading(header=header)).write(output)
        predicted = pd.read_parquet(output)["prediction"]
        assert len(predicted) == expected[name]["rows"], name
        assert set(predicted.dropna()) == set(expected[name]["classes"]), name
