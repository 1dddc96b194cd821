"""Macro-F1 on each task's test.csv: pilah in 30 s, and its rivals."""

import json
import os
import subprocess
import venv
from pathlib import Path

import yaml
from measure import empty_folder, pilah, run, show

HERE = Path(__file__).resolve().parent
TASKS = ("smsa", "emot", "trec", "clothing", "students", "toddlers")
OLD_NUMPY = ("flaml[automl]", "fasttext-wheel", "numpy<2")
REQUIREMENTS = {
    "untuned": ("pandas", "scikit-learn"),
    "flaml": OLD_NUMPY,
    "fasttext": OLD_NUMPY,
    "autogluon": ("autogluon.tabular[lightgbm,catboost,xgboost]",),
}


def described(task):
    return json.loads((task / "task.json").read_text(encoding="utf-8"))


def score(task, time, seed=0):
    flags = ("--time", time, "--seed", seed, "--model", "m")
    with empty_folder() as folder:
        search = pilah(
            folder, "search", task / "train.csv", "--label", described(task)["label"], *flags
        )
        tested = pilah(folder, "evaluate", "m@challenger", task / "test.csv").json
    found = search.json
    show(
        tool=f"pilah {time}",
        task=task.name,
        seed=seed,
        f1_macro=round(tested["score"], 4),
        validation=round(found["best"]["score"], 4),
        holdout=round(found["holdout"]["score"], 4),
        seconds=search.seconds,
        peak_gb=search.peak_gb,
        trials=found["trials"],
        winner=found["best"]["name"],
    )


def quality(data):
    for seed in range(3):
        for task in TASKS:
            score(data / "tasks" / task, "30s", seed)


def rivals(data):
    for rival, requirements in REQUIREMENTS.items():
        home = HERE / "scratch" / rival
        python = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        venv.create(home, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        for task in (data / "tasks" / name for name in TASKS):
            if rival != "fasttext" or described(task)["text"]:
                with empty_folder() as folder:
                    show(**run(folder, python, HERE / "rivals.py", rival, task).json)


def heads(data):
    """Validation scores of every kind of head over auto's portfolio. No test file is read."""
    space = yaml.safe_load((HERE.parent / "pilah/spaces/builtin/auto.yaml").read_text("utf-8"))
    kinds = [
        {"head": head, "thresholds": "prior"} for head in ("genetic", "stack", "pool", "blend")
    ]
    space |= {"pipelines": [], "ensembles": [{"head": "pool"}, *kinds]}
    files = {
        data / "tasks" / t / "train.csv": described(data / "tasks" / t)["label"] for t in TASKS
    }
    files |= {data / "samples/emot_900.csv": "label", data / "samples/hypothyroid.csv": "Class"}
    for file, label in (files | {"example": "label"}).items():
        with empty_folder() as folder:
            (folder / "heads.yaml").write_text(yaml.safe_dump(space, sort_keys=False), "utf-8")
            flags = ("--space", "heads.yaml", "--sampler", "grid", "--name", "s", "--no-register")
            pilah(folder, "search", file, "--label", label, *flags)
            trials = pilah(folder, "trials", "s").json
        scores = {"single": next(t["score"] for t in trials if not t["members"])}
        for trial in sorted((t for t in trials if t["members"]), key=lambda t: t["number"]):
            head = trial["params"]["head"]
            scores[f"{head} {trial['params'][f'{head}.thresholds']}"] = trial["score"]
        show(data="/".join(Path(file).parts[-2:]), **{k: round(v, 4) for k, v in scores.items()})
