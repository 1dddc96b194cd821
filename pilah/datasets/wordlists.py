"""Users' own lists of words, as they save them: tables with or without a header, or JSON."""

import json
import re
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path

from pilah import cells
from pilah.datasets.files.decoding import open_text
from pilah.datasets.files.reading import read_table
from pilah.errors import InputError
from pilah.options import Data, Reading
from pilah.records import WordLists

_WORD_HEADERS = frozenset(
    """word words kata daftarkata term terms token stopword stopwords katahenti protected
    protectedword protectedwords keyword keywords katakunci slang slangword alay kataalay gaul
    singkatan informal tidakbaku katatidakbaku original before from""".split()  # noqa: SIM905
)
_CLASS_HEADERS = frozenset({"class", "kelas", "label", "category", "kategori", "topic", "topik"})
_BETWEEN_WORDS = re.compile(r"[,;](?!\d)")
_WITHIN_PAIR = re.compile(r"\s*(?:=>|->|=|:)\s*|\s+(?=[-+]?[\d.,]+$)")


def read_word_lists(options: Data) -> WordLists:
    """The lists that the options name. Entries keep their order and spelling."""
    return WordLists(
        slang=_slang(options.slang) if options.slang else (),
        stop_words=_words(options.stop_words) if options.stop_words else (),
        protected=_words(options.protected_words) if options.protected_words else (),
        keywords=_keywords(options.keywords) if options.keywords else (),
    )


def read_pairs(path: str | Path, meaning: str) -> list[list[str]]:
    """Rows of two or more cells, with any header first. `meaning` names the two for a message."""
    rows = _rows(path)
    if all(len(row) == 1 for row in rows):
        rows = [list(filter(None, _WITHIN_PAIR.split(row[0], maxsplit=1))) for row in rows]
    below_titles = list(dropwhile(lambda row: len(row) < 2, rows))
    for row in below_titles or rows:
        if len(row) < 2:
            raise InputError(
                f"{path} has {' '.join(row)[:60]!r} alone on a line. "
                f"Each line needs two columns: {meaning}."
            )
    return below_titles


def _words(path: str) -> tuple[str, ...]:
    rows = _rows(path)
    if cells.key(rows[0][0]) in _WORD_HEADERS:
        rows = [row[:1] for row in rows[1:]] if rows[1:] else [rows[0][1:]]
    return tuple(dict.fromkeys(word for row in rows for word in _separated(row)))


def _slang(path: str) -> tuple[tuple[str, str], ...]:
    rows = read_pairs(path, "the slang and its replacement")
    if cells.key(rows[0][0]) in _WORD_HEADERS:
        del rows[0]
    elif cells.key(rows[0][1]) in _WORD_HEADERS - {"kata", "gaul"}:
        rows = [row[1::-1] for row in rows[1:]]
    return tuple({row[0]: row[1] for row in rows}.items())


def _keywords(path: str) -> tuple[tuple[str, str], ...]:
    rows = read_pairs(path, "the class and a keyword")
    if cells.key(rows[0][0]) in _CLASS_HEADERS:
        rows = [row[:2] for row in rows[1:]] if rows[0][2:] else rows[1:]
    elif cells.key(rows[0][1]) in _CLASS_HEADERS:
        rows = [row[1::-1] for row in rows[1:]]
    return tuple(dict.fromkeys((row[0], word) for row in rows for word in _separated(row[1:])))


def _separated(row: list[str]) -> list[str]:
    return [word for cell in row for part in _BETWEEN_WORDS.split(cell) if (word := part.strip())]


def _rows(path: str | Path) -> list[list[str]]:
    """The filled cells of each row, without comments and row numbers. There is at least one."""
    grid = _json_rows(Path(path).expanduser())
    if grid is None:
        grid = read_table(path, Reading(header=False)).to_numpy().tolist()
    spelled = ([" ".join(cells.spelled(cell).split()) for cell in row] for row in grid)
    rows = [row for row in spelled if any(row) and not row[0].startswith("# ")]
    numbering = [row[0] for row in rows[1:]]
    counts = (list(map(str, range(first, first + len(numbering)))) for first in (0, 1, 2))
    # Class codes 0, 1, 2 in the first of two columns are not row numbers.
    if len(numbering) > 1 and numbering in counts and _is_numbering(rows[0]):
        rows = [row[1:] for row in rows]
    if filled := [kept for row in rows if (kept := list(filter(None, row)))]:
        return filled
    raise InputError(f"{path} lists no words. Put one entry on each line.")


def _is_numbering(top: list[str]) -> bool:
    return len(top) > 2 or cells.key(top[0]) in ("", "no", "no.", "nomor", "id", "index")


def _json_rows(path: Path) -> list[list[object]] | None:
    """The entries of a JSON list or object; None if the file is anything else."""
    with suppress(OSError, ValueError, RecursionError), open_text(path) as file:
        found = json.load(file)
        if isinstance(found, dict):
            return [[key, *_listed(value)] for key, value in found.items()]
        if isinstance(found, list):
            return [_listed(entry) for entry in found]
    return None


def _listed(value: object) -> list[object]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else [value]
