"""A version's evidence as one file of plain arrays, which runs no code when it is read."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from pilah.records import Array, Dataset, Evidence, Predictions, Schema


def packed(evidence: Evidence) -> bytes:
    arrays: dict[str, Any] = {
        "seen_twins": evidence.seen_twins,
        "seen_groups": evidence.seen_groups,
        "largest": evidence.largest,
        "seen_traces": _packed_frame(evidence.seen_traces),
        "withheld": evidence.withheld,
    }
    rows, answers = evidence.holdout, evidence.predictions
    if rows is not None and answers is not None:
        arrays |= {
            "schema": _array(TypeAdapter(Schema).dump_json(rows.schema)),
            "features": _packed_frame(rows.features),
            "traces": _packed_frame(rows.traces),
            "origins": rows.origins,
            "targets": rows.targets,
            "twins": rows.twins,
            "groups": rows.groups,
            "predicted": answers.predicted,
            "probabilities": answers.probabilities,
        }
    file = io.BytesIO()
    np.savez(file, **{name: array for name, array in arrays.items() if array is not None})
    return file.getvalue()


def unpacked(data: bytes) -> Evidence:
    arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
    rows = answers = None
    if "schema" in arrays:
        schema = TypeAdapter(Schema).validate_json(arrays["schema"].tobytes())
        features, traces = (_frame(arrays.get(name)) for name in ("features", "traces"))
        labels, twins, groups = arrays["targets"], arrays["twins"], arrays.get("groups")
        rows = Dataset("holdout", schema, features, labels, twins, groups)
        rows = replace(rows, traces=traces, origins=arrays.get("origins"))
        answers = Predictions(arrays["predicted"], arrays.get("probabilities"))
    return Evidence(
        *(arrays["seen_twins"], arrays["seen_groups"], arrays["largest"], rows, answers),
        seen_traces=_frame(arrays.get("seen_traces")),
        withheld=str(arrays["withheld"]) if "withheld" in arrays else None,
    )


def _array(data: bytes) -> Array:
    return np.frombuffer(data, np.uint8)


def _packed_frame(frame: pd.DataFrame | None) -> Array | None:
    return None if frame is None else _array(frame.to_parquet(index=False, compression="zstd"))


def _frame(array: Array | None) -> pd.DataFrame | None:
    return None if array is None else pd.read_parquet(io.BytesIO(array.tobytes()))
