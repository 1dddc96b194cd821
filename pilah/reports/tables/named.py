"""The report's tables of trials, with the field's names in place of those that commands take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pilah.records import Setting
from pilah.reports.tables.differences import Difference, differences_sheet
from pilah.reports.tables.pivot import Layout, Pivot
from pilah.reports.tables.sheet import Sheet
from pilah.reports.terms import metric_name, setting_name, value_name
from pilah.reports.wording import capitalised


def leaders_table(leaders: Sequence[Difference], metric: str) -> Sheet:
    name = metric_name(metric)
    return differences_sheet([replace(one, metric=name) for one in leaders], name)


def settings_table(table: Pivot) -> Sheet:
    """The table that the study's space asks for."""
    layout = table.layout
    named = Layout(
        tuple(map(setting_name, layout.rows)),
        tuple(map(setting_name, layout.columns)),
        tuple(map(metric_name, layout.metrics)),
        metric_name(layout.ranked_by),
    )
    cells = tuple(
        replace(cell, scores={metric_name(name): spread for name, spread in cell.scores.items()})
        for cell in table.cells
    )
    keys = dict(zip(named.rows + named.columns, layout.rows + layout.columns, strict=True))
    return _NamedPivot(named, cells, keys).sheet()


@dataclass(frozen=True)
class _NamedPivot(Pivot):
    """A pivot table whose layout has the field's names. `keys` gives the setting behind each."""

    keys: dict[str, str]

    def _shown(self, name: str, value: Setting) -> Setting:
        if name in self.layout.rows:
            return capitalised(value_name(self.keys[name], value))
        # A column's title is made from a switch, a number or "none", as in "no stemming".
        if isinstance(value, str) and value != "none":
            return value_name(self.keys[name], value)
        return value
