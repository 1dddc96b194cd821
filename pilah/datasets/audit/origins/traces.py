"""What is kept of each row so that its origin can be recognised, also in a later file.

Traces are a DataFrame with a column named "KIND:HEADER" for each `Trace`, and one for the label.
Numbers are kept as they are. Everything else, the words of a text included, is hashed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pilah import cells
from pilah.datasets.audit.origins.texts import word_sets
from pilah.datasets.audit.twins import class_hashes, column_hashes, hashed, mixed
from pilah.datasets.columns.features import Cells
from pilah.errors import InputError
from pilah.records import Array, Column, Schema

LABEL = "label:"

_SAMPLE, _MOST_TEXTS, _MOST_COLUMNS = 2000, 3, 24


class Trace(NamedTuple):
    """A column of the file by which rows of one origin are recognised. It may be no feature."""

    name: str
    kind: str
    """A role, "date", or one of `identifiers.KINDS`."""
    unit: str | None = None


def of_schema(schema: Schema) -> list[Trace]:
    return [Trace(*trace) for trace in schema.traces]


def name_of(trace: Trace) -> str:
    return f"{trace.kind}:{cells.key(trace.name)}"


def chosen(file: Cells, columns: Sequence[Column], reserved: Sequence[str]) -> list[Trace]:
    """The traces of a file with these feature columns: texts, longest first, and varied others.

    Identifiers and dates are among them, though they are no features.
    """
    sample = file.typed(columns).iloc[:: -(-len(file.raw) // _SAMPLE)]
    texts = [column.name for column in columns if column.role == "text"]
    texts.sort(key=lambda name: -sample[name].drop_duplicates().str.len().sum())
    found = [Trace(name, "text") for name in texts[:_MOST_TEXTS]]
    table = [column for column in columns if column.role != "text" and not column.between]
    table.sort(key=lambda column: -sample[column.name].nunique())
    for column in table[:_MOST_COLUMNS]:
        found.append(
            Trace(column.name, "number" if column.role == "number" else "category", column.unit)
        )
    for name in file.raw.columns.difference([*reserved, *texts], sort=False):
        if holds := file.guess(name).holds:
            found.append(Trace(name, "date" if holds == "dates" else holds))
    return found


def column_of(trace: Trace) -> Column:
    """How the cells behind a trace are read."""
    if trace.kind == "text":
        return Column(trace.name, "text")
    return Column(
        trace.name, "number" if trace.kind in ("number", "date") else "category", trace.unit
    )


def traces_of(file: Cells, traces: Sequence[Trace], schema: Schema, targets: Array) -> pd.DataFrame:
    """The rows' traces. One that the file lacks, or that cannot be read there, is left out."""
    labels = hashed([cells.key(name) if schema.labels[1:] else "" for name in schema.labels])
    found = {LABEL: mixed(class_hashes(schema, targets) + labels).sum(axis=1)}
    for trace in traces:
        try:
            values = file.typed([column_of(trace)])[trace.name]
        except InputError:
            continue
        if trace.kind == "text":
            found[name_of(trace)] = word_sets(values)
        elif trace.kind == "number":
            found[name_of(trace)] = values.to_numpy().clip(-1e38, 1e38).astype(np.float32)
        elif trace.kind == "date":
            found[name_of(trace)] = mixed(
                values.fillna(0).to_numpy().astype(np.int64).view(np.uint64)
            )
        else:
            hashes, empty = column_hashes(values, str)
            found[name_of(trace)] = np.where(empty, np.uint64(0), hashes)
    return pd.DataFrame(found)


def of_kind(traces: pd.DataFrame, *kinds: str) -> list[str]:
    return [name for name in traces if name.partition(":")[0] in kinds]


def codes_of(values: pd.Series) -> Array:
    """A code for each value of a trace, with -1 for a gap. Numbers' codes rise with them."""
    if values.dtype.kind == "f":
        return pd.factorize(values, sort=True)[0]
    return np.where(values == 0, -1, pd.factorize(values)[0])
