"""How much concept dictionaries built from all rows flatter ten-fold accuracy (BTK with C4.5).

Usage: python benchmarks/concept_leak.py DATA, where DATA holds tasks/trec and tasks/emot.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from pilah.models.classifiers.c45 import C45Classifier
from pilah.models.features.concepts import BagOfConcepts
from pilah.text.language import language_of
from pilah.text.preparation import Preparation, prepare


def load(folder):
    task = json.loads((folder / "task.json").read_text(encoding="utf-8"))
    frame = pd.read_csv(folder / "train.csv", keep_default_na=False)
    raw = frame[task["text"][0]].tolist()
    preparation = Preparation(
        language_of(raw), punctuation="drop", stem=True, stem_first=True, stop_words="drop"
    )
    return np.array(prepare(raw, preparation), dtype=object), pd.factorize(frame[task["label"]])[0]


def fold_accuracies(texts, classes):
    """For each fold, the accuracy under each of three ways to build the dictionaries."""
    leaked = BagOfConcepts("BTK").fit(texts, classes).transform(texts)
    folds = StratifiedGroupKFold(10, shuffle=True, random_state=0)
    for train, test in folds.split(texts, classes, pd.factorize(texts)[0]):
        concepts = BagOfConcepts("BTK")
        left_out = concepts.fit_transform(texts[train], classes[train])
        new = concepts.transform(texts[test])
        ways = {
            "all rows": (leaked[train], leaked[test]),
            "training rows, own terms counted": (concepts.transform(texts[train]), new),
            "training rows, own terms left out": (left_out, new),
        }
        yield {
            way: C45Classifier().fit(fitted, classes[train]).score(scored, classes[test])
            for way, (fitted, scored) in ways.items()
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    for name in ("trec", "emot"):
        for way, scores in pd.DataFrame(fold_accuracies(*load(data / "tasks" / name))).items():
            print(f"{name}  {way:34}  {scores.mean():.3f} ± {scores.std():.3f}")
