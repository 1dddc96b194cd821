"""Looking into stored studies, and registering one of their other trials."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pilah.displayed import Displayed, Listing
from pilah.errors import InputError, unknown
from pilah.records import Look, StudyDefinition, Trial, Version
from pilah.search.storage.studies import Storage
from pilah.spaces.settings import spelled

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    "=": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_FIELDS = {
    "number": "number",
    "state": "state",
    "name": "name",
    "score": "score",
    "std": "std",
    "time": "fit_seconds",
    "speed": "rows_per_second",
    "rows_per_second": "rows_per_second",
    "megabytes": "megabytes",
}
_ASCENDING = ("number", "std", "time", "megabytes")


@dataclass(frozen=True, repr=False)
class StudySummary(Displayed):
    """One row of `pilah studies`: a study's definition, its progress and its best trial."""

    study: StudyDefinition
    trials: int
    """How many completed."""
    best: Trial | None
    megabytes: float
    """Its rows, predictions and final fits on this disk. Its versions are counted apart."""
    looks: tuple[Look, ...] = ()
    """When other trials than its winner were scored on its holdout."""


def studies(storage: str | None = None) -> Listing[StudySummary]:
    """List the studies in this folder.

    Parameters
    ----------
    storage : str
        An Optuna database to list in its place.

    Returns
    -------
    Listing of StudySummary
        Oldest first, each with its `study`, its `best` trial and its size in `megabytes`.

    Examples
    --------
    >>> [summary.study.name for summary in pilah.studies()]
    ['forum']
    """
    opened, summaries = Storage(storage), []
    for store in filter(None, map(opened.find, opened.names())):
        complete = [trial for trial in store.ranked() if trial.state == "complete"]
        best, size = next(iter(complete), None), round(opened.size(store.definition) / 1e6, 2)
        summaries.append(StudySummary(store.definition, len(complete), best, size, store.looks()))
    return Listing(StudySummary, sorted(summaries, key=lambda summary: summary.study.created))


def trials(
    study: str,
    *,
    sort: str | None = None,
    where: str | Sequence[str] = (),
    top: int | None = None,
    storage: str | None = None,
    runs: bool = True,
) -> Listing[Trial]:
    """List a study's trials, best first.

    Parameters
    ----------
    study : str
        A name from `pilah.studies()`.
    sort : str
        Sort by "time", "speed", "std", a metric or a setting instead.
    where : str or list of str
        Keep the trials that meet each condition, such as "classifier=svm" or "time<2".
    top : int
        How many to give. Default: all.
    storage : str
        The Optuna database that holds the study.
    runs : bool
        Whether to ask MLflow for each trial's `run_id`.

    Returns
    -------
    Listing of Trial
        Each with its `number`, `params`, `score` and `metrics`.

    Examples
    --------
    >>> [trial.state for trial in pilah.trials("forum", where="score>0.5", top=1)]
    ['complete']
    """
    if top is not None and top < 1:
        raise InputError("Give --top a number of at least 1.")
    store = Storage(storage).open(study)
    found = everything = store.ranked()
    for condition in [where] if isinstance(where, str) else where:
        found = list(filter(_condition(condition, everything), found))
    if sort is not None:
        found = _sorted(found, _key(sort, everything))
    found = found[:top]
    if runs:
        from pilah.tracking.runs.sync import run_ids

        ids = run_ids(store.definition)
        found = [replace(trial, run_id=ids.get(trial.number)) for trial in found]
    return Listing(Trial, found)


def register(
    study: str, trial: int | None = None, *, model: str | None = None, storage: str | None = None
) -> Version:
    """Fit one of a study's trials on all rows, and register it as the challenger.

    Parameters
    ----------
    study : str
        A name from `pilah.studies()`.
    trial : int
        The trial's number. Default: the best.
    model : str
        The model's name. Default: the study's.
    storage : str
        The Optuna database that holds the study.

    Returns
    -------
    Version
        Its `name` and `version`. A trial that has a version of that model already keeps it.

    Examples
    --------
    >>> pilah.register("forum", trial=0, model="first-try").version
    1
    """
    from pilah.search.objective import Objective
    from pilah.search.study import Study
    from pilah.tracking.registry.registration import check_name
    from pilah.workflows.search.conduct import register_trial, storage_faults

    opened = Study.open(study, Storage(storage), writable=True)
    check_name(name := model or opened.definition.model)
    wanted = opened.complete()[0] if trial is None else opened.trial(trial)
    named = bool(model) or " --model " in opened.definition.command
    with storage_faults():
        return register_trial(Objective(opened), name, wanted, chosen=True, named=named)[0]


def _value(trial: Trial, key: str) -> Any:
    if key in _FIELDS:
        return getattr(trial, _FIELDS[key])
    return trial.metrics.get(key, trial.params.get(key))


def _key(given: str, among: Sequence[Trial]) -> str:
    known = dict.fromkeys([*_FIELDS, *(k for t in among for k in (*t.params, *t.metrics))])
    if given not in known:
        raise unknown("column, setting or metric", given, known)
    return given


def _sorted(found: Sequence[Trial], key: str) -> list[Trial]:
    """Best first: scores and speeds fall, and the rest rise. Unfinished trials come last."""
    descending = key not in _ASCENDING and not any(key in trial.params for trial in found)

    def order(trial: Trial) -> tuple[bool, bool, float, str]:
        value = _value(trial, key)
        number = (-value if descending else value) if isinstance(value, int | float) else 0
        return key != "number" and trial.state != "complete", value is None, number, str(value)

    return sorted(found, key=order)


def _condition(text: str, among: Sequence[Trial]) -> Callable[[Trial], bool]:
    match = re.fullmatch(r"(.+?)\s*(>=|<=|!=|=|>|<)\s*([^<>=]+)", text)
    if match is None:
        raise InputError(f'Write --where {text!r} like "classifier=svm" or "time<2", in quotes.')
    key, compare, wanted = _key(match[1].strip(), among), _COMPARISONS[match[2]], match[3].strip()

    def holds(trial: Trial) -> bool:
        value = _value(trial, key)
        if type(value) in (int, float) and re.fullmatch(r"-?\d*\.?\d+(e-?\d+)?", wanted):
            return compare(value, float(wanted))
        return match[2] in ("=", "!=") and compare(spelled(value).casefold(), wanted.casefold())

    return holds
