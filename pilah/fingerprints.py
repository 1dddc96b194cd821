"""Hashes that are stored, and so must not change when code is renamed or moved."""

import dataclasses
import hashlib
import json
from typing import Any


def fingerprint(*parts: object) -> str:
    """Sixteen hexadecimal digits that depend only on the values in `parts`.

    The values are hashed as canonical JSON. A record counts as the list of its fields' values, so
    the names of its class and of its fields play no part.
    """
    return digest(parts, separators=(",", ":"), default=_values)


def digest(value: object, default: Any = str, separators: tuple[str, str] | None = None) -> str:
    """Sixteen hexadecimal digits of the hash of a value's JSON. MLflow's keys and tags hold it."""
    text = json.dumps(value, sort_keys=True, separators=separators, default=default)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _values(value: Any) -> object:
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    if hasattr(value, "tobytes"):
        return hashlib.sha256(value.astype("<u8").tobytes()).hexdigest()
    return value.model_dump()
