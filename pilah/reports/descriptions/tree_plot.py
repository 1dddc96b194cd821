"""A tree as a figure: from the top down, or from left to right if that is too wide for a page."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch
from rich.cells import cell_len

from pilah.inspection.descriptions.records import MemberDescription
from pilah.reports.descriptions.branches import Branch, top_of
from pilah.reports.plots.canvas import COLOURS, INK, MUTED, blank_axes, label

PAGE = 9.5, 12.5
"""The width and height in inches of the largest figure that can still be read, shrunk onto A4."""

_FONT, _SMALL = 9.0, 8.0
_LETTER, _LINE, _PAD = 0.074, 0.16, 0.07
"""In inches, as are all lengths here."""
_BOLD = 1.13
_APART, _BETWEEN_LEVELS = 0.1, 0.26
_TITLE_WRAP, _ANSWER_WRAP, _LONGEST = 20, 16, 90


@dataclass(eq=False)
class _Box:
    """A node with its texts wrapped. `across` is its offset from its parent's centre."""

    branch: Branch
    title: list[str]
    answer: list[str]
    children: list["_Box"] = field(default_factory=list)
    across: float = 0.0

    @classmethod
    def of(cls, branch: Branch) -> "_Box":
        title = textwrap.wrap(label(branch.title, _LONGEST), _TITLE_WRAP + 4 * bool(branch.rule))
        answer = label(branch.answer, _LONGEST).replace("<=", "≤").replace(">=", "≥")
        lines = answer.removesuffix(" or missing"), "or missing" * answer.endswith(" or missing")
        wrapped = [line for text in lines for line in textwrap.wrap(text, _ANSWER_WRAP)]
        return cls(branch, title, wrapped, [cls.of(child) for child in branch.children])

    @property
    def size(self) -> tuple[float, float]:
        details = self.branch.details
        width = max(_width(self.title) * _BOLD, _width(details) * _SMALL / _FONT * 0.93)
        return width + 2 * _PAD, _LINE * (len(self.title) + len(details)) + 2 * _PAD

    @property
    def answer_size(self) -> tuple[float, float]:
        return _width(self.answer), _LINE * len(self.answer)


class TreeLayout:
    """Places a tree's nodes so that no two overlap, with each subtree close to its sibling.

    `down` is the index, in a size, of the direction in which depth grows.
    """

    def __init__(self, member: MemberDescription, down: int) -> None:
        self._root, self._down = _Box.of(top_of(member)), down
        self._classes = sorted({rule.prediction for rule in member.rules})
        edges = self._pack(self._root)
        self._first = min(low for low, _ in edges)
        breadth = max(high for _, high in edges) - self._first
        levels: list[list[_Box]] = [[] for _ in edges]
        for box, depth, _ in self._placed(self._root, 0, 0.0):
            levels[depth].append(box)
        self._starts, end = [], -_BETWEEN_LEVELS
        """For each level, where its answers begin and where its boxes do."""
        for level in levels:
            answers = end + _BETWEEN_LEVELS
            boxes = answers + max(box.answer_size[down] for box in level) + _PAD
            self._starts.append((answers, boxes))
            end = boxes + max(box.size[down] for box in level)
        self.size = self._xy(breadth + 2 * _PAD, end + _PAD)

    @classmethod
    def fitting(cls, member: MemberDescription) -> "TreeLayout":
        """The top-down layout if it fits a page, and otherwise the one that comes nearest."""
        layouts = cls(member, 1), cls(member, 0)
        return min(layouts, key=lambda layout: max(layout.overflow, 1.0))

    @property
    def overflow(self) -> float:
        """How many times too large for a page it is."""
        return max(size / room for size, room in zip(self.size, PAGE, strict=True))

    def figure(self) -> Figure:
        figure, axes = blank_axes(*self.size)
        axes.set(xlim=(0, self.size[0]), ylim=(self.size[1], 0))
        axes.set_axis_off()
        for box, depth, across in self._placed(self._root, 0, _PAD - self._first):
            self._draw_box(axes, box, depth, across)
            for child in box.children:
                self._draw_edge(axes, box, child, depth, across)
        return figure

    def _pack(self, box: _Box) -> list[tuple[float, float]]:
        """Set the children's offsets, and give the subtree's two edges at each of its levels."""
        edges: list[tuple[float, float]] = []
        for child in box.children:
            own = self._pack(child)
            needed = (high + _APART - low for (_, high), (low, _) in zip(edges, own, strict=False))
            child.across = max(needed, default=0.0)
            own = [(low + child.across, high + child.across) for low, high in own]
            shared = [(old[0], new[1]) for old, new in zip(edges, own, strict=False)]
            edges = shared + edges[len(shared) :] + own[len(shared) :]
        middle = box.children[-1].across / 2 if box.children else 0.0
        for child in box.children:
            child.across -= middle
        half = max(box.size[1 - self._down], box.answer_size[1 - self._down]) / 2
        return [(-half, half), *((low - middle, high - middle) for low, high in edges)]

    def _placed(self, box: _Box, depth: int, across: float) -> Iterator[tuple[_Box, int, float]]:
        yield box, depth, across
        for child in box.children:
            yield from self._placed(child, depth + 1, across + child.across)

    def _xy(self, across: float, along: float) -> tuple[float, float]:
        return (across, along) if self._down else (along, across)

    def _draw_box(self, axes: Axes, box: _Box, depth: int, across: float) -> None:
        (width, height), rule = box.size, box.branch.rule
        x, y = self._xy(across, self._starts[depth][1] + box.size[self._down] / 2)
        colour = COLOURS[self._classes.index(rule.prediction) % len(COLOURS)] if rule else MUTED
        look: dict[str, Any] = {
            "edgecolor": colour,
            "facecolor": to_rgba(colour, 0.16 if rule else 0.0),
            "lw": 1,
        }
        rounded = f"round,pad=0,rounding_size={0.07 if rule else 0.015}"
        axes.add_patch(
            FancyBboxPatch((x - width / 2, y - height / 2), width, height, rounded, **look)
        )
        for place, line in enumerate([*box.title, *box.branch.details]):
            titled = place < len(box.title)
            axes.text(
                x,
                y - height / 2 + _PAD + _LINE * (place + 0.5),
                line,
                size=_FONT if titled else _SMALL,
                weight="bold" if titled and rule else "normal",
                ha="center",
                va="center",
            )

    def _draw_edge(self, axes: Axes, box: _Box, child: _Box, depth: int, across: float) -> None:
        answers, boxes = self._starts[depth + 1]
        start, bend = self._starts[depth][1] + box.size[self._down], answers - 0.6 * _BETWEEN_LEVELS
        other = across + child.across
        points = (across, start), (across, bend), (other, bend), (other, boxes)
        axes.plot(*zip(*(self._xy(*point) for point in points), strict=True), color=MUTED, lw=0.9)
        axes.text(
            *self._xy(other, (answers + boxes) / 2 - _PAD),
            "\n".join(child.answer),
            size=_SMALL + 0.5,
            color=INK,
            ha="center",
            va="center",
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 2.5},
        )


def _width(lines: list[str]) -> float:
    """Capitals are wider than other letters."""
    letters = (cell_len(line) + 0.2 * sum(map(str.isupper, line)) for line in lines)
    return _LETTER * max(letters, default=0)
