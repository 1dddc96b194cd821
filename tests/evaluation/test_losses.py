import numpy as np
import pytest
from sklearn.metrics import log_loss

from pilah.evaluation.metrics import metric_named
from pilah.records import Predictions, Schema


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("classes", ["ba", "cab"])
def test_the_log_loss_of_resamples_is_scikit_learns_even_for_sure_mistakes(classes, dtype):
    random, n = np.random.default_rng(0), len(classes)
    truth = random.integers(n, size=(80, 1))
    proba = random.dirichlet(np.ones(n), (80, 1)).astype(dtype)
    proba[:8] = np.eye(n)[0]
    counts = random.multinomial(80, np.full(80, 1 / 80), 5)
    expected = [-log_loss(truth[:, 0], proba[:, 0], sample_weight=times) for times in counts]
    metric = metric_named("neg_log_loss", Schema((), ("label",), tuple(classes)))
    found = metric.of_resamples(truth, Predictions(proba.argmax(axis=2), proba), counts)
    assert found == pytest.approx(expected, rel=1e-5)
