"""Where a study is kept makes no difference to it, and reading it changes nothing."""

import shutil
from dataclasses import make_dataclass
from pathlib import Path

import pytest

import pilah
from pilah.errors import InputError
from pilah.execution.inline import Inline
from pilah.fingerprints import fingerprint
from pilah.search.final_fit import fit_final
from pilah.search.storage.studies import MemoryStorage
from pilah.workflows.search.optimizing import open_study, optimize
from tests.collected import visits
from tests.studies import children, designed, outline, searched

SPACE = {"classifier": {"softmax": {"C": {"low": 0.01, "high": 9.0}}}, "ensembles": ["temperature"]}


def files():
    return {path: path.read_bytes() for path in Path("mlruns").rglob("*") if path.is_file()}


def test_a_study_in_memory_writes_nothing_and_equals_a_stored_one():
    storage = MemoryStorage()
    for trials in (2, 4):
        design = designed(children(), space=SPACE, trials=trials)
        with open_study(design, storage) as study:
            objective, _ = optimize(study, design, Inline())
    model = study.model(fit_final(objective, study.ranked()[0]))
    assert set(model.predict(children())) <= set(children()["label"])
    assert not Path("mlruns").exists()
    assert outline(study) == outline(searched(children(), space=SPACE, trials=4))


def test_comparing_by_scores_that_were_dropped_writes_nothing():
    study = searched(children(), space=SPACE, trials=2, name="s")
    expected = pilah.compare("s", metrics="roc_auc_ovr").differences
    shutil.rmtree(study.artifacts.path / "scores")
    before = files()
    assert pilah.compare("s", metrics="roc_auc_ovr").differences == expected
    assert files() == before


def test_a_study_records_the_versions_of_its_libraries():
    import sklearn

    libraries = searched(children(), space=SPACE, trials=1).definition.libraries
    assert (libraries["scikit-learn"], libraries["pilah"]) == (
        sklearn.__version__,
        pilah.__version__,
    )


def test_a_study_whose_holdout_parts_one_persons_visits_cannot_continue():
    frame = visits()[["NIK", "age", "weight", "label"]]
    searched(frame.drop(columns="NIK"), space=SPACE, trials=1, name="s")
    with pytest.raises(InputError, match="both sides of its holdout"):
        searched(frame, space=SPACE, trials=2, name="s")


def test_a_fingerprint_follows_values_and_not_names():
    one, other = make_dataclass("One", ["a", "b"]), make_dataclass("Other", ["c", "d"])
    assert fingerprint(one(1, {"x": 2, "y": None})) == fingerprint(other(1, {"y": None, "x": 2}))
    assert fingerprint(one(1, 2)) != fingerprint(one(2, 1))
    # The start of the SHA-256 of ["a",[1,2.5]]. Stored studies hold such hashes.
    assert fingerprint("a", (1, 2.5)) == "3119c9f545f27cbf"
