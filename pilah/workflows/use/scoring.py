"""Scoring a registered or exported model on labelled rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pilah.datasets.files.sources import Sources
from pilah.datasets.loading import load_like
from pilah.displayed import Displayed
from pilah.errors import InputError, quoted
from pilah.evaluation.intervals import always, interval, largest_classes
from pilah.evaluation.metrics import is_import_path, metric_named, summary
from pilah.evaluation.splitters.groups import group_ids_of
from pilah.options import Reading, from_keywords
from pilah.records import Finding, Interval
from pilah.tracking.registry import versions
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.entities import ModelVersion
from pilah.workflows.keywords import lists_flags
from pilah.workflows.registry.pairing import unseen
from pilah.workflows.use.checking import Checks, scored_predictions
from pilah.workflows.use.references import ModelReference, OpenedModel, open_model


@dataclass(frozen=True, repr=False)
class Evaluation(Displayed, Checks):
    """A model's score on every labelled row given, with its 95% interval."""

    model: str
    version: int
    metric: str
    score: float
    low: float
    high: float
    baseline: float
    """The score of always guessing the class that was largest in training."""
    rows: int
    trained_on: int | None
    """How many of these rows the model was fitted on, counting their twins and groups. None for an
    exported folder, which keeps no record of its rows."""
    unseen: Interval | None
    """The score on the other rows, if there are some of each."""
    metrics: dict[str, float]
    classes: dict[str, int]
    findings: tuple[Finding, ...]
    labels: tuple[str, ...] = ()


@lists_flags(Reading)
def evaluate(
    model: ModelReference,
    data: Sources,
    *,
    metric: str | None = None,
    answer_all: bool = False,
    trust: str | Sequence[str] = (),
    **flags: Any,
) -> Evaluation:
    """Score a model on labelled rows, with a 95% interval.

    Parameters
    ----------
    model : str or path
        A name (its champion), `name@alias`, `name/3`, or a folder that `export` wrote.
    data : path, DataFrame, or a list of them
        Rows with the model's columns and its label.
    metric : str
        Default: the metric of the model's study.
    answer_all : bool
        Answer even the rows that the model cannot judge, which otherwise count as mistakes.
    trust : str or list of str
        Classes of your own that the model may hold, as `module.Class`.
    **flags
        How to read `data`.

    Returns
    -------
    Evaluation
        The `score` between `low` and `high`, the other `metrics`, and how many of the rows the
        model was `trained_on`, with its score on the `unseen` ones.

    Examples
    --------
    >>> found = pilah.evaluate("forum@challenger", "example", metric="accuracy")
    >>> found.score > found.baseline, found.trained_on == found.rows
    (True, True)
    """
    [reading] = from_keywords([Reading], flags)
    opened = open_model(model, trust)
    loaded, name = opened.model, metric or _default_metric(opened)
    rows = load_like(data, loaded.schema, reading)
    if isinstance(source := opened.source, ModelVersion):
        with opened_store() as store:
            evidence = versions.evidence_of(store, source)
        largest, is_unseen = evidence.largest, unseen(evidence, rows)
    else:
        largest = np.array(source.largest) if source.largest else largest_classes(rows.targets)
        is_unseen = np.ones(len(rows), dtype=bool)
    scorer = metric_named(name, rows.schema, rows.counts if metric else None)
    n_classes = rows.schema.n_classes
    predictions, checks = scored_predictions(loaded, rows, answer_all=answer_all)
    predictions = predictions.among(n_classes)
    truth, group_ids = rows.targets, group_ids_of(rows)
    found = interval(scorer, truth, predictions, group_ids)
    if not _is_finite(found):
        raise InputError(f"{scorer.name} is undefined on these rows. Give another --metric.")
    on_unseen = None
    if is_unseen.any() and not is_unseen.all():
        on_unseen = interval(scorer, truth[is_unseen], predictions[is_unseen], group_ids[is_unseen])
    return Evaluation(
        **vars(checks),
        model=opened.name,
        version=opened.number,
        metric=scorer.name,
        **vars(found),
        baseline=scorer(truth, always(largest, len(rows), n_classes)),
        rows=len(rows),
        trained_on=int((~is_unseen).sum()) if isinstance(source, ModelVersion) else None,
        unseen=on_unseen if on_unseen and _is_finite(on_unseen) else None,
        metrics=summary(truth, predictions, rows.schema) | {scorer.name: found.score},
        classes=rows.counts,
        findings=rows.findings,
        labels=rows.schema.labels,
    )


def _default_metric(opened: OpenedModel) -> str:
    if isinstance(opened.source, ModelVersion):
        return versions.goal_of(opened.source)[0]
    name = opened.source.metric or "f1_macro"
    # Importing runs code, and a folder may come from anyone.
    if is_import_path(name, opened.model.schema):
        raise InputError(
            f"The folder's metric is the function {name}, which pilah imports only if you name it. "
            f"Give --metric {quoted(name)}, or another such as f1_macro."
        )
    return name


def _is_finite(found: Interval) -> bool:
    return math.isfinite(found.score + found.low + found.high)
