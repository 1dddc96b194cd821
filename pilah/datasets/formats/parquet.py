"""Parquet."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from pilah import cells
from pilah.cells.frames import named
from pilah.datasets.files import limits
from pilah.datasets.files.tables import Table, TableRequest

SUFFIXES: tuple[str, ...] = (".parquet",)


def recognises(path: Path, start: bytes) -> bool:
    return start.startswith(b"PAR1\x15")


def read(path: Path, request: TableRequest) -> list[Table]:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        stored = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        limits.TABLE_CELLS.check(file.metadata.num_rows * len(stored), path.name)
    columns = named(stored)

    def chunks() -> Iterator[pd.DataFrame]:
        with parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(request.rows, columns=stored):
                # Left as objects, long ID numbers with gaps among them keep every digit.
                frame = batch.to_pandas(
                    ignore_metadata=True,
                    integer_object_nulls=True,
                    types_mapper=cells.ARROW_STRINGS,
                )
                yield frame.set_axis(columns, axis=1)

    return [Table(path.name, columns, chunks())]


def write(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    from pyarrow import parquet

    tables = map(_arrow, chunks)
    first = next(tables)
    with parquet.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _arrow(chunk: pd.DataFrame) -> Any:
    """A Parquet column has one type, so cells of any type are stored as they are spelled."""
    import pyarrow

    return pyarrow.table(
        {
            str(name): pyarrow.array(cells.mapped(v, str) if v.dtype == object else v)
            for name, v in chunk.items()
        }
    )
