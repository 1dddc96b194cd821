"""Made-up rows, and the ways in which people copy and repeat them."""

import numpy as np
import pandas as pd

CLASSES = ("marah", "sedih", "senang")
_SYLLABLES = [consonant + vowel for consonant in "bdgklmnprst" for vowel in "aiueo"]
_WORDS = [a + b + "n" for a in _SYLLABLES for b in _SYLLABLES]


def posts(rows=200, seed=0):
    """Texts of 12 to 29 words with Zipf's frequencies. Their labels are random."""
    random = np.random.default_rng(seed)
    shares = 1 / np.arange(2, len(_WORDS) + 2)
    words = iter(random.choice(_WORDS, 30 * rows, p=shares / shares.sum()))
    texts = [" ".join(next(words) for _ in range(n)) for n in random.integers(12, 30, rows)]
    return pd.DataFrame({"text": texts, "label": random.choice(CLASSES, rows)})


def reworded(texts, seed=0):
    """With a tenth of the words gone and the rest in another order."""
    random = np.random.default_rng(seed)
    words = (random.permutation(text.split()) for text in texts)
    return [" ".join(own[len(own) // 10 :]) for own in words]


def visits(people=120, months=4, seed=0):
    """Monthly weighings. A child's label is mostly its own, and little follows from the columns."""
    random = np.random.default_rng(seed)
    child = pd.DataFrame(
        {
            "NIK": [f"8888{n:012d}" for n in random.choice(10**12, people)],
            "sex": random.choice(["L", "P"], people),
            "birth weight": random.normal(3.1, 0.4, people).round(2),
            "mother's height": random.normal(153, 6, people).round(1),
            "age": random.integers(6, 50, people),
            "label": random.choice(["normal", "short"], people),
        }
    )
    rows = pd.concat([child.assign(age=child["age"] + n) for n in range(months)], ignore_index=True)
    return rows.assign(weight=(7 + 0.19 * rows["age"] + random.normal(0, 0.5, len(rows))).round(1))


def clinic(rows=600, seed=0):
    """Four whole-number measurements, of which one tells a little about a rare illness."""
    random = np.random.default_rng(seed)
    spreads = {"age": (55, 13), "sugar": (110, 30), "pressure": (130, 18), "fat": (200, 35)}
    table = pd.DataFrame({k: random.normal(*spread, rows).round() for k, spread in spreads.items()})
    ill = random.random(rows) < 1 / (1 + np.exp(2.2 - (table["age"] - 55) / 15))
    return table.assign(label=np.where(ill, "ill", "well"))
