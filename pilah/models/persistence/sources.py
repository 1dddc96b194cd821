"""The source of the user's own modules, which a model stores so that no later edit changes it."""

import ast
import importlib
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from pilah.errors import InputError

STORED = "stored:"
"""Before a module's name in `trust`, this allows the model's own copy of it to be run."""

_LIBRARY_FOLDERS = frozenset(["site-packages", "dist-packages"])


def sources_of(modules: Iterable[str], follow: bool = True) -> tuple[dict[str, bytes], set[str]]:
    """The files of those top-level modules that are the user's, and the names of the libraries.

    With `follow`, so are the modules that the user's import, wherever the import stands.
    """
    files: dict[str, bytes] = {}
    libraries: set[str] = set()
    waiting, seen = set(modules), {"pilah", "__main__", *sys.stdlib_module_names}
    while waiting := waiting - seen:
        seen.add(top := waiting.pop())
        for place in _places(top):
            if not _LIBRARY_FOLDERS.isdisjoint(place.parts):
                libraries.add(top)
                continue
            for path in place.rglob("*.py") if place.is_dir() else [place]:
                if path.suffix == ".py":
                    source = files[path.relative_to(place.parent).as_posix()] = path.read_bytes()
                    waiting |= _parsed(source)[1] if follow else set()
    return dict(sorted(files.items())), libraries


def modules_in(files: Iterable[str]) -> list[str]:
    return sorted({name.partition("/")[0].removesuffix(".py") for name in files})


@contextmanager
def as_trained(stored: Mapping[str, bytes], trust: Sequence[str]) -> Iterator[None]:
    """Within the block, importing the user's modules gives the code that a model was fitted with.

    If that has been edited, apart from comments and layout, the model's copy must be trusted.
    """
    modules = modules_in(stored)
    # Following imports would parse every library that is installed outside site-packages.
    present = sources_of(modules, follow=False)[0]
    shared = (name for name in stored if name in present)
    changed = (name for name in shared if stored[name] != present[name])
    edited = [name for name in changed if _parsed(stored[name])[0] != _parsed(present[name])[0]]
    if not edited:
        yield
        return
    if refused := [STORED + name for name in modules if STORED + name not in trust]:
        raise InputError(
            f"{', '.join(edited)} has been edited since this model was fitted, so it might answer "
            "otherwise. To run the code that is stored in the model in its place, add "
            f"{' '.join(f'--trust {name}' for name in refused)}, or in Python trust={refused}."
        )
    with tempfile.TemporaryDirectory() as folder:
        for name, source in stored.items():
            if not (path := Path(folder, name).resolve()).is_relative_to(Path(folder).resolve()):
                raise ValueError("a source file lies outside its folder")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(source)
        aside = _unloaded(modules)
        sys.path.insert(0, folder)
        importlib.invalidate_caches()
        try:
            yield
        finally:
            sys.path.remove(folder)
            _unloaded(modules)
            sys.modules.update(aside)


def _unloaded(modules: Sequence[str]) -> dict[str, ModuleType]:
    """Take these modules, with their submodules, out of `sys.modules`."""
    names = [name for name in list(sys.modules) if name.partition(".")[0] in modules]
    return {name: sys.modules.pop(name) for name in names}


def _places(top: str) -> list[Path]:
    """The file of a top-level module, or the folders of a package. Nothing is imported."""
    spec = getattr(sys.modules.get(top), "__spec__", None) or PathFinder.find_spec(top)
    if spec is None:
        return []
    places = map(Path, filter(None, spec.submodule_search_locations or [spec.origin]))
    return [place for place in places if place.exists()]


@lru_cache(maxsize=512)
def _parsed(source: bytes) -> tuple[str, set[str]]:
    """A source file without its comments and layout, and the top-level modules that it imports."""
    with suppress(SyntaxError, ValueError):
        nodes = list(ast.walk(tree := ast.parse(source)))
        names = [alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names]
        names += [n.module or "" for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
        return ast.dump(tree), {name.partition(".")[0] for name in names}
    return repr(source), set()
