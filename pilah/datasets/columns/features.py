"""Which columns a model gets: by the user's flags first, and then by what the columns hold."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from pilah import cells
from pilah.datasets.audit.leaks.columns import filled_by_label, leaks_in
from pilah.datasets.audit.leaks.words import giveaways
from pilah.datasets.columns import dates, roles
from pilah.datasets.files.tables import VALUE_LABELS
from pilah.errors import InputError, unknown
from pilah.options import Data
from pilah.records import Array, Column, Finding, Role, Schema

_EMPTY, _CONSTANT = "it is empty", "it has only one value"
_ORDER = "it orders the rows"
_PROSE_CHARACTERS = 20


@dataclass(frozen=True, eq=False)
class Cells:
    """A file's rows. Each column is judged, and read in each way, at most once."""

    raw: pd.DataFrame
    read: Callable[[Sequence[Column]], pd.DataFrame]
    _guesses: dict[str, roles.Guess] = field(default_factory=dict)
    _typed: dict[Column, pd.Series] = field(default_factory=dict)

    def guess(self, name: str) -> roles.Guess:
        if name not in self._guesses:
            self._guesses[name] = roles.guess(self.raw[name])
        return self._guesses[name]

    def typed(self, columns: Sequence[Column]) -> pd.DataFrame:
        if new := [column for column in columns if column not in self._typed]:
            frame = self.read(new)
            self._typed.update({column: frame[column.name] for column in new})
        index = pd.RangeIndex(len(self.raw))
        return pd.DataFrame({column.name: self._typed[column] for column in columns}, index)


@dataclass(frozen=True, eq=False)
class Target:
    """What is to be predicted: the schema's labels, and the rows' class codes in them."""

    schema: Schema
    codes: Array


@dataclass(frozen=True, eq=False)
class Features:
    """The columns that were chosen, their typed cells, and what was said about the others."""

    columns: tuple[Column, ...]
    frame: pd.DataFrame
    findings: tuple[Finding, ...]


def resolve(names: Iterable[str], headers: Iterable[str]) -> list[str]:
    """The headers that these names mean, each once."""
    known = {cells.key(header): header for header in headers}
    for name in names:
        if cells.key(name) not in known:
            raise unknown("column", name, known.values())
    return list(dict.fromkeys(known[cells.key(name)] for name in names))


def choose(
    file: Cells, target: Target, options: Data, reserved: Sequence[str], order: str | None = None
) -> Features:
    """Choose among the file's columns that are not `reserved` for labels or groups."""
    raw = file.raw
    text, category, keep, only, ignore = (
        resolve(names, raw.columns)
        for names in (options.text, options.category, options.keep, options.only, options.ignore)
    )
    insisted = {*text, *category, *keep, *only}
    if clash := sorted(insisted & {*ignore, *reserved} | set(text) & set(category)):
        raise InputError(
            f"The flags ask two things of the column {clash[0]!r}. A label, a group or an ignored "
            "column cannot be a feature, and a feature has one role. Name it once."
        )
    offered = [
        n for n in raw.columns if n not in {*reserved, *ignore} and (n in insisted or not only)
    ]
    forced: dict[str, Role] = {**dict.fromkeys(text, "text"), **dict.fromkeys(category, "category")}
    guesses = {n: roles.Guess(forced[n]) if n in forced else file.guess(n) for n in offered}
    reasons = {n: g.objection for n, g in guesses.items() if g.objection and n not in insisted}
    if order in reasons:
        reasons[order] = _ORDER
    strings = [name for name in offered if guesses[name].role == "text"]
    if len(reasons) == len(offered) and len(strings) == 1:
        del reasons[strings[0]]  # names or links are all there is, so they are being classified
    columns = [_column(raw[name], guesses[name].role) for name in offered if name not in reasons]
    if len(days := [name for name in offered if guesses[name].holds == "dates"]) > 1:
        columns += dates.spans(file.typed([Column(name, "number") for name in days]))

    frame = file.typed(columns)
    for column in (column for column in columns if column.name not in insisted):
        values = frame[column.name].to_numpy() if column.role == "number" else frame[column.name]
        if (pd.isna(values) if column.role == "number" else values == "").all():
            reasons[column.name] = _EMPTY
        elif (values == values[0]).all():
            reasons[column.name] = _CONSTANT
    columns = [column for column in columns if column.name not in reasons]

    leaks = _leaks(frame, columns, target)
    dropped = {name: reason for name, reason in leaks.items() if name not in insisted}
    if len(dropped) == len(columns):
        dropped = {}
    columns = [column for column in columns if column.name not in dropped]
    findings = [*_left_out(reasons, "ignored"), *_left_out(dropped, "leak"), *_spans(columns)]
    if not columns:
        why = "".join(f" {finding.message}" for finding in findings)
        raise InputError(f"There is no column to learn from, apart from the label.{why}")
    findings += [
        Finding("leak", f"{name!r} is used although {reason}: scores may flatter.", doubt=True)
        for name, reason in leaks.items()
        if name not in dropped
    ]
    for i, column in enumerate(columns):
        if column.role == "text":
            columns[i], found = _without_giveaways(column, frame, target, column.name in keep)
            findings += found
    return Features(tuple(columns), file.typed(columns), tuple(findings))


def _column(values: pd.Series, role: Role) -> Column:
    unit = cells.unit_of(values) if role == "number" else None
    labels = values.attrs.get(VALUE_LABELS, {}).get(values.name, ())
    return Column(str(values.name), role, unit, value_labels=labels)


def _leaks(frame: pd.DataFrame, columns: Sequence[Column], target: Target) -> dict[str, str]:
    """The columns that leak any of the labels, each with the reason."""
    table = frame[[column.name for column in columns if column.role != "text"]]
    texts = [frame[column.name] for column in columns if column.role == "text"]
    # A column of short or occasional remarks does not make a table a file of texts.
    prose = any(values.str.len().median() >= _PROSE_CHARACTERS for values in texts)
    found: dict[str, str] = {}
    for label, codes in enumerate(target.codes.T):
        own = target.schema.only(label)
        found = leaks_in(table, codes, own.labels[0], own.classes, own.merges, prose) | found
        for values in texts if columns[1:] else ():
            if reason := filled_by_label(values, codes):
                found[str(values.name)] = reason
    return found


def _without_giveaways(
    column: Column, frame: pd.DataFrame, target: Target, keep: bool
) -> tuple[Column, list[Finding]]:
    """The text column less the words that give a label away, if it can and may do without them."""
    found = [giveaways(frame[column.name], codes) for codes in target.codes.T]
    if not (words := tuple(dict.fromkeys(word for own, _ in found for word in own))):
        return column, []
    shown, why = _listed(words), "such words alone determine the label"
    if keep or not all(spare for _, spare in found):
        message = f"{column.name!r} is used with {shown}, although {why}: scores may flatter."
        return column, [Finding("leak", message, doubt=True)]
    message = f"Left {shown} out of the texts of {column.name!r}, because {why}."
    return replace(column, without=words), [Finding("leak", f"{message} --keep restores them.")]


def _spans(columns: Sequence[Column]) -> list[Finding]:
    names = [column.name for column in columns if column.between]
    message = f"Added {_listed(names)}. New rows need those dates."
    return [Finding("spans", message)] if names else []


def _left_out(reasons: dict[str, str], kind: str) -> list[Finding]:
    grouped = defaultdict(list)
    for name, reason in reasons.items():
        grouped[reason].append(name)
    findings = []
    for reason, names in grouped.items():
        why = reason.replace("it ", "each ", 1) if names[1:] else reason
        cure = "" if reason in (_EMPTY, _CONSTANT, _ORDER) else " --keep restores it."
        findings.append(Finding(kind, f"Left out {_listed(names)}, because {why}.{cure}"))
    return findings


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:12])) + f" and {len(names) - 12} more" * (len(names) > 12)
