"""The report's tables of trials, with the field's names in place of those that commands take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pilah.records import Setting, Trial
from pilah.reports.tables.differences import Difference, differences_sheet
from pilah.reports.tables.pivot import Layout, Pivot
from pilah.reports.tables.settings import StudyTrial, distinguishing
from pilah.reports.tables.sheet import Sheet
from pilah.reports.terms import metric_name, setting_name, value_name
from pilah.reports.wording import capitalised


def leaders_table(leaders: Sequence[Difference], trials: Sequence[Trial], metric: str) -> Sheet:
    """The leaders' paired differences. `trials` are those of their study."""
    name, numbered = metric_name(metric), {trial.number: trial for trial in trials}
    listed = [StudyTrial(one.study, numbered[one.trial]) for one in leaders]
    named = [
        replace(one, metric=name, settings=distinguishing(own.trial, listed, _in_words))
        for one, own in zip(leaders, listed, strict=True)
    ]
    return differences_sheet(named, name)


def _in_words(key: str, value: Setting) -> str:
    return f"{setting_name(key)} = {value_name(key, value)}"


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
