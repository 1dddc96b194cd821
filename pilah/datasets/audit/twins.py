"""Hashes that say which rows are twins, and whether two files hold the same dataset."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import prod

import numpy as np
import pandas as pd

from pilah import cells, fingerprints
from pilah.cells import units
from pilah.cells.given import cleaned
from pilah.records import Array, Dataset, Schema

_NOISE = re.compile(r"https?://\S*|www\.\S+|pic\.twitter\.com/\S+|@\w+:?|\[(?:url|username)\]:?")
_SIGNS_OF_NOISE = ("@", "[", "/", "www.")
# Spreadsheets keep fewer digits than programs write, so only the first nine or so are compared.
_NOISY_BITS = np.uint64(22)
_STARVING, _FEW = 25, 200


def twin_hashes(features: pd.DataFrame, schema: Schema, targets: Array) -> Array:
    """A uint64 for each row: equal for twins, and the same in any file that holds the row.

    A row that can have no twin is told from its equals by its label and by how many came before.
    """
    typed = cells.typed(features, cleaned(schema.columns))
    hashes, blank = _row_hashes(typed, schema, normalised)
    alone = np.ones_like(blank) if schema.by_row else blank
    if alone.any():
        lone = hashes[alone]
        for classes in class_hashes(schema, np.asarray(targets).reshape(len(hashes), -1)[alone]).T:
            lone = mixed(lone + classes)
        occurrences = pd.Series(lone).groupby(lone).cumcount().to_numpy(np.uint64)
        hashes[alone] = mixed(lone + occurrences)
    return hashes


def shared_hashes(rows: Dataset, known: Dataset) -> tuple[Array, Array] | None:
    """Each one's row hashes from the columns that both have, as under another `--ignore`.

    None if those columns are too few to tell the known rows apart.
    """
    theirs = {(cells.key(column.name), column.role) for column in known.schema.columns}
    shared = tuple(c for c in rows.schema.columns if (cells.key(c.name), c.role) in theirs)
    if not shared or known.schema.by_row:
        return None
    schema = replace(rows.schema, columns=cleaned(shared))
    own, others = (
        _row_hashes(cells.typed(data.features, schema.columns), schema, normalised)[0]
        for data in (rows, known)
    )
    return (own, others) if len(np.unique(others)) >= 0.9 * len(np.unique(known.twins)) else None


def class_hashes(schema: Schema, targets: Array) -> Array:
    """A hash of the class that each of these codes stands for, as (rows, labels)."""
    names = (map(cells.label_key, schema.classes_of(label)) for label in range(targets.shape[1]))
    pairs = zip(names, targets.T, strict=True)
    return np.column_stack([hashed([*own])[codes] for own, codes in pairs])


def too_few_distinct(features: pd.DataFrame, schema: Schema, twins: Array) -> bool:
    """Whether this is a table of a few categories, in which equal rows are different people."""
    count = len(pd.unique(twins))
    if schema.names("text") or count > min(_FEW, len(twins) // 2):
        return False
    # Copied rows use few of the possible combinations. Rows that are equal by chance use many.
    possible = prod(features.nunique(dropna=False).tolist())
    return count <= _STARVING or 4 * count >= possible


def group_hashes(values: pd.Series, twins: Array) -> Array:
    """A hash of each row's group. A row without one is a group with only its twins."""
    groups = cells.categories(values)
    return np.where(groups == "", twins, column_hashes(groups, str)[0])


def fingerprint(data: Dataset) -> str:
    """A hash of the rows, their order and their meaning, but not of how they were saved."""
    schema = data.schema
    meaning = (
        sorted((cells.key(column.name), column.role) for column in schema.columns),
        [cells.key(name) for name in schema.labels],
        [] if schema.multilabel else [cells.label_key(name) for name in schema.outcomes],
        schema.language,
    )
    typed = cells.typed(data.features, cleaned(schema.columns)) if schema.layout else data.features
    rows = _row_hashes(typed, schema, str)[0]
    return fingerprints.fingerprint(meaning, rows, data.targets, data.groups)


def _row_hashes(
    features: pd.DataFrame, schema: Schema, normalise: Callable[[str], str]
) -> tuple[Array, Array]:
    """Each row's hash, and whether the row has nothing but empty texts."""
    # "2 tahun" and "24 bulan" are one age, whichever unit each file is kept in.
    ages = [c for c in schema.columns if c.unit in units.AGES and c.unit != units.in_header(c.name)]
    features = cells.converted(features, ages, [replace(c, unit="months") for c in ages])
    total = np.zeros(len(features), np.uint64)
    blank = np.full(len(features), bool(schema.names("text")))
    for column in schema.columns:
        values = features[column.name]
        if column.role == "number":
            empty = values.isna().to_numpy()
            bits = np.where(empty, np.inf, values.to_numpy() + 0.0).view(np.uint64)
            hashes = (bits + (np.uint64(1) << _NOISY_BITS - np.uint64(1))) >> _NOISY_BITS
        else:
            hashes, empty = column_hashes(values, normalise if column.role == "text" else str)
        blank &= empty
        total += mixed(hashes + hashed([cells.key(column.name)]))  # a sum ignores column order
    return total, blank


def column_hashes(values: pd.Series, normalise: Callable[[str], str]) -> tuple[Array, Array]:
    codes, found = cells.distinct(values)
    strings = [normalise(cell) for cell in found]
    return hashed(strings)[codes], np.array([not string for string in strings])[codes]


def normalised(text: str) -> str:
    text = text.casefold()
    if any(sign in text for sign in _SIGNS_OF_NOISE):
        text = _NOISE.sub(" ", text)
    spaced = f" {text} "
    if text.isprintable() and "  " not in spaced and " rt " not in spaced:
        return text
    return " ".join([word for word in text.split() if word != "rt"])


def hashed(strings: Sequence[str]) -> Array:
    digests = (hashlib.blake2b(string.encode(), digest_size=8).digest() for string in strings)
    return np.frombuffer(b"".join(digests), "<u8")


def mixed(x: Array) -> Array:
    """SplitMix64's finaliser. Saved models keep these hashes, so no library may change them."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))
