"""Asking a model about many variations of a few rows.

Importances and reasons need only a model's probabilities, so they serve kernels, forests,
ensembles and encoders alike. The variations repeat each other a great deal, and what is repeated
is computed once.
"""

import warnings
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pilah.models.model import Model
from pilah.records import Array
from pilah.text.stems.stemming import saving_stems

_ENCODERS = ("pilah.models.encoders", "pilah.models.features.embedding")
_CERTAIN = 1e-12


def probabilities(model: Model, rows: pd.DataFrame) -> Array:
    """The model's probabilities for typed rows, as (rows, labels, classes)."""
    firsts, places = _distinct(rows)
    rows = rows.iloc[firsts]
    with warnings.catch_warnings(action="ignore"), saving_stems(False):
        bounds = pairwise(model.batch_bounds(rows))
        return np.concatenate([_batch(model, rows.iloc[a:b]) for a, b in bounds])[places]


def log_odds(proba: Array, code: int) -> Array:
    """The log-odds of one class against the others, from probabilities as (..., classes)."""
    others = np.delete(proba, code, axis=-1).sum(axis=-1)
    return np.log(proba[..., code] + _CERTAIN) - np.log(others + _CERTAIN)


def columns_read(model: Model, *roles: str) -> list[str]:
    """The columns of these roles that some member reads, in the order of the schema."""
    read = {name for member in model.members for name in member.columns}
    return [c.name for c in model.schema.columns if c.name in read and c.role in roles]


def has_encoder(model: Model) -> bool:
    """Whether it runs a neural encoder, which is a thousand times slower than other steps."""
    return any(type(step.estimator).__module__.startswith(_ENCODERS) for step in model.steps)


def _batch(model: Model, rows: pd.DataFrame) -> Array:
    found = model.predict_typed(rows, _text_outputs(model, rows)).probabilities
    assert found is not None
    return found


def _text_outputs(model: Model, rows: pd.DataFrame) -> dict[str, Any]:
    """The outputs of the steps that read only texts, which run once for each distinct text."""
    if not (keys := model.text_steps()):
        return {}
    firsts, places = _distinct(rows[columns_read(model, "text")])
    if len(firsts) == len(rows):
        return {}
    distinct = rows.iloc[firsts]
    outputs: dict[str, Any] = {}
    for step in (step for step in model.steps if step.key in keys):
        outputs[step.key] = model.output_of(step, distinct, outputs)
    needed = {key for step in model.steps if step.key not in keys for key in step.inputs}
    needed.update(key for member in model.members for key in member.classifiers)
    return {key: output[places] if key in needed else None for key, output in outputs.items()}


def _distinct(rows: pd.DataFrame) -> tuple[Array, Array]:
    """The position of each distinct row's first copy, and each row's place among those."""
    numbers = rows.select_dtypes("float")
    codes = [rows[name].factorize()[0] for name in rows.columns.difference(numbers.columns)]
    cells = np.column_stack([numbers.to_numpy(float), *codes])
    hashes = pd.util.hash_array(cells.ravel()).reshape(cells.shape)
    odd = np.random.default_rng(0).integers(2**63, size=cells.shape[1], dtype=np.uint64) * 2 + 1
    places = pd.factorize(hashes @ odd)[0]
    return np.unique(places, return_index=True)[1], places
