"""The files of SPSS and Stata, with their value labels and declared missing values."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from pilah import cells
from pilah.cells.frames import named
from pilah.datasets.files import limits
from pilah.datasets.files.tables import Table, TableRequest
from pilah.errors import InputError

_SPSS = (b"$FL2@(#)", b"$FL3@(#)")
_STATA = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01")  # Before Stata 13: a version byte.
_MOSTLY, _MOST_CODES = 0.6, 24


def recognises(path: Path, start: bytes) -> bool:
    return start.startswith(_SPSS) or bool(_STATA.match(start))


def read(path: Path, request: TableRequest) -> list[Table]:
    import pyreadstat

    with path.open("rb") as file:
        parse: Any = pyreadstat.read_sav if file.read(8) in _SPSS else pyreadstat.read_dta
    try:
        about = parse(path, metadataonly=True)[1]
        limits.COLUMNS.check(about.number_columns, path.name)
        limits.TABLE_CELLS.check((about.number_rows or 0) * about.number_columns, path.name)
        frame, about = parse(path)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(
            f"Cannot read {path.name} ({error}). Save it again in SPSS or Stata, or export CSV."
        ) from error
    columns, declared, value_labels = named(list(frame.columns)), {}, {}
    for column, name in zip(columns, frame.columns, strict=True):
        if about.readstat_variable_types[name] == "float":  # 12.8 comes as 12.800000190734863.
            frame[name] = cells.numbers(frame[name].astype("float32"))
        codes = [cells.spelled(code) for code in frame[name].dropna().unique()]
        labels = _spelled(about.variable_value_labels.get(name, {}))
        # If a label is spelled like a code, a cell does not show which of the two it is.
        if labels and not set(labels) & set(labels.values()):
            value_labels[column] = tuple(labels.items())
        # A measurement may have a few labels too, as a scale has at its two ends.
        if sum(code in labels for code in codes) > _MOSTLY * len(codes):
            frame[name] = cells.mapped(frame[name], partial(_label_of, labels))
            declared[column] = "category"
        elif about.variable_measure[name] == "nominal" and len(codes) < _MOST_CODES:
            declared[column] = "category"
    chunks = [frame.set_axis(columns, axis=1)]
    return [Table(path.name, columns, chunks, declared=declared, value_labels=value_labels)]


def _spelled(labels: dict[Any, str]) -> dict[str, str]:
    """Labels by their codes. A label that looks missing, such as None, gains its code."""
    blank = cells.texts(pd.Series([*labels.values()], dtype=cells.STRING)) == ""
    pairs = zip(map(cells.spelled, labels), labels.values(), blank, strict=True)
    return {code: f"{label} ({code})" if unclear else label for code, label, unclear in pairs}


def _label_of(labels: dict[str, str], code: str) -> str:
    return labels.get(code, code)
