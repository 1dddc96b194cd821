"""Whole commands, timed: against the stock libraries, one by one, and at ten times the size."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from statistics import median
from unittest import mock

import numpy as np
import pandas as pd
import psutil
from measure import empty_folder, pilah, run, show

from pilah.spaces.makers import COMPILED

HERE = Path(__file__).resolve().parent


def stock(data, tools=("pilah", "stock")):
    os.environ["PILAH_DATA"] = str(data / "originals")
    studies = {
        "term-weighting": (data / "samples/emot_900.csv", "label"),
        "lexicon-stacking": (data / "samples/vaccine_tweets.csv", "label"),
        "resampled-boosting": (data / "originals/toddlers/data_tinggi_balita.csv", "Status Gizi"),
    }
    if "pilah" in tools:
        _compile()
    for space, (file, label) in studies.items():
        with empty_folder() as folder:
            labelling = 0.0
            if space == "lexicon-stacking":
                flags = ("--text", "text", "--lexicon", "inset", "--output", "labelled.csv")
                labelling, file = pilah(folder, "label", file, *flags).seconds, "labelled.csv"
            if "pilah" in tools:
                flags = ("--label", label, "--space", space, "--split", "random")
                ours = pilah(folder, "search", file, *flags)
                seconds, best = round(ours.seconds + labelling, 2), ours.json["best"]["score"]
                show(
                    tool="pilah",
                    study=space,
                    seconds=seconds,
                    accuracy=best,
                    trials=ours.json["trials"],
                    peak_gb=ours.peak_gb,
                )
            if "stock" in tools:
                theirs = run(
                    folder, sys.executable, HERE / "stock.py", space, file, "--label", label
                )
                show(tool="stock", study=space, seconds=theirs.seconds, **theirs.json)


def _compile():
    """Fill Numba's cache, so that the timings after this are those of every run but the first."""
    with empty_folder() as folder:
        run(folder, sys.executable, "-c", f"import {', '.join(set(COMPILED.values()))}")


def first_run(data):
    """What compiling costs once: each module alone, and a whole study."""
    study = ("search", data / "samples/emot_900.csv", "--label", "label")
    modules = [*sorted(set(COMPILED.values())), "pilah.models.classifiers.descent"]
    commands = {module: ("-c", f"import {module}") for module in modules}
    commands["term-weighting"] = ("-m", "pilah", *study, "--space", "term-weighting")
    for name, words in commands.items():
        with (
            empty_folder() as first,
            empty_folder() as second,
            mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(first / "numba")),
        ):
            cold, warm = (run(f, sys.executable, *words).seconds for f in (first, second))
        show(what=name, cold=cold, warm=warm)


def recombined(frame, rows):
    """New texts, each the first half of a real one and the second of another of its class."""
    random = np.random.default_rng(0)
    drawn = frame.sample(rows, replace=True, random_state=0).reset_index(drop=True)
    others = drawn.groupby("label")["text"].transform(
        lambda texts: random.permutation(texts.to_numpy())
    )
    pairs = zip(drawn["text"].str.split(), others.str.split(), strict=True)
    return drawn.assign(text=[" ".join(a[: len(a) // 2] + b[len(b) // 2 :]) for a, b in pairs])


def scale(data):
    texts = pd.read_csv(data / "tasks/smsa/train.csv")
    table = pd.read_csv(data / "tasks/toddlers/train.csv").rename(columns={"Status Gizi": "label"})
    table = table.sample(1_200_000, replace=True, random_state=0)
    table.iloc[:, 2] += np.random.default_rng(0).normal(0, 0.05, len(table))
    many = texts.assign(label=texts["text"].str.split().str[0])
    many = many[many["label"].isin(many["label"].value_counts().index[:200])]
    sizes = {
        "smsa": texts,
        "120,000 texts": recombined(texts, 120_000),
        "1,200,000 rows": table,
        "200 classes": many,
    }
    for name, frame in sizes.items():
        with empty_folder() as folder:
            frame.to_csv(folder / "large.csv", index=False)
            read = pilah(folder, "inspect", "large.csv", "--label", "label")
            search = pilah(folder, "search", "large.csv", "--label", "label")
            found = search.json
            show(
                data=name,
                inspect=read.seconds,
                search=search.seconds,
                peak_gb=search.peak_gb,
                trials=found["trials"],
                winner=found["best"]["name"],
                holdout=found["holdout"]["score"],
            )


def commands(data):
    for task, label in (("emot", "label"), ("toddlers", "Status Gizi")):
        train, test = (data / "tasks" / task / f"{part}.csv" for part in ("train", "test"))
        frame = pd.read_csv(test)
        with empty_folder() as folder:
            frame.head(1).to_csv(folder / "one.csv", index=False)
            frame.head(400).to_csv(folder / "some.csv", index=False)
            many = (
                recombined(frame, 100_000)
                if "text" in frame
                else frame.sample(100_000, replace=True)
            )
            many.to_csv(folder / "many.csv", index=False)
            first = _first_result(folder, train, label)
            times = {
                "first result": first,
                "--help": run(folder, sys.executable, "-m", "pilah", "--help").seconds,
            }
            files = (path for path in folder.glob("mlruns/**/*") if path.is_file())
            times["mlruns MB"] = round(sum(path.stat().st_size for path in files) / 1e6, 1)
            for name, words in {
                "studies": ("studies",),
                "inspect": ("inspect", train, "--label", label),
                "trials": ("trials", "s"),
                "compare": ("compare", "s"),
                "report": ("report", "s"),
                "promote": ("promote", "m"),
                "explain": ("explain", "m"),
                "explain 400": ("explain", "m", "some.csv", "--output", "why.csv"),
                "review": ("review", "s"),
                "compare --on-holdout": ("compare", "s", "--on-holdout"),
                "evaluate": ("evaluate", "m", test),
                "predict 1": ("predict", "m", "one.csv", "--output", "out.csv"),
                "predict 100,000": ("predict", "m", "many.csv", "--output", "all.csv"),
                "register": ("register", "s", "--trial", 1),
                "models": ("models",),
                "export": ("export", "m", "exported"),
            }.items():
                times[name] = pilah(folder, *words).seconds
            times["served ms"] = _served(folder, frame.drop(columns=label).head(50))
            times |= run(folder, sys.executable, HERE / "in_python.py", "s", "m", "many.csv").json
            times["delete"] = pilah(folder, "delete", "s").seconds
            show(task=task, **times)


def winners(data):
    """The default winner's size, and its time to predict beside a stock linear model."""
    for task in (data / "tasks/emot", data / "tasks/smsa"):
        with empty_folder() as folder:
            flags = ("--label", "label", "--time", "30s", "--model", "m")
            found = pilah(folder, "search", task / "train.csv", *flags).json
            times = run(folder, sys.executable, HERE / "against_linear.py", "m@challenger", task)
            show(task=task.name, **_winner(folder, found), **times.json)


def many_classes(words, classes=900, rows=9_000):
    """Short texts, each with one or two of its class's six words among common ones."""
    random = np.random.default_rng(0)
    chances = (words**0.8 / (words**0.8).sum()).to_numpy()
    own = random.choice(words.index[200:], (classes, 6))
    texts = []
    for row, common in enumerate(random.choice(words.index, (rows, 6), p=chances)):
        telling = random.choice(own[row % classes], random.integers(1, 3), replace=False)
        texts.append(" ".join(random.permutation([*telling, *common[: random.integers(4, 7)]])))
    return pd.DataFrame({"text": texts, "label": [f"k{row % classes}" for row in range(rows)]})


def many_columns(columns, rows=300):
    """Normal noise, of which the first five columns decide the class."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, columns)).round(3)).add_prefix("g")
    return table.assign(label=table.iloc[:, :5].sum(axis=1) + random.normal(size=rows) > 0)


def shapes(data):
    words = pd.read_csv(data / "tasks/smsa/train.csv")["text"].str.split().explode().value_counts()
    frames = {
        "900 classes": many_classes(words[words.index.str.isalpha()]),
        "2,000 columns": many_columns(2_000),
        "5,000 columns": many_columns(5_000),
    }
    for name, frame in frames.items():
        with empty_folder() as folder:
            frame.to_csv(folder / "rows.csv", index=False)
            read = pilah(folder, "inspect", "rows.csv", "--label", "label")
            search = pilah(folder, "search", "rows.csv", "--label", "label", "--model", "m")
            predict = pilah(folder, "predict", "m@challenger", "rows.csv", "--output", "out.csv")
            show(
                data=name,
                inspect=read.seconds,
                search=search.seconds,
                search_gb=search.peak_gb,
                predict=predict.seconds,
                predict_gb=predict.peak_gb,
                **_winner(folder, search.json),
            )


def _winner(folder, found):
    (saved,) = folder.glob("mlruns/mlartifacts/**/model.zip")
    return {
        "winner": found["best"]["name"],
        "holdout": found["holdout"]["score"],
        "megabytes": round(saved.stat().st_size / 1e6, 2),
    }


def workers(data):
    flags = ("--label", "label", "--space", "concept-features", "--no-register")
    for jobs in (1, 2):
        with empty_folder() as folder:
            search = pilah(folder, "search", data / "tasks/emot/train.csv", *flags, "--jobs", jobs)
            trials = pilah(folder, "trials", search.json["study"]).json
        span = max(t["finished"] for t in trials) - min(t["finished"] for t in trials)
        show(
            jobs=jobs, seconds=search.seconds, trials_per_second=round((len(trials) - 1) / span, 2)
        )


def coordinator(data):
    """Near-instant trials, so that all the time between them is the coordinator's."""
    space = """
    classifier:
      gaussian-bayes: {var_smoothing: {low: 1e-12, high: 1, log: true}}
      multinomial-bayes: {alpha: {low: 1e-9, high: 1000, log: true}}
    """
    with empty_folder() as folder:
        (folder / "instant.yaml").write_text(space)
        pd.read_csv(data / "tasks/toddlers/test.csv").sample(200, random_state=0).to_csv(
            folder / "few.csv", index=False
        )
        flags = ("--label", "Status Gizi", "--space", "instant.yaml", "--folds", 1, "--name", "s")
        pilah(folder, "search", "few.csv", *flags, "--trials", 5000)
        listing = pilah(folder, "trials", "s")
        ends = sorted(trial["finished"] for trial in listing.json)
        costs = {
            f"ms at {n}": round(1000 * (ends[n - 1] - ends[n - 81]) / 80, 1)
            for n in (100, 1000, 5000)
        }
        others = {name: pilah(folder, name, "s").seconds for name in ("compare", "report")}
        show(seen=len(ends), **costs, trials=listing.seconds, **others)


def _first_result(folder, train, label):
    words = ("search", train, "--label", label, "--name", "s", "--model", "m")
    started, first = time.perf_counter(), None
    environment = os.environ | {"PILAH_CACHE": str(folder / "cache")}
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-m", "pilah", *words], cwd=folder, env=environment, **pipes
    ) as search:
        for line in search.stderr:
            if first is None and line.startswith("  trial "):
                first = round(time.perf_counter() - started, 2)
    return first


def _served(folder, rows):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = psutil.Popen(
        [sys.executable, "-m", "pilah", "serve", "m", "--port", str(port)], cwd=folder, **quiet
    )
    try:
        for _ in range(300):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        spans = []
        for record in json.loads(rows.to_json(orient="records")):
            body = json.dumps({"dataframe_records": [record]}).encode()
            headers = {"Content-Type": "application/json"}
            started = time.perf_counter()
            request = urllib.request.Request(f"http://127.0.0.1:{port}/invocations", body, headers)
            urllib.request.urlopen(request, timeout=30).read()
            spans.append(time.perf_counter() - started)
        return round(1000 * median(spans), 1)
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()
