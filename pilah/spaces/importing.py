"""Finding a user's own class or function by its import path."""

import hashlib
import inspect
import pkgutil
import sys
from pathlib import Path
from typing import Any

from pilah.errors import InputError


def imported(path: str) -> Any:
    """The object at "module.name" or "module:name". The working folder is searched last."""
    search_working_folder()
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Could not import {path!r}: {error}. "
            "Write it as module.name, with the module installed or in the working folder."
        ) from error


def search_working_folder() -> None:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def is_installed(target: Any) -> bool:
    """Whether a class or a function is a library's or Python's, and not the user's own."""
    module = target.__module__ or ""
    parts = Path(getattr(sys.modules.get(module), "__file__", None) or "").parts
    in_library = "site-packages" in parts or "dist-packages" in parts
    return module != "__main__" and (in_library or module.split(".")[0] in sys.stdlib_module_names)


def source_hash(path: str, target: object) -> str:
    """A hash of the file that defines `target`, so that an edit to that file is noticed.

    An object from an installed library is identified by its import path instead.
    """
    file = getattr(inspect.getmodule(target), "__file__", None)
    if file is None or "site-packages" in Path(file).parts:
        return path
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()[:16]


def sources_hash(path: str, module: str) -> str:
    """As `source_hash`, but of the module's package and the user's modules that it imports."""
    from pilah.models.persistence.sources import sources_of

    files = sources_of([module.partition(".")[0]])[0]
    return hashlib.sha256(b"".join(files.values())).hexdigest()[:16] if files else path
