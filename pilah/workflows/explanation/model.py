"""Describing a registered or exported model as a whole."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pilah.displayed import Displayed
from pilah.reports.tables.export import write_sheet
from pilah.reports.tables.sheet import Sheet
from pilah.workflows.outputs import check_output
from pilah.workflows.use.references import ModelReference, open_model


@dataclass(frozen=True, repr=False)
class ModelDescription(Displayed):
    """The result of `explain` without rows: what a model consists of."""

    model: str
    version: int
    members: tuple[str, ...]


def describe_model(
    model: ModelReference,
    *,
    output: str | os.PathLike[str] | None = None,
    trust: str | Sequence[str] = (),
) -> ModelDescription:
    check_output(output)
    opened = open_model(model, trust)
    names = tuple(member.name for member in opened.model.members)
    if output is not None:
        write_sheet(Sheet(("Member",), tuple((name,) for name in names), ""), Path(output))
    return ModelDescription(opened.name, opened.number, names)
