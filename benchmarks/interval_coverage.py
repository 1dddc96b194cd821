"""How often the intervals hold, and how often the gate promotes, on simulated data.

Each result is a JSON line, for docs/scores.md. No data folder is needed.
"""

import argparse
import time
from contextlib import chdir
from dataclasses import dataclass
from itertools import cycle, islice, product

import numpy as np
import pandas as pd
from measure import empty_folder, show
from scipy.stats import norm

from pilah.evaluation.gate import GateRules, Pairing, judge
from pilah.evaluation.intervals import interval
from pilah.evaluation.metrics import metric_named
from pilah.evaluation.splitters.groups import group_ids_of
from pilah.execution.inline import Inline
from pilah.records import Predictions, Schema
from pilah.search.final_fit import fit_final
from pilah.search.storage.studies import MemoryStorage
from pilah.workflows.search.design import design_study
from pilah.workflows.search.optimizing import open_study, optimize
from pilah.workflows.search.request import SearchRequest

FEATURES, NEW_ROWS = 6, 10_000
SPACE = """
fields: table
start:
  - {name: linear, classifier: {softmax: {C: 0.3}}}
  - {name: kernel, classifier: {svm: {C: 10, gamma: 0.5}}}
  - {name: neighbours, classifier: {neighbours: {n_neighbors: 5, weights: distance}}}
pipelines:
  - {name: linear, classifier: softmax}
ensembles:
  - {head: blend, thresholds: prior}
"""


@dataclass(frozen=True)
class Shape:
    rows: int
    shares: tuple[float, ...]
    groups: int | None = None


SHAPES = {
    "50 rows": Shape(50, (0.5, 0.5)),
    "150 uneven": Shape(150, (0.65, 0.25, 0.1)),
    "1,000 with 2% ill": Shape(1000, (0.98, 0.02)),
    "400 in 20 classes": Shape(400, (0.05,) * 20),
    "600 in 6 groups": Shape(600, (0.6, 0.4), groups=6),
    "600 in 150 groups": Shape(600, (0.6, 0.4), groups=150),
}


def drawn(shape, centres, rows, groups, random):
    """Rows scattered about their class's centre. Each group moves each class its own way."""
    classes = random.choice(len(centres), rows, p=shape.shares)
    values = centres[classes] + random.normal(size=(rows, FEATURES))
    frame = pd.DataFrame({"label": [f"c{code:03}" for code in classes]})
    if groups:
        group = random.integers(groups, size=rows)
        values += random.normal(0, 0.5, (groups, *centres.shape))[group, classes]
        frame["site"] = [f"site {code}" for code in group]
    return frame.assign(**{f"x{i}": column.round(3) for i, column in enumerate(values.T)})


def simulated(shape, seed):
    """A study and its final fit, and its registered model's predictions for new rows."""
    random = np.random.default_rng(seed)
    # From one study to the next, the classes range from barely separable to nearly distinct.
    centres = random.normal(0, random.uniform(0.3, 1.3), (len(shape.shares), FEATURES))
    frame = drawn(shape, centres, shape.rows, shape.groups, random)
    new = drawn(shape, centres, NEW_ROWS, shape.groups and NEW_ROWS, random)
    with empty_folder() as folder, chdir(folder):
        (folder / "space.yaml").write_text(SPACE)
        options = {"label": "label", "space": "space.yaml", "trials": 4, "jobs": 1}
        options |= {"group": "site"} if shape.groups else {}
        design = design_study(SearchRequest.of(frame, options), time.monotonic())
        with open_study(design, MemoryStorage()) as study:
            final = fit_final(optimize(study, design, Inline())[0], study.ranked()[0])
    truth = pd.Index(study.definition.schema.classes).get_indexer(new["label"])
    known = truth >= 0
    return study, final, truth[known, None], study.model(final).predict_with_proba(new[known])


def coverage(studies, seed, metrics):
    """Whether each study's interval holds the registered model's score on new rows."""
    found = []
    for index, (name, shape) in enumerate(SHAPES.items()):
        for number in range(studies):
            study, final, truth, answers = simulated(shape, [seed, index, number])
            held = study.held_out
            for metric in (metric_named(one, held.schema) for one in metrics):
                judged = held.targets, final.predictions, group_ids_of(held)
                bounds = interval(metric, *judged, refitted_on=study.dataset.targets)
                if np.isfinite(bounds.score):
                    holds = bounds.low <= metric(truth, answers) <= bounds.high
                    found.append((metric.name, name, holds, bounds.high - bounds.low))
    table = pd.DataFrame(found, columns=["metric", "shape", "held", "width"])
    table = pd.concat([table, table.assign(shape="all")])
    for (metric, shape), rows in table.groupby(["metric", "shape"], sort=False):
        means = rows[["held", "width"]].mean().round(3)
        show(metric=metric, shape=shape, studies=len(rows), **means)


def paired(shares, group_ids, gain, likeness, random):
    """True classes, and two models' answers: the champion is right on 75% of rows, of any class.

    A model is right where a row's difficulty for it is low enough. The two models' difficulties
    have the correlation `likeness`, and a third of each is shared by the rows of a unit.
    """
    truth = random.choice(len(shares), len(group_ids), p=shares)
    mistaken = (truth + random.integers(1, len(shares), len(group_ids))) % len(shares)
    by_row, by_unit = random.normal(size=(2, 3, len(group_ids)))
    shared, *own = np.sqrt(2 / 3) * by_row + np.sqrt(1 / 3) * by_unit[:, group_ids]
    difficulties = np.sqrt(likeness) * shared + np.sqrt(1 - likeness) * np.array(own)
    right = difficulties < norm.ppf([[0.75 + gain], [0.75]])
    return truth[:, None], *(Predictions(np.where(r, truth, mistaken)[:, None]) for r in right)


def promotions(pairs, seed):
    """How often the gate promotes a challenger that is as good as the champion, or 0.05 better."""
    random = np.random.default_rng(seed)
    terms = GateRules("f1_macro", (), 0.0, first=False)
    sizes = [(20, 1), (50, 1), (200, 1), (1000, 1), (1000, 40)]
    for (rows, size), likeness in product(sizes, (0.9, 0.7, 0.4, 0.0)):
        group_ids, figures = np.arange(rows) // size, {}
        for name, gain in (("equal", 0.0), ("better", 0.05)):
            promoted = disagreement = 0
            for shares in islice(cycle([(0.5, 0.5), (0.5, 0.3, 0.2), (0.05,) * 20]), pairs):
                schema = Schema((), ("label",), tuple(map(str, range(len(shares)))))
                truth, challenger, champion = paired(shares, group_ids, gain, likeness, random)
                verdict = judge(Pairing(schema, truth, group_ids, challenger, champion, 0), terms)
                promoted += verdict.decision == "promoted"
                disagreement += np.mean(challenger.predicted != champion.predicted)
            figures[f"{name}_promoted"] = round(promoted / pairs, 3)
            figures[f"{name}_disagreement"] = round(disagreement / pairs, 2)
        show(rows=rows, rows_in_a_group=size, **figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=100, help="studies of each shape")
    parser.add_argument("--pairs", type=int, default=450, help="promotions of each kind")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--metrics", nargs="+", default=["f1_macro", "accuracy", "recall:c001"])
    options = parser.parse_args()
    if options.studies:
        coverage(options.studies, options.seed, options.metrics)
    if options.pairs:
        promotions(options.pairs, options.seed)
