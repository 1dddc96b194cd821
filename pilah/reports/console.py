"""Standard error. Users' text is never read as markup, and its control codes never get through."""

import re

from rich.console import Console
from rich.text import Text

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

STYLES = {"plain": "", "strong": "bold", "good": "green", "doubt": "yellow", "bad": "red"}
"""The style for each tone of a `Note`."""

err = Console(markup=False, highlight=False, emoji=False, stderr=True, force_jupyter=False)


def plain(value: object, style: str = "") -> Text:
    return Text(_CONTROLS.sub("?", str(value)), style=style)


def note(message: object, style: str = "") -> None:
    """Print progress, a warning or an error, on standard error."""
    err.print(plain(message, style), soft_wrap=True)
