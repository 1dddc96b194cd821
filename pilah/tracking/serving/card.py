"""The README of a model's folder: what the model does, how to run it, and what it keeps.

Users' words stand only in code blocks, as JSON or Python, so that none is read as Markdown.
"""

import json
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from textwrap import indent
from typing import Any

from pandas import DataFrame

from pilah.models.model import Model
from pilah.tracking.serving.bundle import LOADER
from pilah.tracking.stores.entities import STUDY

_ROW_ATTRIBUTES = frozenset(
    ["vectors_", "support_vectors_", "_fit_X", "X_train_", "X_fit_", "X_", "component_indices_"]
)
"""Where kernel methods, nearest neighbours and Gaussian processes keep their training rows."""
_MOST_LISTED = 30


def model_card(
    model: Model, example: DataFrame, facts: Mapping[str, object], own_types: Sequence[str]
) -> str:
    """The card in Markdown. `facts` head it, and its snippet predicts a row of `example`."""
    schema = model.schema
    about = {**facts, "inputs": schema.inputs, "labels": schema.labels, "classes": schema.classes}
    if schema.multioutput:
        pairs = zip(schema.labels, schema.label_classes, strict=True)
        about |= {"classes": None} | {f"classes of {_shown(label)}": own for label, own in pairs}
    answer = "`prediction_LABEL` for any label" if schema.multioutput else "`prediction`"
    lines = (f"{key}: {_shown(value)}" for key, value in about.items() if value is not None)
    trust = "".join(f" --trust {name}" for name in own_types)
    checks = (
        f"A row that the model cannot judge gets no {answer}, and `review_reason` says why. "
        "With `answer_all=True` every row is answered."
        if model.profile
        else "The model has no profile of its training data, so its rows are not checked."
    )
    if "sentence-transformers" in model.requirements():
        checks += " Its pretrained encoder is not in this folder, and is fetched on first use."
    parts = [
        "# A classifier made with pilah",
        indent("\n".join(lines), "    "),
        "## Use it",
        f"With Python {platform.python_version().rpartition('.')[0]}, run "
        "`pip install -r requirements.txt` in this folder. Then:",
        f"```python\n{_snippet(model, example)}\n```",
        "The rows may also be a DataFrame. `answers` gives each a class and probabilities, and "
        f"`predict` only the class. {checks}",
        "That runs the code in this folder, and so does `mlflow.pyfunc.load_model`, which also "
        "takes it. Use only a folder that you trust.",
        "## Before you share it",
        _rows_held(model, own_types),
        "Like any model it keeps what it learnt, including the categories and words that it met. "
        "The example rows, here and in the JSON files, are invented.",
    ]
    if facts.get("version"):
        command = f"pilah predict FOLDER rows.csv --output answers.xlsx{trust}"
        parts.insert(-3, f"Where pilah is installed, a file takes one command:\n\n    {command}")
    return "\n\n".join(parts) + "\n"


def facts_in(tags: Mapping[str, str]) -> dict[str, object]:
    """What a card says about a version that has these tags."""
    facts: dict[str, object] = {
        "study": tags.get(STUDY),
        "made of": tags.get("pilah.candidate"),
        "metric": tags.get("pilah.metric"),
    }
    for rows in ("holdout", "validation"):
        with suppress(KeyError, ValueError):
            facts[f"{rows} score"] = float(tags[f"pilah.{rows}"])
    return facts


def holders_of_rows(model: Model) -> list[str]:
    """The class names of the model's estimators that keep rows of the training data."""
    steps = [step.estimator for step in model.steps]
    estimators = [*steps, *_estimators(steps, set())]
    return sorted({type(e).__name__ for e in estimators if not _ROW_ATTRIBUTES.isdisjoint(vars(e))})


def _snippet(model: Model, example: DataFrame) -> str:
    row = json.loads(example.to_json(orient="records"))[0]
    rows = f"[{row!r}]"
    if len(row) > _MOST_LISTED:
        rows = 'pandas.read_json(f"{folder}/input_example.json", orient="split", dtype=False)'
    return "\n".join(
        [
            "import sys" + ", pandas" * (len(row) > _MOST_LISTED),
            "",
            'folder = "."  # the path of this folder',
            'sys.path.append(f"{folder}/code")',
            f"import {LOADER}",
            "",
            f"model = {LOADER}.load(folder)",
            f"rows = {rows}",
            "print(model.answers(rows))",
        ]
    )


def _rows_held(model: Model, own_types: Sequence[str]) -> str:
    if holders := holders_of_rows(model):
        return (
            f"**This model holds training rows**, in its {' and '.join(holders)}. Such a step "
            "compares a row with rows that it was fitted on, and keeps those as numbers that can "
            "be turned back into values and words. Share it only with people who may see that data."
        )
    if own_types:
        return (
            "No built-in member of this model keeps rows of the training data. It also holds "
            "classes that pilah does not know, and whatever they keep."
        )
    return "No member of this model is of a kind that keeps rows of the training data."


def _shown(value: object) -> str:
    if isinstance(value, tuple) and len(value) > _MOST_LISTED:
        return f"{_shown(value[:_MOST_LISTED])} and {len(value) - _MOST_LISTED:,} more"
    return json.dumps(round(value, 4) if isinstance(value, float) else value, ensure_ascii=False)


def _estimators(value: Any, seen: set[int]) -> Iterator[Any]:
    """The estimators in a value, with those inside pipelines and other wrappers."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _estimators(item, seen)
    elif hasattr(value, "fit") and hasattr(value, "__dict__") and id(value) not in seen:
        seen.add(id(value))
        yield value
        yield from _estimators(list(vars(value).values()), seen)
