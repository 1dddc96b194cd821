"""Single modules of NLTK, without the rest of it.

`import nltk` imports every part of NLTK, and with them SciPy's statistics and scikit-learn. That
takes over a second, though a tokeniser or a stemmer needs none of it.
"""

import builtins
from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any


@cache
def nltk_module(name: str) -> ModuleType:
    """A private copy of a module such as "nltk.stem.porter". `sys.modules` does not gain it."""
    spec = spec_from_file_location(name, _file(name))
    assert spec is not None and spec.loader is not None
    module = module_from_spec(spec)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
    spec.loader.exec_module(module)
    return module


def _import(
    name: str, scope: Any = None, local: Any = None, names: Any = (), level: int = 0
) -> Any:
    """The import statement within such a copy, which takes NLTK's other modules singly too."""
    if names and name.partition(".")[0] == "nltk":
        if _file(name).is_file():
            return nltk_module(name)
        if all(_file(f"{name}.{part}").is_file() for part in names):
            return SimpleNamespace(**{part: nltk_module(f"{name}.{part}") for part in names})
    return __import__(name, scope, local, names, level)


def _file(name: str) -> Path:
    if (package := find_spec("nltk")) is None:
        raise ModuleNotFoundError("No module named 'nltk'", name="nltk")
    return Path(package.origin or "").parents[1].joinpath(*name.split(".")).with_suffix(".py")
