"""Files that flatter a score: the headline against the score on rows that are truly new."""

import sys
from contextlib import chdir

from measure import empty_folder, run, show

import pilah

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
