"""Judging a final fit on the rows that the search never saw, and keeping those as evidence."""

from dataclasses import replace
from typing import Any

import numpy as np

from pilah.datasets.audit import withheld_because
from pilah.datasets.origins import seen
from pilah.evaluation.intervals import always, interval, largest_classes
from pilah.evaluation.metrics import metric_named, summary
from pilah.evaluation.splits import units_of, with_twins_outside
from pilah.records import Dataset, Evidence, Predictions, Trial, Verdict
from pilah.search.folder import Final
from pilah.search.lab import Lab


def held_out(lab: Lab) -> Dataset | None:
    """The rows that judge a winner: the test file's, or the holdout."""
    if lab.inputs.test is not None:
        return lab.inputs.test
    return lab.dataset[lab.plan.holdout.valid] if len(lab.plan.holdout.valid) else None


def evidence_of(lab: Lab, final: Final) -> Evidence:
    dataset, held = lab.dataset, held_out(lab)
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
    if lab.study.split == "grouped":
        flattering = np.zeros(len(held), bool)
    elif lab.inputs.test is None:
        flattering = with_twins_outside(dataset, lab.plan.parts[0] < 0)[lab.plan.holdout.valid]
    else:
        flattering = seen(held, dataset.twins, dataset.groups, dataset.traces)
    return replace(evidence, holdout=held[~flattering], predictions=final.predictions[~flattering])


def verdict_of(lab: Lab, trial: Trial, predictions: Predictions | None) -> Verdict:
    largest = largest_classes(lab.dataset.targets[lab.plan.holdout.train])
    held, withheld = held_out(lab), withheld_because(lab.inputs.test or lab.dataset)
    if held is not None and predictions is not None and not withheld:
        # A test file may hold classes that the model never saw.
        n_classes, metric = len(held.schema.classes), metric_named(lab.study.metric, held.schema)
        predictions = predictions.among(n_classes)
        # A metric such as roc_auc is undefined on rows of one class.
        if np.isfinite(metric(held.targets, predictions)):
            refitted_on = lab.dataset.targets if lab.inputs.test is None else None
            score = interval(metric, held.targets, predictions, units_of(held), None, refitted_on)
            baseline = metric(held.targets, always(largest, len(held), n_classes))
            metrics = summary(held.targets, predictions, held.schema) | {metric.name: score.score}
            for floor in lab.aim.floors:
                value = metric_named(floor.metric.name, held.schema)(held.targets, predictions)
                metrics |= {floor.metric.name: value} if np.isfinite(value) else {}
            source: Any = "holdout" if lab.inputs.test is None else "test"
            return Verdict(trial.number, score, baseline, len(held), metrics, source)
    baseline = lab.aim.metric(
        lab.truth, always(largest, len(lab.truth), len(lab.study.schema.classes))
    )
    return Verdict(
        trial.number, None, baseline, len(lab.truth), trial.metrics, "validation", withheld
    )
