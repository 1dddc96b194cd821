"""The code that repeats a search: its command line, or a Python call if it was given objects."""

import ast
import os
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from pilah.errors import without_passwords
from pilah.workflows.search.request import SearchRequest


def repeating_code(request: SearchRequest, jobs: int | None) -> str:
    """The code, without passwords or rows. `jobs` stands in for a `--jobs` that was left out."""
    if request.search.jobs is None and request.search.scheduler is None:
        request = replace(request, search=replace(request.search, jobs=jobs))
    groups = request.data, request.goal, request.splits, request.search, request.records
    given: dict[str, Any] = {"data": request.sources}
    for group in groups:
        for field in fields(group):
            value = getattr(group, field.name)
            if type(value) is not type(field.default) or value != field.default:
                given[field.name] = value
    if request.estimator is not None:
        given |= {"estimator": request.estimator, "params": request.params, "space": request.space}
    given = {name: _plain(value) for name, value in given.items() if value is not None}
    if request.estimator is None and all(map(_is_typed, given.values())):
        return request.command

    arguments = {name: _literal(value) or name for name, value in given.items()}
    objects = {name: given[name] for name, spelled in arguments.items() if spelled == name}
    first = arguments.pop("data")
    if request.has_y:
        first, objects = "X, y", {name: one for name, one in objects.items() if name != "data"}
        del arguments["label"]
    call = ", ".join([first, *(f"{name}={spelled}" for name, spelled in arguments.items())])
    comments = [f"# {name}: {_described(value)}" for name, value in objects.items()]
    return "\n".join([*comments, f"pilah.search({call})"])


def _plain(value: Any) -> Any:
    """The value with strings for paths, and a list of one item as that item."""
    if isinstance(value, list | tuple):
        return [*map(_plain, value)] if len(value) != 1 else _plain(value[0])
    if isinstance(value, str | os.PathLike):
        return without_passwords(os.fspath(value))
    return value


def _is_typed(value: Any) -> bool:
    """Whether a command line can give the value."""
    items = value if isinstance(value, list) else [value]
    return all(isinstance(item, str | int | float) for item in items)


def _literal(value: Any) -> str | None:
    """The value as Python source, if it is made of nothing but literals."""
    if _has_rows(value):
        return None
    with suppress(ValueError, SyntaxError):
        if ast.literal_eval(source := repr(value)) == value:
            return source
    return None


def _described(value: Any) -> str:
    if not _has_rows(value):
        return " ".join(repr(value).split())
    if isinstance(value, list):
        return f"[{', '.join(map(_described, value))}]"
    return f"DataFrame, {len(value)} × {len(value.columns)}"


def _has_rows(value: Any) -> bool:
    return any(map(_has_rows, value)) if isinstance(value, list) else hasattr(value, "iloc")
