"""Code that has no import path, such as a notebook's classes, pickled by value with cloudpickle.

Loading such a pickle can run anything, and works only on the Python that made it.
"""

import dis
import functools
import io
import operator
import pickle
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

_CACHED = type(functools.cache(print))
_CLASS_MAKERS = ("_make_skeleton_class", "_make_skeleton_enum")
"""cloudpickle's functions whose last argument but one is the id by which it recognises a class."""


@dataclass(frozen=True)
class Pickled:
    """A pickle, with the code that it holds and the packages that it needs."""

    data: bytes
    defined: tuple[str, ...]
    """The names of the classes and functions that it holds by value, without their methods."""
    modules: tuple[str, ...]


def pickled(value: Any) -> Pickled:
    file = io.BytesIO()
    (pickler := _Pickler(file)).dump(value)
    modules = {name.partition(".")[0] for name in pickler.modules if name} - {"__main__"}
    classes = tuple(f"{name}." for name in pickler.defined)
    outermost = [name for name in pickler.defined if not name.startswith(classes)]
    names = {name.rpartition(".")[2].strip("<>") for name in outermost}
    return Pickled(file.getvalue(), tuple(sorted(names)), tuple(sorted(modules)))


def unpickled(data: bytes) -> Any:
    return _Unpickler(io.BytesIO(data)).load()


class ByValue:
    """Lets plain pickle, or `copy.deepcopy`, take a value that only cloudpickle can."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __reduce__(self) -> Any:
        return unpickled, (pickled(self._value).data,)


class _Pickler(cloudpickle.Pickler):
    """Notes what it stores by value, and what that code imports."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=5)
        self.defined: set[str] = set()
        self.modules: set[str] = set()

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, _CACHED) and obj.__module__ == "__main__":
            # It would be pickled by its name, which no other process knows.
            decorator = _Call(functools.lru_cache, *obj.cache_parameters().values())
            return operator.call, (decorator, obj.__wrapped__)
        reduced = super().reducer_override(obj)
        if isinstance(obj, ModuleType):
            self.modules.add(obj.__name__)
        elif isinstance(obj, CodeType):
            imports = (one for one in dis.get_instructions(obj) if one.opname == "IMPORT_NAME")
            self.modules.update(one.argval for one in imports)
        elif isinstance(obj, type | FunctionType):
            if reduced is NotImplemented:
                self.modules.add(obj.__module__)
            elif obj.__module__ == "__main__" or "<" in obj.__qualname__:
                self.defined.add(obj.__qualname__)
        return reduced


class _Call:
    """Is unpickled as the result of a call."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> Any:
        return self._call


class _Unpickler(pickle.Unpickler):
    """Builds copies of classes. cloudpickle would overwrite the notebook's own with the pickled."""

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if module.startswith("cloudpickle") and name in _CLASS_MAKERS:
            return lambda *given: found(*given[:-2], None, given[-1])
        return found
