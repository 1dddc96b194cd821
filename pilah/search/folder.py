"""A study's folder: its rows and splits, its trials' predictions and its final fits.

Every file is written whole or not at all, and all but the rows can be computed again.
"""

import io
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from pilah.errors import InputError
from pilah.evaluation.splits import Plan
from pilah.records import (
    Array,
    Dataset,
    Finding,
    Predictions,
    Role,
    Schema,
    Study,
    Verdict,
    WordLists,
)
from pilah.search.tasks import Precomputed

_ABOUT = TypeAdapter(tuple[Schema, dict[str, Role], str])
_FINDINGS = TypeAdapter(tuple[Finding, ...])
_LISTS, _VERDICT = TypeAdapter(WordLists), TypeAdapter(Verdict)


@dataclass(frozen=True, eq=False)
class Inputs:
    """All that a study was given."""

    dataset: Dataset
    plan: Plan
    lists: WordLists
    test: Dataset | None = None


@dataclass(frozen=True, eq=False)
class Final:
    """A trial fitted on all rows, and how it fared beforehand on the holdout."""

    verdict: Verdict
    predictions: Predictions | None
    """For every row of the holdout or the test file."""
    model: bytes


class Folder:
    def __init__(self, path: Path, study: Study) -> None:
        self.path, self._study = path, study

    def save_inputs(self, inputs: Inputs) -> None:
        if (self.path / "plan.npz").exists():
            return
        for name, dataset in (("rows", inputs.dataset), ("test", inputs.test)):
            if dataset is not None:
                about = _ABOUT.dump_json((dataset.schema, dict(dataset.roles), dataset.fingerprint))
                arrays = {
                    "targets": dataset.targets,
                    "twins": dataset.twins,
                    "groups": dataset.groups,
                    "origins": dataset.origins,
                    "traces": None if dataset.traces is None else dataset.traces.to_parquet(),
                    "findings": _FINDINGS.dump_json(dataset.findings),
                }
                self._write(name, features=dataset.features.to_parquet(), about=about, **arrays)
        plan, lists = inputs.plan, _LISTS.dump_json(inputs.lists)
        self._write("plan", parts=plan.parts, blocks=plan.blocks, units=plan.units, lists=lists)

    def inputs(self) -> Inputs:
        stored, dataset = self._read("plan"), self._dataset("rows")
        if stored is None or dataset is None:
            raise InputError(
                f"The rows of the study {self._study.name} are not in {self.path}. "
                f"Go to the folder where it ran, or continue it here: {self._study.command}"
            )
        plan = Plan(stored["parts"], stored["blocks"], self._study.folds, stored["units"])
        lists = _LISTS.validate_json(stored["lists"].tobytes())
        return Inputs(dataset, plan, lists, self._dataset("test"))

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
        for file in self.path.glob("scores/*.npz"):
            if file.stem.isdecimal() and int(file.stem) not in numbers:
                file.unlink()

    def save_precomputed(self, step: Precomputed) -> None:
        self._write(f"steps/{step.key}", rows=step.rows, seconds=step.seconds)

    def precomputed(self, key: str) -> Precomputed | None:
        stored = self._read(f"steps/{key}")
        return (
            None if stored is None else Precomputed(key, stored["rows"], float(stored["seconds"]))
        )

    def save_final(self, final: Final) -> None:
        predictions = {} if final.predictions is None else vars(final.predictions)
        verdict = _VERDICT.dump_json(final.verdict)
        self._write(
            f"final/{final.verdict.trial}", verdict=verdict, model=final.model, **predictions
        )

    def final(self, number: int) -> Final | None:
        if (stored := self._read(f"final/{number}")) is None:
            return None
        final = Final(
            _VERDICT.validate_json(stored["verdict"].tobytes()), None, stored["model"].tobytes()
        )
        if "predicted" not in stored:
            return final
        return replace(final, predictions=Predictions(stored["predicted"], stored["probabilities"]))

    def _dataset(self, name: str) -> Dataset | None:
        if (stored := self._read(name)) is None:
            return None
        schema, roles, fingerprint = _ABOUT.validate_json(stored["about"].tobytes())
        features, traces = (
            pd.read_parquet(io.BytesIO(stored[key].tobytes())) if key in stored else None
            for key in ("features", "traces")
        )
        return Dataset(
            self._study.data,
            schema,
            features,
            stored["targets"],
            stored["twins"],
            stored.get("groups"),
            roles,
            _FINDINGS.validate_json(bytes(stored.get("findings", b"[]"))),
            fingerprint,
            traces,
            stored.get("origins"),
        )

    def _write(self, name: str, **values: Any) -> None:
        arrays: dict[str, Any] = {
            key: np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value
            for key, value in values.items()
            if value is not None
        }
        target = self.path / f"{name}.npz"
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_suffix(".partial")
        with partial.open("wb") as file:
            np.savez(file, **arrays)
        partial.replace(target)

    def _read(self, name: str) -> dict[str, Array] | None:
        try:
            with np.load(self.path / f"{name}.npz") as stored:
                return dict(stored)
        except (FileNotFoundError, EOFError, BadZipFile):
            # A power cut can leave a renamed file empty.
            return None
