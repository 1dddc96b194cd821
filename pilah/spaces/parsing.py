"""From a space's YAML to its records. A mistake is reported with its key and what is allowed."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from pilah.errors import InputError, unknown
from pilah.fingerprints import fingerprint
from pilah.records import AskedColumns
from pilah.spaces.components import HEADS, SLOTS, TEXT, Component
from pilah.spaces.document import space_text, values_of
from pilah.spaces.importing import sources_hash
from pilah.spaces.own.code import code_of
from pilah.spaces.own.dicts import Params, plain_space, with_estimator
from pilah.spaces.own.parts import OBJECT, OwnParts, is_custom
from pilah.spaces.own.shapes import named_columns, title_of
from pilah.spaces.settings import Distribution, Hyperparameter, Range, count, spelled
from pilah.spaces.space import (
    FIELDS,
    Defaults,
    Distributions,
    EnsembleSpec,
    Limits,
    PipelineSpec,
    Space,
)

_Checked = TypeVar("_Checked", bound=BaseModel)
_PIPELINE_KEYS = ("name", "when", "fields", "sample", "text", *SLOTS, "estimator")
_SPACE_KEYS = ("description", "defaults", "table", "against", "start", "pipelines", "ensembles")
_MEMBERS = ("shortlist", "subsets", "fields", "best")


def load_space(
    space: str | Mapping[str, Any] | None, estimator: Any = None, params: Params | None = None
) -> Space:
    """A built-in space, a YAML file or a dict, and with it or alone, the user's own pipeline."""
    if estimator is None and params is not None:
        raise InputError("params are the settings of your own pipeline. Give that as estimator.")
    own, values = OwnParts(), dict(space) if isinstance(space, Mapping) else {}
    name = "custom"
    if isinstance(space, str):
        name, text = space_text(space)
        if estimator is None:
            return parse_space(name, text)
        with _errors_at(f"Space {name}"):
            values = dict(_mapping(values_of(text, name), _SPACE_KEYS + _PIPELINE_KEYS))
    if estimator is not None:
        title = title_of(estimator) or getattr(estimator, "__name__", str(estimator))
        name = title if space is None else f"{name} and {title}"
        values = with_estimator(values, estimator, params)
    text = yaml.safe_dump(plain_space(values, own), sort_keys=False, default_flow_style=None)
    return parse_space(name, text, own)


def parse_space(name: str, text: str, own: OwnParts | None = None) -> Space:
    """The space that this YAML describes. `own` holds any Python objects that it names."""
    values, own = values_of(text, name), own or OwnParts()
    with _errors_at(f"Space {name}"):
        top = _mapping(values, _SPACE_KEYS + _PIPELINE_KEYS)
        shared = {key: value for key, value in top.items() if key in _PIPELINE_KEYS[1:]}
        start = tuple(_pipelines(top.get("start", []), shared, "start", own))
        pipelines = tuple(_pipelines(top.get("pipelines", [{}]), shared, "pipelines", own))
        ensembles = tuple(_ensembles(top.get("ensembles", [])))
        with _errors_at("defaults"):
            defaults = checked(Defaults, top.get("defaults") or {})
        with _errors_at("table"):
            table = _mapping(top.get("table", {}), ("rows", "columns"))
        if (against := top.get("against")) not in (None, "auto"):
            raise InputError(f"against: {against!r} is not allowed. Allowed: auto.")
    options = [
        (slot, part)
        for pipeline in start + pipelines
        for slot, names in pipeline.slots.items()
        for option in names
        for part in option.split("+")
        if is_custom(part)
    ]
    sources = [
        sources_hash(part, own.target(part).__module__)
        for _, part in options
        if part not in own.objects
    ]
    raw = [own.estimator(part) for slot, part in options if slot in ("estimator", "features")]
    sources += [code_of(raw).digest, own.digest] if raw or own.objects else []
    every = [*raw, *own.objects.values()]
    return Space(
        name=name,
        yaml=text,
        description=" ".join(str(top.get("description", "")).split()),
        defaults=defaults,
        table=tuple(str(table[side]) for side in ("rows", "columns") if side in table),
        start=start,
        pipelines=pipelines,
        ensembles=ensembles,
        fingerprint=fingerprint(start, pipelines, ensembles, sources),
        own=own,
        own_columns=AskedColumns(named_columns(every), code_of(every).strings) if raw else None,
        against=against,
    )


def checked(record: type[_Checked], values: Any, prefix: str = "") -> _Checked:
    """The record, or an InputError about the first value that does not fit it."""
    try:
        return record.model_validate(_mapping(values, record.model_fields))
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{prefix}{first['loc'][0]} is {first['input']!r}. {first['msg']}."
        raise InputError(problem) from None


@contextmanager
def _errors_at(key: str) -> Iterator[None]:
    """Put the YAML key in front of the message of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def _mapping(value: Any, keys: Iterable[str]) -> Mapping[str, Any]:
    keys = list(keys)
    if not isinstance(value, dict):
        raise InputError(f"Expected 'key: value' pairs, with keys from: {', '.join(keys)}.")
    for key in value:
        if key not in keys:
            raise unknown("key", key, keys)
    return value


def _as_list(value: Any) -> list[Any]:
    values = value if isinstance(value, list) else [value]
    if not values:
        raise InputError("The list is empty. Give at least one value.")
    return values


def _pipelines(
    entries: Any, shared: Mapping[str, Any], key: str, own: OwnParts
) -> Iterator[PipelineSpec]:
    for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
        with _errors_at(f"{key}, entry {number}") if entry else _errors_at("top level"):
            entry = _mapping(entry, _PIPELINE_KEYS)
            whole = "estimator" in entry or ("estimator" in shared and "classifier" not in entry)
            # A whole pipeline takes none of the steps, or the columns, that the others share.
            unshared = ("fields", "text", *SLOTS) if whole else ("estimator",)
            if whole and (clash := [k for k in unshared[1:] if k in (entry or shared)]):
                raise InputError(
                    f"An estimator is a whole pipeline, so it takes no {clash[0]}. "
                    "Give each an entry of its own under pipelines."
                )
            yield _pipeline({k: v for k, v in shared.items() if k not in unshared} | {**entry}, own)


def _pipeline(entry: Mapping[str, Any], own: OwnParts) -> PipelineSpec:
    if "classifier" not in entry and "estimator" not in entry:
        raise InputError(f"Add a classifier, from: {', '.join(SLOTS['classifier'])}.")
    slots = {}
    for slot in ("estimator",) if "estimator" in entry else SLOTS:
        with _errors_at(slot):
            given = entry[slot] if slot in entry else {next(iter(SLOTS[slot])): {}}
            slots[slot] = _options(slot, given, own)
    with _errors_at("fields"):
        fields = _as_list(entry.get("fields", "all"))
        if wrong := [name for name in fields if name not in FIELDS]:
            raise unknown("kind of field", wrong[0], FIELDS)
    with _errors_at("when"):
        limits = checked(Limits, entry.get("when", {}))
    with _errors_at("sample"):
        sample = _distribution(count(None, least=10), entry.get("sample"))
    text = _settings("text", TEXT, entry.get("text", {}))
    name = str(entry["name"]) if "name" in entry else None
    return PipelineSpec(name, limits, tuple(fields), sample, text, slots)


def _options(slot: str, value: Any, own: OwnParts) -> dict[str, Distributions]:
    """A slot holds a name, a list of names, or names with their settings."""
    options: dict[str, Distributions] = {}
    for entry in _as_list(value):
        for key, given in entry.items() if isinstance(entry, dict) else [(entry, None)]:
            name = "none" if key is None else str(key)
            parts = name.split("+") if slot == "features" else [name]
            if len(parts) == 1:
                given = {name: given}
            elif given != {}:
                given = dict.fromkeys(parts) if given is None else _mapping(given, parts)
            settings: dict[str, Distribution] = {}
            for part in parts:
                component = own.component(slot, part)
                if is_custom(part):
                    settings |= _own_settings(part, given.get(part) or {}, own)
                else:
                    settings |= _settings(part, component, given.get(part, {}))
            if name in options:
                raise InputError(f"{name} is given twice. Use a second entry under pipelines.")
            options[name] = settings
    if not options:
        raise InputError(f"Name at least one of: {', '.join(SLOTS.get(slot, ['your own']))}.")
    return options


def _settings(name: str, component: Component, given: Any) -> Distributions:
    """A bare name searches the default ranges. Otherwise, what is not given keeps its default."""
    known = component.hyperparameters
    settings: dict[str, Distribution] = {
        key: (one.tried if given is None else None) or (one.default,) for key, one in known.items()
    }
    with _errors_at(name):
        for key, value in _mapping({} if given is None else given, known).items():
            with _errors_at(key):
                settings[key] = _distribution(known[key], value)
    return {f"{name}.{key}": distribution for key, distribution in settings.items()}


def _own_settings(name: str, given: Any, own: OwnParts) -> Distributions:
    """Any values go. In YAML, which has no tuples, a list of numbers stands for one."""
    from pilah.models.persistence.custom import check_storable

    check_storable(own.estimator(name))
    settings: dict[str, Distribution] = {}
    with _errors_at(name.removeprefix(OBJECT)):
        given = given if isinstance(given, dict) else _mapping(given, own.parameters(name, {}))
        for key, value in given.items():
            if not isinstance(value, dict):
                value = [own.name_value(_tuple_if_numbers(one)) for one in _as_list(value)]
            with _errors_at(key):
                settings[key] = _distribution(Hyperparameter(None, free=True), value)
        _mapping(given, own.parameters(name, settings))
    return {f"{name}.{key}": distribution for key, distribution in settings.items()}


def _tuple_if_numbers(value: Any) -> Any:
    numbers = isinstance(value, list) and all(isinstance(one, int | float) for one in value)
    return tuple(value) if numbers else value


def _distribution(hyperparameter: Hyperparameter, value: Any) -> Distribution:
    """Parse a value, a list of values or a {low, high, log} range, and check that it is allowed."""
    values = _as_list(value)
    if isinstance(value, dict):
        ends = _mapping(value, ("low", "high", "log"))
        values = [ends.get("low"), ends.get("high")]
        if not all(type(end) in (int, float) and math.isfinite(end) for end in values):
            raise InputError("A range needs two numbers, as in {low: 0.1, high: 10, log: true}.")
        if values[0] > values[1] or (ends.get("log") and values[0] <= 0):
            raise InputError("A range needs low below high, and above 0 if log is true.")
    for one in values:
        if not isinstance(one, str | int | float | None):
            raise InputError(f"{one!r} is not a single value. Give a number, a word or a list.")
        if not hyperparameter.allows(one):
            raise InputError(f"{spelled(one)} is not allowed. Allowed: {hyperparameter.allowed}.")
    if not isinstance(value, dict):
        return tuple({(type(one), one): one for one in values}.values())
    if isinstance(hyperparameter.default, float):
        values = [float(end) for end in values]
    return Range(values[0], values[1], bool(value.get("log")))


def _ensembles(entries: Any) -> Iterator[EnsembleSpec]:
    for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
        with _errors_at(f"ensembles, entry {number}"):
            head = entry.get("head") if isinstance(entry, dict) else entry
            if not isinstance(head, str) or head not in HEADS:
                raise unknown("head", head, HEADS)
            keys = ("head", "members", *HEADS[head].hyperparameters)
            given = dict(_mapping(entry, keys)) if isinstance(entry, dict) else {}
            given.pop("head", None)
            members = given.pop("members", "best" if head == "temperature" else "shortlist")
            allowed = _MEMBERS[-1:] if head == "temperature" else _MEMBERS[:-1]
            if members not in allowed:
                raise unknown(f"choice of members for {head} called", members, allowed)
            yield EnsembleSpec(head, members, _settings(head, HEADS[head], given))
