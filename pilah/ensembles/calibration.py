"""Temperature scaling, which turns a classifier's raw scores into probabilities."""

import numpy as np

from pilah.models.head import LOG_FLOOR
from pilah.records import Array

_SCALE_ROWS = 4_000


def inverse_temperature(scores: Array, truth: Array) -> float:
    """The positive factor on (rows, classes) scores whose softmax fits the truth best."""
    step = -(-len(truth) // _SCALE_ROWS)
    scores, truth = np.ascontiguousarray(scores[::step].T, dtype=np.float64), truth[::step]
    gaps = scores - scores.max(axis=0)
    unit = 1 / (float(np.median(-np.partition(gaps, -2, axis=0)[-2])) or 1.0)
    true_gaps = gaps[truth, np.arange(len(truth))]
    # One imagined mistake keeps a model that made none from claiming certainty.
    typical_gap = -1 / unit

    def loss(log_scale: float) -> float:
        scale = unit * np.exp(log_scale)
        logs = scale * true_gaps - np.log(np.exp(scale * gaps).sum(axis=0))
        return -(logs.clip(min=LOG_FLOOR).sum() + max(scale * typical_gap, LOG_FLOOR))

    from scipy.optimize import minimize_scalar  # Slow to import, and only workers need it.

    best = minimize_scalar(loss, bounds=(-5, 4), method="bounded", options={"xatol": 0.02})
    return float(unit * np.exp(best.x))
