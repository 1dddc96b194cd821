"""From a request to a study's definition: its rows, splits, goal, space and budget."""

import math
import platform
import re
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from importlib import metadata

import numpy as np

from pilah import __version__
from pilah.datasets.audit import twins
from pilah.datasets.audit.findings import rows, shared_rows
from pilah.datasets.audit.origins import seen
from pilah.datasets.loading import load, load_like
from pilah.datasets.wordlists import read_word_lists
from pilah.errors import InputError
from pilah.evaluation.goal import Goal
from pilah.evaluation.splits import Splits
from pilah.evaluation.splitters import SplitSettings, Splitter
from pilah.evaluation.splitters.ordered import ordered_splits
from pilah.evaluation.splitters.shuffled import shuffled_splits
from pilah.fingerprints import fingerprint
from pilah.options import Reading, RecordsOptions
from pilah.records import Dataset, Finding, StudyDefinition
from pilah.search.budget import Budget
from pilah.search.storage.artifacts import StudyInputs
from pilah.spaces.candidates import Candidates
from pilah.spaces.encoders import encoder_libraries, with_encoder
from pilah.spaces.parsing import checked, load_space
from pilah.spaces.space import Defaults, Space
from pilah.workflows.search.request import SearchRequest, seconds_in

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "imbalanced-learn", "lightgbm", "optuna")


@dataclass(frozen=True, eq=False)
class Design:
    """All that a search needs, worked out from its request before anything is stored."""

    study: StudyDefinition
    inputs: StudyInputs
    space: Space
    candidates: Candidates
    budget: Budget
    fold_seconds: float
    records: RecordsOptions
    tags: dict[str, str]
    request: SearchRequest


def design_study(request: SearchRequest, started: float) -> Design:
    space = load_space(request.space, request.estimator, request.params)
    space = with_encoder(space, request.search.encoder)
    apart = request.splits.group, request.splits.order
    dataset = load(request.sources, request.data, *apart, space.own_columns)
    chosen = _chosen(request, space.defaults, len(dataset))
    dataset, test = _with_test(dataset, request, chosen)
    goal = Goal.of(chosen.metric, chosen.require, dataset.schema, dataset.counts)
    lists, seed = read_word_lists(request.data), request.search.seed
    heads = bool(space.ensembles or space.against or goal.floors or goal.needs_probabilities)
    settings = SplitSettings(
        chosen.folds, chosen.repeats, chosen.holdout, chosen.split == "grouped", seed, heads
    )
    splitter: Splitter = shuffled_splits if dataset.order is None else ordered_splits
    splits = splitter(dataset, settings)
    dataset = replace(dataset, findings=(*dataset.findings, *_about(splits, dataset, test)))
    inputs = StudyInputs(dataset, splits, lists, test)

    study = StudyDefinition(
        name="",
        uid=uuid.uuid4().hex,
        data=dataset.name,
        schema=dataset.schema,
        counts=dataset.counts,
        findings=dataset.findings,
        metric=goal.metric.name,
        require=goal.require,
        folds=chosen.folds,
        repeats=chosen.repeats,
        holdout=chosen.holdout,
        split=chosen.split,
        space=space.name,
        space_yaml=space.yaml,
        sampler=chosen.sampler,
        seed=seed,
        fingerprints={},
        model=request.records.model or _slug(dataset.name),
        command=request.command,
        created=time.time(),
        table=space.table,
        sources=request.files,
        read_from=request.read_from,
        reading={one.name: getattr(request.data, one.name) for one in fields(Reading)},
        libraries={"pilah": __version__, "python": platform.python_version()}
        | {name: metadata.version(name) for name in _LIBRARIES + encoder_libraries(space)},
    )
    prints = fingerprints_of(study, inputs, space)
    prints["sampler"] = "" if chosen.sampler == space.defaults.sampler else chosen.sampler
    name = request.records.name or f"{_slug(dataset.name)}-{fingerprint(prints)[:6]}"
    budget = _budget(request, chosen, started)
    return Design(
        replace(study, name=name, fingerprints=prints),
        inputs,
        space,
        Candidates(space, dataset, lists, len(splits.folds[0].train), budget.seconds),
        budget,
        seconds_in(request.search.fold_timeout, "--fold-timeout"),
        request.records,
        request.tags,
        request,
    )


def fingerprints_of(study: StudyDefinition, inputs: StudyInputs, space: Space) -> dict[str, str]:
    """A hash for each thing that decides which trials are run, and what they score."""
    goal, data = Goal.of(study.metric, study.require, study.schema), inputs.dataset
    code = [m.source for m in (goal.metric, *(floor.metric for floor in goal.floors)) if m.source]
    order = None if data.order is None else np.unique(data.order, return_inverse=True)[1]
    given = [study.schema.columns, study.schema.layout] if study.schema.layout else []
    words = inputs.lists, study.schema.language
    return {
        "data": data.fingerprint,
        "folds": fingerprint(study.folds, study.repeats, float(study.holdout), study.split, order),
        "goal": fingerprint(study.metric, sorted(study.require), code),
        "space": fingerprint(space.fingerprint, study.sampler, *words, *given),
        "words": fingerprint(*words),
        "test": "" if inputs.test is None else twins.fingerprint(inputs.test),
        "seed": str(study.seed),
    }


def _chosen(request: SearchRequest, defaults: Defaults, n_rows: int) -> Defaults:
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
    dataset: Dataset, request: SearchRequest, chosen: Defaults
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


def _about(splits: Splits, dataset: Dataset, test: Dataset | None) -> Iterator[Finding]:
    """What the user should know about the rows that will judge the winner."""
    searched, held = len(splits.holdout.train), len(splits.holdout.valid)
    if unused := len(dataset) - searched - held:
        message = f"Left out of the score: {rows(unused, 'held-out')} with a twin in the search."
        yield Finding("shared_rows", message)
    if dataset.order is None:
        return
    if held > 2 * searched:
        message = f"The last value of --order leaves the search only {rows(searched)} before it."
        yield Finding("order", f"{message} Give a finer column.", doubt=True)
    if test is not None and test.order is not None:
        early = int((test.order < dataset.order.max()).sum())
        message = f"{rows(early)} of {test.name} come before the last training row in --order"
        if early:
            yield Finding("order", f"{message}, so its score is not one on later rows.", doubt=True)


def _budget(request: SearchRequest, chosen: Defaults, started: float) -> Budget:
    search = request.search
    untimed = search.time is None and (search.trials is not None or chosen.sampler == "grid")
    seconds = math.inf if untimed else seconds_in(chosen.time, "--time")
    return Budget(seconds, search.trials or math.inf, started)


def _slug(name: str) -> str:
    return re.sub(r"[^\w+-]+", "-", name)[:80].strip("+-") or "data"
