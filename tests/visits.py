"""A made-up health post, whose label follows a known formula."""

import numpy as np
import pandas as pd


def visits(rows, seed=0):
    """The label follows age and height. Weight often has gaps; shoe and village say nothing."""
    random = np.random.default_rng(seed)
    age, score = random.integers(0, 60, rows), random.normal(size=rows)
    return pd.DataFrame(
        {
            "age": age,
            "height": (65 + 0.7 * age + 5 * score).round(1),
            "weight": np.where(random.random(rows) < 0.2, np.nan, random.normal(12, 2, rows)).round(
                1
            ),
            "shoe": random.normal(20, 2, rows).round(2),
            "village": random.choice(["Sukamaju", "Cibodas", "Mekarsari"], rows),
            "label": np.where(score + random.normal(0, 0.3, rows) < -0.5, "stunted", "normal"),
        }
    )
