"""Finding a study's rows in its files again, as the files are today."""

from dataclasses import dataclass, replace
from typing import Any, cast

import pandas as pd

from pilah.cells.given import cleaned
from pilah.datasets.audit import twins
from pilah.datasets.files.reading import read_contents
from pilah.datasets.labelled import label_columns, labelled
from pilah.errors import InputError
from pilah.migration.registry import data_read_by
from pilah.options import Reading
from pilah.records import Array, Dataset, Schema, StudyDefinition


@dataclass(frozen=True, eq=False)
class FileRows:
    """The labelled rows of some files, with every cell as it was written."""

    cells: pd.DataFrame
    row_numbers: Array | None
    row_tables: Array | None
    places: Array
    """For each row of the study, its position here; -1 if it has been changed or removed."""


def source_rows(study: StudyDefinition, dataset: Dataset) -> FileRows | None:
    """The files that the study was read from, or None if they no longer hold most of its rows.

    Rows are recognised by their cells and labels, so the files may have been sorted or edited.
    """
    noted = study.read_from, study.reading
    sources, options = noted if study.reading else data_read_by(study.command)
    schema, reading = dataset.schema, Reading(**cast(dict[str, Any], options))
    try:
        contents = read_contents(sources, reading, schema.labels)
        raw = contents.joined()
        rows = labelled(contents, raw, label_columns(raw, schema.labels, reading), schema)
        rows = replace(rows, unescape=any(column.unescape for column in schema.columns))
        today = replace(rows.coded.applied_to(schema), columns=cleaned(schema.columns))
        hashes = twins.twin_hashes(rows.cells.typed(today.columns), today, rows.coded.targets)
    except InputError:
        return None
    keys = _keys(hashes, today, rows.coded.targets)
    places = keys.get_indexer(_keys(dataset.twins, schema, dataset.targets))
    if (places >= 0).mean() < 0.5:
        return None
    rows.raw.attrs |= contents.first.dialect
    numbers, tables = contents.row_numbers()[rows.kept], contents.row_tables()
    return FileRows(rows.raw, numbers, None if tables is None else tables[rows.kept], places)


def _keys(hashes: Array, schema: Schema, targets: Array) -> pd.MultiIndex:
    """A key for each row: its twins' hash, its classes, and how many such rows came before."""
    for classes in twins.class_hashes(schema, targets).T:
        hashes = twins.mixed(hashes + classes)
    return pd.MultiIndex.from_arrays([hashes, pd.Series(hashes).groupby(hashes).cumcount()])
