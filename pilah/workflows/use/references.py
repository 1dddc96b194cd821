"""What a MODEL argument refers to: a registered version, or a folder that `export` wrote."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from pilah.errors import InputError
from pilah.tracking.registry import versions
from pilah.tracking.serving import exports
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.entities import ModelVersion

if TYPE_CHECKING:
    from pilah.models.model import Model

ModelReference: TypeAlias = str | os.PathLike[str]
"""`name` (its champion), `name@alias`, `name/3`, or the path of an exported folder."""

_NO_NAME = re.compile(r"^\.|[/\\]")
"""No registered model's name matches this, so what does is a path."""


@dataclass(frozen=True, eq=False)
class OpenedModel:
    """A loaded model, and what is known about it where it was found."""

    model: Model
    name: str
    number: int
    source: ModelVersion | exports.ExportRecord


def open_model(reference: ModelReference, trust: str | Sequence[str] = ()) -> OpenedModel:
    """Load a version or a folder. Where the words could mean either, they mean the version."""
    trust = [trust] if isinstance(trust, str) else trust
    folder = Path(os.path.expanduser(reference))  # noqa: PTH111  (pathlib's raises on "~nobody")
    if isinstance(reference, str) and not _NO_NAME.search(versions.parse_reference(reference)[0]):
        with opened_store() as store:
            try:
                version = versions.resolve(store, reference)
            except InputError:
                if not exports.is_export(folder):
                    raise
            else:
                model = versions.load(store, version, trust)
                return OpenedModel(model, version.name, version.number, version)
    record = exports.read_record(folder)
    return OpenedModel(exports.load(folder, trust), record.model, record.version, record)
