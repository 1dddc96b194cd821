"""Using a registered model: loading it, and predicting for a file."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pilah import cells
from pilah.datasets.audit import twins
from pilah.datasets.files import positions
from pilah.datasets.files.reading import read_chunks
from pilah.datasets.files.sources import Source
from pilah.datasets.files.writing import write_table
from pilah.errors import PilahError
from pilah.models.checks.review import NO_PROFILE
from pilah.models.model import Model
from pilah.options import Reading
from pilah.records import Dataset, Evidence, Schema
from pilah.tracking.registry import versions
from pilah.tracking.stores.address import opened_store
from pilah.workflows.outputs import check_output
from pilah.workflows.registry.pairing import unseen
from pilah.workflows.use.checking import CheckCounter, Checks

_WRITTEN_DECIMALS = 4


@dataclass(frozen=True)
class PredictionSummary(Checks):
    """The counts that `pilah predict` reports after it has answered a whole file."""

    rows: int
    predictions: dict[str, int]
    """The answered rows of each prediction, commonest first."""
    unreadable: dict[str, int]
    """By column, the cells that are no number and so count as missing."""
    trained_on: int
    """How many of these rows the model was fitted on, counting their twins and groups."""


def load_model(model: str, trust: Sequence[str] = ()) -> Model:
    """Load `name` (its champion), `name@alias` or `name/3`. No code stored with it is run.

    `trust` names the classes of your own that the model holds.
    """
    with opened_store() as store:
        return versions.load(store, versions.resolve(store, model), trust)


def predict(
    model: str,
    data: Source,
    *,
    trust: Sequence[str] = (),
    reading: Reading | None = None,
    answer_all: bool = False,
) -> pd.DataFrame:
    """All the rows of a file or a frame, in order, with the model's answers as further columns.

    A row that the model cannot judge has only its `review_reason`, unless `answer_all` is set.
    Such rows, and any drift from the training data, are also told in a warning.
    """
    run = PredictionRun(model, data, trust=trust, reading=reading, answer_all=answer_all)
    answered = pd.concat(run.pieces(), ignore_index=not isinstance(data, pd.DataFrame))
    found = run.summary()
    concerns = [drift.message for drift in found.drift] if found.checked else [NO_PROFILE]
    if found.unanswered:
        rows = f"{found.unanswered:,} of {found.rows:,} rows"
        concerns.insert(0, f"{rows} got no prediction; review_reason says why.")
    if concerns:
        warnings.warn(" ".join(concerns), stacklevel=2)
    return answered


class PredictionRun:
    """One pass of a registered model over a file or a frame, a chunk of rows at a time.

    Iterate over `pieces` or call `write`, once. `summary` then describes all the rows.
    """

    def __init__(
        self,
        model: str,
        data: Source,
        *,
        trust: Sequence[str] = (),
        reading: Reading | None = None,
        answer_all: bool = False,
    ) -> None:
        with opened_store() as store:
            version = versions.resolve(store, model)
            self._model = versions.load(store, version, trust)
            self._evidence: Evidence | None = None
            with suppress(PilahError):  # It holds real rows, so someone may well have removed it.
                self._evidence = versions.evidence_of(store, version)
        self._data, self._reading, self._answer_all = data, reading or Reading(), answer_all
        self._counter = CheckCounter(self._model)
        self._predictions: Counter[str] = Counter()
        self._unreadable: Counter[str] = Counter()
        self._rows = self._trained_on = 0

    def pieces(self, decimals: int | None = None) -> Iterator[pd.DataFrame]:
        """What `predict` returns, a chunk at a time, with probabilities rounded if asked."""
        model, schema = self._model, self._model.schema
        for chunk in self._chunks():
            reviewed = model.review(chunk, answer_all=self._answer_all)
            answers = model.tabulate(reviewed, chunk.index)
            numbers = reviewed.rows[list(schema.names("number"))]
            unreadable = cells.unreadable_by_column(chunk, numbers)
            self._counter.add(reviewed)
            self._rows += len(chunk)
            self._unreadable.update({name: len(found) for name, found in unreadable.items()})
            counts = answers["prediction"].value_counts().items()
            self._predictions.update({str(name): count for name, count in counts})
            if self._evidence:
                self._trained_on += _trained_on(self._evidence, schema, reviewed.rows, chunk)
            yield _with_answers(chunk, answers if decimals is None else answers.round(decimals))

    def write(self, output: Path, progress: Callable[[int], None] = lambda rows: None) -> None:
        """Write the pieces to a file. `progress` gets the number of rows so far."""
        check_output(output, self._data)

        def with_progress() -> Iterator[pd.DataFrame]:
            for piece in self.pieces(_WRITTEN_DECIMALS):
                yield piece
                progress(self._rows)

        write_table(with_progress(), output)

    def summary(self) -> PredictionSummary:
        return PredictionSummary(
            **vars(self._counter.checks()),
            rows=self._rows,
            predictions=dict(self._predictions.most_common()),
            unreadable=dict(self._unreadable),
            trained_on=self._trained_on,
        )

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


def _with_answers(chunk: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """The rows beside their answers. A clashing input column gets the prefix `input_`."""
    taken = {*chunk.columns, *answers.columns}
    renamed = {}
    for name in answers.columns.intersection(chunk.columns):
        renamed[name] = name
        while renamed[name] in taken:
            renamed[name] = f"input_{renamed[name]}"
    piece = pd.concat([chunk.rename(columns=renamed), answers], axis=1)
    piece.attrs = chunk.attrs
    return piece


def _trained_on(evidence: Evidence, schema: Schema, rows: pd.DataFrame, raw: pd.DataFrame) -> int:
    """How many of these typed, unlabelled rows a version was fitted on."""
    if schema.by_row or rows.empty:  # Without labels, equal rows there are different people.
        return 0
    unknown = np.zeros((len(rows), len(schema.labels)), dtype=int)
    hashes, groups = twins.twin_hashes(rows, schema, unknown), None
    for name, values in raw.items() if schema.group else ():
        if cells.key(name) == cells.key(schema.group):
            groups = twins.group_hashes(values, hashes)
    return int((~unseen(evidence, Dataset("", schema, rows, unknown, hashes, groups))).sum())
