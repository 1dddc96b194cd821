"""From a request to a study's definition: its rows, splits, goal, space and budget."""

import hashlib
import math
import re
import time
import uuid
from dataclasses import dataclass, replace

import numpy as np

from pilah.datasets.audit import rows, shared_rows
from pilah.datasets.loading import load, load_like
from pilah.datasets.origins import seen
from pilah.datasets.wordlists import read_word_lists
from pilah.errors import InputError
from pilah.evaluation.aim import Aim
from pilah.evaluation.splits import Recipe, plan_splits
from pilah.options import Records
from pilah.records import Dataset, Finding, Study
from pilah.search.budget import Budget
from pilah.search.folder import Inputs
from pilah.spaces.candidates import Candidates
from pilah.spaces.parsing import checked, load_space
from pilah.spaces.space import Defaults, Space
from pilah.workflows.request import Request, seconds_in

_DIFFERENCES = {
    "data": "the rows or columns",
    "goal": "the metric or the floors",
    "space": "the space, the sampler or the word lists",
    "folds": "the folds or the holdout",
    "test": "the test file",
    "seed": "the seed",
}


@dataclass(frozen=True, eq=False)
class Design:
    study: Study
    inputs: Inputs
    space: Space
    candidates: Candidates
    budget: Budget
    fold_seconds: float
    records: Records
    tags: dict[str, str]


def design_study(request: Request, started: float) -> Design:
    space = load_space(request.search.space)
    dataset = load(request.sources, request.data, request.splits.group)
    chosen = _chosen(request, space.defaults, len(dataset))
    dataset, test = _with_test(dataset, request, chosen)
    aim = Aim.of(chosen.metric, chosen.require, dataset.schema, dataset.counts)
    lists, seed = read_word_lists(request.data), request.search.seed
    heads = bool(space.ensembles or aim.floors)
    recipe = Recipe(
        chosen.folds, chosen.repeats, chosen.holdout, chosen.split == "grouped", seed, heads
    )
    plan = plan_splits(dataset, recipe)
    if tainted := int((plan.parts[0] == -2).sum()):
        message = f"Left out of the score: {rows(tainted, 'held-out')} with a twin in the search."
        dataset = replace(dataset, findings=(*dataset.findings, Finding("shared_rows", message)))

    require = tuple(floor.text for floor in aim.floors)
    metrics = (aim.metric, *(floor.metric for floor in aim.floors))
    sources = [m.source for m in metrics if m.source]
    fingerprints = {
        "data": dataset.fingerprint,
        "folds": _hash(dataset.fingerprint, plan.fingerprint),
        "goal": _hash(aim.metric.name, sorted(require), sources),
        "space": _hash(space.fingerprint, chosen.sampler, lists, dataset.schema.language),
        "test": "" if test is None else test.fingerprint,
        "seed": str(seed),
    }
    study = Study(
        name=request.records.name or f"{_slug(dataset.name)}-{_hash(fingerprints)[:6]}",
        uid=uuid.uuid4().hex,
        data=dataset.name,
        schema=dataset.schema,
        counts=dataset.counts,
        findings=dataset.findings,
        metric=aim.metric.name,
        require=require,
        folds=chosen.folds,
        repeats=chosen.repeats,
        holdout=chosen.holdout,
        split=chosen.split,
        space=space.name,
        space_yaml=space.yaml,
        sampler=chosen.sampler,
        seed=seed,
        fingerprints=fingerprints,
        model=request.records.model or _slug(dataset.name),
        command=request.command,
        created=time.time(),
        table=space.table,
        sources=request.files,
    )
    return Design(
        study,
        Inputs(dataset, plan, lists, test),
        space,
        Candidates(space, dataset, lists, len(plan.folds[0].train)),
        _budget(request, chosen, started),
        seconds_in(request.search.fold_timeout, "--fold-timeout"),
        request.records,
        request.tags,
    )


def check_same(stored: Study, asked: Study) -> None:
    """Refuse to continue a study with anything that would make its scores incomparable."""
    changed = [key for key in _DIFFERENCES if stored.fingerprints[key] != asked.fingerprints[key]]
    if {"data", "seed"} & set(changed) and "folds" in changed:
        changed.remove("folds")
    if changed:
        settings = ("data", "metric", "require", "space", "sampler", "folds", "repeats", "seed")
        details = "".join(
            f" Its {name} was {getattr(stored, name)} and is now {getattr(asked, name)}."
            for name in (*settings, "holdout", "split")
            if getattr(stored, name) != getattr(asked, name)
        )
        parts = " and ".join(f"{key} ({_DIFFERENCES[key]})" for key in changed)
        raise InputError(
            f"The study {stored.name} cannot continue with other {parts}.{details} "
            f"Choose another --name, or run it as it began: {stored.command}"
        )


def _chosen(request: Request, defaults: Defaults, n_rows: int) -> Defaults:
    """The space's defaults, overridden by the flags."""
    values = defaults.model_dump()
    if defaults.one_split_above is not None and n_rows > defaults.one_split_above:
        values["folds"] = 1
    if request.splits.test is not None:
        values["holdout"] = 0
    flags = vars(request.goal) | vars(request.splits) | vars(request.search)
    given = {key: flags[key] for key in values if flags.get(key) not in (None, ())}
    return checked(Defaults, values | given, prefix="--")


def _with_test(
    dataset: Dataset, request: Request, chosen: Defaults
) -> tuple[Dataset, Dataset | None]:
    """The dataset with findings about the test file, and the test rows that may judge a model."""
    if request.splits.test is None:
        return dataset, None
    test = load_like(request.splits.test, dataset.schema, replace(request.data, sheet=None))
    findings = [*dataset.findings, *(f for f in test.findings if f.doubt or f.kind == "synthetic")]
    new = np.flatnonzero(~seen(test, dataset.twins, dataset.groups, dataset.traces))
    if not len(new) or test.fingerprint == dataset.fingerprint:
        raise InputError(f"Every row of {test.name} is in the data too. Give --test other rows.")
    if chosen.split == "random":
        findings += shared_rows(dataset, test)
    elif len(new) < len(test):
        message = (
            f"{len(test) - len(new):,} of the {len(test):,} rows of {test.name} are shared with "
            "the data, as twins or by group, and are left out of its score."
        )
        findings.append(Finding("shared_rows", message))
        test = test[new]
    return replace(dataset, findings=tuple(findings)), test


def _budget(request: Request, chosen: Defaults, started: float) -> Budget:
    search = request.search
    untimed = search.time is None and (search.trials is not None or chosen.sampler == "grid")
    seconds = math.inf if untimed else seconds_in(chosen.time, "--time")
    return Budget(seconds, search.trials or math.inf, started)


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _slug(name: str) -> str:
    return re.sub(r"[^\w+-]+", "-", name)[:80].strip("+-") or "data"
