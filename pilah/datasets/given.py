"""A dataset that keeps its cells as they were given, for the user's own estimators."""

from collections.abc import Collection
from dataclasses import replace

from pilah import cells
from pilah.cells.given import given_as
from pilah.datasets.labelled import Labelled
from pilah.records import Dataset, Schema


def given_schema(
    rows: Labelled, schema: Schema, ignored: Collection[str], from_frame: bool
) -> Schema:
    """The schema with a record of how each column was given, and of where it stood."""
    absent = {cells.key(name) for name in (*schema.labels, *ignored)}
    layout = tuple(name for name in rows.raw.columns if cells.key(name) not in absent)

    def described(name: str) -> tuple[bool, bool]:
        return rows.cells.guess(name).holds == "dates", from_frame

    columns = (
        c if c.between else replace(c, given=given_as(rows.raw[c.name], c, *described(c.name)))
        for c in schema.columns
    )
    return replace(schema, columns=tuple(columns), layout=layout)


def as_given(rows: Labelled, data: Dataset, schema: Schema) -> Dataset:
    """The dataset with this schema's columns. Its hashes and findings stay those of clean cells."""
    schema = replace(data.schema, columns=schema.columns, layout=schema.layout)
    return replace(data, schema=schema, features=rows.cells.typed(schema.columns))
