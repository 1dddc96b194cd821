"""A version's evidence as one file of plain arrays, which runs no code when it is read."""

import io

import numpy as np

from pilah.datasets.arrays import as_arrays, frame_of, from_arrays, to_arrays
from pilah.migration.studies import dataset_arrays
from pilah.records import Evidence, Predictions

_FIELDS = ("seen_twins", "seen_groups", "largest", "seen_traces", "withheld")


def packed(evidence: Evidence) -> bytes:
    values = {name: getattr(evidence, name) for name in _FIELDS}
    if evidence.holdout is not None and evidence.predictions is not None:
        values |= to_arrays(evidence.holdout) | vars(evidence.predictions)
    file = io.BytesIO()
    np.savez(file, **as_arrays(values))
    return file.getvalue()


def unpacked(data: bytes) -> Evidence:
    stored = dataset_arrays(dict(np.load(io.BytesIO(data), allow_pickle=False)))
    judged = "predicted" in stored
    return Evidence(
        *(stored["seen_twins"], stored["seen_groups"], stored["largest"]),
        holdout=from_arrays(stored) if judged else None,
        predictions=Predictions(stored["predicted"], stored["probabilities"]) if judged else None,
        seen_traces=frame_of(stored.get("seen_traces")),
        withheld=str(stored["withheld"]) if "withheld" in stored else None,
    )
