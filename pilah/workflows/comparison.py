"""Comparing trials: paired differences, or a table by their settings."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from pilah.datasets.audit.twins import fingerprint
from pilah.displayed import Displayed
from pilah.errors import InputError
from pilah.evaluation.metrics import metric_named
from pilah.records import Look, Schema
from pilah.reports.tables.differences import Difference, TrialComparer, differences_sheet
from pilah.reports.tables.export import check_sheet_path, write_sheet
from pilah.reports.tables.holdout import HoldoutScore
from pilah.reports.tables.holdout_export import PICTURES, holdout_files
from pilah.reports.tables.holdout_sheets import scores_sheet
from pilah.reports.tables.pivot import Layout, Pivot, Spread, names_in, paper_table, pivot
from pilah.reports.tables.settings import STUDY, StudyTrial
from pilah.reports.tables.sheet import Sheet
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.workflows.holdout_comparison import by_algorithm, on_holdouts
from pilah.workflows.outputs import check_output

_Names = str | Sequence[str]
_TRIALS, _HOLDOUT_TRIALS = 100, 20


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """The result of `compare`: a table of trials by their settings, paired differences, or both."""

    studies: tuple[str, ...]
    metrics: tuple[str, ...]
    ranked_by: str
    """The first study's metric, which chooses the best trial and that of each cell."""
    trials: int
    """How many complete trials the studies hold. The table and the best are chosen from all."""
    table: Pivot | None
    differences: tuple[Difference, ...]
    """Metric by metric, best trial first. Empty if a table was asked for by name."""
    holdout: tuple[HoldoutScore, ...] = ()
    """With `on_holdout`: each listed trial's scores, tests and matrix, best in validation first."""
    looks: dict[str, tuple[Look, ...]] = field(default_factory=dict)
    """With `on_holdout`: the looks at its holdout that each study has recorded."""
    files: tuple[Path, ...] = ()
    """Those that were written for `output`."""
    warnings: tuple[str, ...] = ()

    def sheets(self) -> list[Sheet]:
        """The table if there is one, then the holdout scores or else any differences."""
        tables = [self.table.sheet()] if self.table else []
        if self.holdout:
            return [*tables, scores_sheet(self.holdout, self.metrics, self.ranked_by)]
        if not self.differences:
            return tables
        return [*tables, differences_sheet(self.differences, self.ranked_by)]

    def save(self, path: str | os.PathLike[str]) -> tuple[Path, ...]:
        """Write the table, or else the differences, as .xlsx, .csv, .tsv, .md or .tex.

        With `on_holdout` it writes the scores and the confusion matrices too, or as .png, .pdf or
        .svg only the matrices. Returns the files, of which a format may need several.
        """
        target, sheets = Path(path).expanduser(), self.sheets()
        writers: dict[Path, Callable[[Path], None]] = {target: partial(write_sheet, sheets[0])}
        if self.holdout:
            named = dict(zip(("table", "scores")[-len(sheets) :], sheets, strict=True))
            writers = holdout_files(named, self.holdout, target)
        for file in writers:
            check_output(file)
        for file, write in writers.items():
            write(file)
        return tuple(writers)


def compare(
    studies: _Names,
    *,
    rows: _Names = (),
    columns: _Names = (),
    metrics: _Names = (),
    paired: bool = False,
    on_holdout: bool = False,
    top: int | None = None,
    output: str | os.PathLike[str] | None = None,
    storage: str | None = None,
) -> Comparison:
    """Compare the complete trials of one or more studies, ranked by the first study's metric.

    With `rows` or `columns` the result is a table of each cell's best trial. Otherwise it is the
    paired differences of the `top` trials from the best and, unless `paired`, any table that a
    single study's space defines.

    Parameters
    ----------
    studies : str or list of str
        One study, or several. Unless they have the same data and folds, they need "study" on a side
        of the table, or `on_holdout`.
    rows : str or list of str
        Tabulate by these settings, as in "classifier" or "stem,C".
    columns : str or list of str
        And by these. "study" and "model" count as settings.
    metrics : str or list of str
        As in "accuracy,recall:CLASS". Default: the study's.
    paired : bool
        Give only the differences, without the space's own table.
    on_holdout : bool
        Score the listed trials on the holdout too, with p-values and confusion matrices. The winner
        stays, and the look is recorded: promoting another trial then needs new rows.
    top : int
        How many trials to set against the best. Default: 100, or 20 with `on_holdout`, which also
        lists the best of each algorithm.
    output : path
        Save the table as .xlsx, .csv, .md or .tex, or the confusion matrices as .png, .pdf or .svg.
    storage : str
        The Optuna database that holds the studies.

    Returns
    -------
    Comparison
        The `table`, the `differences`, or both. `to_frame()` has the figures of the table if
        there is one, and otherwise those of the differences. With `on_holdout` it has the `holdout`
        scores, and so have the table's cells.

    Examples
    --------
    >>> compared = pilah.compare("forum", top=3, output="differences.xlsx")
    >>> compared.to_frame()["standing"][0]
    'best'
    >>> table = pilah.compare("forum", rows="classifier", metrics=["accuracy", "f1_macro"])
    >>> [one.winner for one in pilah.compare("forum", on_holdout=True).holdout][:2]
    [True, False]
    """
    names = tuple(dict.fromkeys([studies] if isinstance(studies, str) else studies))
    axes = names_in(rows), names_in(columns)
    top = (_HOLDOUT_TRIALS if on_holdout else _TRIALS) if top is None else top
    if not names or top < 1:
        raise InputError("Name at least one study, and compare at least one trial.")
    if paired and any(axes):
        raise InputError("--paired gives no table. Leave out either it or --rows and --columns.")
    if output is not None:
        check_sheet_path(Path(output), PICTURES * on_holdout)
        check_output(output)
    opened = Storage(storage)
    by_name = {name: Study.open(name, opened) for name in names}
    unpaired = None if STUDY in axes[0] + axes[1] else _why_unpaired(list(by_name.values()))
    if unpaired and (paired or not on_holdout):
        raise InputError(unpaired)
    comparer, first = TrialComparer(by_name), by_name[names[0]].definition
    schema, counts, ranked_by = first.schema, first.counts, first.metric
    typed = (metric_named(name, schema, counts).name for name in _metrics_in(metrics, schema))
    asked = tuple(dict.fromkeys(typed)) or (ranked_by,)
    ranked = comparer.ranked(ranked_by)

    def measure(one: StudyTrial) -> dict[str, Spread]:
        return {} if on_holdout else {name: comparer.spread(one, name) for name in asked}

    table = None
    if any(axes):
        layout = Layout(axes[0], axes[1] + (STUDY,) * bool(unpaired), asked, ranked_by)
        table = pivot(ranked, names, layout, measure)
    elif unpaired:
        table = by_algorithm(comparer, ranked, asked, ranked_by)
    elif not (paired or names[1:]) and (default := paper_table(first, [r.trial for r in ranked])):
        table = pivot(ranked, names, replace(default.layout, metrics=asked), measure)
    listed = [] if any(axes) or unpaired else _leading(ranked, top)
    differences = [d for name in asked if listed for d in comparer.differences(listed, name)]
    comparison = Comparison(names, asked, ranked_by, len(ranked), table, tuple(differences))
    if on_holdout:
        found = on_holdouts(comparer, ranked, listed, table, asked, opened)
        comparison = replace(comparison, **vars(found))
    return comparison if output is None else replace(comparison, files=comparison.save(output))


def _why_unpaired(studies: Sequence[Study]) -> str | None:
    first, *others = studies
    for other in others:
        same_rows = fingerprint(other.dataset) == fingerprint(first.dataset)
        if not same_rows or other.splits.fingerprint != first.splits.fingerprint:
            return (
                f"{first.definition.name} and {other.definition.name} have different "
                f"{'folds' if same_rows else 'data'}, so their scores are not paired. Search the "
                "same data with the same --folds, --repeats, --holdout, --split, --order and "
                "--seed, or set the studies side by side, unpaired, with --rows study."
            )
    return None


def _metrics_in(given: _Names, schema: Schema) -> tuple[str, ...]:
    """Split at commas, except within a class's name, as in "recall:Yes, often"."""
    outcomes = {name.casefold() for name in (*schema.outcomes, *schema.classes, *schema.labels)}
    found = []
    for text in [given] if isinstance(given, str) else given:
        parts = text.split(",")
        while parts:
            joined = (",".join(parts[:n]) for n in range(len(parts), 1, -1) if ":" in parts[0])
            whole = (j for j in joined if j.partition(":")[2].strip().casefold() in outcomes)
            found.append(name := next(whole, parts[0]))
            del parts[: name.count(",") + 1]
    return tuple(filter(None, map(str.strip, found)))


def _leading(ranked: Sequence[StudyTrial], top: int) -> list[StudyTrial]:
    """The `top` trials, and the best of any study that has none among them."""
    best = {row.study: row for row in reversed(ranked)}
    return [row for place, row in enumerate(ranked) if place < top or best[row.study] is row]
