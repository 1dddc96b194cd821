"""A record as one row of a flat table."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any


def flat(record: Any, *without: str) -> dict[str, Any]:
    """A dataclass's fields, less some. Nested ones get their own columns, and lists are joined."""
    kept = (field.name for field in fields(record) if field.name not in without)
    return dict(cell for name in kept for cell in _cells(name, getattr(record, name)))


def _cells(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if is_dataclass(value) or isinstance(value, Mapping):
        for key, inner in (value if isinstance(value, Mapping) else flat(value)).items():
            yield from _cells(f"{name}_{key}", inner)
    elif isinstance(value, tuple | list):
        yield name, ", ".join(str(getattr(item, "message", item)) for item in value)
    else:
        yield name, str(value) if isinstance(value, Path) else value
