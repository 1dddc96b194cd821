"""Listing the rows of a study that are most likely to be mislabelled."""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilah.cells import spelled
from pilah.datasets.files.writing import beside, write_table
from pilah.datasets.rereading import FileRows, source_rows
from pilah.displayed import Displayed
from pilah.errors import InputError
from pilah.inspection.suspect_labels import Suspects, would_be_held_out
from pilah.records import Array, Dataset, Schema
from pilah.search.out_of_fold import row_probabilities
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.workflows.outputs import check_output

_DIGITS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Review(Displayed):
    """The result of `review`: the rows to look at again, and what was checked."""

    study: str
    table: pd.DataFrame
    """Worst first: `row`, the row's cells, `suggested` and `label_probability`."""
    schema: Schema
    checked: int
    """How many rows had their label set against a prediction."""
    doubted: int
    """How many of those another class suits clearly better. `top` may list fewer."""
    held_out: int
    """How many rows were left out because they judge the winner, or would once corrected."""
    warnings: tuple[str, ...]


def review(
    study: str,
    *,
    output: str | os.PathLike[str] | None = None,
    top: int | None = None,
    storage: str | None = None,
) -> Review:
    """List the rows that are most likely to be mislabelled, as a sheet to correct.

    Each label is set against models that were fitted without its row. Held-out rows are left
    out, since correcting them towards the model would flatter the score.

    Parameters
    ----------
    study : str
        A name from `pilah.studies()`.
    output : path
        The sheet to write. Default: none.
    top : int
        How many rows to list. Default: all that another class suits clearly better.
    storage : str
        The Optuna database that holds the study.

    Returns
    -------
    Review
        Its `table`, which `to_frame()` gives too, has each row's number as `row`, its cells, the
        `suggested` class, and the probability of the present one. For a DataFrame, `row` is the
        position that `iloc` takes.

    Examples
    --------
    >>> list(pilah.review("forum", top=5).table.columns[[0, -2, -1]])
    ['row', 'suggested', 'label_probability']
    """
    if top is not None and top < 1:
        raise InputError("Give --top a number of at least 1.")
    check_output(output)
    opened = Study.open(study, Storage(storage))
    definition, dataset = opened.definition, opened.dataset
    probabilities = row_probabilities(opened)
    suspects = Suspects.of(dataset.targets, probabilities)
    joining = would_be_held_out(suspects, dataset, definition)
    suspects, warnings = suspects[~joining], []

    if (rows := source_rows(definition, dataset)) is None:
        rows = _stored_rows(dataset)
        if definition.read_from or rows.row_numbers is None:
            warnings.append(
                f"The data of {study} has moved or changed, so the cells are the study's own "
                "copies of the columns that it used, and "
                + ("`row` is empty." if rows.row_numbers is None else "`row` is as it was then.")
            )
    if changed := int((gone := rows.places[suspects.rows] < 0).sum()):
        warnings.append(f"Left out: {changed:,} that have been corrected or changed in the file.")
    suspects = suspects[~gone]
    table = _sheet(suspects[:top], rows, dataset)
    if output is not None:
        write_table([table], output)
    checked = int((~np.isnan(probabilities[:, 0, 0])).sum() - joining.sum())
    held_out = len(dataset) - len(opened.splits.holdout.train) + int(joining.sum())
    if unchecked := len(dataset) - held_out - checked:
        warnings.append(
            f"{unchecked:,} rows are not checked, because no trial has predicted them without "
            "learning from them. A fine-tuned encoder may predict only the first folds: to check "
            "every row, search with another space."
        )
    counts = checked, len(suspects.rows), held_out
    return Review(study, table, dataset.schema, *counts, tuple(warnings))


def _stored_rows(dataset: Dataset) -> FileRows:
    schema = dataset.schema
    labels = {name: _classes(schema, i, dataset.targets) for i, name in enumerate(schema.labels)}
    cells = pd.concat([dataset.features, pd.DataFrame(labels)], axis=1)
    return FileRows(cells, dataset.row_numbers, dataset.row_tables, np.arange(len(dataset)))


def _sheet(suspects: Suspects, rows: FileRows, dataset: Dataset) -> pd.DataFrame:
    """Of several labels, each has a column of suggestions, empty where it is not doubted."""
    places, schema = rows.places[suspects.rows], dataset.schema
    where = {"row": [None] * len(places) if rows.row_numbers is None else rows.row_numbers[places]}
    if rows.row_tables is not None:
        where["source"] = rows.row_tables[places]
    added = pd.DataFrame(where)
    for label, name in enumerate(schema.labels):
        doubted = suspects.suggested[:, label] != dataset.targets[suspects.rows, label]
        column = f"suggested_{name}" if schema.labels[1:] else "suggested"
        classes = pd.Series(_classes(schema, label, suspects.suggested), dtype=object)
        if schema.multilabel and name in rows.cells:
            classes = pd.Series(suspects.suggested[:, label]).map(_as_written(rows, dataset, label))
            classes = classes.astype(object)
        added[column] = classes.infer_objects() if doubted.all() else classes.where(doubted, None)
    added["label_probability"] = suspects.confidence.round(_DIGITS)
    table = beside(rows.cells.iloc[places].reset_index(drop=True), added)
    return table[[*where, *table.columns.drop(list(where))]]


def _as_written(rows: FileRows, dataset: Dataset, label: int) -> dict[int, object]:
    """A yes-or-no label's commonest cell for each answer. One column may say "ya" and another 1."""
    found, schema = rows.places >= 0, dataset.schema
    written = rows.cells[schema.labels[label]].iloc[rows.places[found]]
    spellings: dict[int, object] = dict(enumerate(schema.only(label).values))
    for code, own in written.groupby(dataset.targets[found, label]):
        if len(filled := own[own.map(spelled) != ""]):
            spellings[code] = filled.value_counts().index[0]
    return spellings


def _classes(schema: Schema, label: int, codes: Array) -> Array:
    return np.array(schema.only(label).values, object)[codes[:, label]]
