"""Label columns taken together: one label, several of yes or no, or several with any classes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pilah import cells
from pilah.datasets.columns.classes import (
    UNLABELLED,
    Coded,
    check_learnable,
    one_label,
    parse_merges,
)
from pilah.errors import InputError
from pilah.records import Finding, Schema

BLANK = "(blank)"
"""The class of an empty cell, in a label that is filled in only where it applies."""

_YES = frozenset(["1", "yes", "y", "ya", "iya", "true", "t", "benar", "ada", "x", "v", "✓", "✔"])
_NO = frozenset(["0", "no", "n", "tidak", "tdk", "false", "f", "salah", "tidak ada"])


def asked(frame: pd.DataFrame, merge_flags: Sequence[str]) -> Schema:
    """A schema of these label columns and what `--merge` does to them, with no classes yet.

    Among several labels, `LABEL:NEW=A,B` joins classes of one, and `NEW=A,B` those of them all.
    """
    schema = Schema((), tuple(frame.columns), ())
    if not schema.labels[1:]:
        return replace(schema, merges=parse_merges(merge_flags, frame.iloc[:, 0]))
    if not merge_flags:
        return schema
    flags: dict[str | None, list[str]] = {name: [] for name in (None, *schema.labels)}
    labels = {cells.key(name): name for name in schema.labels}
    for flag in merge_flags:
        prefix, colon, rest = flag.partition(":")
        label = labels.get(cells.key(prefix)) if colon else None
        flags[label].append(flag if label is None else rest)
    every = pd.concat([frame[name].astype(object) for name in schema.labels], ignore_index=True)
    common = parse_merges(flags[None], every)
    merges = tuple(common + parse_merges(flags[name], frame[name]) for name in schema.labels)
    for own in merges:
        named = Counter(cells.label_key(old) for _, joined in own for old in joined)
        if twice := [name for name, count in named.items() if count > 1]:
            raise InputError(f"--merge names the class {twice[0]!r} twice. Name it once.")
    return replace(schema, label_merges=merges)


def coded(frame: pd.DataFrame, schema: Schema) -> Coded:
    """Code the schema's label columns. Its classes keep their codes, and any others follow them.

    A schema with no classes yet leaves it to the cells whether several labels are all yes or no.
    """
    if not schema.labels[1:]:
        return one_label(frame.iloc[:, 0], schema.merges, schema.classes)
    own = [schema.only(label) for label in range(len(schema.labels))]
    known = schema.label_classes or [()] * len(own)
    each = {
        str(name): one_label(values, one.merges, classes)
        for (name, values), one, classes in zip(frame.items(), own, known, strict=True)
    }
    if schema.multioutput:
        return _side_by_side(each, [name for name in each if BLANK in each[name].classes])
    all_yes_or_no = all(_keys(label.classes) <= _YES | _NO for label in each.values())
    if schema.classes or (all_yes_or_no and not schema.label_merges):
        return _yes_or_no(each, schema.classes)
    blanks = _filled_where_they_apply(each)
    found = _side_by_side(each, blanks)
    if not blanks:
        return found
    message = (
        f"Empty cells of {', '.join(map(repr, blanks))} are read as a class, {BLANK}. If they "
        "are only not labelled yet, take those rows out."
    )
    return replace(found, findings=(*found.findings, Finding("blank_labels", message)))


def check(schema: Schema, found: Coded) -> None:
    """Refuse labels that no classifier can be searched for, or whose answers could be mixed up."""
    for label, codes in enumerate(found.targets.T):
        check_learnable(schema.labels[label], schema.classes_of(label), codes)
    names = Counter(name.replace("=", "_") for name in schema.outcomes if schema.multioutput)
    if twice := [name for name, count in names.items() if count > 1]:
        raise InputError(
            f"Two labels would both write the column probability_{twice[0]}. Rename one of them."
        )


def distinct(classes: Iterable[str]) -> tuple[str, ...]:
    """Each class once, under the first of its spellings."""
    names: dict[str, str] = {}
    for name in classes:
        names.setdefault(cells.label_key(name), name)
    return tuple(names.values())


def _keys(classes: Iterable[str]) -> set[str]:
    return set(map(cells.label_key, classes))


def _filled_where_they_apply(each: dict[str, Coded]) -> list[str]:
    """The labels whose empty cells are an answer, and not work that is still to be done.

    That holds for a column of nothing but ticks, and for all with gaps if most rows have one.
    """
    gaps = {name: label.targets[:, 0] == UNLABELLED for name, label in each.items()}
    ticks = [name for name in each if each[name].classes and _keys(each[name].classes) <= _YES]
    others = np.array([gaps[name] for name in each if name not in ticks], dtype=bool)
    usual = 2 * (others.any(axis=0) & ~others.all(axis=0)).sum() > (~others.all(axis=0)).sum()
    return [name for name in each if gaps[name].any() and (usual or name in ticks)]


def _side_by_side(each: dict[str, Coded], blanks: Sequence[str]) -> Coded:
    """Labels that keep their own classes. In those among `blanks`, an empty cell is a class."""
    classes, columns = [], []
    for name, label in each.items():
        own, codes = label.classes, label.targets[:, 0]
        if name in blanks:
            own = distinct([*own, BLANK])
            blank = [*map(cells.label_key, own)].index(cells.label_key(BLANK))
            codes = np.where(codes == UNLABELLED, blank, codes)
        classes.append(own)
        columns.append(codes)
    findings = tuple(
        replace(finding, message=f"In {name!r}: {finding.message}")
        for name, label in each.items()
        for finding in label.findings
    )
    every = distinct(name for own in classes for name in own)
    return Coded(every, np.column_stack(columns), findings, tuple(classes))


def _yes_or_no(each: dict[str, Coded], known: Sequence[str]) -> Coded:
    """Labels coded 1 for yes and 0 for no. If they hold only ticks, a blank means no."""
    columns, spellings = [], (Counter[str](), Counter[str]())
    words = _keys(known).union(*(_keys(label.classes) for label in each.values()))
    no = _NO | {"t"} if {"y", "ya"} & words else _NO  # T is tidak beside Y, and true beside F
    for name, label in each.items():
        keys = [cells.label_key(spelling) for spelling in label.classes]
        if odd := [s for s, key in zip(label.classes, keys, strict=True) if key not in _YES | no]:
            raise InputError(
                f"In training each label was yes or no (1 or 0), but here {name!r} holds "
                f"{odd[0][:40]!r}. Correct those cells."
            )
        answers = [int(key not in no) for key in keys]
        for code, answer in enumerate(answers):
            spellings[answer][label.classes[code]] += int((label.targets == code).sum())
        columns.append(np.array([*answers, UNLABELLED])[label.targets[:, 0]])
    targets = np.column_stack(columns)
    if not spellings[0]:
        targets = np.maximum(targets, 0)
    classes = (max(sorted(s), key=s.__getitem__, default=str(i)) for i, s in enumerate(spellings))
    return Coded(tuple(known or classes), targets)
