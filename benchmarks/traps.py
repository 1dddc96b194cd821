"""Files that flatter a score: the headline against the score on rows that are truly new."""

import sys
import time
from contextlib import chdir

import numpy as np
import pandas as pd
from measure import empty_folder, run, show

import pilah
from pilah.datasets.loading import load
from pilah.options import Data

TRIALS = 6
ORIGINALS = {
    "smote-before-saving": "fair-adults",
    **dict.fromkeys(("cut-retweets", "retweets-with-likes", "added-emoji"), "fair-texts"),
    **dict.fromkeys(("augmented", "second-annotator", "scrape-day", "class-weight"), "fair-texts"),
}
"""The honest file from which each was made, where DATA/traps.py writes that too."""


def traps(data, seeds=(1, 2, 3)):
    for seed in seeds:
        with empty_folder() as folder, chdir(folder):
            run(folder, sys.executable, data / "traps.py", ".", "--seed", seed)
            names = [path.name.removesuffix(".new.csv") for path in folder.glob("*.new.csv")]
            scores = {}
            for name in sorted(names, key=lambda name: (not name.startswith("fair"), name)):
                found = pilah.search(f"{name}.csv", label="label", trials=TRIALS, name=name)
                scores[name] = pilah.evaluate(f"{name}@challenger", f"{name}.new.csv").score
                show(
                    trap=name,
                    seed=seed,
                    **{key: round(value, 3) for key, value in vars(found.holdout).items()},
                    new=round(scores[name], 3),
                    original=round(scores[ORIGINALS[name]], 3) if name in ORIGINALS else None,
                    doubts=[finding.kind for finding in found.study.findings if finding.doubt],
                )
            for name in ("smote-before-saving", "augmented"):
                pilah.promote(original := ORIGINALS[name], force=True)
                pilah.register(name, model=original)
                show(trap=name, seed=seed, over_the_original=pilah.promote(original).decision)


def audit(data):
    """The seconds that reading and auditing 120,000 texts take, with few copies and with many."""
    random = np.random.default_rng(0)
    for task, column in (("smsa", "text"), ("clothing", "Review Text")):
        texts = pd.read_csv(data / "tasks" / task / "train.csv")[column].dropna().str.split()
        words = np.concatenate(texts.tolist())
        lengths = random.choice(texts.str.len(), 120_000)
        kinds = {
            "distinct": [" ".join(words[random.integers(len(words), size=n)]) for n in lengths],
            "copies": [
                " ".join(word for word in own if random.random() > 0.1)
                for own in texts.sample(120_000, replace=True, random_state=0)
            ],
        }
        for kind, made in kinds.items():
            with empty_folder() as folder:
                labels = random.choice(list("abc"), len(made))
                pd.DataFrame({"text": made, "label": labels}).to_csv(folder / "x.csv", index=False)
                started = time.perf_counter()
                found = load(folder / "x.csv", Data(label=("label",)))
                seconds = round(time.perf_counter() - started, 1)
            show(words=task, texts=kind, seconds=seconds, origins=len(np.unique(found.origins)))
