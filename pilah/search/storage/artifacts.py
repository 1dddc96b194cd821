"""A study's folder: its rows and splits, its trials' predictions and its final fits.

Every file is written whole or not at all, and all but the rows can be computed again.
"""

import hashlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from pilah.datasets.arrays import (
    from_arrays,
    prediction_arrays,
    predictions_of,
    to_arrays,
)
from pilah.errors import InputError
from pilah.evaluation.splits import Splits
from pilah.execution.tasks import Precomputed
from pilah.migration.models import weight_names
from pilah.migration.studies import dataset_arrays, split_arrays
from pilah.records import (
    STORE,
    Array,
    Dataset,
    HoldoutResult,
    Predictions,
    StudyDefinition,
    Trial,
    WordLists,
)
from pilah.search.storage.array_files import ArrayFiles
from pilah.search.storage.fits import FitStore

_LISTS, _VERDICT = TypeAdapter(WordLists), TypeAdapter(HoldoutResult)


@dataclass(frozen=True, eq=False)
class StudyInputs:
    """All that a study was given: its rows, their splits, the word lists and any test rows."""

    dataset: Dataset
    splits: Splits
    lists: WordLists
    test: Dataset | None = None


@dataclass(frozen=True, eq=False)
class FinalFit:
    """A trial fitted on all rows, and how it fared beforehand on the holdout."""

    verdict: HoldoutResult
    predictions: Predictions | None
    """For every row of the holdout or the test file."""
    model: bytes
    """Empty if a version held it for the study, and has lost it. It must then be fitted again."""


@dataclass(frozen=True, eq=False)
class JudgedTrial:
    """How a trial, fitted on the searched rows alone, fares on the holdout or the test file."""

    verdict: HoldoutResult
    predictions: Predictions
    """For every row of `Study.held_out`."""


@dataclass(frozen=True)
class RivalSearch:
    """What a search of another space found on a study's folds, and the budget that it had."""

    space: str
    best: Trial
    trials: int
    seconds: float
    allowed_seconds: float | None
    allowed_trials: int | None


class ArtifactStore:
    """A study's arrays, as .npz files in a folder.

    Unless it is `writable`, whatever is saved stays in memory and the folder is left as it is.
    """

    def __init__(self, study: StudyDefinition, path: Path | None, writable: bool) -> None:
        self.path, self._study, self._files = path, study, ArrayFiles(path, writable)
        self.fits = FitStore(self._files)

    def save_inputs(self, inputs: StudyInputs) -> None:
        for name, dataset in (("rows", inputs.dataset), ("test", inputs.test)):
            if dataset is not None:
                self._files.write(name, **to_arrays(dataset))
        self._files.write("plan", lists=_LISTS.dump_json(inputs.lists), **inputs.splits.to_arrays())

    def inputs(self) -> StudyInputs | None:
        rows, test = (
            stored and from_arrays(dataset_arrays(stored, self._study.data))
            for stored in map(self._files.read, ("rows", "test"))
        )
        if not (stored := self._files.read("plan")) or not rows:
            return None
        splits = Splits.from_arrays(split_arrays(stored, self._study.folds))
        lists = _LISTS.validate_json(stored["lists"].tobytes())
        return StudyInputs(rows, splits, lists, test or None)

    def save_trial(self, number: int, predicted: Array, scores: Array) -> None:
        self._files.write(f"scores/{number}", scores=scores.astype(np.float32))
        self._files.write(
            f"predicted/{number}", predicted=predicted.astype(np.min_scalar_type(predicted.max()))
        )

    def predicted(self, number: int) -> Array | None:
        stored = self._files.read(f"predicted/{number}")
        return None if stored is None else stored["predicted"].astype(np.int64)

    def scores(self, number: int) -> Array | None:
        """A candidate's raw scores, or a head's cross-fitted probabilities."""
        stored = self._files.read(f"scores/{number}")
        return None if stored is None else stored["scores"]

    def keep_scores(self, numbers: Collection[int]) -> None:
        """Forget the scores of all other trials."""
        kept = set(map(str, numbers))
        self._files.remove("scores", lambda name: name not in kept)

    def save_rival(self, search: RivalSearch, predictions: Predictions) -> None:
        """Keep another space's search, and its best trial's out-of-fold predictions."""
        record = TypeAdapter(RivalSearch).dump_json(search)
        self._files.write("rival", search=record, **prediction_arrays(predictions))

    def rival(self) -> tuple[RivalSearch, Predictions] | None:
        stored = self._files.read("rival")
        if stored is None or (predictions := predictions_of(stored)) is None:
            return None
        return TypeAdapter(RivalSearch).validate_json(stored["search"].tobytes()), predictions

    def save_precomputed(self, step: Precomputed) -> None:
        self._files.write(f"steps/{step.key}", rows=step.rows, seconds=step.seconds)

    def precomputed(self, key: str) -> Precomputed | None:
        stored = self._files.read(f"steps/{key}")
        return (
            None if stored is None else Precomputed(key, stored["rows"], float(stored["seconds"]))
        )

    def save_objects(self, digest: str, objects: dict[str, Any]) -> None:
        """Keep the Python objects of a space, as a pickle."""
        from pilah.models.persistence import custom

        self._files.write(f"objects/{digest}", pickle=custom.by_value(objects))

    def objects(self, digest: str) -> dict[str, Any]:
        from pilah.models.persistence import custom

        if (stored := self._files.read(f"objects/{digest}")) is None:
            raise InputError(
                f"The estimators of the study {self._study.name} are not in {self.path}. "
                "Continue it from Python with the same ones."
            )
        data = stored["pickle"].tobytes()
        return custom.loads(data, custom.untrusted_types(data))

    def save_final(self, final: FinalFit, weights: Mapping[str, bytes]) -> None:
        """Keep a final fit, and the safetensors files that its model needs."""
        for name, content in weights.items():
            self._files.write(f"weights/{name}", content=content)
        self._save_final(final, model=final.model, weights=np.array(list(weights), str))

    def rely_on_copy(self, final: FinalFit, copy: Path) -> None:
        """Drop the study's copy of a model, if this file of the project holds the same bytes."""
        if copy.is_relative_to(root := STORE.resolve()) and copy.read_bytes() == final.model:
            where, names = copy.relative_to(root).as_posix(), weight_names(final.model)
            digest = hashlib.sha256(final.model).hexdigest()
            self._save_final(final, copy=where, sha256=digest, weights=np.array(names, str))
            self._files.remove("weights", names.__contains__)

    def final(self, number: int) -> FinalFit | None:
        if (stored := self._files.read(f"final/{number}")) is None:
            return None
        model = stored["model"].tobytes() if "model" in stored else _copy_of_model(stored)
        for name in map(str, stored.get("weights", ())):
            own = self._files.read(f"weights/{name}", skipped=("content",)) is not None
            if not (own or ("copy" in stored and _beside_copy(stored, name).is_file())):
                model = b""
        verdict = _VERDICT.validate_json(stored["verdict"].tobytes())
        return FinalFit(verdict, predictions_of(stored), model)

    def save_judged(self, judged: JudgedTrial) -> None:
        verdict, arrays = _VERDICT.dump_json(judged.verdict), prediction_arrays(judged.predictions)
        self._files.write(f"judged/{judged.verdict.trial}", verdict=verdict, **arrays)

    def judged(self, number: int) -> JudgedTrial | None:
        """What is kept of a trial's holdout predictions. Those of its final fit come first."""
        for name in (f"final/{number}", f"judged/{number}"):
            stored = self._files.read(name, skipped=("model",))
            if stored and (predictions := predictions_of(stored)) is not None:
                return JudgedTrial(_VERDICT.validate_json(stored["verdict"].tobytes()), predictions)
        return None

    def weights(self, number: int, name: str) -> bytes:
        """One of the safetensors files of a trial's final fit."""
        if stored := self._files.read(f"weights/{name}"):
            return stored["content"].tobytes()
        return _beside_copy(self._files.read(f"final/{number}") or {}, name).read_bytes()

    def _save_final(self, final: FinalFit, **model: object) -> None:
        verdict, predictions = (
            _VERDICT.dump_json(final.verdict),
            prediction_arrays(final.predictions),
        )
        self._files.write(f"final/{final.verdict.trial}", verdict=verdict, **model, **predictions)


def stored_test_rows(folder: Path) -> Dataset | None:
    """The `--test` rows in a study's folder. None if it has none, or has been deleted."""
    stored = ArrayFiles(folder, writable=False).read("test")
    return from_arrays(dataset_arrays(stored, "test")) if stored else None


def _beside_copy(stored: dict[str, Array], name: str) -> Path:
    return (STORE / str(stored["copy"])).with_name(name)


def _copy_of_model(stored: dict[str, Array]) -> bytes:
    """The file that a final fit names in place of its model. Empty if it is lost or has changed."""
    with suppress(OSError):
        content = (STORE / str(stored["copy"])).read_bytes()
        if hashlib.sha256(content).hexdigest() == str(stored["sha256"]):
            return content
    return b""
