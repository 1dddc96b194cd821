"""What a user's own pipeline consists of, and in which shape it expects its rows."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from pilah.cells.frames import numbered
from pilah.errors import InputError
from pilah.records import Schema


def steps_of(estimator: Any) -> Iterator[Any]:
    """A pipeline's steps in order, through nested pipelines. Anything else is its only step."""
    if hasattr(estimator, "steps"):
        yield from (inner for _, step in estimator.steps for inner in steps_of(step))
    elif hasattr(estimator, "fit") and not isinstance(estimator, type):
        yield estimator


def title_of(estimator: Any) -> str:
    return " + ".join(type(step).__name__ for step in steps_of(estimator))


def for_one_label(estimator: Any) -> Any:
    """The pipeline as it is fitted for each of several labels in turn."""
    from sklearn.multioutput import ClassifierChain, MultiOutputClassifier

    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return estimator.set_params(**{name: for_one_label(last)})
    if isinstance(estimator, ClassifierChain):
        raise InputError("pilah fits a pipeline for each label alone. Take out ClassifierChain.")
    return estimator.estimator if isinstance(estimator, MultiOutputClassifier) else estimator


def named_columns(values: Iterable[Any]) -> frozenset[str]:
    """The columns that the ColumnTransformers in these estimators name, but for dropped ones."""
    return frozenset(
        name
        for value in values
        if hasattr(value, "get_params") and not isinstance(value, type)
        for part in _column_transformers(value)
        for _, step, columns in part.transformers
        if not (callable(columns) or isinstance(columns, int | slice) or step == "drop")
        for name in ([columns] if isinstance(columns, str) else columns)
        if isinstance(name, str)
    )


def input_of(
    estimator: Any, strings: Collection[str], schema: Schema, columns: tuple[str, ...], whole: bool
) -> tuple[str, tuple[str, ...]]:
    """Whether it is given "texts", a "frame" or an "array", and which of `columns` that holds.

    `strings` are those in its code. An estimator that names no column is given the texts, unless
    it is a `whole` pipeline that has other columns to read too, and begins with no vectorizer.
    """
    names = [header.name for header in schema.layout]
    present = set(names)
    columns = tuple(name for name in columns if name in present)
    texts = tuple(name for name in schema.names("text") if name in columns)
    if _takes_texts(estimator):
        if not texts or (whole and texts[1:]):
            raise InputError(
                f"{title_of(estimator)} reads one column of texts, and the data has {len(texts)}. "
                "Name that column with --only and --text, or begin with a ColumnTransformer."
            )
        return "texts", texts
    selects = _column_transformers(estimator) or any(h.given in strings for h in schema.layout)
    if texts and not selects and not (whole and columns[1:]):
        return "texts", texts
    return "array" if names == numbered(len(names)) else "frame", columns


def _column_transformers(estimator: Any) -> list[Any]:
    from sklearn.compose import ColumnTransformer

    parts = (estimator, *estimator.get_params().values())
    return [part for part in parts if isinstance(part, ColumnTransformer)]


def _takes_texts(estimator: Any) -> bool:
    """Whether its first step is a vectorizer, or a union that holds one."""
    from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

    first = next(steps_of(estimator), None)
    branches = [branch for _, branch in getattr(first, "transformer_list", ())]
    return isinstance(first, CountVectorizer | HashingVectorizer) or any(
        map(_takes_texts, branches)
    )
