"""A model's description as plain text."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.cells import cell_len

from pilah.inspection.descriptions.records import MemberDescription
from pilah.reports.descriptions.branches import Branch, top_of
from pilah.reports.descriptions.outline import Drawing, Heading, Rules, outline
from pilah.reports.descriptions.tables import support_text
from pilah.reports.displays.view import Table
from pilah.reports.tables.sheet import Sheet
from pilah.reports.wording import cell, one_line

if TYPE_CHECKING:
    from pilah.workflows.explanation.model import ModelDescription

_WIDTH = 100


def as_text(described: ModelDescription) -> str:
    """The whole description, as a .txt file holds it."""
    parts: list[list[str]] = []
    for block in outline(described):
        if isinstance(block, Heading):
            title = one_line(block.text)
            parts.append([title, "=-."[block.level - 1] * cell_len(title)])
        elif isinstance(block, Table):
            parts.append([*_aligned(block.sheet)])
        elif isinstance(block, Drawing | Rules):
            parts.append(lines_of(block))
        else:
            parts.append(textwrap.wrap(one_line(block.text), _WIDTH, break_on_hyphens=False))
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def lines_of(block: Drawing | Rules, ascii_only: bool = False) -> list[str]:
    """A tree as an indented drawing, or its rules with a line for each condition."""
    if isinstance(block, Rules):
        return [*_rules(block.member)]
    root = top_of(block.member)
    marks = ("|- ", "`- ", "|  ") if ascii_only else ("├─ ", "└─ ", "│  ")
    return [one_line(root.title), *_branches(root, "", marks)]


def _branches(node: Branch, indent: str, marks: tuple[str, str, str]) -> Iterator[str]:
    for child in node.children:
        last = child is node.children[-1]
        details = f"  ({', '.join(child.details)})" if child.details else ""
        yield indent + marks[last] + one_line(f"{child.answer}: {child.title}") + details
        yield from _branches(child, indent + ("   " if last else marks[2]), marks)


def _rules(member: MemberDescription) -> Iterator[str]:
    for rule in member.rules:
        yield f"Rule {rule.number} ({support_text(rule)})"
        for place, condition in enumerate(rule.conditions):
            yield f"  {'AND ' if place else 'IF  '} {one_line(condition)}"
        yield f"  {'THEN' if rule.conditions else 'ALWAYS'} {one_line(rule.prediction)}"


def _aligned(sheet: Sheet) -> Iterator[str]:
    rows = [[one_line(cell(value)) for value in row] for row in (sheet.headers, *sheet.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    yield from [one_line(sheet.caption)] * bool(sheet.caption)
    for row in rows:
        gaps = (" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True))
        pairs = enumerate(zip(row, gaps, strict=True))
        padded = (gap + text if i in sheet.figures else text + gap for i, (text, gap) in pairs)
        yield "  ".join(padded).rstrip()
