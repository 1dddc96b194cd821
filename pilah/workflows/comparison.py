"""Comparing trials: paired differences, or a table by their settings."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pilah.datasets.audit.twins import fingerprint
from pilah.displayed import Displayed
from pilah.errors import InputError
from pilah.evaluation.metrics import metric_named
from pilah.records import Schema
from pilah.reports.tables.differences import Difference, TrialComparer, differences_sheet
from pilah.reports.tables.export import check_sheet_path, write_sheet
from pilah.reports.tables.pivot import Layout, Pivot, names_in, paper_table, pivot
from pilah.reports.tables.settings import STUDY, StudyTrial
from pilah.reports.tables.sheet import Sheet
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.workflows.outputs import check_output

_Names = str | Sequence[str]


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

    def sheets(self) -> list[Sheet]:
        """The table if there is one, then the differences if there are any."""
        tables = [self.table.sheet()] if self.table else []
        if not self.differences:
            return tables
        return [*tables, differences_sheet(self.differences, self.ranked_by)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table, or else the differences, as .xlsx, .csv, .tsv, .md or .tex."""
        check_output(path)
        write_sheet(self.sheets()[0], Path(path).expanduser())


def compare(
    studies: _Names,
    *,
    rows: _Names = (),
    columns: _Names = (),
    metrics: _Names = (),
    paired: bool = False,
    top: int = 100,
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
        One study, or several with the same data and folds.
    rows : str or list of str
        Tabulate by these settings, as in "classifier" or "stem,C".
    columns : str or list of str
        And by these. "study" and "model" count as settings.
    metrics : str or list of str
        As in "accuracy,recall:CLASS". Default: the study's.
    paired : bool
        Give only the differences, without the space's own table.
    top : int
        How many trials to set against the best.
    output : path
        Save the table as .xlsx, .csv, .md or .tex.
    storage : str
        The Optuna database that holds the studies.

    Returns
    -------
    Comparison
        The `table`, the `differences`, or both. `to_frame()` has the figures of the table if
        there is one, and otherwise those of the differences.

    Examples
    --------
    >>> compared = pilah.compare("forum", top=3, output="differences.xlsx")
    >>> compared.to_frame()["standing"][0]
    'best'
    >>> table = pilah.compare("forum", rows="classifier", metrics=["accuracy", "f1_macro"])
    """
    names = tuple(dict.fromkeys([studies] if isinstance(studies, str) else studies))
    axes = names_in(rows), names_in(columns)
    if not names or top < 1:
        raise InputError("Name at least one study, and compare at least one trial.")
    if paired and any(axes):
        raise InputError("--paired gives no table. Leave out either it or --rows and --columns.")
    if output is not None:
        check_sheet_path(Path(output))
    by_name = {name: Study.open(name, Storage(storage)) for name in names}
    if STUDY not in axes[0] + axes[1]:
        _check_paired(list(by_name.values()))
    comparer, first = TrialComparer(by_name), by_name[names[0]].definition
    schema, counts, ranked_by = first.schema, first.counts, first.metric
    typed = (metric_named(name, schema, counts).name for name in _metrics_in(metrics, schema))
    asked = tuple(dict.fromkeys(typed)) or (ranked_by,)
    ranked = comparer.ranked(ranked_by)

    layout = Layout(*axes, asked, ranked_by) if any(axes) else None
    if layout is None and not paired and len(by_name) == 1:
        default = paper_table(first, [row.trial for row in ranked])
        layout = replace(default.layout, metrics=asked) if default else None
    table = None
    if layout is not None:
        table = pivot(ranked, names, layout, lambda t: {m: comparer.spread(t, m) for m in asked})
    listed = _leading(ranked, top)
    differences = [d for name in asked if not any(axes) for d in comparer.differences(listed, name)]
    comparison = Comparison(names, asked, ranked_by, len(ranked), table, tuple(differences))
    if output is not None:
        comparison.save(output)
    return comparison


def _check_paired(studies: Sequence[Study]) -> None:
    first, *others = studies
    for other in others:
        same_rows = fingerprint(other.dataset) == fingerprint(first.dataset)
        if not same_rows or other.splits.fingerprint != first.splits.fingerprint:
            raise InputError(
                f"{first.definition.name} and {other.definition.name} have different "
                f"{'folds' if same_rows else 'data'}, so their scores are not paired. Search the "
                "same data with the same --folds, --repeats, --holdout, --split, --order and "
                "--seed, or set the studies side by side, unpaired, with --rows study."
            )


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
