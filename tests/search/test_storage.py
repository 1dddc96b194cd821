"""Where a study is kept makes no difference to it, and reading it changes nothing."""

import shutil
from dataclasses import make_dataclass
from pathlib import Path

import numpy as np
import pytest

import pilah
from pilah.datasets.arrays import prediction_arrays, predictions_of
from pilah.errors import InputError
from pilah.execution.inline import Inline
from pilah.fingerprints import fingerprint
from pilah.records import Predictions
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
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


def test_very_many_probabilities_are_stored_in_half_the_room_and_still_add_up():
    proba = np.random.default_rng(0).dirichlet(np.ones(900), (200, 1))
    stored = prediction_arrays(Predictions(proba.argmax(axis=2), proba))
    assert stored["probabilities"].nbytes == proba.nbytes / 2
    read = predictions_of(stored).probabilities
    np.testing.assert_allclose(read, proba, rtol=1e-6)
    np.testing.assert_allclose(read.sum(axis=2), 1, rtol=1e-12)


def test_a_worker_that_a_grid_leaves_idle_fits_the_leader_and_that_fit_is_used():
    class TwoWorkers(Inline):
        """Finishes one task at a time, in the order in which they began."""

        size = 2

        def __init__(self):
            super().__init__()
            self.busy, self.log = {}, []

        def idle(self):
            return [worker for worker in (0, 1) if worker not in self.busy]

        def start(self, worker, task):
            self.busy[worker] = task
            self.log.append(getattr(task, "split", None))

        def wait(self, seconds):
            worker = next(iter(self.busy))
            super().start(0, self.busy.pop(worker))
            return [(worker, result) for _, result in super().wait(seconds)]

    grid = {"defaults": {"sampler": "grid"}, "classifier": {"softmax": {"C": [1, 1e-6]}}}
    design, executor = designed(children(), space=grid, folds=1, holdout=0), TwoWorkers()
    with open_study(design, MemoryStorage()) as study:
        objective, _ = optimize(study, design, executor)
    assert executor.log.count("all") == 1
    early = fit_final(objective, study.ranked()[0])
    assert executor.log.count("all") == 1
    assert early.model == fit_final(Objective(study), study.ranked()[0]).model


def test_a_synced_folders_copy_of_a_file_does_not_stop_the_trimming_of_scores():
    study = searched(children(60), space={"classifier": "softmax"}, trials=1, folds=2)
    scores = study.artifacts.path / "scores"
    (scores / "0 (1).npz").write_bytes((scores / "0.npz").read_bytes())
    study.artifacts.keep_scores({0})
    assert [file.name for file in scores.iterdir()] == ["0.npz"]
