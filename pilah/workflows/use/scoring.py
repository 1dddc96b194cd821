"""Scoring a registered model on labelled rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pilah.datasets.files.sources import Sources
from pilah.datasets.loading import load_like
from pilah.displayed import Displayed
from pilah.errors import InputError
from pilah.evaluation.intervals import always, interval
from pilah.evaluation.metrics import metric_named, summary
from pilah.evaluation.splitters.groups import group_ids_of
from pilah.options import Reading
from pilah.records import Finding, Interval
from pilah.tracking.registry import versions
from pilah.tracking.stores.address import opened_store
from pilah.workflows.registry.pairing import unseen
from pilah.workflows.use.checking import Checks, scored_predictions


@dataclass(frozen=True, repr=False)
class Evaluation(Checks, Displayed):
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
    trained_on: int
    """How many of these rows the model was fitted on, counting their twins and groups."""
    unseen: Interval | None
    """The score on the other rows, if there are some of each."""
    metrics: dict[str, float]
    classes: dict[str, int]
    findings: tuple[Finding, ...]


def evaluate(
    model: str,
    data: Sources,
    *,
    metric: str | None = None,
    trust: Sequence[str] = (),
    reading: Reading | None = None,
    answer_all: bool = False,
) -> Evaluation:
    """Score a model on labelled files or a frame, by default in its study's metric.

    A row that the model cannot judge counts as a mistake, unless `answer_all` is set.
    """
    with opened_store() as store:
        version = versions.resolve(store, model)
        loaded = versions.load(store, version, trust)
        evidence = versions.evidence_of(store, version)
    rows = load_like(data, loaded.schema, reading)
    name = metric or versions.goal_of(version)[0]
    scorer = metric_named(name, rows.schema, rows.counts if metric else None)
    n_classes = len(rows.schema.classes)
    predictions, checks = scored_predictions(loaded, rows, answer_all=answer_all)
    predictions = predictions.among(n_classes)
    truth, group_ids, is_unseen = rows.targets, group_ids_of(rows), unseen(evidence, rows)
    found = interval(scorer, truth, predictions, group_ids)
    if not _is_finite(found):
        raise InputError(f"{scorer.name} is undefined on these rows. Give another --metric.")
    on_unseen = None
    if is_unseen.any() and not is_unseen.all():
        on_unseen = interval(scorer, truth[is_unseen], predictions[is_unseen], group_ids[is_unseen])
    return Evaluation(
        **vars(checks),
        model=version.name,
        version=version.number,
        metric=scorer.name,
        **vars(found),
        baseline=scorer(truth, always(evidence.largest, len(rows), n_classes)),
        rows=len(rows),
        trained_on=int((~is_unseen).sum()),
        unseen=on_unseen if on_unseen and _is_finite(on_unseen) else None,
        metrics=summary(truth, predictions, rows.schema) | {scorer.name: found.score},
        classes=rows.counts,
        findings=rows.findings,
    )


def _is_finite(found: Interval) -> bool:
    return math.isfinite(found.score + found.low + found.high)
