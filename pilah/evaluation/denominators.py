"""How many rows a metric is a share of, which sets its standard error."""

import numpy as np

from pilah.evaluation.metrics import Metric
from pilah.evaluation.tally import Tally
from pilah.records import Array


def denominator(metric: Metric, tally: Tally) -> Array:
    """For each set of predictions, the size of a sample whose share is as precise as the metric.

    Recall is a share of a class's rows, specificity of the other rows, and precision of the rows
    predicted as the class. An average over classes is about as imprecise as its smallest.
    """
    kind, _, average = metric.name.partition(":")[0].partition("_")
    if metric.name == "balanced_accuracy":
        kind, average = "recall", "macro"
    if average == "micro":
        tally = tally.pooled()
    by_kind = {
        "recall": tally.actual,
        "specificity": tally.total[:, None] - tally.actual,
        "precision": tally.called,
        # By the delta method, F1's variance is F1 (1 - F1) (2 - F1) / (predicted + actual).
        "f1": (tally.called + tally.actual) / (2 - tally.f1()),
    }
    rows = np.maximum(by_kind.get(kind, tally.actual), 1)
    if metric.outcome is not None:
        return rows[:, metric.outcome]
    if metric.formula is None or kind not in by_kind:
        return tally.total
    weights = tally.actual if average == "weighted" else tally.actual > 0
    return np.maximum(weights.sum(axis=1) ** 2 / (weights**2 / rows).sum(axis=1).clip(1e-12), 1)
