"""Saving holdout scores and confusion matrices, in one file or in as many as a format needs."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from pilah.datasets.files.writing import write_file
from pilah.inspection.diagnosis import ConfusionMatrix
from pilah.reports.tables.export import ONE_TABLE, check_sheet_path, write_sheet, write_sheets
from pilah.reports.tables.holdout import HoldoutScore
from pilah.reports.tables.holdout_sheets import confusion_sheets, stacked_confusion_sheet
from pilah.reports.tables.sheet import Sheet

PICTURES = (".png", ".pdf", ".svg")


def holdout_files(
    tables: Mapping[str, Sheet], scores: Sequence[HoldoutScore], path: Path
) -> dict[Path, Callable[[Path], None]]:
    """The files that hold these named tables and the trials' matrices, each with its writer.

    The first is `path` itself, and any others are named after it. Pictures show only the matrices.
    """
    check_sheet_path(path, PICTURES)
    writers: dict[str, Callable[[Path], None]]
    if path.suffix.lower() in PICTURES:
        writers = _pictures(scores)
    elif path.suffix.lower() in ONE_TABLE:
        sheets = {**tables, "confusion": stacked_confusion_sheet(scores)}
        writers = {name: partial(write_sheet, sheet) for name, sheet in sheets.items()}
    else:
        parts = {name: [sheet] for name, sheet in tables.items()}
        writers = {"": partial(write_sheets, parts | {"confusion": confusion_sheets(scores)})}
    paths = [path, *(path.with_stem(f"{path.stem}-{name}") for name in [*writers][1:])]
    return dict(zip(paths, writers.values(), strict=True))


def _pictures(scores: Sequence[HoldoutScore]) -> dict[str, Callable[[Path], None]]:
    """Labels go by their numbers, since a label is no name for a file."""
    several = len({one.study for one in scores}) > 1
    writers: dict[str, Callable[[Path], None]] = {}
    for one in scores:
        for place, (label, matrix) in enumerate(one.confusion.items(), 1):
            name = f"{one.study}-" * several + f"trial-{one.trial}"
            title = f"{one.algorithm}, trial {one.trial}" + f", {one.split}" * several
            if len(one.confusion) > 1:
                name, title = f"{name}-label-{place}", f"{label}: {title}"
            writers[name] = partial(_draw, matrix, title)
    return writers


def _draw(matrix: ConfusionMatrix, title: str, path: Path) -> None:
    from pilah.reports.plots.canvas import Plot
    from pilah.reports.plots.winner import confusion_matrix

    plot = Plot(path.stem, partial(confusion_matrix, matrix, title=title))
    write_file(plot.image(path.suffix.lower().removeprefix(".")), path)
