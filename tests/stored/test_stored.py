"""Studies and models that an earlier version stored, in another folder, still open whole."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import pilah
from pilah.records import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_project_opens_whole(project, version):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{version}.zip"), project)
    expected = json.loads((project / "expected.json").read_text(encoding="utf-8"))
    answers = pd.DataFrame(expected["answers"])

    trials = pilah.trials("stored")
    assert {str(trial.number): trial.score for trial in trials} == expected["scores"]
    assert all(trial.run_id for trial in trials)
    with pytest.warns(UserWarning, match="not checked" if version == 1 else "no prediction"):
        predicted = pilah.predict("stored", answers[["text"]])
    pd.testing.assert_frame_equal(predicted[answers.columns], answers)
    assert (predicted["review_reason"] == "not checked").all() == (version == 1)
    assert "blend of" in pilah.report("stored").path.read_text(encoding="utf-8")

    continued = pilah.search("example", space="space.yaml", name="stored", model="stored")
    assert (len(continued.trials), continued.fresh) == (len(trials), False)
    assert pilah.register("stored", 2).version > 1
