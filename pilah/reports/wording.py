"""How numbers and users' text are spelled in tables, plots and pages."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest

from pilah.records import Setting
from pilah.reports.languages import _, joined, listed, number
from pilah.reports.languages.stored import retold
from pilah.spaces.settings import spelled

_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]+")

NO_TRAINING_RECORD = (
    "A folder keeps no record of its training rows. Any that are here flatter the score."
)


def one_line(text: object) -> str:
    """Without line breaks, control codes or marks that reverse the text around them."""
    return _UNPRINTABLE.sub(" ", str(text)).strip()


def shortened(text: object, length: int) -> str:
    """Cut in the middle, because long names often differ only at their ends."""
    line, tail = one_line(text), length // 3
    return line if len(line) <= length else f"{line[: length - tail - 1]}…{line[-tail:]}"


def distinct(names: Sequence[str], length: int) -> list[str]:
    """The names shortened, but no two alike. Those that would be keep the place of difference."""
    lines = [one_line(name) for name in names]
    cut, third = [shortened(line, length) for line in lines], length // 3
    for short in [short for short, n in Counter(cut).items() if n > 1]:
        alike = {place: lines[place] for place, own in enumerate(cut) if own == short}
        letters = enumerate(zip_longest(*alike.values()))
        start = max(next((at for at, each in letters if len(set(each)) > 1), 0) - third, 0)
        for place, line in alike.items():
            head, end = line[: min(start, third)], start + 2 * third
            cut[place] = head + "…" * (start > third) + line[start:end] + "…" * (len(line) > end)
    repeated = Counter(cut)
    return [line if repeated[short] > 1 else short for line, short in zip(lines, cut, strict=True)]


def quoted_names(names: Sequence[str], most: int = 8) -> str:
    """The first few of a user's names, in quotation marks, and how many more there are."""
    shown = [f"“{one_line(name)}”" for name in names[:most]]
    return listed(shown + [_("{n:,} more", n=len(names) - most)] * (len(names) > most))


def capitalised(text: str) -> str:
    """With a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def setting(value: Setting) -> str:
    return number(value, ".4g") if isinstance(value, float) else spelled(value)


def doubt(shortfall: str | None, narrow: bool) -> str:
    """Why a complete trial ranks below others whatever its score, or nothing if it does not."""
    if shortfall:
        return retold(shortfall, "shortfall+")
    return _("barely meets a floor") if narrow else ""


def cell(value: object) -> str:
    """A value as tables print it: nothing for None, and decimals to four places."""
    return "" if value is None else number(value, ".4f") if isinstance(value, float) else str(value)


def as_typed(key: str, value: Setting) -> str:
    """A setting by the short name that commands take, as in "C=10"."""
    return f"{key.rpartition('.')[2]}={setting(value)}"


def differing(
    own: Mapping[str, Setting],
    others: Sequence[Mapping[str, Setting]],
    spell: Callable[[str, Setting], str] = as_typed,
) -> str:
    """Those of a trial's settings that another trial sets differently, as in "C=10, stem=true"."""
    varied = (key for key, value in own.items() if any(o.get(key, value) != value for o in others))
    return joined(spell(key, own[key]) for key in varied)


def megabytes(size: float | None) -> str | None:
    """A size for a table, in which a number would get four decimals."""
    return None if size is None else f"{size:7,.1f}"
