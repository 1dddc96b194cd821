"""Giving each row of a file its prediction, and the reasons for it."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pilah import cells
from pilah.cells.frames import Rows
from pilah.datasets.files.sources import Source
from pilah.displayed import Displayed
from pilah.errors import PilahError
from pilah.inspection.probing import columns_read
from pilah.inspection.reasons import Explainer, Reason
from pilah.inspection.reasons.typical import has_typical_values
from pilah.models.checks.profile import Profile, profile_of
from pilah.models.model import Reviewed
from pilah.options import Reading
from pilah.records import Array
from pilah.reports.progress.rows import RowProgress
from pilah.reports.reasons import AGAINST_GAPS, FAILED, HOW_TO_READ, ReasonWriter
from pilah.tracking.registry import versions
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.entities import ModelVersion
from pilah.workflows.outputs import check_output
from pilah.workflows.use.prediction import PredictionRun, PredictionSummary
from pilah.workflows.use.references import ModelReference


@dataclass(frozen=True, eq=False, repr=False)
class ExplainedRows(Displayed):
    """The result of `explain` for rows. Indexing it, as in `["reasons"]`, indexes its `table`."""

    model: str
    version: int
    table: pd.DataFrame
    """What `predict` returns, with `reasons` after `prediction`. Several labels each have a
    `reasons_LABEL`. A row that got no prediction has no reasons."""
    summary: PredictionSummary
    notes: tuple[str, ...]
    """How to read the reasons."""
    shown: tuple[str, ...]
    """The columns of the table that hold the predictions and their reasons."""

    def __getitem__(self, key: Any) -> Any:
        return self.table[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.table)

    def __len__(self) -> int:
        return len(self.table)


def explain_rows(
    model: ModelReference,
    data: Source | Rows,
    *,
    output: str | os.PathLike[str] | None = None,
    answer_all: bool = False,
    trust: str | Sequence[str] = (),
    reading: Reading | None = None,
) -> ExplainedRows:
    """Answer and explain every row. It warns of unanswered rows and drift as `predict` does."""
    check_output(output, data)
    run = ExplanationRun(model, data, trust=trust, reading=reading, answer_all=answer_all)
    table = run.table(output)
    if concerns := run.concerns():
        warnings.warn(concerns, stacklevel=3)
    opened = run.opened
    return ExplainedRows(opened.name, opened.number, table, run.summary(), run.notes, run.shown)


class ExplanationRun(PredictionRun):
    """A `PredictionRun` whose answers have reasons too, and which shows its progress."""

    def __init__(self, model: ModelReference, data: Source | Rows, **options: Any) -> None:
        super().__init__(model, data, **options)
        schema, profile = self._model.schema, self._model.profile
        if not has_typical_values(profile):
            profile = self._holdout_profile() or profile
        self._explainer, self._progress = Explainer(self._model, profile), RowProgress("Explained")
        against_gaps = profile is None and columns_read(self._model, "number", "category")
        self.notes = (HOW_TO_READ, AGAINST_GAPS) if against_gaps else (HOW_TO_READ,)
        self._by_label = [f"reasons_{label}" for label in schema.labels if schema.labels[1:]]
        pairs = zip(
            self.prediction_columns,
            self._by_label if schema.multioutput else ["reasons"],
            strict=True,
        )
        self.texts = tuple(map(cells.key, columns_read(self._model, "text")))
        """The `cells.key` of each text column that the model reads."""
        self.shown = tuple(name for pair in pairs for name in pair)

    def first(self, count: int) -> tuple[pd.DataFrame, bool]:
        """The answers to the first rows only, and whether more rows follow."""
        chunk = next(self._chunks())
        self._data = chunk.head(count)
        return next(self.pieces()), len(chunk) > count

    def _answers(self, chunk: pd.DataFrame, reviewed: Reviewed) -> pd.DataFrame:
        answers, schema = super()._answers(chunk, reviewed), self._model.schema
        texts = np.full((len(chunk), len(schema.labels)), None, dtype=object)
        answered, predicted = np.flatnonzero(~reviewed.unanswered), reviewed.predictions.predicted
        rows = reviewed.rows.iloc[answered]
        writer = ReasonWriter(schema, chunk.iloc[answered], rows)
        with self._progress.over(len(rows)) as advance:
            for batch in self._explainer.batches(rows):
                found = self._reasons(rows.iloc[batch], predicted[answered[batch]])
                for place, own in enumerate(found, batch.start):
                    texts[answered[place]] = [writer.text(place, x) for x in own] or FAILED
                advance(len(found))
        columns: dict[str, Any] = dict(zip(self._by_label, texts.T, strict=False))
        if schema.multilabel:
            columns["reasons"] = list(map(writer.for_labels, texts.tolist(), predicted.tolist()))
        for name, values in (columns or {"reasons": texts[:, 0]}).items():
            beside = answers.columns.get_loc(name.replace("reasons", "prediction", 1))
            answers.insert(beside + 1, name, pd.array(values, dtype=cells.STRING))
        return answers

    def _reasons(self, rows: pd.DataFrame, predicted: Array) -> list[list[tuple[Reason, ...]]]:
        """A user's own estimator may fail on a variation of a row, which then gets no lists."""
        try:
            return self._explainer.reasons(rows, predicted)
        except Exception:
            if not self._model.schema.layout:
                raise
        if len(rows) == 1:
            return [[]]
        return [self._reasons(rows.iloc[[i]], predicted[[i]])[0] for i in range(len(rows))]

    def _holdout_profile(self) -> Profile | None:
        """Typical values for an earlier release's model, if its version keeps a holdout."""
        if isinstance(self.opened.source, ModelVersion):
            with suppress(PilahError), opened_store() as store:
                if rows := versions.evidence_of(store, self.opened.source).holdout:
                    return profile_of(rows, rows.targets, {})
        return None
