"""A study's folder: its rows and splits, its trials' predictions and its final fits.

Every file is written whole or not at all, and all but the rows can be computed again.
"""

import hashlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from pydantic import TypeAdapter

from pilah.datasets.arrays import (
    as_arrays,
    from_arrays,
    prediction_arrays,
    predictions_of,
    to_arrays,
)
from pilah.errors import InputError
from pilah.evaluation.splits import Splits
from pilah.execution.tasks import Precomputed
from pilah.migration.studies import dataset_arrays, split_arrays
from pilah.records import (
    STORE,
    Array,
    Dataset,
    HoldoutResult,
    Predictions,
    StudyDefinition,
    WordLists,
)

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


class ArtifactStore:
    """A study's arrays, as .npz files in a folder.

    Unless it is `writable`, whatever is saved stays in memory and the folder is left as it is.
    """

    def __init__(self, study: StudyDefinition, path: Path | None, writable: bool) -> None:
        self.path, self._study, self._writable = path, study, writable
        self._memory: dict[str, dict[str, Array]] = {}

    def save_inputs(self, inputs: StudyInputs) -> None:
        for name, dataset in (("rows", inputs.dataset), ("test", inputs.test)):
            if dataset is not None:
                self._write(name, **to_arrays(dataset))
        self._write("plan", lists=_LISTS.dump_json(inputs.lists), **inputs.splits.to_arrays())

    def inputs(self) -> StudyInputs | None:
        rows, test = (
            stored and from_arrays(dataset_arrays(stored, self._study.data))
            for stored in map(self._read, ("rows", "test"))
        )
        if not (stored := self._read("plan")) or not rows:
            return None
        splits = Splits.from_arrays(split_arrays(stored, self._study.folds))
        lists = _LISTS.validate_json(stored["lists"].tobytes())
        return StudyInputs(rows, splits, lists, test or None)

    def save_trial(self, number: int, predicted: Array, scores: Array) -> None:
        self._write(f"scores/{number}", scores=scores.astype(np.float32))
        self._write(
            f"predicted/{number}", predicted=predicted.astype(np.min_scalar_type(predicted.max()))
        )

    def predicted(self, number: int) -> Array | None:
        stored = self._read(f"predicted/{number}")
        return None if stored is None else stored["predicted"].astype(np.int64)

    def scores(self, number: int) -> Array | None:
        """A candidate's raw scores, or a head's cross-fitted probabilities."""
        stored = self._read(f"scores/{number}")
        return None if stored is None else stored["scores"]

    def keep_scores(self, numbers: Collection[int]) -> None:
        """Forget the scores of all other trials."""
        kept = {f"scores/{number}" for number in numbers}
        for name in [n for n in self._memory if n.startswith("scores/") and n not in kept]:
            del self._memory[name]
        for file in self.path.glob("scores/*.npz") if self.path and self._writable else ():
            if f"scores/{file.stem}" not in kept:
                file.unlink()

    def save_precomputed(self, step: Precomputed) -> None:
        self._write(f"steps/{step.key}", rows=step.rows, seconds=step.seconds)

    def precomputed(self, key: str) -> Precomputed | None:
        stored = self._read(f"steps/{key}")
        return (
            None if stored is None else Precomputed(key, stored["rows"], float(stored["seconds"]))
        )

    def save_objects(self, digest: str, objects: dict[str, Any]) -> None:
        """Keep the Python objects of a space, as a pickle."""
        from pilah.models.persistence import custom

        self._write(f"objects/{digest}", pickle=custom.by_value(objects))

    def objects(self, digest: str) -> dict[str, Any]:
        from pilah.models.persistence import custom

        if (stored := self._read(f"objects/{digest}")) is None:
            raise InputError(
                f"The estimators of the study {self._study.name} are not in {self.path}. "
                "Continue it from Python with the same ones."
            )
        data = stored["pickle"].tobytes()
        return custom.loads(data, custom.untrusted_types(data))

    def save_final(self, final: FinalFit) -> None:
        self._save_final(final, model=final.model)

    def rely_on_copy(self, final: FinalFit, copy: Path) -> None:
        """Drop the study's copy of a model, if this file of the project holds the same bytes."""
        if copy.is_relative_to(root := STORE.resolve()) and copy.read_bytes() == final.model:
            where = copy.relative_to(root).as_posix()
            self._save_final(final, copy=where, sha256=hashlib.sha256(final.model).hexdigest())

    def final(self, number: int) -> FinalFit | None:
        if (stored := self._read(f"final/{number}")) is None:
            return None
        model = stored["model"].tobytes() if "model" in stored else _copy_of_model(stored)
        verdict = _VERDICT.validate_json(stored["verdict"].tobytes())
        return FinalFit(verdict, predictions_of(stored), model)

    def _save_final(self, final: FinalFit, **model: object) -> None:
        verdict, predictions = (
            _VERDICT.dump_json(final.verdict),
            prediction_arrays(final.predictions),
        )
        self._write(f"final/{final.verdict.trial}", verdict=verdict, **model, **predictions)

    def _write(self, name: str, **values: Any) -> None:
        arrays = as_arrays(values)
        if self.path is None or not self._writable:
            self._memory[name] = arrays
            return
        target = self.path / f"{name}.npz"
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_suffix(".partial")
        with partial.open("wb") as file:
            np.savez(file, **arrays)
        partial.replace(target)

    def _read(self, name: str) -> dict[str, Array] | None:
        if self.path is None or name in self._memory:
            return self._memory.get(name)
        try:
            with np.load(self.path / f"{name}.npz") as stored:
                return dict(stored)
        except (FileNotFoundError, EOFError, BadZipFile):
            # A power cut can leave a renamed file empty.
            return None


def _copy_of_model(stored: dict[str, Array]) -> bytes:
    """The file that a final fit names in place of its model. Empty if it is lost or has changed."""
    with suppress(OSError):
        content = (STORE / str(stored["copy"])).read_bytes()
        if hashlib.sha256(content).hexdigest() == str(stored["sha256"]):
            return content
    return b""
