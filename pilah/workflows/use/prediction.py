"""Using a registered or exported model: loading it, and predicting for a file."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pilah import cells
from pilah.cells.frames import Rows, as_frame
from pilah.datasets.audit import twins
from pilah.datasets.files import positions
from pilah.datasets.files.reading import read_chunks
from pilah.datasets.files.sources import Source
from pilah.datasets.files.writing import beside, write_table
from pilah.errors import InputError
from pilah.models.checks.review import NO_PROFILE
from pilah.models.model import Model, Reviewed, prediction_columns
from pilah.options import Reading, from_keywords
from pilah.records import Evidence, Schema
from pilah.tracking.registry import versions
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.entities import ModelVersion
from pilah.workflows.keywords import lists_flags
from pilah.workflows.outputs import check_output
from pilah.workflows.use.checking import CheckCounter, Checks
from pilah.workflows.use.references import ModelReference, open_model

_WRITTEN_DECIMALS = 4


@dataclass(frozen=True)
class PredictionSummary(Checks):
    """The counts that `pilah predict` reports after it has answered a whole file."""

    rows: int
    predictions: dict[str, int]
    """The answered rows of each prediction, commonest first."""
    unreadable: dict[str, int]
    """By column, the cells that are no number and so count as missing."""
    trained_on: int | None
    """How many of these rows the model was fitted on, counting their twins and groups. None for an
    exported folder, which keeps no record of its rows."""


def load_model(model: ModelReference, trust: str | Sequence[str] = ()) -> Model:
    """Load a registered version or an exported folder. No code stored with it is run untrusted.

    Parameters
    ----------
    model : str or path
        A name (its champion), `name@alias`, `name/3`, or a folder that `export` wrote.
    trust : str or list of str
        Classes of your own that the model may hold, as `module.Class`.

    Returns
    -------
    Model
        It has `predict`, `predict_proba`, `answers` and `classes_`, and takes a DataFrame, records,
        an array or a list of texts.

    Examples
    --------
    >>> model = pilah.load_model("forum@challenger")
    >>> model.predict(["kapan jadwal vaksin campak untuk bayi"]).tolist()
    ['imunisasi']
    """
    return open_model(model, trust).model


@lists_flags(Reading)
def predict(
    model: ModelReference,
    data: Source,
    *,
    output: str | os.PathLike[str] | None = None,
    answer_all: bool = False,
    trust: str | Sequence[str] = (),
    **flags: Any,
) -> pd.DataFrame:
    """Answer every row of a file or a DataFrame.

    Rows that the model cannot judge, and any drift from the training data, are told in a warning.

    Parameters
    ----------
    model : str or path
        A name (its champion), `name@alias`, `name/3`, or a folder that `export` wrote.
    data : path or DataFrame
        The rows. For a list of texts, use `load_model(model).answers`.
    output : path
        A .csv, .tsv, .xlsx, .parquet or .jsonl file to write the result to as well.
    answer_all : bool
        Answer even the rows that the model cannot judge.
    trust : str or list of str
        Classes of your own that the model may hold, as `module.Class`.
    **flags
        How to read `data`.

    Returns
    -------
    DataFrame
        All the rows, in order, with `prediction`, a `probability_CLASS` for each class, and
        `review_reason`. A row that cannot be judged has only its reason. Several labels each have a
        `prediction_LABEL`.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"text": ["kapan jadwal vaksin campak untuk bayi"]})
    >>> pilah.predict("forum@challenger", rows)["prediction"].tolist()
    ['imunisasi']
    """
    [reading] = from_keywords([Reading], flags)
    if not isinstance(data, str | os.PathLike | pd.DataFrame):
        raise InputError(
            f"`predict` takes a path or a DataFrame, not a {type(data).__name__}. For texts, "
            "records or an array, use `pilah.load_model(model).answers(rows)`."
        )
    check_output(output, data)
    run = PredictionRun(model, data, trust=trust, reading=reading, answer_all=answer_all)
    answered = run.table(output)
    if concerns := run.concerns():
        warnings.warn(concerns, stacklevel=2)
    return answered


class PredictionRun:
    """One pass of a model over a file or a frame, a chunk of rows at a time.

    Iterate over `pieces`, or call `table` or `write`, once. `summary` then describes all the rows.
    """

    def __init__(
        self,
        model: ModelReference,
        data: Source | Rows,
        *,
        trust: str | Sequence[str] = (),
        reading: Reading | None = None,
        answer_all: bool = False,
    ) -> None:
        self.opened = opened = open_model(model, trust)
        self._model, self._evidence = opened.model, None
        if isinstance(opened.source, ModelVersion):
            with opened_store() as store:
                self._evidence = versions.training_summary(store, opened.source)
        if not isinstance(data, str | os.PathLike | pd.DataFrame):
            data = as_frame(data, self._model.positional_columns())
        self._data, self._reading, self._answer_all = data, reading or Reading(), answer_all
        self.prediction_columns = prediction_columns(self._model.schema)
        self._counter = CheckCounter(self._model)
        self._predictions: Counter[str] = Counter()
        self._unreadable: Counter[str] = Counter()
        self._rows = self._trained_on = 0

    def pieces(self) -> Iterator[pd.DataFrame]:
        """What `predict` returns, a chunk at a time."""
        return (beside(*pair) for pair in self.answered_chunks())

    def answered_chunks(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """Each chunk of the rows, with its answers."""
        model, schema = self._model, self._model.schema
        for chunk in self._chunks():
            reviewed = model.review(chunk, answer_all=self._answer_all)
            answers = self._answers(chunk, reviewed)
            numbers = reviewed.rows[list(schema.names("number"))]
            unreadable = cells.unreadable_by_column(chunk, numbers)
            self._counter.add(reviewed)
            self._rows += len(chunk)
            self._unreadable.update({name: len(found) for name, found in unreadable.items()})
            self._predictions.update(_counts(answers, schema))
            if self._evidence:
                self._trained_on += _trained_on(self._evidence, schema, reviewed.rows, chunk)
            yield chunk, answers

    def table(self, output: str | os.PathLike[str] | None) -> pd.DataFrame:
        """All the pieces as one frame, which is written to any `output` too."""
        chunks = list(self.answered_chunks())
        if output is not None:
            write_table(_as_written(chunks), output)
        pieces = (beside(*pair) for pair in chunks)
        return pd.concat(pieces, ignore_index=not isinstance(self._data, pd.DataFrame))

    def write(
        self, output: os.PathLike[str], progress: Callable[[int], None] = lambda rows: None
    ) -> None:
        """Write the pieces to a file. `progress` gets the number of rows so far."""
        check_output(output, self._data)

        def with_progress() -> Iterator[pd.DataFrame]:
            for piece in _as_written(self.answered_chunks()):
                yield piece
                progress(self._rows)

        write_table(with_progress(), output)

    def summary(self) -> PredictionSummary:
        return PredictionSummary(
            **vars(self._counter.checks()),
            rows=self._rows,
            predictions=dict(self._predictions.most_common()),
            unreadable=dict(self._unreadable),
            trained_on=self._trained_on if self._evidence else None,
        )

    def concerns(self) -> str:
        """What a program should be warned of: unanswered rows, and drift. It may be empty."""
        found = self.summary()
        concerns = [drift.message for drift in found.drift] if found.checked else [NO_PROFILE]
        if found.unanswered:
            rows = f"{found.unanswered:,} of {found.rows:,} rows"
            concerns.insert(0, f"{rows} got no prediction; review_reason says why.")
        return " ".join(concerns)

    def _answers(self, chunk: pd.DataFrame, reviewed: Reviewed) -> pd.DataFrame:
        return self._model.tabulate(reviewed, chunk.index)

    def _chunks(self) -> Iterator[pd.DataFrame]:
        if isinstance(self._data, pd.DataFrame):
            yield self._data
            return
        schema, profile = self._model.schema, self._model.profile
        names: dict[str, str] | None = {} if self._reading.header else None
        chunks = read_chunks(
            self._data, self._reading, wanted=schema.inputs, classes=schema.classes
        )
        for chunk in chunks:
            if names is None:
                names = positions.training_positions(chunk, schema, profile.width if profile else 0)
            yield positions.renamed(chunk, names) if names else chunk


def _counts(answers: pd.DataFrame, schema: Schema) -> dict[str, int]:
    """The rows with each prediction, which is LABEL=CLASS if labels have classes of their own."""
    return {
        f"{label}={name}" if schema.multioutput else str(name): count
        for column, label in zip(prediction_columns(schema), schema.labels, strict=False)
        for name, count in answers[column].value_counts().items()
    }


def _as_written(chunks: Iterable[tuple[pd.DataFrame, pd.DataFrame]]) -> Iterator[pd.DataFrame]:
    return (beside(chunk, answers.round(_WRITTEN_DECIMALS)) for chunk, answers in chunks)


def _trained_on(evidence: Evidence, schema: Schema, rows: pd.DataFrame, raw: pd.DataFrame) -> int:
    """How many of these typed, unlabelled rows a version was fitted on."""
    if schema.by_row or rows.empty:  # Without labels, equal rows there are different people.
        return 0
    unknown = np.zeros((len(rows), len(schema.labels)), dtype=int)
    hashes = twins.twin_hashes(rows, schema, unknown)
    found = np.isin(hashes, evidence.seen_twins)
    for name, values in raw.items() if schema.group else ():
        if cells.key(name) == cells.key(schema.group):
            found |= np.isin(twins.group_hashes(values, hashes), evidence.seen_groups)
    return int(found.sum())
