"""Components by name, including the user's own."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from pilah.errors import InputError, unknown
from pilah.records import Setting
from pilah.spaces.components import SLOTS, Component
from pilah.spaces.importing import imported
from pilah.spaces.own.code import code_of
from pilah.spaces.settings import Distribution

OBJECT = "python:"
"""Begins the name of a component that was given as a Python object, and so has no import path."""

_METHODS = {
    "features": "transform",
    "scaler": "transform",
    "selector": "transform",
    "resampler": "fit_resample",
    "classifier": "predict",
    "estimator": "predict",
}
_LONGEST_SPELLING = 80


def is_custom(name: str) -> bool:
    return "." in name or ":" in name


def spelling(value: Any) -> Setting:
    """How a value stands among a trial's settings: a plain one as itself, any other as a text."""
    value = value.item() if type(value).__module__ == "numpy" and not value.ndim else value
    if value is None or isinstance(value, str | int | float):
        return value
    text = getattr(value, "__name__", None) or " ".join(repr(value).split())
    text = type(value).__name__ if " at 0x" in text else text
    return text if len(text) <= _LONGEST_SPELLING else f"{text[:_LONGEST_SPELLING]}..."


class OwnParts:
    """Finds a space's components, and holds the Python objects that its YAML only names.

    Those `objects` are components that have no import path, and values such as a tuple or an
    estimator, which a trial's settings hold as texts.
    """

    def __init__(self, objects: Mapping[str, Any] | None = None) -> None:
        self.objects = dict(objects or {})
        self._components: dict[tuple[str, str], Component] = {}

    @cached_property
    def digest(self) -> str:
        """A hash of the objects, under which a study stores them."""
        return code_of(self.objects).digest

    def name_component(self, component: Any) -> str:
        return self._add(
            OBJECT + getattr(component, "__name__", type(component).__name__), component
        )

    def name_value(self, value: Any) -> Setting:
        spelled = spelling(value)
        plain = not isinstance(spelled, str) or isinstance(value, str)
        return spelled if plain else self._add(str(spelled), value)

    def value(self, setting: Setting) -> Any:
        """The inverse of `name_value`."""
        return self.objects.get(setting, setting) if isinstance(setting, str) else setting

    def component(self, slot: str, name: str) -> Component:
        if name in SLOTS.get(slot, ()):
            return SLOTS[slot][name]
        if slot == "estimator" and not is_custom(name):
            raise InputError(f"Write {name!r} as module.name, where Python can import it.")
        if slot not in _METHODS or not is_custom(name):
            raise unknown(slot, name, SLOTS[slot])
        if (slot, name) not in self._components:
            self._components[slot, name] = self._declared(slot, name)
        return self._components[slot, name]

    def estimator(self, name: str, settings: Mapping[str, Setting] | None = None) -> Any:
        """A new, unfitted estimator with these settings, which are set as GridSearchCV does."""
        from sklearn.base import clone

        target = self.target(name)
        values = {key: clone(self.value(v), safe=False) for key, v in (settings or {}).items()}
        if isinstance(target, type) and not any("__" in key for key in values):
            return target(**values)
        made = target if hasattr(target, "fit") and not isinstance(target, type) else target()
        estimator = clone(made)
        estimator.set_params(**values)
        return estimator

    def target(self, name: str) -> Any:
        """What a name stands for: an estimator, its class, or a function that makes one."""
        if name.startswith(OBJECT) and name not in self.objects:
            raise InputError(
                f"{name} stands for an object that was given in Python. Search from there, or "
                "name it by an import path."
            )
        return self.objects[name] if name in self.objects else imported(name)

    def parameters(self, name: str, settings: Mapping[str, Distribution]) -> Iterable[str]:
        """The estimator's parameters, with those of the steps that `settings` may swap in."""
        yield from self.estimator(name).get_params()
        for key, distribution in settings.items():
            for step in map(self.value, distribution) if isinstance(distribution, tuple) else ():
                if hasattr(step, "get_params") and not isinstance(step, type):
                    yield from (f"{key}__{inner}" for inner in step.get_params())

    def _add(self, spelled: str, value: Any) -> str:
        """Keep a value under its spelling, numbered if another value is spelled alike."""
        # A lambda has no name that would tell it from another in a later search.
        spelled += f" {code_of(value).digest[:6]}" if "<lambda>" in spelled else ""
        name, copies = spelled, 1
        while name in self.objects and code_of(self.objects[name]) != code_of(value):
            copies += 1
            name = f"{spelled} #{copies}"
        self.objects[name] = value
        return name

    def _declared(self, slot: str, name: str) -> Component:
        """A declaration read from the estimator's own scikit-learn tags."""
        from sklearn.utils import get_tags

        try:
            estimator = self.estimator(name)
            # A pipeline's last step may be a placeholder, for its settings to replace.
            getattr(estimator, "fit" if hasattr(estimator, "steps") else _METHODS[slot])
            accepts = None if slot in ("estimator", "features") else get_tags(estimator).input_tags
        except (TypeError, AttributeError, RuntimeError) as error:
            raise InputError(
                f"{name.removeprefix(OBJECT)} cannot be used as {slot}: {error}. It must be a "
                f"scikit-learn estimator with {_METHODS[slot]}(), or a class or function that "
                "makes one without arguments."
            ) from error
        if accepts is None:
            return Component(type(estimator).__name__, name)
        return Component(
            type(estimator).__name__,
            name,
            # Many users' estimators take sparse rows without saying so. One that cannot will fail.
            sparse=accepts.sparse or not type(estimator).__module__.startswith("sklearn."),
            negative=not accepts.positive_only,
            missing=accepts.allow_nan,
        )
