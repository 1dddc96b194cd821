"""How numbers and users' text are spelled in tables, plots and pages."""

import re

from pilah.records import Setting
from pilah.spaces.settings import spelled

_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]+")


def one_line(text: object) -> str:
    """Without line breaks, control codes or marks that reverse the text around them."""
    return _UNPRINTABLE.sub(" ", str(text)).strip()


def shortened(text: object, length: int) -> str:
    """Cut in the middle, because long names often differ only at their ends."""
    line, tail = one_line(text), length // 3
    return line if len(line) <= length else f"{line[: length - tail - 1]}…{line[-tail:]}"


def setting(value: Setting) -> str:
    return f"{value:.4g}" if isinstance(value, float) else spelled(value)


def doubt(shortfall: str | None, narrow: bool) -> str:
    """Why a complete trial ranks below others whatever its score, or nothing if it does not."""
    return shortfall or ("barely meets a floor" if narrow else "")


def spread(mean: float, deviation: float | None) -> str:
    return f"{mean:.4f}" if deviation is None else f"{mean:.4f} ± {deviation:.4f}"
