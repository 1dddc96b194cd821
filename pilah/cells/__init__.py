"""A cell, however it was typed or saved, as a text, a number or a category.

The reader and every saved model share these functions, which is why a model trained on one
spelling of a file predicts the same on another. Work is done once for each distinct value.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pilah.cells import quantities, units
from pilah.cells.escapes import unescaped
from pilah.errors import InputError, unknown
from pilah.records import Array, Column

NOTATION = "notation"
"""The key in `DataFrame.attrs` under which a reader says, by column, what the whole file showed
about cells such as 1.250 and 01/02/2024. See `quantities.settled`."""

STRING = pd.api.types.pandas_dtype("string[pyarrow_numpy]" if pd.__version__[:2] == "2." else "str")
"""The dtype of every column of strings: held by Arrow, with NaN for a gap. Never write "str" for
it, which pandas 2 takes to mean NumPy's strings, each as long as the longest."""

ARROW_STRINGS = {pa.string(): STRING, pa.large_string(): STRING}.get
"""The `types_mapper` with which Arrow gives its strings that dtype."""

ERRORS = frozenset(["#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"])
_MISSING = ERRORS | {"", "-", "--", ".", "?", "na", "n/a", "n.a", "nan", "null", "none"}
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")
_TYPED = dict(zip("‘’“”–—\xa0", "''\"\"-- ", strict=True)) | {"…": "..."}
_TYPESET = re.compile(f"[{''.join(_TYPED)}]")
_FULL_STOP = re.compile(r"(?<=[^\W\d])\.$")
_LITERAL = re.compile(r"""b(['"])(.*)\1""", re.DOTALL)
_ESCAPE = re.compile(rb"""\\(x[0-9a-fA-F]{2}|[nrt\\'"])""")
_ESCAPED = {b"n": b"\n", b"r": b"\r", b"t": b"\t"}
_DECIMAL = re.compile(r"[-+]?\d{1,15}(?:[.,]\d+)?")
_MOST_STRAY_WORDS = 5
_WIDE = 100
_SHORT_COLUMN = 2_000
"""Up to this length, it is sooner done to read every cell than to find the distinct ones."""
_LARGEST = float(np.finfo(np.float32).max)

TOKEN = re.compile(r"[#@]?\w+|[:;=]-?[()dp](?!\w)|\S", re.IGNORECASE)
"""A word, a hashtag, an emoticon or a single sign: what `Column.without` can take from a text."""


@lru_cache(maxsize=2**15, typed=True)
def key(name: object) -> str:
    """What two headers share if they differ only in case, spaces or underscores."""
    return _folded(spelled(name)).replace(" ", "").replace("_", "")


def spelled(cell: Any) -> str:
    """A cell of any type as a person would type it; "" if it is missing."""
    if isinstance(cell, str):
        # Half an emoji, from a tweet cut short, cannot be stored or hashed.
        return cell if cell.isascii() else cell.encode(errors="replace").decode()
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell).removesuffix(".0") if isinstance(cell, float | np.floating) else str(cell)


def listed(array: Any) -> list[Any]:
    """A pandas array's `tolist`, which for strings would take them from Arrow one at a time."""
    return (np.asarray(array) if array.dtype == STRING else array).tolist()


def strings_by_position(frame: pd.DataFrame) -> dict[int, list[str]]:
    """The cells of a wide, short frame's string columns, with "" for a gap. Otherwise nothing.

    Taken one column at a time, they would cost far more than reading them does.
    """
    if len(frame) > _SHORT_COLUMN or frame.shape[1] < _WIDE:
        return {}
    places = [place for place, dtype in enumerate(frame.dtypes) if dtype == STRING]
    table = frame.take(places, axis=1).to_numpy(object, na_value="")
    return dict(zip(places, table.T.tolist(), strict=True))


def distinct(values: pd.Series) -> tuple[Array, list[Any]]:
    """Each row's position among the distinct values, and those values. The last is ""."""
    try:
        codes, found = values.array.factorize()
    except (TypeError, NotImplementedError, UnicodeError):  # lists of tokens, for example
        codes, found = pd.array([spelled(cell) for cell in values], dtype=object).factorize()
    return codes, [*listed(found), ""]


def texts(values: pd.Series) -> pd.Series:
    """Strings, "" where missing, with Python's b'...' literals decoded."""
    if values.dtype == STRING and len(values) <= _SHORT_COLUMN:
        found = listed(values.array)
        if set(map(type, found)) == {str} and quantities.plain_lines(found):
            return values
    return mapped(values, _text)


def categories(values: pd.Series) -> pd.Series:
    """Strings, "" where missing, in which case, spaces and 1, 1.0 and "01" make no difference."""
    return mapped(values, _category)


def numbers(
    values: pd.Series, notation: str | None = None, unit: str | None = None, lenient: bool = False
) -> pd.Series:
    """Floats, NaN where missing or unreadable. `quantities` says which spellings are read.

    A column of floats may have been read before, so it is taken to be in `unit` already.
    """
    doubtful = values.dtype.kind in "iu" and unit in (units.MIXED_AGES, units.PERCENTAGES)
    if values.dtype == np.float32:  # widened as it stands, 12.8 would be 12.800000190734863
        read = values.to_numpy().astype(str).astype(float)
    elif pd.api.types.is_numeric_dtype(values.dtype) and not doubtful:
        read = values.to_numpy(dtype=float, na_value=np.nan)
    else:
        codes, cells = _distinct_strings(values)
        read = np.array(quantities.read(cells, spelled(values.name), notation, unit, lenient))[
            codes
        ]
    finite = np.where(np.isfinite(read), read, np.nan)
    return pd.Series(finite, index=values.index, name=values.name, copy=False)


def unit_of(values: pd.Series) -> str:
    """The `Column.unit` of a number column that is to be trained on."""
    if pd.api.types.is_numeric_dtype(values.dtype):
        values = pd.Series([f"{numbers(values).abs().max():f}"], name=values.name)
    return quantities.unit_of(_distinct_strings(values)[1], spelled(values.name))


def converted(rows: pd.DataFrame, had: Sequence[Column], wanted: Sequence[Column]) -> pd.DataFrame:
    """Rows typed by the columns `had`, with their numbers in the units of `wanted` if need be."""
    targets = {key(column.name): column.unit for column in wanted}
    rows = rows.copy(deep=False)
    for column in had:
        target = targets.get(key(column.name))
        if column.unit and target and (ratio := units.ratio(column.unit, target)):
            rows[column.name] = rows[column.name] * ratio[0] / ratio[1]
    return rows


def unreadable(values: pd.Series, read: pd.Series) -> pd.Series:
    """The cells that hold something, of which `numbers` could make nothing."""
    lost = texts(values[np.isnan(read.to_numpy())])
    return lost[lost != ""]


def unreadable_by_column(frame: pd.DataFrame, read: pd.DataFrame) -> dict[str, pd.Series]:
    """The `unreadable` cells of each number column in `read` that has some."""
    positions = positions_by_key(frame)
    names = [name for name in read.columns[read.isna().any()] if key(name) in positions]
    lost = {name: unreadable(frame.iloc[:, positions[key(name)]], read[name]) for name in names}
    return {name: found for name, found in lost.items() if len(found)}


def typed(frame: pd.DataFrame, columns: Sequence[Column], lenient: bool = False) -> pd.DataFrame:
    """Just these columns, each typed by its role and unit, under its own name, on a range index.

    A span of time is worked out from its two dates, unless the frame has it already. A cell in
    a unit that cannot be converted is an error, or if `lenient` a gap.
    """
    headers, positions = list(frame.columns), positions_by_key(frame)
    notations = frame.attrs.get(NOTATION, {})
    result: dict[str, Any] = _ready_numbers(frame, columns, positions)
    result |= _plain_numbers(frame, columns, positions) if len(columns) >= _WIDE else {}
    for column in (column for column in columns if column.name not in result):
        if column.between and key(column.name) not in positions:
            ends = typed(frame, [Column(name, "number") for name in column.between])
            result[column.name] = (ends.iloc[:, 1] - ends.iloc[:, 0]).array
            continue
        if key(column.name) not in positions:
            raise unknown("column", column.name, headers)
        position = positions[key(column.name)]
        values = _one_spelling(frame.iloc[:, position], column)
        if column.role == "number":
            notation = notations.get(headers[position])
            read = _measured(values.rename(column.name), notation, column.unit, lenient)
            # scikit-learn's trees compute in float32, and fail on a number that it cannot hold.
            read = read.mask(huge) if (huge := np.abs(read.to_numpy()) > _LARGEST).any() else read
        elif column.given and not column.without:
            read = mapped(values, _respelling(column.given.spellings))
        elif column.role == "text":
            read = mapped(values, _unescaped_text if column.unescape else _text)
            if column.without:
                read = mapped(read, partial(_text_without, frozenset(column.without)))
        else:
            read = categories(values)
        result[column.name] = read.array
    ordered = {column.name: result[column.name] for column in columns}
    return pd.DataFrame(ordered, index=pd.RangeIndex(len(frame)))


def mapped(values: pd.Series, convert: Callable[[str], str]) -> pd.Series:
    """The strings that `convert` makes of each cell's spelling."""
    codes, found = distinct(values)
    converted = pd.array([convert(spelled(cell)) for cell in found], dtype=STRING)
    return pd.Series(converted.take(codes), index=values.index, name=values.name)


def label_key(cell: str) -> str:
    """What two spellings of one class share. 1 and 1.0 are one class, but 7 and 007 are two."""
    return re.sub(r"^([-+]?\d+)[.,]0{1,2}$", r"\1", _word(cell))


def _ready_numbers(
    frame: pd.DataFrame, columns: Sequence[Column], positions: dict[str, int]
) -> dict[str, Array]:
    """The number columns that need no reading, taken all at once, by name."""
    dtypes, ready = frame.dtypes.tolist(), {}
    for column in (column for column in columns if column.role == "number"):
        if (position := positions.get(key(column.name))) is not None:
            doubtful = column.unit in (units.MIXED_AGES, units.PERCENTAGES)
            if dtypes[position] == np.float64 or (dtypes[position] == np.int64 and not doubtful):
                ready[column.name] = position
    if not ready:
        return {}
    table = frame.take(list(ready.values()), axis=1).to_numpy(np.float64).T
    return dict(zip(ready, np.where(np.abs(table) <= _LARGEST, table, np.nan), strict=True))


def _plain_numbers(
    frame: pd.DataFrame, columns: Sequence[Column], positions: dict[str, int]
) -> dict[str, Array]:
    """The number columns of a wide table that are written as -12.5 is, by name."""
    strings, read = strings_by_position(frame), {}
    headers, notations = list(frame.columns), frame.attrs.get(NOTATION, {})
    for column in (c for c in columns if c.role == "number" and not c.value_labels):
        if (place := positions.get(key(column.name), -1)) in strings:
            notation = notations.get(headers[place])
            if found := quantities.read_plain(strings[place], notation, column.unit):
                read[column.name] = np.where(np.abs(found) <= _LARGEST, found, np.nan)
    return read


@lru_cache(maxsize=1024)
def _respelling(spellings: tuple[str, ...]) -> Callable[[str], str]:
    """Keeps a cell as it is, unless it is a new way to write one of these categories."""
    known, into = set(spellings), {_category(one): one for one in reversed(spellings)}
    return lambda cell: cell if cell in known or not into else into.get(_category(cell), cell)


def _one_spelling(values: pd.Series, column: Column) -> pd.Series:
    """A category's codes as their value labels, and a number's value labels as their codes."""
    if not column.value_labels or (column.role == "number" and values.dtype.kind in "fiu"):
        return values
    if column.role == "number":
        into = {_category(label): code for code, label in column.value_labels}
    else:
        into = {_category(code): label for code, label in column.value_labels}
    return mapped(values, lambda cell: into.get(_category(cell), cell))


def positions_by_key(frame: pd.DataFrame) -> dict[str, int]:
    """The position of the first column with each `key`."""
    return {key(header): i for i, header in reversed(list(enumerate(frame.columns)))}


def _distinct_strings(values: pd.Series) -> tuple[Array, list[str]]:
    codes, found = distinct(values)
    if values.dtype == STRING:
        return codes, found
    return codes, [cell if isinstance(cell, str) else _unmistakable(cell) for cell in found]


def _measured(
    values: pd.Series, notation: str | None, unit: str | None, lenient: bool
) -> pd.Series:
    read = numbers(values, notation, unit, lenient)
    if np.isnan(read.to_numpy()).sum() > _MOST_STRAY_WORDS and not pd.api.types.is_numeric_dtype(
        values.dtype
    ):
        lost = unreadable(values, read)
        if len(lost) > read.count() and lost.nunique() > _MOST_STRAY_WORDS:
            raise InputError(
                f"Column {values.name!r} should hold numbers, but most of its cells are like "
                f"{lost.iloc[0][:40]!r}. Check that the headers stand above the right columns."
            )
    return read


def _unmistakable(cell: Any) -> str:
    """A stored number has no thousands mark, so it is spelled in a way that cannot have one."""
    if isinstance(cell, bool | np.bool_):
        return str(int(cell))
    text = spelled(cell)
    return text + "0" if text[-4:-3] == "." and not isinstance(cell, date | bytes) else text


def _folded(cell: str) -> str:
    if not cell.isascii():
        cell = _INVISIBLE.sub("", unicodedata.normalize("NFKC", cell)).replace("−", "-")
    return " ".join(cell.casefold().split())


def _text(cell: str) -> str:
    cell = _plain(cell)
    while literal := _LITERAL.fullmatch(cell):
        cell = _plain(_ESCAPE.sub(_byte, literal[2].encode()).decode(errors="ignore"))
    if "\r" in cell:
        cell = cell.replace("\r\n", "\n").replace("\r", "\n")
    return "" if len(cell) < 8 and cell.lower() in _MISSING else cell


def _unescaped_text(cell: str) -> str:
    """Decoded until nothing changes, because rows that are typed already are often typed again."""
    text = _text(cell)
    while "\\" in text and (decoded := unescaped(text)) != text:
        text = _text(decoded)
    return text


def _text_without(words: frozenset[str], text: str) -> str:
    return _text(TOKEN.sub(lambda word: "" if word[0].casefold() in words else word[0], text))


def _plain(cell: str) -> str:
    """Without what word processors, web pages and fixed-width exports do to a text."""
    if not cell.isascii():
        cell = _TYPESET.sub(lambda mark: _TYPED[mark[0]], unicodedata.normalize("NFC", cell))
    return cell.replace("\0", "").strip()


def _byte(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code[1:], 16)]) if len(code) == 3 else _ESCAPED.get(code, code)


def _category(cell: str) -> str:
    cell = _text(_word(_text(cell)))
    if _DECIMAL.fullmatch(cell):
        return np.format_float_positional(float(cell.replace(",", ".")) + 0, 12, trim="-")
    return {"true": "1", "false": "0"}.get(cell, cell)


def _word(cell: str) -> str:
    return _FULL_STOP.sub("", _folded(_plain(cell)))
