"""The code that travels with a model, and the distributions that it needs besides."""

import io
import zipfile
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path

import pilah
from pilah.models.persistence import own_modules, own_sources
from pilah.models.persistence.sources import sources_of
from pilah.tracking.serving import pyfunc

LOADER = "pilah_loader"

_BUNDLED = ("errors", "displayed", "records", "options", "cells", "text", "models")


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


def own_code(saved: bytes) -> tuple[dict[str, bytes], set[str]]:
    """The source of the user's modules that a saved model uses, and the distributions they need."""
    files, libraries = sources_of(own_modules(saved))
    return own_sources(saved) or files, set(_distributions(frozenset(libraries)))


@cache
def _distributions(libraries: frozenset[str]) -> frozenset[str]:
    """Those that install these top-level modules. Finding out reads all that are installed."""
    installed = metadata.packages_distributions() if libraries else {}
    return frozenset(name for library in libraries for name in installed.get(library, ()))


def _files(place: Path, pattern: str) -> Iterator[Path]:
    found = place.rglob(pattern) if place.is_dir() else [place]
    return (path for path in found if path.is_file() and "__pycache__" not in path.parts)
