"""A model's description as a page, a document, a table or drawings."""

from __future__ import annotations

from base64 import b64encode
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from pilah import __version__
from pilah.datasets.files.writing import write_file, write_table
from pilah.errors import InputError
from pilah.inspection.descriptions.records import MemberDescription
from pilah.reports.descriptions.branches import top_of
from pilah.reports.descriptions.outline import Rules, outline
from pilah.reports.descriptions.tables import flat_rows, rules_table, support_text
from pilah.reports.descriptions.text import as_text, lines_of
from pilah.reports.displays.view import Table
from pilah.reports.templating import render

if TYPE_CHECKING:
    from pilah.workflows.explanation.model import ModelDescription

_DOCUMENTS = (".html", ".htm", ".md", ".txt", ".tex")
_TABLES = (".xlsx", ".csv", ".tsv")
_DRAWINGS = (".png", ".svg", ".pdf")


def check_description_path(path: Path) -> None:
    if path.suffix.lower() not in (*_DOCUMENTS, *_TABLES, *_DRAWINGS):
        raise InputError(
            f"Cannot write {path.name}. End its name in .html, .md or .txt for the description, "
            ".xlsx, .csv, .tsv or .tex for its tables, or .png, .svg or .pdf for its drawing."
        )


def write_description(described: ModelDescription, path: Path) -> tuple[Path, ...]:
    """Write what the extension names, and give the files. Several drawings get a suffix each."""
    suffix = path.suffix.lower()
    if suffix in _DRAWINGS:
        return _write_drawings(described, path)
    if suffix in _TABLES:
        write_table([as_frame(described)], path)
    else:
        writers = {".md": _as_markdown, ".txt": as_text, ".tex": _as_latex}
        write_file(writers.get(suffix, as_page)(described).encode(), path)
    return (path,)


def as_frame(described: ModelDescription) -> pd.DataFrame:
    frame = pd.DataFrame(flat_rows(described))
    return frame.astype({name: "Int64" for name in ("rule", "rows", "right") if name in frame})


def as_page(described: ModelDescription) -> str:
    """One HTML page, which needs no network and no script."""
    helpers = {"top_of": top_of, "drawn": _drawn, "support_text": support_text}
    title = f"{described.model}/{described.version}"
    blocks = [(type(block).__name__, block) for block in outline(described)]
    return render("description.html", title=title, blocks=blocks, version=__version__, **helpers)


def _drawn(member: MemberDescription) -> str | None:
    """A tree as SVG in base 64, unless it is too large to be read at the size of a page."""
    from pilah.reports.descriptions.tree_plot import TreeLayout
    from pilah.reports.plots.canvas import Plot

    if (layout := TreeLayout.fitting(member)).overflow > 1:
        return None
    return b64encode(Plot("tree", layout.figure).image("svg")).decode()


def _as_markdown(described: ModelDescription) -> str:
    blocks = [(type(block).__name__, block) for block in outline(described)]
    return render("description.md", blocks=blocks, lines_of=lines_of, rules_table=rules_table)


def _as_latex(described: ModelDescription) -> str:
    blocks = (
        rules_table(b.member.rules) if isinstance(b, Rules) else b for b in outline(described)
    )
    if not (sheets := [block.sheet for block in blocks if isinstance(block, Table)]):
        raise InputError("This description has no table. Write it as .html, .md or .txt.")
    return "\n".join(render("sheet.tex", sheet=sheet) for sheet in sheets)


def _write_drawings(described: ModelDescription, path: Path) -> tuple[Path, ...]:
    from pilah.reports.descriptions.plots import plots_of

    if not (plots := plots_of(described)):
        raise InputError("This description has nothing to draw. Write it as .html, .md or .txt.")
    paths = [path.with_stem(f"{path.stem}-{plot.name}") for plot in plots] if plots[1:] else [path]
    for plot, own in zip(plots, paths, strict=True):
        write_file(plot.image(path.suffix.lower()[1:]), own)
    return tuple(paths)
