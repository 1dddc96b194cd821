"""A search of 100,000 long texts at a short and a long --time, judged on 20,000 others."""

import numpy as np
import pandas as pd
from measure import empty_folder, pilah, show

WORDS = 150
OWN_SHARE = 0.4


def digests(reviews, rows, seed):
    """Texts of 150 words, made of stretches of real reviews. 40% are drawn from the text's class.

    So many different stretches meet in a text that no two texts are near-copies.
    """
    random = np.random.default_rng(seed)
    words, labels = reviews["text"].str.split().tolist(), reviews["label"].to_numpy()
    of_class = {name: np.flatnonzero(labels == name) for name in np.unique(labels)}
    drawn, texts = random.choice(labels, rows), []
    for label in drawn:
        text, own = [], of_class[label]
        for share, pick, place in random.random((WORDS, 3)):
            source = words[
                own[int(pick * len(own))] if share < OWN_SHARE else int(pick * len(words))
            ]
            start = int(place * max(len(source) - 7, 1))
            text += source[start : start + 8]
            if len(text) >= WORDS:
                break
        texts.append(" ".join(text))
    return pd.DataFrame({"text": texts, "label": drawn})


def write_files(data, folder):
    """Both files draw on the same reviews, so that validation measures what the new rows do."""
    reviews = pd.read_csv(data / "tasks/smsa/train.csv").drop_duplicates("text")
    digests(reviews, 100_000, 0).to_csv(folder / "long.csv", index=False)
    digests(reviews, 20_000, 1).to_csv(folder / "new.csv", index=False)


def long_texts(data, times=("30s", "2m")):
    with empty_folder() as files:
        write_files(data, files)
        for time in times:
            with empty_folder() as folder:
                flags = ("--label", "label", "--model", "m", "--time", time)
                search = pilah(folder, "search", files / "long.csv", *flags)
                judged = pilah(folder, "evaluate", "m@challenger", files / "new.csv").json
            show(
                time=time,
                seconds=search.seconds,
                peak_gb=search.peak_gb,
                trials=search.json["trials"],
                winner=search.json["best"]["name"],
                validation=search.json["best"]["score"],
                holdout=search.json["holdout"]["score"],
                new_rows=judged["metrics"]["f1_macro"],
            )
