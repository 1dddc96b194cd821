"""How many changed labels head `review`'s list, against a stock logistic regression's."""

from contextlib import chdir

import numpy as np
import pandas as pd
from measure import empty_folder, pilah, show
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from pilah.search.storage.studies import Storage
from pilah.search.study import Study

HEADS = (50, 100, 200, 300)


def mislabelled(data, seeds=range(3)):
    """The stock model learns from every row. With the holdout, it has a quarter more to find."""
    for seed in seeds:
        rows, random = pd.read_csv(data / "tasks/emot/train.csv"), np.random.default_rng(seed)
        codes, classes = pd.factorize(rows["label"], sort=True)
        changed = random.permutation(len(rows)) < len(rows) // 10
        codes = (codes + changed * random.integers(1, len(classes), len(rows))) % len(classes)
        with empty_folder() as folder:
            rows.assign(label=classes[codes]).to_csv(folder / "noisy.csv", index=False)
            pilah(folder, "search", "noisy.csv", "--label", "label", "--time", "30s", "--name", "s")
            review = pilah(folder, "review", "s")
            with chdir(folder):
                study = Study.open("s", Storage(None))
        searched = study.dataset.row_numbers[study.splits.holdout.train] - 2
        stock = make_pipeline(TfidfVectorizer(), LogisticRegression())
        proba = cross_val_predict(stock, rows["text"], codes, cv=5, method="predict_proba")
        by_stock = np.argsort(proba[np.arange(len(rows)), codes])
        orders = {
            "pilah": [row["row"] - 2 for row in review.json["rows"]],
            "stock": by_stock[np.isin(by_stock, searched)],
            "stock with the holdout": by_stock,
        }
        found = {
            who: [int(changed[order[:n]].sum()) for n in HEADS] for who, order in orders.items()
        }
        show(seed=seed, heads=HEADS, **found, listed=len(orders["pilah"]), seconds=review.seconds)
