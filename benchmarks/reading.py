"""What reading and auditing a large file takes, as a whole `pilah inspect`."""

import numpy as np
import pandas as pd
from measure import empty_folder, pilah, show

ROWS = 120_000


def texts(data, random):
    """Texts of a task's words, all distinct; and its own texts, copied with a tenth left out."""
    for task, column in (("smsa", "text"), ("clothing", "Review Text")):
        real = pd.read_csv(data / "tasks" / task / "train.csv")[column].dropna().str.split()
        words = np.concatenate(real.tolist())
        lengths = random.choice(real.str.len(), ROWS)
        kinds = {
            "distinct": [" ".join(words[random.integers(len(words), size=n)]) for n in lengths],
            "copies": [
                " ".join(word for word in own if random.random() > 0.1)
                for own in real.sample(ROWS, replace=True, random_state=0)
            ],
        }
        for kind, made in kinds.items():
            labels = random.choice(list("abc"), ROWS)
            yield f"{task}-{kind}.csv", pd.DataFrame({"text": made, "label": labels})


def tables(data, random):
    table = pd.read_csv(data / "tasks/toddlers/train.csv").rename(columns={"Status Gizi": "label"})
    table = table.sample(10 * ROWS, replace=True, random_state=0)
    table.iloc[:, 2] += random.normal(0, 0.05, len(table))
    yield "120,000 rows.csv", table[:ROWS]
    yield "1,200,000 rows.csv", table
    yield "1,200,000 rows.parquet", table
    wide = pd.DataFrame(random.normal(size=(300, 2000)).round(3)).add_prefix("gene")
    yield "2,000 columns.csv", wide.assign(label=random.choice(list("ab"), 300))


def audit(data):
    random = np.random.default_rng(0)
    for files in (texts, tables):
        for name, frame in files(data, random):
            with empty_folder() as folder:
                save = frame.to_parquet if name.endswith("parquet") else frame.to_csv
                save(folder / name, index=False)
                read = pilah(folder, "inspect", name, "--label", "label")
            show(file=name, seconds=read.seconds, peak_gb=read.peak_gb)
