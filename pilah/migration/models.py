"""Models of format 1, which were one skops file that named every class by its module."""

from __future__ import annotations

import io
import json
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pilah.records import WordLists

if TYPE_CHECKING:
    from pilah.models.model import Model
    from pilah.tracking.stores.store import Store

REPLACED_FILES = ("data/model.skops",)
"""Files in a model's folder whose contents today's format keeps under other names."""

_CONTENTS = "schema.json"
_CLASSES = {
    "pilah.models.bayes.GaussianBayes": "pilah.models.classifiers.bayes",
    "pilah.models.boosting.BoostedTrees": "pilah.models.classifiers.boosting",
    "pilah.models.c45.C45Classifier": "pilah.models.classifiers.c45",
    "pilah.models.columns.Columns": "pilah.models.features.columns",
    "pilah.models.columns.Join": "pilah.models.features.columns",
    "pilah.models.concepts.BagOfConcepts": "pilah.models.features.concepts",
    "pilah.models.counting.TermCounter": "pilah.models.features.counting",
    "pilah.models.embedding.SentenceEmbedder": "pilah.models.features.embedding",
    "pilah.models.head.Head": "pilah.models.head",
    "pilah.models.linear.OneAgainstRest": "pilah.models.classifiers.linear",
    "pilah.models.model.FittedStep": "pilah.models.model",
    "pilah.models.model.Member": "pilah.models.model",
    "pilah.models.model.Model": "pilah.models.model",
    "pilah.models.preparation.TextPreparer": "pilah.models.features.preparation",
    "pilah.models.selection.CorrelationSubset": "pilah.models.selection",
    "pilah.models.selection.TopFeatures": "pilah.models.selection",
    "pilah.models.svm.KernelSVM": "pilah.models.classifiers.svm",
    "pilah.models.weighting.TermWeighting": "pilah.models.features.weighting",
    "pilah.records.Column": "pilah.records",
    "pilah.records.Schema": "pilah.records",
    "pilah.records.WordLists": "pilah.records",
    "pilah.text.preparation.Preparation": "pilah.text.settings",
}
"""The classes of pilah that format 1 trusted, each with the module that holds it today."""
_TRUSTED = [f"{module}.{name.rpartition('.')[2]}" for name, module in _CLASSES.items()]


def loads(
    data: bytes, trust: Sequence[str] = (), beside: Callable[[str], bytes] | None = None
) -> Model:
    """`pilah.models.persistence.loads`, for a model of any format."""
    from pilah.models import persistence
    from pilah.models.persistence import custom

    if not _is_format_1(data):
        return persistence.loads(data, trust, beside)
    with persistence.refusing_damage():
        data, trust = _with_todays_modules(data), [*trust, *_TRUSTED]
        custom.require_trust(custom.untrusted_types(data), trust)
        model = custom.loads(data, trust)
        steps = (replace(step, estimator=_upgraded(step.estimator)) for step in model.steps)
        return replace(model, steps=tuple(steps))


def needed_trust(data: bytes) -> list[str]:
    """All that `trust` may have to name for a model of any format to load."""
    from pilah.models import persistence
    from pilah.models.persistence import custom

    if not _is_format_1(data):
        return persistence.untrusted_types(data) + persistence.stored_modules(data)
    with persistence.refusing_damage():
        return sorted(set(custom.untrusted_types(_with_todays_modules(data))) - set(_TRUSTED))


def weight_names(data: bytes) -> list[str]:
    """`pilah.models.persistence.weight_names`, for a model of any format."""
    from pilah.models import persistence

    return [] if _is_format_1(data) else persistence.weight_names(data)


def saved_anew(model: Model, saved: bytes) -> bytes:
    """The bytes from which this model was loaded, in today's format."""
    from pilah.models import persistence

    return persistence.dumps(model) if _is_format_1(saved) else saved


def version_file(store: Store, run_id: str, path: str) -> bytes:
    """`store.read` for a file of a registered version. The model's file had another name."""
    try:
        return store.read(run_id, path)
    except FileNotFoundError:
        return store.read(run_id, path.replace("/data/model.zip", "/data/model.skops"))


def _is_format_1(data: bytes) -> bool:
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return _CONTENTS in archive.namelist()
    return False


def _with_todays_modules(data: bytes) -> bytes:
    def moved(node: dict[str, Any]) -> dict[str, Any]:
        module = _CLASSES.get(f"{node.get('__module__')}.{node.get('__class__')}")
        return node | {"__module__": module} if module else node

    target = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(target, "w") as new:
        new.writestr(_CONTENTS, json.dumps(json.loads(old.read(_CONTENTS), object_hook=moved)))
        for name in set(old.namelist()) - {_CONTENTS}:
            new.writestr(name, old.read(name))
    return target.getvalue()


def _upgraded(estimator: Any) -> Any:
    """The estimator as today's format would load it, free of scikit-learn's private state."""
    from pilah.models.features.preparation import TextPreparer
    from pilah.models.predictors.conversion import plain_form
    from pilah.text.settings import Preparation

    if not isinstance(estimator, TextPreparer):
        return plain_form(estimator) or estimator
    # Its settings were kept as one string of JSON.
    settings = json.loads(vars(estimator)["preparation"])
    lists = WordLists(**{name: _tuples(words) for name, words in settings.pop("lists").items()})
    return TextPreparer(Preparation(**settings, lists=lists)).plain_form()


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
