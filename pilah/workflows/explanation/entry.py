"""`pilah.explain`, which describes a model or, given rows, its answers to them."""

import os
from collections.abc import Sequence
from typing import Any

from pilah.cells.frames import Rows
from pilah.datasets.files.sources import Source
from pilah.options import Reading, from_keywords
from pilah.workflows.explanation.model import ModelDescription, describe_model
from pilah.workflows.explanation.rows import ExplainedRows, explain_rows
from pilah.workflows.keywords import lists_flags
from pilah.workflows.use.references import ModelReference


@lists_flags(Reading)
def explain(
    model: ModelReference,
    data: Source | Rows | None = None,
    *,
    output: str | os.PathLike[str] | None = None,
    answer_all: bool = False,
    trust: str | Sequence[str] = (),
    **flags: Any,
) -> ModelDescription | ExplainedRows:
    """Describe a model in its file's own columns and units, or give each row of `data` its reasons.

    Parameters
    ----------
    model : str or path
        A name (its champion), `name@alias`, `name/3`, or a folder that `export` wrote.
    data : path or DataFrame or list
        Rows to predict: a file, a DataFrame, texts or records.
    output : path
        A file to write the result to as well. Without `data`: .html, .md or .txt for the whole
        description, .xlsx, .csv or .tex for its tables, or .png, .svg or .pdf for its drawing.
    answer_all : bool
        Answer and explain even the rows that the model cannot judge.
    trust : str or list of str
        Classes of your own that the model may hold, as `module.Class`.
    **flags
        How to read `data`.

    Returns
    -------
    ModelDescription or ExplainedRows
        Without `data`, the model's `members`, each described in its own way. With it, a `table` of
        what `predict` returns and `reasons`: the words or cells that moved each answer most.

    Examples
    --------
    >>> described = pilah.explain("forum@challenger")
    >>> described.model
    'forum'
    >>> explained = pilah.explain("forum@challenger", ["kapan jadwal vaksin campak untuk bayi"])
    >>> explained["reasons"][0]
    '"vaksin" (+0...'
    """
    [reading] = from_keywords([Reading], flags)
    if data is None:
        return describe_model(model, output=output, trust=trust)
    return explain_rows(
        model, data, output=output, answer_all=answer_all, trust=trust, reading=reading
    )
