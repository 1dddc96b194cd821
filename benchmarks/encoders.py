"""Macro-F1 on test.csv with a fine-tuned encoder, against `auto` on the same rows."""

import os

import pandas as pd
from measure import empty_folder, pilah, show

XLM_R = "FacebookAI/xlm-roberta-base"
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ASPECTS = ("fuel", "machine", "others", "part", "price", "service")
LABELS = {"aspects": ASPECTS, "trec": ("coarse",)}
RUNS = (
    ("aspects", None, "1m"),
    ("smsa 600", None, "1m"),
    ("smsa 600", XLM_R, "4m"),
    ("smsa", MINILM, "10m"),
    ("emot", MINILM, "4m"),
    ("trec", MINILM, "10m"),
    ("smsa", XLM_R, "14m"),
    ("emot", XLM_R, "12m"),
    ("aspects", XLM_R, "8m"),
)


def encoders(data, runs=RUNS):
    """The encoders must have been downloaded, so that no run's time includes that."""
    os.environ["HF_HUB_OFFLINE"] = "1"
    for task, encoder, time in runs:
        name, _, rows = task.partition(" ")
        files = data / name if name == "aspects" else data / "tasks" / name
        flags = [word for label in LABELS.get(name, ["label"]) for word in ("--label", label)]
        flags += ["--space", "semantic", "--encoder", encoder] if encoder else []
        with empty_folder() as folder:
            train = files / "train.csv"
            if rows:
                sample = pd.read_csv(train).sample(int(rows), random_state=0)
                sample.to_csv(train := folder / "train.csv", index=False)
            search = pilah(
                folder, "search", train, *flags, "--time", time, "--name", "s", "--model", "m"
            )
            tested = pilah(folder, "evaluate", "m@challenger", files / "test.csv")
            trials = pilah(folder, "trials", "s").json
        found = search.json
        show(
            task=task,
            encoder=encoder,
            time=time,
            seconds=search.seconds,
            peak_gb=search.peak_gb,
            f1_macro=round(tested.json["score"], 4),
            evaluate_seconds=tested.seconds,
            holdout=round(found["holdout"]["score"], 4),
            winner=found["best"]["name"],
            encoders={t["name"]: t["score"] for t in trials if "fine-tuned" in t["name"]},
        )
