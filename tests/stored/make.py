"""Make a small store of text, table and multi-label ensembles, which every later version must open.

Run it once for each new format version, as `python -m tests.stored.make`, and keep the earlier
stores. For the first two formats it uses only what the first release had.
"""

import json
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

import pilah
from pilah.records import FORMAT_VERSION

DEFAULTS = "defaults: {sampler: grid, folds: 2}\n"
SPACES = {
    "text": """
text: {stem: true, slang: true}
weighting: {tfidf: {min_df: 3}}
pipelines:
  - classifier: {nb-svm: {}, complement-bayes: {}, lightgbm: {n_estimators: 3}}
  - {features: {chars: {ngrams: 3-3}}, selector: {chi2: {k: 40}}, classifier: {svm: {}}}
  - {features: {concepts: {}}, classifier: {multinomial-bayes: {}}}
ensembles: [{head: stack, thresholds: prior}]
""",
    "table": """
pipelines:
  - classifier: {forest: {n_estimators: 3}, c45: {}, gaussian-bayes: {}, neighbours: {}}
  - {encoding: target, scaler: quantile, classifier: {mlp: {width: 4, epochs: 40}}}
  - {selector: cfs, resampler: smote, classifier: {softmax: {}}}
ensembles: [{head: stack}]
""",
    "labels": """
classifier: {extra-trees: {n_estimators: 3}, logistic: {}, lightgbm: {n_estimators: 3}}
ensembles: [{head: blend}]
""",
    "aspects": """
features: {words: {ngrams: 1-1}}
classifier: {aspects: {}, logistic: {}}
ensembles: [{head: pool}]
""",
    "encoder": """
pipelines:
  - classifier: {complement-bayes: {}}
  - classifier: {fine-tune: {model: tiny, epochs: 6, learning_rate: 0.003}}
  - {features: {embeddings: {model: tiny}}, classifier: {softmax: {}}}
ensembles: [{head: stack}]
""",
}
SEARCHES = {
    "text": {"data": "example", "name": "text"},
    "table": {"data": "table.csv", "label": "status"},
    "labels": {"data": "labels.csv", "label": ["short", "light"], "name": "labels"},
    "aspects": {"data": "aspects.csv", "label": ["label", "other"], "name": "aspects"},
    "encoder": {"data": "cued.csv", "label": ["label", "mood"], "name": "encoder"},
}
"""By model. The table's study is left to be named automatically."""
TEXTS = ["anak demam tinggi sudah 3 hari", "menu mpasi biar bb naik", "antrean bpjs lama bgt"]


def write_data():
    random, rows = np.random.default_rng(0), 200
    height, weight = random.normal(85, 8, rows).round(1), random.normal(11, 2, rows).round(1)
    village = random.choice(["Sukamaju", "Cibodas", "Mekarsari"], rows)
    short, light = (85 - height) / 8 + (village == "Cibodas"), (11 - weight) / 2
    short, light = (risk + random.normal(0, 0.8, rows) for risk in (short, light))
    weight[random.random(rows) < 0.1] = np.nan
    table = pd.DataFrame({"height": height, "weight": weight, "village": village})
    status = np.select([short + light > 1.5, short + light > 0], ["stunted", "at risk"], "normal")
    table.assign(status=status)[:180].to_csv("table.csv", index=False)
    labels = table.assign(short=1 * (short > 0.5), light=1 * (light > 0.3))
    labels[:180].to_csv("labels.csv", index=False)
    return {"text": pd.DataFrame({"text": TEXTS}), "table": table[180:], "labels": table[180:]}


def write_newer_data():
    """For what format 3 added: labels with classes of their own, and pretrained encoders."""
    from tests.encoders import cued, tiny_bert

    tiny_bert(Path("tiny"))
    rows = cued(130)
    rows[:120].to_csv("cued.csv", index=False)
    other = rows["label"].where(rows["mood"] == rows["mood"][0], rows["label"][0])
    rows.drop(columns="mood").assign(other=other)[:120].to_csv("aspects.csv", index=False)
    return dict.fromkeys(("aspects", "encoder"), rows[120:][["text"]])


def searched(model, rows):
    """Search, make a single trial the champion and then the ensemble, and note what they give."""
    Path(f"{model}.yaml").write_text(DEFAULTS + SPACES[model], encoding="utf-8")
    options = SEARCHES[model] | {"space": f"{model}.yaml", "model": model, "jobs": 1}
    outcome = pilah.search(**options)
    study = outcome.study.name
    ensemble = max((t for t in outcome.trials if t.members), key=lambda t: len(t.members)).number
    versions = [pilah.register(study, number).version for number in (0, ensemble)]
    for version in versions:
        pilah.promote(f"{model}/{version}", force=True)
    answers = pilah.load_model(model).answers(rows).drop(columns="review_reason", errors="ignore")
    return {
        "options": options,
        "study": study,
        "scores": {trial.number: trial.score for trial in outcome.trials},
        "ensemble": ensemble,
        "champions": versions,
        "rows": rows.to_dict("list"),
        "answers": answers.to_dict("list"),
    }


if __name__ == "__main__":
    target = Path(__file__).resolve().parent / f"format-{FORMAT_VERSION}"
    with tempfile.TemporaryDirectory(prefix="pilah") as folder, chdir(folder):
        data = write_data() | (write_newer_data() if FORMAT_VERSION >= 3 else {})
        expected = {model: searched(model, rows) for model, rows in data.items()}
        Path("expected.json").write_text(json.dumps(expected), encoding="utf-8")
        # Every version holds a copy of pilah's code, and only a solid archive stores those once.
        shutil.make_archive(str(target), "xztar")
