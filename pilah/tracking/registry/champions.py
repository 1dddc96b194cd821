"""Moving the alias `champion`, and the record of who held it and of every decision about it.

Past champions form a stack: a promotion pushes a version and a rollback pops one. The stack is a
tag of the registered model, so it outlives any version. If the alias is not on the top version,
someone has moved it in MLflow, and that move is pushed too. Each decision is a tag of the version
that it is about.

MLflow cannot write an alias and tags in one transaction. So a move is first noted on the model as
pending, and readers count a pending move only if the alias points at its version.
"""

import json
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypeAlias

from pilah.migration.registry import REIGN, first_description, pending_move
from pilah.tracking.registry import version_files, version_tags
from pilah.tracking.registry.version_tags import DECIDED, HIDDEN, json_object
from pilah.tracking.stores.entities import CHAMPION, ModelVersion
from pilah.tracking.stores.store import Store

Decision: TypeAlias = Mapping[str, Any]
"""A promotion, refusal or rollback, with at least `decision`, `version`, `champion` and `when`."""

_STACK = "pilah.champions"
_DECISION = "pilah.decision."
_MOVES = ("promoted", "rolled_back", "set_in_mlflow")


@dataclass(frozen=True)
class ChampionHistory:
    """Which versions of a registered model have been its champion, and why."""

    champion: int | None
    stack: tuple[int, ...]
    """The champions that no rollback has undone, oldest first. Some may be deleted."""
    previous: int | None
    """The version that a rollback would restore."""
    decisions: Mapping[str, Decision]
    """Those about the versions that still exist, oldest first, by the key of their tag."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def champion_history(
    store: Store, name: str, versions: Sequence[ModelVersion], noticed: str | None = None
) -> ChampionHistory:
    """Read the history of a model that has these versions. Nothing is written.

    MLflow keeps no time for a move of an alias, so one made there is dated `noticed`, or else now.
    """
    champion = store.aliases(name).get(CHAMPION)
    # A copy of a version carries the tags of the original, which are about another model.
    own = {version.number: version for version in versions if not version.copied}
    found = {
        key: decision
        for version in versions
        for key, text in _tags_of(version).items()
        if key.startswith(_DECISION) and _is_about(version, decision := json_object(text))
    }
    state = json_object(store.model_tags(name).get(_STACK))
    stack, pending = state.get("line"), state.get("next", {})
    if not state and champion in own:
        pending = json_object(pending_move(own[champion].tags))
    if pending and pending["decision"]["version"] == champion:
        found[pending["key"]], stack = pending["decision"], pending.get("line")
    decisions = dict(sorted(found.items(), key=lambda item: item[1]["when"]))
    if not isinstance(stack, list):
        stack = []
        for decision in decisions.values():
            stack = _stack_after(stack, decision)
    if champion is not None and stack[-1:] != [champion]:
        moved = {"model": name, "version": champion, "champion": stack[-1] if stack else None}
        decisions[_new_key()] = {**moved, "decision": "set_in_mlflow", "when": noticed or now()}
        stack = [*stack, champion]
    existing = {version.number for version in versions} - {champion}
    return ChampionHistory(
        champion,
        tuple(stack),
        next((number for number in reversed(stack) if number in existing), None),
        {key: {**decision, "model": name} for key, decision in decisions.items()},
    )


def record(store: Store, name: str, decision: Decision | None = None) -> None:
    """Record a refused promotion if one is given, and any move of the alias made in MLflow.

    Such a move must be recorded when it is seen, because the next one would leave no trace of it.
    """
    with store.locked(name):
        _tag_model(store, name, {"line": _synced_history(store, name, decision).stack})
        if decision is not None:
            _tag_decision(store, name, _new_key(), decision)
        _tidy(store, name)


def set_champion(store: Store, name: str, decision: Decision) -> bool:
    """Carry out a promotion or a rollback, unless the champion has changed since it was decided.

    Returns whether the alias was moved.
    """
    with store.locked(name):
        if store.aliases(name).get(CHAMPION) != decision["champion"]:
            return False
        before = _synced_history(store, name, decision).stack
        stack, key = _stack_after(before, decision), _new_key()
        pending = {"line": stack, "key": key, "decision": decision}
        _tag_model(store, name, {"line": before, "next": pending})
        store.set_alias(name, CHAMPION, decision["version"])
        _tag_decision(store, name, key, decision)
        _tag_model(store, name, {"line": stack})
        _tidy(store, name)
    return True


def _synced_history(store: Store, name: str, upcoming: Decision | None) -> ChampionHistory:
    """The history just before a decision, after tagging versions with any entries they lack."""
    when = datetime.fromisoformat(upcoming["when"] if upcoming else now())
    just_before = (when - timedelta(milliseconds=1)).isoformat(timespec="milliseconds")
    versions = store.versions(name)
    found = champion_history(store, name, versions, just_before)
    for key in found.decisions.keys() - {key for version in versions for key in _tags_of(version)}:
        _tag_decision(store, name, key, found.decisions[key])
    return found


def _tag_decision(store: Store, name: str, key: str, decision: Decision) -> None:
    store.tag_version(name, decision["version"], HIDDEN + key, json.dumps(decision))


def _tags_of(version: ModelVersion) -> dict[str, str]:
    """Its tags, hidden or not. Earlier releases did not hide decisions."""
    return {key.removeprefix(HIDDEN): text for key, text in version.tags.items()}


def _tidy(store: Store, name: str) -> None:
    """Put each version's latest decision into words, and hide what earlier releases left on show.

    The model's stack must have been written, since format 1 kept that among these tags.
    """
    versions = store.versions(name)
    latest = {d["version"]: d for d in champion_history(store, name, versions).decisions.values()}
    for version in versions:
        _hide_internal_tags(store, version)
        if version.number in latest:
            sentence = version_tags.decision_sentence(name, latest[version.number])
            if version.tags.get(DECIDED) != sentence:
                store.tag_version(name, version.number, DECIDED, sentence)


def _hide_internal_tags(store: Store, version: ModelVersion) -> None:
    """Store a version as one of today. Each tag is written anew before the old one is removed."""
    which = version.name, version.number
    shown = [key for key in version.tags if version_tags.is_internal(key)]
    tags = {HIDDEN + key: version.tags[key] for key in shown if key.startswith(_DECISION)}
    if any(not key.startswith((_DECISION, REIGN)) for key in shown):
        registered = version_files.as_registered(store, version).tags
        facts = {k: v for k, v in registered.items() if not k.startswith((_DECISION, REIGN))}
        tags |= version_tags.folded(facts)
        if version.description == first_description(facts):
            store.describe_version(*which, version_tags.evidence_sentence(facts))
    for key, text in tags.items() - version.tags.items():
        store.tag_version(*which, key, text)
    for key in shown:
        store.untag_version(*which, key)


def _stack_after(stack: Sequence[int], decision: Decision) -> list[int]:
    """The stack of champions once a decision is carried out."""
    if decision["decision"] not in _MOVES:
        return list(stack)
    version, replaced = decision["version"], decision["champion"]
    kept = list(stack) if replaced in (None, *stack[-1:]) else [*stack, replaced]
    if decision["decision"] == "rolled_back":
        while kept and kept.pop() != version:
            pass
    return [*kept, version]


def _is_about(version: ModelVersion, decision: Decision) -> bool:
    """False for a tag that was edited into something else, or copied from another version."""
    if not decision.keys() >= {"when", "decision", "champion", "version"}:
        return False
    return decision["version"] == version.number and (
        not version.copied
        or datetime.fromisoformat(decision["when"]).timestamp() * 1000 >= version.created
    )


def _tag_model(store: Store, name: str, state: Mapping[str, Any]) -> None:
    store.tag_model(name, _STACK, json.dumps(state))


def _new_key() -> str:
    return f"{_DECISION}{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
