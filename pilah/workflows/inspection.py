"""Showing what pilah reads in a file, before any search."""

from dataclasses import dataclass, replace
from typing import Any

from pilah.datasets.audit.findings import shared_rows
from pilah.datasets.files.sources import Sources
from pilah.datasets.loading import load, load_like
from pilah.displayed import Displayed
from pilah.errors import InputError
from pilah.options import Data, from_keywords
from pilah.records import Dataset
from pilah.workflows.keywords import lists_flags

TextTrace = tuple[tuple[str, str], ...]
"""A text as it was read, and then each step's name with the text after it."""

_TRACED_TEXTS = 3


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Displayed):
    """What `inspect` found: the dataset as a search would read it, and any test file.

    `steps` shows a few texts after each step of preparation, if that was asked for.
    """

    dataset: Dataset
    """Its findings include those about the test file."""
    test: Dataset | None = None
    steps: tuple[TextTrace, ...] = ()


@lists_flags(Data)
def inspect(
    sources: Sources,
    *,
    group: str | None = None,
    order: str | None = None,
    test: Sources | None = None,
    steps: bool = False,
    **flags: Any,
) -> Inspection:
    """Read and audit data as a search would, without training anything.

    Parameters
    ----------
    sources : path, dataset's name, DataFrame, or a list of them
        The labelled rows.
    group : str
        Rows that share this column's value belong together.
    order : str
        Read the rows as ordered by this date or number.
    test : path or DataFrame
        Look for rows that are shared with these test rows.
    steps : bool
        Follow a few texts through each step of preprocessing.
    **flags
        The other flags of `pilah inspect`.

    Returns
    -------
    Inspection
        Its `dataset` has the columns' `roles`, the classes' `counts`, the audit's `findings` and
        the typed `features`. `to_frame()` has a row for each column.

    Examples
    --------
    >>> found = pilah.inspect("example", label="label")
    >>> found.dataset.counts["layanan"]
    40
    >>> found.to_frame()[["column", "role"]]
      column   role
    0   text   text
    1  label  label
    """
    [options] = from_keywords([Data], flags)
    dataset = load(sources, options, group, order)
    tested = None
    if test is not None:
        tested = load_like(test, dataset.schema, replace(options, sheet=None))
        own = (replace(f, message=f"In the test file: {f.message}") for f in tested.findings)
        findings = (*dataset.findings, *own, *shared_rows(dataset, tested))
        dataset = replace(dataset, findings=findings)
    return Inspection(dataset, tested, _traces(dataset, options) if steps else ())


def _traces(dataset: Dataset, options: Data) -> tuple[TextTrace, ...]:
    """The first texts of different classes, with every usual step switched on."""
    from pilah.datasets.wordlists import read_word_lists
    from pilah.text.preparation import trace
    from pilah.text.sentiment import CLEANING

    names = dataset.schema.names("text")
    if not names:
        raise InputError("--steps shows how texts are prepared, but no column is text. See --text.")
    columns = (dataset.features[name] for name in names)
    texts = max(columns, key=lambda values: values.str.len().sum())
    filled = (texts != "").to_numpy()
    by_class = texts[filled].groupby(dataset.targets[filled, 0])
    place = by_class.cumcount().sort_values(kind="stable")
    language, lists = dataset.schema.language, read_word_lists(options)
    preparation = replace(CLEANING, language=language, hashtags="word", numbers="keep", lists=lists)
    chosen = texts[place.index[:_TRACED_TEXTS]]
    return tuple((("original", text), *trace(text, preparation)) for text in chosen)
