"""Word clouds. The wordcloud package places the words, and Matplotlib draws them as text."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font

from pilah.inspection.texts.vocabulary import CommonWord
from pilah.reports.plots.canvas import COLOURS, MUTED, blank_axes

_FONT = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
_WIDTH, _HEIGHT, _EDGE = 300, 180, 4
"""In points, which are the layout's pixels."""
_LONGEST = 24
_GAP = "\N{THIN SPACE}"
"""Laid out on both sides of a word, so that neighbours on a line do not read as one word."""


def drawable(words: Sequence[CommonWord]) -> tuple[CommonWord, ...]:
    """The words that fit on a line and that the font has every letter of."""
    return tuple(
        one for one in words if len(one.word) <= _LONGEST and _letters() >= set(map(ord, one.word))
    )


def word_cloud(title: str, words: Sequence[CommonWord]) -> Figure:
    """One or more `drawable` words, sized by their counts. The same words give the same picture."""
    from PIL import ImageFont
    from wordcloud import WordCloud

    cloud = WordCloud(
        _FONT,
        _WIDTH,
        _HEIGHT,
        margin=6,
        prefer_horizontal=1,
        color_func=lambda *_, **__: "black",
        min_font_size=8,
        max_font_size=35,
        relative_scaling=0.5,
        random_state=0,
    ).generate_from_frequencies({f"{_GAP}{one.word}{_GAP}": one.texts for one in words})
    typical = {one.word for one in words if one.typical}
    figure, axes = blank_axes((_WIDTH + 2 * _EDGE) / 72, (_HEIGHT + 2 * _EDGE) / 72)
    for (padded, _share), size, (top, left), *_ in cloud.layout_:
        word, font = padded.strip(), ImageFont.truetype(_FONT, size)
        start, baseline = left + font.getlength(_GAP), top - font.getbbox(word, anchor="ls")[1]
        colour = COLOURS[0] if word in typical else MUTED
        axes.text(start, baseline, word, size=size, color=colour).set_in_layout(False)
    axes.set(xlim=(-_EDGE, _WIDTH + _EDGE), ylim=(_HEIGHT + _EDGE, -_EDGE), xticks=(), yticks=())
    axes.spines[:].set_visible(True)
    axes.set_title(title, weight="bold")
    return figure


@cache
def _letters() -> frozenset[int]:
    return frozenset(FT2Font(_FONT).get_charmap())
