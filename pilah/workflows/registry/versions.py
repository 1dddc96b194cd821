"""What is registered and what was decided about it, and going back to an earlier champion."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from pilah.displayed import Displayed, Listing
from pilah.errors import InputError, quoted
from pilah.tracking.registry import champions, version_files
from pilah.tracking.registry.versions import find, parse_reference, versions_of
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.entities import CHAMPION, STUDY, TRIAL, ModelVersion
from pilah.tracking.stores.store import Store


@dataclass(frozen=True, repr=False)
class VersionSummary(Displayed):
    """One row of `pilah models`: a registered version, its scores and the decisions about it.

    The fields from `study` to `megabytes` are None for a version that pilah did not register.
    """

    name: str
    version: int
    aliases: tuple[str, ...]
    created: str
    run_id: str
    study: str | None
    trial: int | None
    candidate: str | None
    metric: str | None
    validation: float | None
    holdout: float | None
    megabytes: float | None
    """The size of its files: the model, its code and its evidence."""
    history: tuple[dict[str, Any], ...]
    """Every promotion, refusal, rollback and move of `champion` in MLflow to it, oldest first."""


@dataclass(frozen=True, repr=False)
class Rollback(Displayed):
    """The result of `rollback`: which version is the champion again, and which it replaced."""

    model: str
    version: int
    """The champion now."""
    champion: int | None
    """The champion that it replaced; None if that one or its alias was deleted in MLflow."""
    when: str
    decision: str = "rolled_back"


def versions(model: str | None = None) -> Listing[VersionSummary]:
    """List registered versions, as `pilah models` does.

    Parameters
    ----------
    model : str
        One model's name. Default: every model.

    Returns
    -------
    Listing of VersionSummary
        Each with its `aliases`, its scores, its size in `megabytes`, and the `history` of its
        promotions, refusals and rollbacks.

    Examples
    --------
    >>> [(found.name, found.version) for found in pilah.versions("forum")]
    [('forum', 1)]
    """
    with opened_store() as store:
        every = store.versions() if model is None else versions_of(store, parse_reference(model)[0])
        found = [
            summary
            for name, own in groupby(every, lambda version: version.name)
            for summary in _summaries(store, name, list(own))
        ]
    return Listing(VersionSummary, found)


def rollback(model: str) -> Rollback:
    """Restore the champion that the present one replaced. Each call goes one further back.

    Parameters
    ----------
    model : str
        A name from `pilah.versions()`.

    Returns
    -------
    Rollback
        The `version` that is the champion again, and the `champion` that it replaced.

    Examples
    --------
    >>> for trial in (0, 1):
    ...     _ = pilah.register("forum", trial, model="topics")
    ...     _ = pilah.promote("topics", force=True)
    >>> pilah.rollback("topics").version
    1
    """
    name, which = parse_reference(model)
    if which not in (None, CHAMPION):
        raise InputError(
            f"Give the name alone. To choose the version: pilah promote {model} --force"
        )
    with opened_store() as store:
        while True:
            history = champions.champion_history(store, name, versions_of(store, name))
            if history.previous is None:
                raise InputError(
                    f"{find(store, name)} has no earlier champion to go back to. To choose a "
                    f"version, run `pilah promote {quoted(name)} --version N --force`."
                )
            result = Rollback(name, history.previous, history.champion, champions.now())
            if champions.set_champion(store, name, vars(result)):
                return result


def _summaries(store: Store, name: str, own: Sequence[ModelVersion]) -> Iterator[VersionSummary]:
    aliases = store.aliases(name)
    decisions = champions.champion_history(store, name, own).decisions.values()
    for version in own:
        tags = version_files.as_registered(store, version).tags
        yield VersionSummary(
            name=name,
            version=version.number,
            aliases=tuple(sorted(a for a, number in aliases.items() if number == version.number)),
            created=datetime.fromtimestamp(version.created // 1000, UTC).isoformat(),
            run_id=version.run_id,
            study=tags.get(STUDY),
            trial=int(tags[TRIAL]) if tags.get(TRIAL, "").isdecimal() else None,
            candidate=tags.get("pilah.candidate"),
            metric=tags.get("pilah.metric"),
            validation=_score(tags.get("pilah.validation", "")),
            holdout=_score(tags.get("pilah.holdout", "")),
            megabytes=version_files.megabytes(store, version),
            history=tuple(dict(d) for d in decisions if d["version"] == version.number),
        )


def _score(tag: str) -> float | None:
    with suppress(ValueError):
        return float(tag)
    return None
