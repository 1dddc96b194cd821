"""The table that papers print: the best trial for each combination of some settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from pilah.errors import InputError
from pilah.records import Setting, StudyDefinition, Trial
from pilah.reports import wording
from pilah.reports.languages import _, number
from pilah.reports.tables.settings import (
    MODEL,
    STUDY,
    StudyTrial,
    in_order,
    keys_named,
    settings_of,
)
from pilah.reports.tables.sheet import Sheet

Combination = tuple[Setting, ...]
"""A value for each setting on one side of the table, which picks a row or a column."""


@dataclass(frozen=True)
class Spread:
    """A metric's mean and standard deviation over the folds. With one fold, `std` is None."""

    mean: float
    std: float | None

    @classmethod
    def of_trial(cls, trial: Trial) -> Self:
        assert trial.score is not None
        return cls(trial.score, trial.std if len(trial.fold_scores) > 1 else None)

    def __str__(self) -> str:
        return " ± ".join(number(x, ".4f") for x in (self.mean, self.std) if x is not None)


@dataclass(frozen=True)
class Cell:
    """The best trial for one row and column of a pivot table, with its score in each metric.

    `shortfall` and `narrow` are the trial's, and say that it misses or barely meets a floor.
    `partial` says that it was scored on fewer folds.
    """

    row: Combination
    column: Combination
    study: str
    trial: int
    name: str
    scores: dict[str, Spread]
    shortfall: str | None = None
    narrow: bool = False
    partial: bool = False

    @property
    def mark(self) -> str:
        """The footnote signs of a trial whose score cannot simply be set against the others."""
        return ("†" if self.shortfall else "‡" if self.narrow else "") + "§" * self.partial


@dataclass(frozen=True)
class Layout:
    """The settings along a pivot table's rows and columns, and the metrics in its cells."""

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    metrics: tuple[str, ...]
    ranked_by: str
    """The metric that chooses each cell's trial."""


@dataclass(frozen=True)
class Pivot:
    """A table of results by settings, such as classifier by resampler, as papers print it."""

    layout: Layout
    cells: tuple[Cell, ...] = field(repr=False)
    """Study by study, in the order of their trials' numbers."""

    def sheet(self) -> Sheet:
        """Metrics stand side by side, or one under another if settings fill the columns."""
        layout = self.layout
        rows = _sorted([cell.row for cell in self.cells])
        columns = _sorted([cell.column for cell in self.cells])
        cells = {(cell.row, cell.column): cell for cell in self.cells}
        stacked = len(columns) > 1 and len(layout.metrics) > 1
        headers = [*map(_short, layout.rows), *["metric"] * stacked]
        start = len(headers)
        headers += map(self._heading, columns) if len(columns) > 1 else layout.metrics

        lines: list[tuple[str, ...]] = []
        best = set()
        for row in rows:
            for metrics in [(m,) for m in layout.metrics] if stacked else [layout.metrics]:
                line = [wording.setting(value) for value in map(self._shown, layout.rows, row)]
                line += metrics if stacked else ()
                for cell, metric in ((cells.get((row, c)), m) for c in columns for m in metrics):
                    if cell is None or metric not in cell.scores:
                        line.append("")
                        continue
                    if self._is_best(cell, metric):
                        best.add((len(lines), len(line)))
                    line.append(f"{cell.scores[metric]} {cell.mark}".rstrip())
                lines.append(tuple(line))
        figures = frozenset(range(start, len(headers)))
        return Sheet(tuple(headers), tuple(lines), self._caption(), figures, frozenset(best))

    def _is_best(self, cell: Cell, metric: str) -> bool:
        sound = [c for c in self.cells if not c.mark] or [c for c in self.cells if not c.shortfall]
        top = max((one.scores[metric].mean for one in sound), default=None)
        return cell.scores[metric].mean == top and cell in sound

    def _shown(self, name: str, value: Setting) -> Setting:
        """What stands for a setting's value at the head of a row or a column."""
        return value

    def _heading(self, column: Combination) -> str:
        """A column's title. A value that says little alone gets its setting: "C=10", "no stem"."""
        names = self.layout.columns
        return ", ".join(map(_titled, names, map(self._shown, names, column)))

    def _opening(self) -> str:
        """The part of the caption that says what the figures are."""
        several = any(s.std is not None for cell in self.cells for s in cell.scores.values())
        how = _("as mean ± standard deviation over the folds") if several else _("on one split")
        metrics, ranked_by = self.layout.metrics, self.layout.ranked_by
        caption = _(
            "Validation {metrics} of each cell's best trial by {ranked_by}, {how}.",
            metrics=", ".join(metrics),
            ranked_by=ranked_by,
            how=how,
        )
        if others := [metric for metric in metrics if metric != ranked_by]:
            caption += f" A trial that is not shown may have a higher {' or '.join(others)}."
        return caption

    def _caption(self) -> str:
        caption = [self._opening()]
        if self.layout.columns and len({cell.column for cell in self.cells}) == 1:
            caption.append(
                _("In every cell: {settings}.", settings=self._heading(self.cells[0].column))
            )
        if any(cell.shortfall for cell in self.cells):
            caption.append(_("† Misses a floor, or gives every row the same class."))
        if any("‡" in cell.mark for cell in self.cells):
            caption.append(_("‡ Barely meets a floor, so it ranks below those with a margin."))
        if any(cell.partial for cell in self.cells):
            caption.append(_("§ Has a fine-tuned encoder, and was scored on the first folds only."))
        return " ".join(caption)


def pivot(
    trials: Sequence[StudyTrial],
    studies: Sequence[str],
    layout: Layout,
    measure: Callable[[StudyTrial], Mapping[str, Spread]],
    described: Callable[[StudyTrial], dict[str, Setting]] = lambda one: settings_of(one.trial),
) -> Pivot:
    """Tabulate trials, given best first, with their studies in the order of `studies`.

    A trial has no cell if the layout has a setting that it is not `described` by.
    """
    settings = [described(t) | {STUDY: t.study, MODEL: t.trial.name} for t in trials]
    keys = [keys_named(name, settings) for name in layout.rows + layout.columns]
    leaders: dict[Combination, StudyTrial] = {}
    for one, own in zip(trials, settings, strict=True):
        values = tuple(own[key] for meant in keys for key in meant if key in own)
        if len(values) == len(keys):
            leaders.setdefault(values, one)
    if not leaders:
        names = " and ".join(layout.rows + layout.columns)
        raise InputError(f"No complete trial has {names} together. Tabulate them one at a time.")
    cut, cells = len(layout.rows), []
    for key, one in leaders.items():
        trial = one.trial
        about = one.study, trial.number, trial.name, dict(measure(one))
        cells.append(
            Cell(key[:cut], key[cut:], *about, trial.shortfall, trial.narrow, trial.partial)
        )
    cells.sort(key=lambda cell: (studies.index(cell.study), cell.trial))
    return Pivot(layout, tuple(cells))


def paper_table(study: StudyDefinition, trials: Sequence[Trial]) -> Pivot | None:
    """The table that the study's space asks for, if it does and its trials have those settings."""
    if not study.table:
        return None
    complete = (trial for trial in trials if trial.state == "complete" and not trial.retired)
    ranked = sorted(complete, key=lambda trial: trial.rank)
    rows, columns = (names_in(side) for side in (*study.table, "")[:2])
    try:
        return pivot(
            [StudyTrial(study.name, trial) for trial in ranked],
            [study.name],
            _applicable(Layout(rows, columns, (study.metric,), study.metric), ranked),
            lambda one: {study.metric: Spread.of_trial(one.trial)},
        )
    except InputError:
        return None


def names_in(given: str | Sequence[str]) -> tuple[str, ...]:
    """The names in one or more comma-separated lists."""
    parts = (p for text in ([given] if isinstance(given, str) else given) for p in text.split(","))
    return tuple(filter(None, map(str.strip, parts)))


def _applicable(layout: Layout, trials: Sequence[Trial]) -> Layout:
    """Without the settings that this data has no use for, such as stemming in a table."""
    known = {key for trial in trials for key in settings_of(trial)} | {STUDY, MODEL}
    known |= {key.rpartition(".")[2] for key in known}
    rows, columns = (tuple(n for n in side if n in known) for side in (layout.rows, layout.columns))
    return replace(layout, rows=rows, columns=columns)


def _sorted(keys: Sequence[Combination]) -> list[Combination]:
    places = [{v: i for i, v in enumerate(in_order(part))} for part in zip(*keys, strict=True)]
    return sorted(set(keys), key=lambda key: [p[v] for p, v in zip(places, key, strict=True)])


def _titled(name: str, value: Setting) -> str:
    if isinstance(value, bool) or value == "none":
        return _short(name) if value is True else _("no {name}", name=_short(name))
    return value if isinstance(value, str) else f"{_short(name)}={wording.setting(value)}"


def _short(name: str) -> str:
    return name.removeprefix("text.")
