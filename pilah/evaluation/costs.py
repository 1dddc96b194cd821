"""Measuring a model's speed and size, step by step.

Speed is that of one thread's processor time, which other work on the machine does not add to.
"""

import json
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pilah import cells
from pilah.evaluation.evaluator import step_of
from pilah.models import persistence
from pilah.models.model import Model
from pilah.models.persistence.codec import Encoder

BATCH_ROWS = 1_000
"""Speed is measured on a batch of so many rows."""

_FEW_ROWS, _SLOW_SECONDS = 20, 0.2
"""A model whose steps take this long for so few rows, as an encoder's do, is given no more."""
_REST = "rest"
"""The key of what a model spends once, however many members it has: typing and checking rows."""


def row_seconds(model: Model, rows: pd.DataFrame, seconds: float = 0.4) -> dict[str, float]:
    """What each step takes for one of these rows. They add up to what `Model.review` takes.

    The batch is repeated for about `seconds`, because Windows counts processor time in ticks
    of 16 ms.
    """
    order = np.random.default_rng(0).permutation(len(rows))[:BATCH_ROWS]
    # Equal texts are prepared once, so only a table can be filled up with copies.
    batch = rows.iloc[order if model.schema.names("text") else np.resize(order, BATCH_ROWS)]
    batch = cells.typed(batch, model.schema.columns)
    with threadpool_limits(1):
        # The first rows pay for imports, and the first batch for lookup tables.
        _pass(model, batch.head(1))
        if _pass(model, batch.head(_FEW_ROWS)).total() > _SLOW_SECONDS:
            batch = batch.head(_FEW_ROWS)
        else:
            _pass(model, batch)
        steps: Counter[Any] = Counter()
        whole, passes = 0.0, 0
        while whole + steps.total() < seconds or not whole:
            steps.update(_pass(model, batch))
            whole += _spent(model.review, batch, answer_all=True)[1]
            passes += 1
    share = whole / max(steps.total(), whole)
    spent = {key: share * own for key, own in steps.items()}
    spent[_REST] = whole - share * steps.total()
    return {key: max(own, 0) / passes / len(batch) for key, own in spent.items()}


def step_bytes(model: Model) -> dict[str, int]:
    """What each step takes in the model's file. They add up to the file's size."""
    encoder, sizes = Encoder(), Counter[str]()
    for step in model.steps:
        before = sum(map(len, encoder.members.values()))
        sizes[step_of(step.key)] += len(json.dumps(encoder.encode(step)))
        sizes[step_of(step.key)] += sum(map(len, encoder.members.values())) - before
    return {**sizes, _REST: persistence.size_of(model, persistence.dumps(model)) - sizes.total()}


def _pass(model: Model, rows: pd.DataFrame) -> Counter[Any]:
    outputs: dict[str, Any] = {}
    spent: Counter[Any] = Counter()
    for step in model.steps:
        outputs[step.key], own = _spent(model.output_of, step, rows, outputs)
        spent.update({step_of(step.key): own})
    # The head works on each member's scores, so an ensemble pays that time for each.
    spent.update({step_of(model.steps[-1].key): _spent(model.predict_typed, rows, outputs)[1]})
    return spent


def _spent(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[Any, Any]:
    started = time.thread_time()
    return function(*arguments, **keywords), time.thread_time() - started
