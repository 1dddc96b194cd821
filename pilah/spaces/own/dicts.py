"""A space given in Python, as the values that its YAML would hold."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from pilah.errors import InputError
from pilah.spaces.own.parts import OwnParts, is_custom, spelling

Params: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Any]]
"""Settings to try, as GridSearchCV's `param_grid` gives them. A list may be a distribution."""

_OWN_SLOTS = ("estimator", "features", "scaler", "selector", "resampler", "classifier")
_MOST_STEPS = 10_000


def plain_space(value: Any, own: OwnParts) -> Any:
    """The space with a name in place of each Python object, which `own` then holds."""
    if isinstance(value, Mapping):
        return {
            key: _slot(inner, own) if key in _OWN_SLOTS else plain_space(inner, own)
            for key, inner in value.items()
        }
    if _is_distribution(value):
        return _distribution(value, own)
    return [plain_space(item, own) for item in value] if _is_list(value) else spelling(value)


def with_estimator(space: dict[str, Any], estimator: Any, params: Params | None) -> dict[str, Any]:
    """The space with a pipeline for each of the estimator's grids.

    Alone, a grid of lists is tried whole, and the best of each kind of pipeline are combined.
    """
    grids = [params or {}] if params is None or isinstance(params, Mapping) else list(params)
    if not grids or not all(isinstance(grid, Mapping) for grid in grids):
        raise InputError('Give params as a dict or a list of dicts, as in {"svc__C": [1, 10]}.')
    entries: list[dict[str, Any]] = [{"estimator": {_Key(estimator): grid}} for grid in grids]
    if others := space.get("pipelines", [{}] if "classifier" in space else []):
        others = others if isinstance(others, list) else [others]
        if start := space.get("start"):
            first = {"name": "own", "estimator": {_Key(estimator): {}}}
            space = space | {"start": [first, *(start if isinstance(start, list) else [start])]}
            entries = [{"name": "own"} | entry for entry in entries]
        return space | {"pipelines": [*others, *entries]}
    ranges = any(_is_range(value) for grid in grids for value in grid.values())
    defaults = {"sampler": "tpe" if ranges else "grid"} | (space.get("defaults") or {})
    heads = [{"head": "blend"}, {"head": "pool"}]
    return {"ensembles": heads} | space | {"defaults": defaults, "pipelines": entries}


class _Key:
    """Holds a component as a dictionary's key, whether or not it can be hashed."""

    def __init__(self, component: Any) -> None:
        self.component = component


def _slot(value: Any, own: OwnParts) -> Any:
    """A slot's options: a component, a list of them, or components with their settings."""
    if isinstance(value, list):
        return [_slot(option, own) for option in value]
    if not isinstance(value, Mapping):
        return _name(value, own)
    options = {}
    for key, settings in value.items():
        name = _name(key, own) or "none"
        if not isinstance(settings, Mapping):
            options[name] = plain_space(settings, own)
        elif "+" in name:
            options[name] = _slot(settings, own)
        elif is_custom(name):
            options[name] = {setting: _values(v, own) for setting, v in settings.items()}
        else:
            options[name] = plain_space(settings, own)
    return options


def _name(component: Any, own: OwnParts) -> Any:
    """A component's name. A tuple of features is joined, as "words+chars" is."""
    component = component.component if isinstance(component, _Key) else component
    if isinstance(component, tuple):
        return "+".join(_name(part, own) for part in component)
    plain = component is None or isinstance(component, str)
    return component if plain else own.name_component(component)


def _values(value: Any, own: OwnParts) -> Any:
    """What to try for a setting of the user's own estimator, whose values may be any objects."""
    if _is_distribution(value):
        return _distribution(value, own)
    if isinstance(value, Mapping) and {"low", "high"} <= set(value) <= {"low", "high", "log"}:
        return plain_space(value, own)
    return [own.name_value(one) for one in (value if _is_list(value) else [value])]


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping | type)


def _is_distribution(value: Any) -> bool:
    return type(value).__module__.startswith(("optuna.distributions", "scipy.stats"))


def _is_range(value: Any) -> bool:
    return _is_distribution(value) or (isinstance(value, Mapping) and "low" in value)


def _distribution(given: Any, own: OwnParts) -> Any:
    """One of Optuna's distributions, or a uniform one of SciPy's, as a list or a range."""
    if hasattr(given, "choices"):
        return [own.name_value(choice) for choice in given.choices]
    if hasattr(given, "low"):
        if given.step is None or (given.step == 1 and isinstance(given.low, int)):
            return {"low": spelling(given.low), "high": spelling(given.high), "log": given.log}
        if (steps := round((given.high - given.low) / given.step)) < _MOST_STEPS:
            return [spelling(round(given.low + i * given.step, 12)) for i in range(steps + 1)]
        raise InputError(f"{given} has over {_MOST_STEPS:,} steps. Leave out its step.")
    kind = getattr(getattr(given, "dist", None), "name", type(given).__name__)
    if kind not in ("uniform", "loguniform", "reciprocal", "randint"):
        raise InputError(
            f"A {kind} distribution cannot be searched. Give a list, or one of Optuna's "
            "distributions, such as FloatDistribution(0.01, 100, log=True)."
        )
    low, high = map(int if kind == "randint" else float, given.support())
    return {"low": low, "high": high, "log": kind in ("loguniform", "reciprocal")}
