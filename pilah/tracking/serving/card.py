"""The README of a model's folder: what the model takes, and what it keeps of its training data."""

import json
from collections.abc import Iterator
from typing import Any

from sklearn.base import BaseEstimator

from pilah.models.model import Model

_ROW_ATTRIBUTES = frozenset(
    ["vectors_", "support_vectors_", "_fit_X", "X_train_", "X_fit_", "X_", "component_indices_"]
)
"""Where kernel methods, nearest neighbours and Gaussian processes keep their training rows."""


def model_card(model: Model) -> str:
    schema = model.schema
    if holders := holders_of_rows(model):
        rows = (
            f"**This model holds training rows**, in its {' and '.join(holders)}. Such a step "
            "compares a row with rows that it was fitted on, and keeps those as numbers that can "
            "be turned back into values and words. Share it only with people who may see that data."
        )
    else:
        rows = "No member of this model is of a kind that keeps rows of the training data."
    kept = (
        "Like any model it keeps what it learnt, including the categories and words that it met. "
        "The rows in `input_example.json` are invented."
    )
    checks = (
        "A row that it cannot judge gets no `prediction`, and `review_reason` says why. "
        'With `params={"answer_all": True}` every row is answered.'
        if model.profile
        else "It has no profile of its training data, so its rows are not checked."
    )
    about = {"inputs": schema.inputs, "labels": schema.labels, "classes": schema.classes}
    lines = (f"    {key}: {json.dumps(names, ensure_ascii=False)}" for key, names in about.items())
    parts = [
        "# A classifier made with pilah",
        "\n".join(lines),
        f"Load this folder with `mlflow.pyfunc.load_model`, which runs the code in it. {checks}",
        "## Before you share it",
        rows,
        kept,
    ]
    return "\n\n".join(parts) + "\n"


def holders_of_rows(model: Model) -> list[str]:
    """The class names of the model's estimators that keep rows of the training data."""
    steps = [step.estimator for step in model.steps]
    estimators = [*steps, *_estimators(steps, set())]
    return sorted({type(e).__name__ for e in estimators if not _ROW_ATTRIBUTES.isdisjoint(vars(e))})


def _estimators(value: Any, seen: set[int]) -> Iterator[BaseEstimator]:
    """The estimators in a value, with those inside pipelines and other wrappers."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _estimators(item, seen)
    elif hasattr(value, "fit") and hasattr(value, "__dict__") and id(value) not in seen:
        seen.add(id(value))
        yield value
        yield from _estimators(list(vars(value).values()), seen)
