import numpy as np
import pandas as pd

from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from tests.studies import searched


def test_the_headline_interval_counts_groups_and_not_their_rows():
    """A marker points to the class in three sites of four, and away from it in the others."""
    random = np.random.default_rng(0)
    site, ill = np.arange(40).repeat(40), random.integers(2, size=1_600)
    marker = (2 * ill - 1) * np.where(site % 4, 1, -1) + random.normal(0, 0.6, 1_600)
    frame = pd.DataFrame({"site": [f"site {n}" for n in site], "marker": marker, "label": ill})
    space = {"classifier": "logistic"}
    study = searched(frame, group="site", metric="accuracy", space=space, trials=1)
    verdict = fit_final(Objective(study), study.ranked()[0]).verdict
    widest_for_independent_rows = 2 * 1.96 * np.sqrt(0.25 / verdict.rows)
    assert verdict.holdout.high - verdict.holdout.low > 1.5 * widest_for_independent_rows
