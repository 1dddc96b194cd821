"""The language of a report: its sentences, its numbers and its dates.

Code and templates are written in English, and pass each whole sentence through `_`:

    _("The mean gap is {gap:.3f}.", gap=0.052)

Inside `with in_language("id")` that gives "Rata-rata selisihnya 0,052.", and outside it English.
The translations are the YAML files in the folder `id`, keyed by the English text. A test fails if
a text that is passed to `_` has none, so that text must be a literal.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from functools import cache
from numbers import Real
from pathlib import Path
from string import Formatter
from typing import Any

from pilah.errors import unknown

LANGUAGES = ("en", "id")

_CURRENT = ContextVar("language", default="en")
_DECIMAL_COMMA = str.maketrans(".,", ",.")
_MONTHS = {
    "en": "January February March April May June July August September October November December",
    "id": "Januari Februari Maret April Mei Juni Juli Agustus September Oktober November Desember",
}


@contextmanager
def in_language(language: str) -> Iterator[None]:
    """Write in this language until the block ends. Other threads are not affected."""
    if language not in LANGUAGES:
        raise unknown("language", language, LANGUAGES)
    token = _CURRENT.set(language)
    try:
        yield
    finally:
        _CURRENT.reset(token)


def current_language() -> str:
    return _CURRENT.get()


def _(text: str, /, **values: Any) -> str:
    """The text in the current language, with its fields filled in as `str.format` would."""
    return filled(translated(text), values)


def translated(text: str) -> str:
    """The text in the current language, on one line and with its fields still empty."""
    line = " ".join(text.split())
    return line if current_language() == "en" else catalogue(current_language()).get(line, line)


def filled(text: str, values: dict[str, Any], escape: Any = str) -> str:
    """The text with each value in its field. Numbers get the language's marks, and texts stay."""
    parts = []
    for literal, name, spec, _conversion in Formatter().parse(text):
        parts.append(literal)
        if name is not None:
            value = values[name]
            parts.append(escape(number(value, spec or "") if isinstance(value, Real) else value))
    return "".join(parts)


def number(value: Any, spec: str = "") -> str:
    """As `format` writes it, but 1,234.5 is 1.234,5 in Indonesian."""
    return with_marks(format(value, spec))


def with_marks(figures: str) -> str:
    """Figures that were written the English way, with the current language's marks."""
    return figures if current_language() == "en" else figures.translate(_DECIMAL_COMMA)


def long_date(day: date) -> str:
    return f"{day.day} {_MONTHS[current_language()].split()[day.month - 1]} {day.year}"


def listed(items: list[str]) -> str:
    """The items as prose lists them: "a, b and c", or "a, b, dan c"."""
    if len(items) < 3:
        return (
            _("{first} and {last}", first=items[0], last=items[1]) if items[1:] else "".join(items)
        )
    return _("{several} and {last}", several=", ".join(items[:-1]), last=items[-1])


def either(items: list[str]) -> str:
    """The items as alternatives: "a, b or c"."""
    if len(items) < 3:
        return _("{first} or {last}", first=items[0], last=items[1]) if items[1:] else items[0]
    return _("{several} or {last}", several=", ".join(items[:-1]), last=items[-1])


def joined(items: Iterable[str]) -> str:
    """A list of items that may hold numbers, so with semicolons where commas are decimal marks."""
    return (", " if current_language() == "en" else "; ").join(items)


def catalogue_files(language: str) -> list[Path]:
    return sorted(Path(__file__).with_name(language).glob("*.yaml"))


@cache
def catalogue(language: str) -> dict[str, str]:
    """Every translation into the language, by its English text."""
    import yaml

    files = (yaml.safe_load(path.read_text("utf-8")) for path in catalogue_files(language))
    return {english: text for file in files for english, text in file.items()}
