"""A `Dataset` as named plain arrays, which an .npz file holds without running code when read."""

import io
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from pilah import cells
from pilah.records import Array, Dataset, Finding, Predictions, Role, Schema

_MOST_EXACT = 100_000
_ABOUT = TypeAdapter(tuple[str, Schema, dict[str, Role], tuple[Finding, ...], str])


def to_arrays(data: Dataset) -> dict[str, Any]:
    about = data.name, data.schema, dict(data.roles), data.findings, data.fingerprint
    arrays = {name: getattr(data, name) for name in ("targets", "twins", "groups", "origins")}
    frames = {"features": data.features, "traces": data.traces}
    if data.row_numbers is not None:
        arrays["row_numbers"] = data.row_numbers.astype(np.int32)
    if data.row_tables is not None:
        frames["row_tables"] = pd.DataFrame({"name": data.row_tables})
    return {"dataset": _ABOUT.dump_json(about), **frames, **arrays}


def from_arrays(stored: Mapping[str, Array]) -> Dataset:
    name, schema, roles, findings, fingerprint = _ABOUT.validate_json(stored["dataset"].tobytes())
    rows = frame_of(stored["features"]), stored["targets"], stored["twins"], stored.get("groups")
    origins = frame_of(stored.get("traces")), stored.get("origins")
    tables = frame_of(stored.get("row_tables"))
    return replace(
        Dataset(name, schema, *rows, roles, findings, fingerprint, *origins),
        row_numbers=stored.get("row_numbers"),
        row_tables=None if tables is None else tables["name"].to_numpy(object),
    )


def prediction_arrays(predictions: Predictions | None) -> dict[str, Any]:
    """Predictions by name. The probabilities of very many classes or rows keep seven digits."""
    arrays = {} if predictions is None else dict(vars(predictions))
    if (proba := arrays.get("probabilities")) is not None and proba.size > _MOST_EXACT:
        arrays["probabilities"] = proba.astype(np.float32)
    return arrays


def predictions_of(stored: Mapping[str, Array]) -> Predictions | None:
    """What `prediction_arrays` stored, or None if it stored none."""
    if "predicted" not in stored:
        return None
    if (proba := stored.get("probabilities")) is not None and proba.dtype != np.float64:
        proba = proba / proba.sum(axis=2, keepdims=True, dtype=np.float64)
    return Predictions(stored["predicted"], proba)


def as_arrays(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values that are not None. Bytes become arrays of bytes, as do frames, as Parquet."""
    arrays = {}
    for name, value in values.items():
        if isinstance(value, pd.DataFrame):
            value = value.to_parquet(index=False, compression="zstd")
        if value is not None:
            arrays[name] = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value
    return arrays


def frame_of(array: Array | None) -> Any:
    """The DataFrame that `as_arrays` stored, or None if it stored none."""
    from pyarrow import parquet

    if array is None:
        return None
    # The dtypes that pandas noted in the file mean other things to another version of pandas.
    table = parquet.ParquetFile(io.BytesIO(array.tobytes())).read()
    return table.to_pandas(ignore_metadata=True, types_mapper=cells.ARROW_STRINGS)
