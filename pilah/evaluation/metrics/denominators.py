"""How many rows a metric is a share of, which sets its standard error."""

import numpy as np

from pilah.evaluation.metrics import Metric
from pilah.evaluation.metrics.counts import ConfusionCounts
from pilah.records import Array


def denominator(metric: Metric, counts: ConfusionCounts) -> Array:
    """For each set of predictions, the size of a sample whose share is as precise as the metric.

    Recall is a share of a class's rows, specificity of the other rows, and precision of the rows
    predicted as the class. An average over classes is about as imprecise as its smallest.
    """
    kind, _, average = metric.name.partition(":")[0].partition("_")
    if kind == "balanced":
        kind, average = "recall", "macro"
    if average == "micro":
        counts = counts.pooled()
    by_kind = {
        "recall": counts.actual,
        "specificity": counts.negatives(),
        "precision": counts.predicted,
        # By the delta method, F1's variance is F1 (1 - F1) (2 - F1) / (predicted + actual).
        "f1": (counts.predicted + counts.actual) / (2 - counts.f1()),
    }
    rows = np.maximum(by_kind.get(kind, counts.actual), 1)
    if metric.class_index is not None:
        return rows[:, metric.class_index]
    if metric.formula is None or kind not in by_kind:
        return counts.total
    weights = counts.actual if average == "weighted" else counts.actual > 0
    return np.maximum(weights.sum(axis=1) ** 2 / (weights**2 / rows).sum(axis=1).clip(1e-12), 1)
