"""Judging a final fit on the rows that the search never saw, and keeping those as evidence."""

from dataclasses import replace
from typing import Any

import numpy as np

from pilah.datasets.audit.findings import withheld_because
from pilah.datasets.audit.origins import seen
from pilah.evaluation.intervals import always, interval, largest_classes
from pilah.evaluation.metrics import metric_named, summary
from pilah.evaluation.splitters.groups import group_ids_of, with_twins_outside
from pilah.records import Evidence, HoldoutResult, Predictions, Trial
from pilah.search.storage.artifacts import FinalFit
from pilah.search.study import Study


def evidence_of(study: Study, final: FinalFit) -> Evidence:
    """What a version of this final fit keeps, for promotion."""
    dataset, held = study.dataset, study.held_out
    groups = np.empty(0, np.uint64) if dataset.groups is None else np.unique(dataset.groups)
    evidence = Evidence(
        np.unique(dataset.twins),
        groups,
        largest_classes(dataset.targets),
        seen_traces=dataset.traces,
        withheld=final.verdict.withheld,
    )
    if held is None or final.predictions is None or evidence.withheld:
        return evidence
    # Under --split random the score may count rows whose twins were searched. Promotion may not.
    if study.definition.split == "grouped":
        flattering = np.zeros(len(held), bool)
    elif study.test is None:
        rows = study.splits.holdout.valid
        flattering = with_twins_outside(dataset, np.isin(np.arange(len(dataset)), rows))[rows]
    else:
        flattering = seen(held, dataset.twins, dataset.groups, dataset.traces)
    return replace(evidence, holdout=held[~flattering], predictions=final.predictions[~flattering])


def holdout_result(study: Study, trial: Trial, predictions: Predictions | None) -> HoldoutResult:
    """How the trial fared on the rows that judge it, or in validation if there are none."""
    largest = largest_classes(study.dataset.targets[study.splits.holdout.train])
    held, withheld = study.held_out, withheld_because(study.test or study.dataset)
    if held is not None and predictions is not None and not withheld:
        # A test file may hold classes that the model never saw.
        n_classes, metric = (
            held.schema.n_classes,
            metric_named(study.definition.metric, held.schema),
        )
        predictions = predictions.among(n_classes)
        # A metric such as roc_auc is undefined on rows of one class.
        if np.isfinite(metric(held.targets, predictions)):
            refitted_on = study.dataset.targets if study.test is None else None
            score = interval(
                metric, held.targets, predictions, group_ids_of(held), None, refitted_on
            )
            baseline = metric(held.targets, always(largest, len(held), n_classes))
            metrics = summary(held.targets, predictions, held.schema) | {metric.name: score.score}
            for floor in study.goal.floors:
                value = metric_named(floor.metric.name, held.schema)(held.targets, predictions)
                metrics |= {floor.metric.name: value} if np.isfinite(value) else {}
            source: Any = "holdout" if study.test is None else "test"
            return HoldoutResult(trial.number, score, baseline, len(held), metrics, source)
    baseline = study.goal.metric(
        study.truth, always(largest, len(study.truth), study.definition.schema.n_classes)
    )
    return HoldoutResult(
        trial.number, None, baseline, len(study.truth), trial.metrics, "validation", withheld
    )
