"""Invented reviews with several labels, each of which has classes of its own."""

import numpy as np
import pandas as pd

LABELS = ["food", "service", "stars", "again"]
_OPINIONS = {"good": ["lovely", "superb"], "bad": ["awful", "poor"]}


def reviews(rows=240, seed=0, noise=0.1):
    """`food` and `service` share three classes, `stars` is a number and `again` a boolean."""
    random, made = np.random.default_rng(seed), []
    for _ in range(rows):
        food, service = random.choice(["good", "bad", "none"], 2, p=[0.35, 0.2, 0.45]).tolist()
        stars, again = int(random.integers(1, 6)), bool(random.random() < 0.3)
        clauses = [
            f"the {aspect} was {random.choice(_OPINIONS[opinion])}"
            for aspect, opinion in (("food", food), ("service", service))
            if opinion != "none"
        ]
        clauses += [f"{['one', 'two', 'three', 'four', 'five'][stars - 1]} stars"]
        clauses += ["see you soon"] * again
        clauses = [clause for clause in clauses if random.random() > noise]
        clauses += [" ".join(f"w{word}" for word in random.integers(300, size=6))]
        made.append((" , ".join(random.permutation(clauses)), food, service, stars, again))
    return pd.DataFrame(made, columns=["text", *LABELS])
