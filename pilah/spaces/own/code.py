"""A hash of what an estimator would do, which is the same in any process that defines it alike.

A pickle will not serve: that of a notebook's class holds a random id and the kernel's own paths.
"""

import dis
import functools
import inspect
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import pandas as pd

from pilah.fingerprints import digest
from pilah.spaces.importing import is_installed, sources_hash


@dataclass(frozen=True)
class Code:
    """What `code_of` finds."""

    digest: str
    strings: frozenset[str]
    """The strings in the user's own code and in its parameters, among them any column's name."""
    tables: frozenset[frozenset[str]]
    """The headers of each DataFrame, or the name of each Series, that would be stored with it."""


def code_of(value: Any) -> Code:
    """Read an unfitted estimator, or any other value.

    A library's class counts by its name, and one from the user's own module by the source of that
    module and of those it imports.
    A notebook's counts by its code, and by the value of each global that the code uses.
    """
    reader = _Reader()
    found = digest(reader.read(value, own=False))
    return Code(found, frozenset(reader.strings), frozenset(reader.tables))


class _Reader:
    """Turns a value into JSON. `own` says whether it was reached from the user's own code."""

    def __init__(self) -> None:
        self.strings: set[str] = set()
        self.tables: set[frozenset[str]] = set()
        self._open: set[int] = set()

    def read(self, value: Any, own: bool) -> Any:
        if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
            value = value.item()
        if isinstance(value, str) and own:
            self.strings.add(value)
        if value is None or type(value) in (str, bool, int, float):
            return value
        if id(value) in self._open:
            return "itself"
        self._open.add(id(value))
        parts = self._parts(value, own)
        self._open.remove(id(value))
        return [type(value).__name__, parts]

    def _parts(self, value: Any, own: bool) -> Any:
        if isinstance(value, list | tuple):
            return [self.read(item, own) for item in value]
        if isinstance(value, Mapping | set | frozenset):
            items = value.items() if isinstance(value, Mapping) else value
            return sorted(json.dumps(self.read(item, own)) for item in items)
        if isinstance(value, ModuleType):
            return sources_hash(value.__name__, value.__name__)
        if isinstance(value, type | FunctionType):
            return self._definition(value)
        if isinstance(value, CodeType):
            return [value.co_code.hex(), value.co_names, self.read(value.co_consts, own)]
        if isinstance(value, pd.DataFrame | pd.Series):
            self.tables.add(frozenset(map(str, pd.DataFrame(value).columns)))
            return _hashed(value)
        if held := _held_by(value):
            return self.read(held, True)
        own = not is_installed(type(value))
        if hasattr(value, "__dict__") and (own or hasattr(value, "get_params")):
            # FunctionTransformer hands its kw_args to the user's function.
            state = {k: self.read(v, own or k == "kw_args") for k, v in vars(value).items()}
            return [self.read(type(value), own), state]
        return _hashed(value)

    def _definition(self, value: Any) -> Any:
        name = f"{value.__module__}.{value.__qualname__}"
        nameless = value.__module__ == "__main__" or "<" in name
        if is_installed(value) and not nameless:
            return name
        if isinstance(value, type):
            members = {k: v for k, v in vars(value).items() if callable(v) or k[:2] != "__"}
            members.pop("_abc_impl", None)
            parts: Any = value.__bases__, members
        else:
            used = {n: value.__globals__.get(n) for n in _globals_in(value.__code__)}
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            parts = value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, used
        tables, read = set(self.tables), self.read(parts, True)
        if nameless:
            return read
        self.tables = tables  # A module's globals are not stored.
        return [name, sources_hash(name, value.__module__)]


def _held_by(value: Any) -> list[Any]:
    """The functions and arguments that a method, a property or another wrapper consists of."""
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, property):
        return [value.fget, value.fset]
    return [inspect.unwrap(value)] if "__wrapped__" in dir(value) else []


def _globals_in(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals_in(inner)


def _hashed(value: Any) -> str | None:
    """A hash of data, such as an array or a compiled pattern. A lock or a file holds none."""
    import joblib

    try:
        return joblib.hash(value)
    except Exception:
        return None
