"""Using a registered model: loading it, predicting for a file, and scoring it on a labelled one."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from pilah import cells
from pilah.datasets.reading import read_chunks
from pilah.datasets.sources import Source
from pilah.datasets.writing import write_table
from pilah.errors import InputError
from pilah.models.model import Model
from pilah.options import Reading
from pilah.tracking import versions
from pilah.tracking.address import opened_store


def load_model(model: str, trust: Sequence[str] = ()) -> Model:
    """Load `name` (its champion), `name@alias` or `name/3`. No code stored with it is run.

    `trust` names the classes of your own that the model holds.
    """
    with opened_store() as store:
        return versions.load(store, versions.find(store, *versions.parsed(model)), trust)


def predict(
    model: str, data: Source, *, trust: Sequence[str] = (), reading: Reading | None = None
) -> pd.DataFrame:
    """All the rows of a file or a frame, in order, with the model's answers as further columns."""
    pieces = predictions(model, data, trust=trust, reading=reading)
    return pd.concat(pieces, ignore_index=not isinstance(data, pd.DataFrame))


def predictions(
    model: str,
    data: Source,
    *,
    trust: Sequence[str] = (),
    reading: Reading | None = None,
    unreadable: Counter[str] | None = None,
) -> Iterator[pd.DataFrame]:
    """What `predict` returns, a piece at a time.

    An input column with the name of an answer is kept, as input_prediction and the like.
    `unreadable` gathers, by column, the cells that are no number and so count as missing.
    """
    loaded = load_model(model, trust)
    schema = loaded.schema
    wanted = schema.inputs
    chunks = [data] if isinstance(data, pd.DataFrame) else read_chunks(data, reading, wanted=wanted)
    for chunk in chunks:
        rows = cells.typed(chunk, schema.columns)
        if unreadable is not None:
            lost = cells.unreadable_by_column(chunk, rows[list(schema.names("number"))])
            unreadable.update({name: len(found) for name, found in lost.items()})
        answers = loaded.answers(rows).set_axis(chunk.index)
        taken = {*chunk.columns, *answers.columns}
        renamed = {}
        for name in answers.columns.intersection(chunk.columns):
            renamed[name] = name
            while renamed[name] in taken:
                renamed[name] = f"input_{renamed[name]}"
        piece = pd.concat([chunk.rename(columns=renamed), answers], axis=1)
        piece.attrs = chunk.attrs
        yield piece


def write_predictions(
    pieces: Iterator[pd.DataFrame], data: str, output: Path, progress: Callable[[int], None]
) -> dict[str, int]:
    """Write the pieces made from `data` in bounded memory. Returns the rows of each prediction."""
    source = Path(data).expanduser()
    if output.exists() and source.exists() and output.samefile(source):
        raise InputError(f"--output would overwrite the input, {data}. Give another file.")
    counts: Counter[str] = Counter()

    def counted() -> Iterator[pd.DataFrame]:
        for piece in pieces:
            counts.update(piece["prediction"].astype(str).value_counts().to_dict())
            yield piece
            progress(counts.total())

    write_table(counted(), output)
    return dict(counts.most_common())
