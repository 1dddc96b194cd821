"""Plot score against time. Arguments: the JSON lines of `quality` and `encoders`, and the image."""

import sys

import matplotlib.pyplot as plt
import pandas as pd

PUBLISHED = {"smsa": 0.877, "emot": 0.763, "aspects": 0.932}
"""Macro-F1 of a fine-tuned IndoBERT base, from IndoNLU."""

runs = pd.read_json(sys.argv[1], lines=True)
runs["tool"] = runs["encoder"].fillna("auto").str.extract("(auto|MiniLM|xlm-roberta-base)")[0]
tasks = [task for task in ("smsa", "emot", "aspects", "trec") if task in set(runs["task"])]
figure, row = plt.subplots(1, len(tasks), figsize=(2.7 * len(tasks), 3), layout="constrained")
looks = {"auto": "C0o", "MiniLM": "C1s", "xlm-roberta-base": "C2D"}
for task, axes in zip(tasks, row, strict=True):
    for tool, look in looks.items():
        own = runs[(runs["task"] == task) & (runs["tool"] == tool)]
        axes.plot(own["seconds"] / 60, own["f1_macro"], look, label=tool, alpha=0.8)
    if task in PUBLISHED:
        axes.axhline(PUBLISHED[task], color="grey", ls="--", label="IndoBERT base, as published")
    axes.set(title=task, xscale="log", xlabel="Minutes on two cores", xlim=(0.07, 25))
    axes.set_xticks([0.1, 1, 10], ["0.1", "1", "10"])
    axes.margins(y=0.15)
    axes.spines[["top", "right"]].set_visible(False)
row[0].set_ylabel("Macro-F1 on test.csv")
figure.legend(
    *row[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
)
figure.savefig(sys.argv[2], dpi=110)
