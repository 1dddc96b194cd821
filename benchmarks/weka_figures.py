"""Record what Weka's J48 and CfsSubsetEval do, for the tests to compare with.

    python benchmarks/weka_figures.py --weka /usr/share/java/weka.jar --data FOLDER

FOLDER holds samples/hypothyroid.csv and tasks/students/train.csv. Needs Java; Debian packages the
jar as `weka`. Writes tests/models/weka_figures.json, and prints pilah's figures beside Weka's.
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets

from pilah.models.classifiers.c45 import C45Classifier
from pilah.models.selection import CorrelationSubset

FIGURES = Path(__file__).parents[1] / "tests" / "models" / "weka_figures.json"
BUNDLED = ("iris", "wine", "breast_cancer", "digits")
FILES = {"hypothyroid": "samples/hypothyroid.csv", "students": "tasks/students/train.csv"}
STUDENT_CATEGORIES = ["Marital status", "Application mode", "Course", "Mother's occupation"]
FOLDS = 10
J48_FLAGS = {"error": [], "none": ["-U"], "reduced-error": ["-R"]}


class Table(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    categorical: np.ndarray

    def folds(self):
        """Each row's fold. A class's rows are dealt out in turn, so no generator is involved."""
        fold = np.empty(len(self.y), dtype=int)
        fold[np.argsort(self.y, kind="stable")] = np.arange(len(self.y)) % FOLDS
        return fold


def load(name, folder=None):
    if name in BUNDLED:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        return Table(X, y, np.zeros(X.shape[1], dtype=bool))
    frame = pd.read_csv(folder / FILES[name])
    y = pd.factorize(frame.pop(frame.columns[-1]), sort=True)[0]
    named = frame.columns.isin([*frame.select_dtypes(exclude="number"), *STUDENT_CATEGORIES])
    for column in frame.columns[named]:
        codes = pd.factorize(frame[column], sort=True)[0]
        frame[column] = np.where(codes < 0, np.nan, codes)
    return Table(frame.to_numpy(float), y, named)


def pilah_tree(table, pruning):
    """Ten-fold accuracy, and the size of the tree of all rows."""
    X, y, categorical = table
    model, folds, right = C45Classifier(pruning, random_state=0), table.folds(), 0
    for fold in range(FOLDS):
        test = folds == fold
        right += (model.fit(X[~test], y[~test], categorical).predict(X[test]) == y[test]).sum()
    model.fit(X, y, categorical)
    return {
        "accuracy": round(int(right) / len(y), 4),
        "leaves": model.n_leaves_,
        "nodes": model.n_nodes_,
    }


def write_arff(path, table, rows):
    def nominal(codes):
        return "{" + ",".join(map(str, range(int(np.nanmax(codes)) + 1))) + "}"

    def cell(value):
        return "?" if np.isnan(value) else str(int(value) if value.is_integer() else value)

    cells = np.column_stack([table.X, table.y])
    lines = ["@relation table"]
    for index, named in enumerate([*table.categorical, True]):
        lines.append(f"@attribute c{index} {nominal(cells[:, index]) if named else 'numeric'}")
    lines += ["@data", *(",".join(map(cell, row)) for row in cells[rows].tolist())]
    path.write_text("\n".join(lines) + "\n", encoding="ascii")
    return path


def weka(jar, *arguments):
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", str(jar), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def weka_figures(jar, table, scratch):
    folds, j48 = table.folds(), "weka.classifiers.trees.J48"
    whole = write_arff(scratch / "all.arff", table, folds >= 0)
    right = dict.fromkeys(J48_FLAGS, 0)
    for fold in range(FOLDS):
        train = write_arff(scratch / "train.arff", table, folds != fold)
        test = write_arff(scratch / "test.arff", table, folds == fold)
        for pruning, flags in J48_FLAGS.items():
            said = weka(jar, j48, *flags, "-t", train, "-T", test, "-o", "-v")
            right[pruning] += int(re.search(r"Correctly Classified Instances\s+(\d+)", said)[1])
    figures = {}
    for pruning, flags in J48_FLAGS.items():
        said = weka(jar, j48, *flags, "-t", whole, "-no-cv")
        figures[pruning] = {
            "accuracy": round(right[pruning] / len(table.y), 4),
            "leaves": int(re.search(r"Number of Leaves\s*:\s*(\d+)", said)[1]),
            "nodes": int(re.search(r"Size of the tree\s*:\s*(\d+)", said)[1]),
        }
    package = "weka.attributeSelection"
    said = weka(jar, f"{package}.CfsSubsetEval", "-s", f"{package}.BestFirst", "-i", whole)
    chosen = re.search(r"Selected attributes: ([\d,]+)", said)[1].split(",")
    merit = float(re.search(r"Merit of best subset found:\s*([\d.]+)", said)[1])
    figures["subset"] = {"columns": [int(number) - 1 for number in chosen], "merit": merit}
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--weka", type=Path, required=True, help="the path of weka.jar")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public datasets")
    options = parser.parse_args()
    tables = {name: load(name, options.data) for name in (*BUNDLED, *FILES)}
    figures = {"version": weka(options.weka, "weka.core.Version").split()[0]}
    with tempfile.TemporaryDirectory() as scratch:
        for name, table in tables.items():
            figures[name] = weka_figures(options.weka, table, Path(scratch))
    FIGURES.write_text(json.dumps(figures, indent=1) + "\n", encoding="ascii")
    for name, table in tables.items():
        for pruning in J48_FLAGS:
            print(
                name, pruning, "Weka", figures[name][pruning], "pilah", pilah_tree(table, pruning)
            )
        chosen = CorrelationSubset().fit(*table).get_support(indices=True).tolist()
        print(name, "subset Weka", figures[name]["subset"]["columns"], "pilah", chosen)


if __name__ == "__main__":
    main()
