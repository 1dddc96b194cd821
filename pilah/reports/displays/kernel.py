"""The notebook that this process serves, if any. pilah does not itself depend on IPython."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pilah.reports.displays.view import View


def in_notebook() -> bool:
    """Whether this is the kernel of Jupyter, Colab or the like. IPython in a terminal is not."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class Output:
    """A view in the output of the running cell, which a later view can replace."""

    def __init__(self, view: View) -> None:
        display = import_module("IPython.display").display
        self._handle = display(_bundle(view), raw=True, display_id=True)

    def update(self, view: View) -> None:
        self._handle.update(_bundle(view), raw=True)


def _bundle(view: View) -> dict[str, str]:
    return {"text/html": view.html(), "text/plain": view.title}
