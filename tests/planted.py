"""Generated rows whose causes are known, among columns and words of pure noise."""

import numpy as np
import pandas as pd

CAUSES = {"dose", "ward", "smoker", "drinker"}
GOOD, BAD = ["bagus", "enak", "ramah"], ["jelek", "kotor", "lambat"]
FILLERS = [f"{a}{b}ta" for a in ("ka", "mi", "su", "re", "lo", "di") for b in "bcdfghklmp"]


def patients(rows=800, seed=0):
    """Ill by a high dose, by the ward ICU, and by smoking and drinking but not by either alone."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(50, 10, (rows, 6)).round(1)).add_prefix("noise ")
    frame["noise kind"] = random.choice(["a", "b", "c", "d"], rows)
    frame["noise flag"] = np.where(random.random(rows) < 0.03, "yes", "no")
    frame["dose"] = random.normal(50, 10, rows).round(1)
    frame["ward"] = random.choice(["East", "West", "North", "ICU"], rows)
    frame[["smoker", "drinker"]] = random.choice(["yes", "no"], (rows, 2))
    both = (frame.smoker == "yes") & (frame.drinker == "yes")
    odds = (frame.dose - 50) / 5 + 5 * (frame.ward == "ICU") + 5 * both - 2.5
    return frame.assign(label=np.where(random.logistic(size=rows) < odds, "ill", "well"))


def reviews(rows=800, seed=0):
    """Each text has one to three cues that agree, a quarter of them negated opposites.

    One label in twenty is wrong. `cues` lists them, and is not for the model.
    """
    random = np.random.default_rng(seed)
    records = []
    for glad in random.random(rows) < 0.5:
        own, opposite = (GOOD, BAD) if glad else (BAD, GOOD)
        cues = [
            f"tidak {opposite[i]}" if random.random() < 0.25 else own[i]
            for i in random.permutation(3)[: random.integers(1, 4)]
        ]
        text = " ".join(
            random.permutation([*cues, *random.choice(FILLERS, random.integers(5, 15))])
        )
        records.append((text, set(cues), "glad" if glad ^ (random.random() < 0.05) else "cross"))
    return pd.DataFrame(records, columns=["text", "cues", "label"])


def orders(rows=800, seed=0):
    """A text and a table together: cross if the text is, or if the delay is long."""
    random = np.random.default_rng(seed + 1000)
    frame = reviews(rows, seed)
    frame[["delay", "noise 0", "noise 1"]] = random.uniform(0, 10, (rows, 3)).round(1)
    frame["noise kind"] = random.choice(["a", "b", "c"], rows)
    return frame.assign(label=frame.label.mask(frame.delay > 7, "cross"))
