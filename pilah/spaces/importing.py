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
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Could not import {path!r}: {error}. "
            "Write it as module.name, with the module installed or in the working folder."
        ) from error


def source_hash(path: str, target: object) -> str:
    """A hash of the file that defines `target`, so that editing that file makes another study.

    An object from an installed library is identified by its import path instead.
    """
    file = getattr(inspect.getmodule(target), "__file__", None)
    if file is None or "site-packages" in Path(file).parts:
        return path
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()[:16]
