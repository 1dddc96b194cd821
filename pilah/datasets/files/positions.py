"""Files without a header, whose columns have only their positions for names."""

from itertools import count

import pandas as pd

from pilah import cells
from pilah.datasets.columns import classes
from pilah.records import Schema


def training_positions(frame: pd.DataFrame, schema: Schema, width: int) -> dict[str, str]:
    """The position that each column had in training, if the file lacks the label; else nothing.

    Columns after a missing label have moved up. `width` is the number of columns that the
    training file had, or 0 if that is unknown.
    """
    if not all(str(name).isdecimal() for name in (*schema.labels, *schema.inputs, *frame)):
        return {}
    labels, inputs = {*map(int, schema.labels)}, {*map(int, schema.inputs)}
    last = max(map(int, frame), default=0)
    if 0 < width <= last or last < max(inputs) - sum(label < max(inputs) for label in labels):
        return {}
    each = map(schema.only, range(len(schema.labels)))
    if max(inputs) <= last and all(_holds_label(frame, own, width) for own in each):
        return {}
    places = (place for place in count(1) if place not in labels)
    return {str(now): str(then) for now, then in zip(range(1, last + 1), places, strict=False)}


def renamed(frame: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    """The frame under new names, with what its reader had settled about each column."""
    frame = frame.rename(columns=names)
    if notations := frame.attrs.get(cells.NOTATION):
        frame.attrs[cells.NOTATION] = {names.get(n, n): answer for n, answer in notations.items()}
    return frame


def _holds_label(frame: pd.DataFrame, schema: Schema, width: int) -> bool:
    [name] = schema.labels
    if name not in frame:  # The reader drops an empty column, and leaves its position free.
        return True
    if width and not isinstance(schema.values[0], str):
        return False  # A feature may hold the same small numbers, so the file's width decides.
    known = {*schema.classes, *(old for _, joined in schema.merges for old in joined)}
    keys = cells.mapped(frame[name], cells.label_key)
    filled = keys[~keys.isin(classes.NO_LABEL)]
    return 2 * filled.isin([*map(cells.label_key, known)]).sum() >= len(filled)
