"""The code that travels with a model, and the distributions that it needs besides."""

import ast
import io
import sys
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path

import pilah
from pilah.tracking.serving import pyfunc

LOADER = "pilah_loader"

_BUNDLED = ("errors", "displayed", "records", "options", "cells", "text", "models")
_LIBRARY_FOLDERS = frozenset(["site-packages", "dist-packages"])


def pilah_code() -> dict[str, bytes]:
    """The loader, and an archive of the modules of pilah that a model consists of, by file name."""
    package, target = Path(pilah.__file__).parent, io.BytesIO()
    parts = [part for part in package.iterdir() if part.stem in _BUNDLED]
    paths = [package / "__init__.py", *(path for part in parts for path in _files(part, "*"))]
    with zipfile.ZipFile(target, "w") as archive:
        for path in sorted(paths):
            member = zipfile.ZipInfo(path.relative_to(package.parent).as_posix())
            archive.writestr(member, path.read_bytes(), zipfile.ZIP_DEFLATED, compresslevel=1)
    loader = Path(pyfunc.__file__).read_bytes()
    return {f"{LOADER}.py": loader, pyfunc.PILAH_COPY: target.getvalue()}


def own_code(modules: Sequence[str]) -> tuple[dict[str, bytes], set[str]]:
    """The source of those of these modules that are the user's, and the others' distributions.

    A module that one of the user's modules imports is followed, wherever the import stands.
    """
    files: dict[str, bytes] = {}
    required: set[str] = set()
    waiting = set(modules)
    seen = {"pilah", "__main__", *sys.stdlib_module_names}
    installed = metadata.packages_distributions() if waiting - seen else {}
    while waiting := waiting - seen:
        seen.add(top := waiting.pop())
        for place in _places(top):
            if top in installed and not _LIBRARY_FOLDERS.isdisjoint(place.parts):
                required.update(installed[top])
                continue
            for path in _files(place, "*.py"):
                source = files[path.relative_to(place.parent).as_posix()] = path.read_bytes()
                waiting |= _imported_by(source)
    return files, required


def _places(top: str) -> list[Path]:
    """The file of a top-level module, or the folders of a package. Nothing is imported."""
    spec = getattr(sys.modules.get(top), "__spec__", None) or PathFinder.find_spec(top)
    if spec is None:
        return []
    return [Path(place) for place in spec.submodule_search_locations or [spec.origin] if place]


def _imported_by(source: bytes) -> set[str]:
    """The top-level modules that a source file imports by their absolute names."""
    names: list[str] = []
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return {name.partition(".")[0] for name in names}


def _files(place: Path, pattern: str) -> Iterator[Path]:
    found = place.rglob(pattern) if place.is_dir() else [place]
    return (path for path in found if path.is_file() and "__pycache__" not in path.parts)
