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
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"), default=_values)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _values(value: Any) -> object:
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    if hasattr(value, "tobytes"):
        return hashlib.sha256(value.astype("<u8").tobytes()).hexdigest()
    return value.model_dump()
