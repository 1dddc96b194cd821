"""Promoting a version to champion if it earns it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from pilah import cells
from pilah.datasets.files.sources import Sources
from pilah.displayed import Displayed
from pilah.errors import InputError, PilahError, quoted
from pilah.evaluation.bounds import SIZE, SPEED, bounds_among, costs_of
from pilah.evaluation.gate import GateResult, GateRules, judge
from pilah.options import Reading, from_keywords
from pilah.tracking.registry import champions, version_files, versions
from pilah.tracking.registry.registration import TASK
from pilah.tracking.registry.version_tags import facts_of
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.entities import CHALLENGER, CHAMPION, STUDY, TRIAL, UID, ModelVersion
from pilah.tracking.stores.store import Store
from pilah.workflows.keywords import lists_flags
from pilah.workflows.registry import looked_rows, pairing
from pilah.workflows.registry.pairing import IncomparableError, LoadedVersion


@dataclass(frozen=True, kw_only=True, repr=False)
class Promotion(Displayed, GateResult):
    """The result of `promote`: whether a version became the champion, and on what evidence."""

    model: str
    version: int
    champion: int | None
    """The version that it was judged against."""
    source: str
    """"holdout", or "file" with `on`."""
    min_gain: float
    when: str
    forced: bool = False
    dry_run: bool = False
    notes: tuple[str, ...] = ()


@lists_flags(Reading)
def promote(
    model: str,
    *,
    version: int | None = None,
    on: Sources | None = None,
    min_gain: float = 0.0,
    require: str | Sequence[str] = (),
    dry_run: bool = False,
    force: bool = False,
    trust: str | Sequence[str] = (),
    **flags: Any,
) -> Promotion:
    """Make a version the champion, if rows that neither has seen show it to be better.

    Parameters
    ----------
    model : str
        A name from `pilah.versions()`.
    version : int
        The version to judge. Default: the challenger.
    on : path, DataFrame, or a list of them
        Judge on these labelled rows, not on the holdout. After `compare(on_holdout=True)`, any
        trial but the winner needs them.
    min_gain : float
        The interval of the gain must lie above this; -0.01 accepts "no worse".
    require : str or list of str
        Floors besides the study's, as in "accuracy>=0.8" or "megabytes<=10".
    dry_run : bool
        Judge, and change nothing.
    force : bool
        Promote whatever the verdict.
    trust : str or list of str
        Classes of your own that the model may hold.
    **flags
        How to read `on`.

    Returns
    -------
    Promotion
        The `decision`, its `reason`, and the `gain` with its interval. A refusal is returned, not
        raised: the decision is then "worse", "inconclusive" or "below_floor".

    Examples
    --------
    >>> pilah.promote("forum", require="accuracy>=0.99", dry_run=True).decision
    'below_floor'
    >>> pilah.promote("forum").decision
    'promoted'
    """
    [reading] = from_keywords([Reading], flags)
    trust = [trust] if isinstance(trust, str) else trust
    if not math.isfinite(min_gain):
        raise InputError("Give --min-gain a number, such as 0.01.")
    name, which = versions.parse_reference(model)
    if version is not None and which not in (None, version):
        raise InputError(f"{model} and --version {version} disagree. Give one of them.")
    extra_floors = [require] if isinstance(require, str) else require
    with opened_store() as store:
        chosen = next(given for given in (version, which, CHALLENGER) if given is not None)
        challenger = versions.find(store, name, chosen)
        loaded = _load(store, challenger, trust)
        registered = version_files.as_registered(store, challenger)
        loaded = replace(loaded, looks=looked_rows.behind(registered, loaded.evidence))
        metric, floors = versions.goal_of(challenger)
        floors = tuple(dict.fromkeys([*floors, *extra_floors]))
        caution = _picked_by_hand(store, registered) if on is None else ()
        # If another promotion gets in first, this one is judged again, against the new champion.
        while True:
            champion = store.version(name, CHAMPION)
            already = champion is not None and champion.number == challenger.number
            gate = GateResult("promoted", "It is the champion already.")
            try:
                if not already:
                    rows = _pair(loaded, _champion(store, champion, trust, force), on, reading)
                    costs = _costs(store, challenger, loaded, rows, floors)
                    gate = judge(rows, GateRules(metric, floors, min_gain, champion is None, costs))
            except IncomparableError as error:
                gate = GateResult("inconclusive", str(error))
            result = Promotion(
                **vars(gate),
                model=name,
                version=challenger.number,
                champion=champion.number if champion else None,
                source="holdout" if on is None else "file",
                min_gain=min_gain,
                when=champions.now(),
                dry_run=dry_run,
                notes=_notes(store, challenger, champion, floors) + caution,
            )
            if force and result.decision != "promoted":
                result = replace(result, decision="promoted", forced=True)
            if dry_run:
                return result
            if already or result.decision != "promoted":
                champions.record(store, name, None if already else asdict(result))
                return result
            if champions.set_champion(store, name, asdict(result)):
                return result


def _load(store: Store, version: ModelVersion, trust: Sequence[str]) -> LoadedVersion:
    model, evidence = versions.load(store, version, trust), versions.evidence_of(store, version)
    if evidence.holdout is not None:  # A model may load, yet fail to predict.
        model.predict_with_proba(evidence.holdout.features.head(1))
    return LoadedVersion(model, evidence)


def _costs(
    store: Store,
    version: ModelVersion,
    loaded: LoadedVersion,
    rows: pairing.Pairing,
    floors: Sequence[str],
) -> dict[str, float]:
    """The version's size and speed, if they are bounded. A speed that its study measured stands."""
    costs, bounded = {}, {bound.name for bound in bounds_among(floors)}
    if SIZE in bounded:
        costs[SIZE] = len(version_files.read(store, version, version_files.MODEL)) / 1e6
    if SPEED in bounded:
        if measured := version_files.as_registered(store, version).tags.get(f"pilah.{SPEED}"):
            return costs | {SPEED: float(measured)}
        from pilah.evaluation.costs import row_seconds

        assert rows.features is not None
        costs |= costs_of(row_seconds(loaded.model, rows.features), {})
    return costs


def _champion(
    store: Store, champion: ModelVersion | None, trust: Sequence[str], force: bool
) -> LoadedVersion | None:
    try:
        return _load(store, champion, trust) if champion else None
    except PilahError as error:
        if force:  # A broken champion is a good reason to replace it.
            raise IncomparableError(f"The champion does not load. {error}") from None
        raise


def _pair(
    challenger: LoadedVersion,
    champion: LoadedVersion | None,
    on: Sources | None,
    reading: Reading | None,
) -> pairing.Pairing:
    if champion:
        ours, theirs = challenger.model.schema, champion.model.schema
        pairing.check_same_question(ours, theirs)
        sent = set(map(cells.key, theirs.inputs))
        if extra := [name for name in ours.inputs if cells.key(name) not in sent]:
            raise IncomparableError(
                f"It needs columns that the champion does not take: {', '.join(extra)}. "
                "Once every caller sends them, promote it with --force."
            )
    if on is None:
        return pairing.on_holdout(challenger, champion)
    return pairing.on_file(challenger, champion, on, reading)


def _picked_by_hand(store: Store, version: ModelVersion) -> tuple[str, ...]:
    """A warning if the holdout scores of its study's other versions may have chosen this one.

    One trial beside the winner was chosen before its score was known, so that needs none.
    """
    facts = (facts_of(other) for other in store.versions())
    uid, score = version.tags.get(UID), "pilah.validation"
    scores = {}
    for own in (own for own in facts if uid and own.get(UID) == uid and "pilah.holdout" in own):
        with suppress(KeyError, ValueError):  # Tags can be edited in MLflow.
            scores[own[TRIAL]] = float(own[score])
    if len(scores) < 3 or scores.get(version.tags.get(TRIAL, ""), math.inf) >= max(scores.values()):
        return ()
    return (
        f"{len(scores)} trials of {version.tags.get(STUDY)} are registered, each with its holdout "
        "score. If those scores chose this one, the holdout flatters it: judge it with --on FILE.",
    )


def _notes(
    store: Store, version: ModelVersion, champion: ModelVersion | None, floors: Sequence[str]
) -> tuple[str, ...]:
    """Warnings about what the comparison left out: a former champion, or the champion's floors."""
    if champion is None:
        every, task = store.versions(), version.tags.get(TASK)
        own = [other for other in every if other.name == version.name]
        former = champions.champion_history(store, version.name, own).previous
        if former not in (None, version.number):
            return (
                f"It was not compared with the former champion, {version.name}/{former}, because "
                "the champion or its alias was deleted in MLflow. `pilah rollback` restores it.",
            )
        alike = {other.name for other in every if task and facts_of(other).get(TASK) == task}
        return tuple(
            f"The model {name} has the same label and columns. If you meant to replace it, "
            f"search with --model {quoted(name)}."
            for name in sorted(alike - {version.name})
        )
    theirs: Sequence[str] = ()
    with suppress(InputError):  # pilah may not have registered the champion.
        theirs = versions.goal_of(version_files.as_registered(store, champion))[1]
    return tuple(
        f'The champion\'s study had the floor {floor}. To keep it, add --require "{floor}".'
        for floor in theirs
        if floor not in floors
    )
