"""The headers in which Orange declares each column's type and role, in any kind of grid.

They are three rows (names, types and flags), or one row with names such as `cD#diagnosis`.
"""

import re

from pilah import cells
from pilah.datasets.files.headers import Row

_TYPES = {
    **dict.fromkeys(["c", "continuous", "numeric", "n"], "number"),
    **dict.fromkeys(["d", "discrete", "categorical"], "category"),
    **dict.fromkeys(["s", "string", "text"], "text"),
    **dict.fromkeys(["t", "time", ""], ""),
}
_FLAGS = {
    **dict.fromkeys(["i", "ignore", "w", "weight"], "ignored"),
    **dict.fromkeys(["c", "class"], "label"),
    **dict.fromkeys(["m", "meta"], "meta"),
}
_PREFIXED = re.compile(r"([cmiw][CDST]?|[CDST][cmiw]?)#(\w.*)")


def header_in(rows: list[Row]) -> tuple[Row, list[str], int] | None:
    """The names, each column's `Table.declared` and the header's height, if it is Orange's."""
    width = len(rows[0])
    names, *below = (
        [cells.spelled(c).strip() for c in [*row, *[""] * width][:width]] for row in rows
    )
    if len(below) == 2 and _are_types_and_flags(*below):
        return rows[0], [_kind(kind, flags.split()) for kind, flags in zip(*below, strict=True)], 3
    matches = [_PREFIXED.fullmatch(name) for name in names]
    # One name alone, such as C#basics, is likelier to be a name.
    if sum(len(match[1]) for match in matches if match) < 2:
        return None
    prefixes = [match[1] if match else "" for match in matches]
    kinds = [_kind(prefix.strip("cmiw").lower(), list(prefix)) for prefix in prefixes]
    return [m[2] if m else name for m, name in zip(matches, names, strict=True)], kinds, 1


def _are_types_and_flags(types: list[str], flags: list[str]) -> bool:
    """A type may also be a list of the column's values, and a flag may be KEY=VALUE."""
    words = [word for cell in flags for word in re.split(r"(?<!\\) ", cell)]
    if not all(kind in _TYPES or " " in kind for kind in types):
        return False
    if not all(not word or word in _FLAGS or re.match(r"[\w-]+=", word) for word in words):
        return False
    # Rows of one-letter codes, as in a table of answers, could pass for both.
    letters = all(len(cell) == 1 for cell in types + flags)
    typed = sum(bool(_TYPES.get(kind)) for kind in types)
    return "class" in words or (typed + ("meta" in words) > 1 and not letters)


def _kind(declared_type: str, flags: list[str]) -> str:
    role = next((role for flag, role in _FLAGS.items() if flag in flags), None)
    return role or _TYPES.get(declared_type, "category")
