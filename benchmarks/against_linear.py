"""Time a model beside TF-IDF and a linear SVM. Arguments: the model, and a task's folder."""

import sys
import time
import warnings
from pathlib import Path

import pandas as pd
from measure import show
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import pilah


def milliseconds(functions, rows, repeats):
    """Each function's least processor time. They take turns, so that all meet the same machine."""
    spans = {name: [] for name in functions}
    for _ in range(repeats):
        for name, function in functions.items():
            function(rows.head(1))
            started = time.process_time()
            function(rows)
            spans[name].append(time.process_time() - started)
    return {name: round(1000 * min(own), 2) for name, own in spans.items()}


name, task = sys.argv[1], Path(sys.argv[2])
train, test = (pd.read_csv(task / f"{part}.csv") for part in ("train", "test"))
stock = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC())
stock.fit(train["text"], train["label"])
model = pilah.load_model(name)
functions = {
    "stock": lambda rows: stock.predict(rows["text"]),
    "model.predict": model.predict,
    "pilah.predict": lambda rows: pilah.predict(name, rows, answer_all=True)["prediction"],
}
warnings.simplefilter("ignore")
sizes = {"one row": (test.head(1), 50), "test.csv": (test, 10), "batch": (train.head(3_900), 5)}
times = {size: milliseconds(functions, *rows) for size, rows in sizes.items()}
show(
    members=len(model.members),
    f1_macro={
        tool: round(f1_score(test["label"], function(test), average="macro"), 4)
        for tool, function in functions.items()
    },
    ms=times,
    times_stock={
        size: {tool: round(span / own["stock"], 1) for tool, span in own.items() if tool != "stock"}
        for size, own in times.items()
    },
)
