"""One look for every plot, drawn without pyplot so that no window or global figure appears."""

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from pilah.reports.languages import with_marks
from pilah.reports.wording import distinct, shortened

INK, MUTED, FAINT = "#1d2733", "#66717e", "#c9d0d8"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5b3f94", "#000000")
"""Mostly Okabe and Ito's, which colour-blind readers can tell apart."""

DASHES = ("-", "--", "-.", ":")
"""For a thesis printed in grey."""

FEW_NAMES = 10
"""So many names on an axis or in a legend have room for two lines each."""

_STYLE = Path(__file__).with_name("pilah.mplstyle")


class _Ticks(ScalarFormatter):
    """Matplotlib's usual tick labels, with the current language's decimal mark."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return with_marks(super().__call__(x, pos))


@dataclass(frozen=True)
class Plot:
    """A named figure that is drawn only when its image is asked for."""

    name: str
    """Its file's name, without the extension."""
    draw: Callable[[], Figure]

    def image(self, form: str, dpi: int = 300) -> bytes:
        """The plot as "png", "svg" or "pdf", in the current language."""
        buffer = io.BytesIO()
        with style.context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure = self.draw()
            for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
                if type(axis.get_major_formatter()) is ScalarFormatter:
                    axis.set_major_formatter(_Ticks())
            figure.savefig(buffer, format=form, dpi=dpi, bbox_inches="tight", pad_inches=0.08)
        return buffer.getvalue()


def blank_axes(width: float, height: float) -> tuple[Figure, Axes]:
    """Axes of this many inches. Labels of any length fit, because saving widens the figure."""
    figure = Figure((width, height))
    return figure, figure.add_axes((0, 0, 1, 1))


def label(text: object, length: int = 34) -> str:
    return shortened(text, length)


def labels(names: Sequence[str]) -> list[str]:
    """Names that stand side by side in a plot, short enough for it and still all different."""
    if len(names) > FEW_NAMES:
        return distinct(names, 34)
    return [textwrap.fill(name, 30) for name in distinct(names, 52)]
