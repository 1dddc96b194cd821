"""Moving the alias `champion`, and the record of who held it and of every decision about it.

The line of champions is a tag of the registered model, so it outlives any version. If the alias
is not where that line ends, someone has moved it in MLflow, and the line goes on from there.
Each decision is a tag of the version that it is about.

The move of the alias is the one step that counts. Just before it the model is told of the move,
in a note that is believed only if the alias then points where the note says.
"""

import json
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypeAlias

from pilah.tracking.stores.store import CHAMPION, ModelVersion, Store

Decision: TypeAlias = Mapping[str, Any]

_LINE = "pilah.champions"
_DECISION = "pilah.decision."
_FORMAT_1_NOTE = "pilah.reign"
_MOVES = ("promoted", "rolled_back", "set_in_mlflow")


@dataclass(frozen=True)
class ChampionHistory:
    """What has become of one model's alias `champion`."""

    champion: int | None
    line: tuple[int, ...]
    """The champions that no rollback has undone, oldest first. Some may be deleted."""
    previous: int | None
    """The version that a rollback would restore."""
    decisions: Mapping[str, Decision]
    """Those about the versions that still exist, oldest first, by the key of their tag."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def history(
    store: Store, name: str, versions: Sequence[ModelVersion], noticed: str | None = None
) -> ChampionHistory:
    """Read the history of a model that has these versions. Nothing is written.

    MLflow keeps no time for a move of an alias, so one made there is dated `noticed`, or else now.
    """
    champion = store.aliases(name).get(CHAMPION)
    # A copy of a version carries the tags of the original, which are about another model.
    own = {stored.version: stored for stored in versions if not stored.copied}
    found = {
        key: decision
        for stored in versions
        for key, text in stored.tags.items()
        if key.startswith(_DECISION) and _is_about(stored, decision := _parsed(text))
    }
    state = _parsed(store.model_tags(name).get(_LINE))
    line, note = state.get("line"), state.get("next", {})
    if not state and champion in own:
        note = _parsed(own[champion].tags.get(_FORMAT_1_NOTE))
    if note and note["decision"]["version"] == champion:
        found[note["key"]], line = note["decision"], note.get("line")
    decisions = dict(sorted(found.items(), key=lambda item: item[1]["when"]))
    if not isinstance(line, list):
        line = []
        for decision in decisions.values():
            line = _after(line, decision)
    if champion is not None and line[-1:] != [champion]:
        moved = {"model": name, "version": champion, "champion": line[-1] if line else None}
        decisions[_new_key()] = {**moved, "decision": "set_in_mlflow", "when": noticed or now()}
        line = [*line, champion]
    alive = {stored.version for stored in versions} - {champion}
    return ChampionHistory(
        champion,
        tuple(line),
        next((number for number in reversed(line) if number in alive), None),
        {key: {**decision, "model": name} for key, decision in decisions.items()},
    )


def settle(store: Store, name: str, decision: Decision | None = None) -> None:
    """Record any move made in MLflow, before another hides it, and a refusal if one is given."""
    with store.locked(name):
        _save(store, name, {"line": _caught_up(store, name, decision).line})
        if decision is not None:
            _record(store, name, _new_key(), decision)


def set_champion(store: Store, name: str, decision: Decision) -> bool:
    """Carry out a promotion or a rollback; False if its `champion` is the champion no longer."""
    with store.locked(name):
        if store.aliases(name).get(CHAMPION) != decision["champion"]:
            return False
        before = _caught_up(store, name, decision).line
        line, key = _after(before, decision), _new_key()
        note = {"line": line, "key": key, "decision": decision}
        _save(store, name, {"line": before, "next": note})
        store.client.set_registered_model_alias(name, CHAMPION, str(decision["version"]))
        _record(store, name, key, decision)
        _save(store, name, {"line": line})
    return True


def _caught_up(store: Store, name: str, coming: Decision | None) -> ChampionHistory:
    """The history before a decision, with any of it that was not yet on a version written there."""
    moment = datetime.fromisoformat(coming["when"] if coming else now()) - timedelta(milliseconds=1)
    versions = store.versions(name)
    found = history(store, name, versions, moment.isoformat(timespec="milliseconds"))
    for key in found.decisions.keys() - {key for stored in versions for key in stored.tags}:
        _record(store, name, key, found.decisions[key])
    return found


def _record(store: Store, name: str, key: str, decision: Decision) -> None:
    store.client.set_model_version_tag(name, str(decision["version"]), key, json.dumps(decision))


def _after(line: Sequence[int], decision: Decision) -> list[int]:
    """The line of champions once a decision is carried out."""
    if decision["decision"] not in _MOVES:
        return list(line)
    version, replaced = decision["version"], decision["champion"]
    kept = list(line) if replaced in (None, *line[-1:]) else [*line, replaced]
    if decision["decision"] == "rolled_back":
        while kept and kept.pop() != version:
            pass
    return [*kept, version]


def _is_about(stored: ModelVersion, decision: Decision) -> bool:
    """False for a tag that was edited into something else, or copied from another version."""
    if not decision.keys() >= {"when", "decision", "champion", "version"}:
        return False
    return decision["version"] == stored.version and (
        not stored.copied
        or datetime.fromisoformat(decision["when"]).timestamp() * 1000 >= stored.created
    )


def _parsed(text: str | None) -> dict[str, Any]:
    """A tag's JSON object. A tag that is absent, or edited into something else, gives none."""
    try:
        value = json.loads(text or "")
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _save(store: Store, name: str, state: Mapping[str, Any]) -> None:
    store.client.set_registered_model_tag(name, _LINE, json.dumps(state))


def _new_key() -> str:
    return f"{_DECISION}{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
