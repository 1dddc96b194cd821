"""Saving a version's `Evidence` as a NumPy .npz file, which runs no code when it is read."""

import io

import numpy as np

from pilah.datasets.arrays import (
    as_arrays,
    frame_of,
    from_arrays,
    prediction_arrays,
    predictions_of,
    to_arrays,
)
from pilah.migration.studies import dataset_arrays
from pilah.records import Evidence

_FIELDS = ("seen_twins", "seen_groups", "largest", "seen_traces", "withheld")


def packed(evidence: Evidence) -> bytes:
    values = {name: getattr(evidence, name) for name in _FIELDS}
    if evidence.holdout is not None and evidence.predictions is not None:
        values |= to_arrays(evidence.holdout) | prediction_arrays(evidence.predictions)
    file = io.BytesIO()
    np.savez(file, **as_arrays(values))
    return file.getvalue()


def unpacked(data: bytes) -> Evidence:
    arrays = dataset_arrays(dict(np.load(io.BytesIO(data), allow_pickle=False)))
    predictions = predictions_of(arrays)
    return Evidence(
        *(arrays["seen_twins"], arrays["seen_groups"], arrays["largest"]),
        holdout=None if predictions is None else from_arrays(arrays),
        predictions=predictions,
        seen_traces=frame_of(arrays.get("seen_traces")),
        withheld=str(arrays["withheld"]) if "withheld" in arrays else None,
    )
