"""What the user should know about a dataset's rows and classes."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from pilah import cells
from pilah.datasets.audit import origins
from pilah.datasets.audit.origins import graphs
from pilah.datasets.audit.origins.traces import Trace, name_of
from pilah.datasets.audit.synthetic import Synthetic
from pilah.datasets.columns.classes import is_measurement
from pilah.datasets.columns.roles import LEXICON_SCORE
from pilah.records import Dataset, Finding, Schema

_SMALL_CLASS = 7
"""With fewer rows, a class cannot be in the holdout and in each of five folds."""


def examine(data: Dataset) -> tuple[Finding, ...]:
    """Findings about twins, texts and classes."""
    return (*_twins(data), *_texts(data), *_classes(data))


def set_aside(counts: Mapping[str, int]) -> tuple[Finding, ...]:
    """An account of the rows that are in the file and not in the dataset, by their kind."""
    parts = [rows(count, kind) for kind, count in counts.items() if count]
    return (Finding("set_aside", f"Set aside {', '.join(parts)}."),) if parts else ()


def unreadable(raw: pd.DataFrame, numbers: pd.DataFrame) -> tuple[Finding, ...]:
    """Findings about the cells of `raw` that hold something and are missing from `numbers`."""
    return tuple(
        Finding(
            "unreadable",
            f"{name!r} is not a number in {rows(len(lost))}, where it counts as missing: "
            f"{lost.iloc[0][:40]!r}, for example.",
        )
        for name, lost in cells.unreadable_by_column(raw, numbers).items()
    )


def shared_rows(data: Dataset, test: Dataset) -> tuple[Finding, ...]:
    """A finding about test rows that have the origin, or the group, of a row in the data."""
    found = origins.seen(test, data.twins, data.groups, data.traces)
    group = f", or the same {data.schema.group!r} as a row," if test.groups is not None else ""
    message = (
        f"{found.sum():,} of the {rows(len(test), 'test')} ({found.mean():.1%}) "
        f"{'has' if found.sum() == 1 else 'have'} a twin{group} in the data. "
        "Scores on such rows flatter."
    )
    return (Finding("shared_rows", message, bool(found.mean() > 0.01)),) if found.any() else ()


def relatives(data: Dataset, links: origins.Links, traces: Sequence[Trace]) -> tuple[Finding, ...]:
    """Findings about the rows of one origin that are not equal."""
    findings, kept = [], "stay on one side of every split"
    if links.visits.size:
        people = np.bincount(graphs.components(links.visits, len(data)))
        used = links.identifiers + links.measurements
        names = ", ".join(repr(trace.name) for trace in traces if name_of(trace) in used)
        message = (
            f"{rows(people[people > 1].sum())} are repeated visits of {(people > 1).sum():,} "
            f"people or things, known by {'' if links.identifiers else 'the same '}{names}. "
            f"The visits of each {kept}."
        )
        findings.append(Finding("visits", message))
    families = graphs.joined(data.twins, links.copies, len(data))
    if count := len(pd.unique(data.twins)) - len(pd.unique(families)):
        what = "text" if any(trace.kind == "text" for trace in traces) else "numbers"
        message = (
            f"Near-copies: {count:,} {'more ' * (len(pd.unique(data.twins)) < len(data))}of "
            f"{rows(len(data))} repeat{'s' * (count == 1)} the {what} of an earlier one, perhaps "
            f"with small changes. Such rows {kept}."
        )
        findings.append(Finding("near_copies", message))
    return tuple(findings)


def synthesised(data: Dataset, made: Synthetic) -> Finding:
    """The finding about rows that were made from others. It is a doubt if they are still there."""
    names = " and ".join(repr(data.schema.classes[code][:40]) for code in made.classes[:5])
    names += f" and {len(made.classes) - 5} more classes" * (len(made.classes) > 5)
    if len(made.rows):
        message = (
            f"Set aside {rows(len(made.rows), 'synthetic')} of {names}: they {made.sign}. "
            "pilah resamples by itself, inside the folds, where that cannot flatter a score."
        )
        return Finding("synthetic", message)
    message = (
        f"Many rows of {names} in {data.name} were synthesised, as SMOTE does: they {made.sign}. "
        "They cannot be told from the real rows, so no score on this file holds on new data. "
        "Use the file as it was before oversampling, or give real rows with --test FILE to "
        "search or --on FILE to promote."
    )
    return Finding("synthetic", message, doubt=True)


def withheld_because(data: Dataset) -> str | None:
    """Why no score on these rows can be given, if synthetic ones are still among them."""
    return next((f.message for f in data.findings if f.kind == "synthetic" and f.doubt), None)


def lexicon(raw: pd.DataFrame, data: Dataset) -> tuple[Finding, ...]:
    """A finding if the labels are those that `pilah label` made."""
    for name in (name for name in raw if cells.key(name) == cells.key(LEXICON_SCORE)):
        signs = np.sign(cells.numbers(raw[name], "point"))
        agreeing = pd.crosstab(signs, data.targets[:, 0]).max(axis=1).sum()
        if agreeing >= 0.95 * len(data):
            message = (
                "The labels come from a word list, so the score measures agreement with that "
                "lexicon, and not with people. Check it with `pilah evaluate` on rows you label."
            )
            return (Finding("lexicon", message, doubt=True),)
    return ()


def rows(count: int, kind: str = "") -> str:
    return " ".join(filter(None, [f"{count:,}", kind, "row" if count == 1 else "rows"]))


def _twins(data: Dataset) -> list[Finding]:
    if data.schema.by_row:
        message = (
            f"The table has only {rows(len(data.features.drop_duplicates()), 'distinct')}, too few "
            "to keep equal rows on one side of a split, so it is split by row."
        )
        return [Finding("by_row", message)]
    codes, distinct = pd.factorize(data.twins)
    if len(distinct) == len(data):
        return []
    message = (
        f"Twins: {len(data) - len(distinct):,} of {rows(len(data))} repeat an earlier one. "
        "A grouped split keeps them on one side."
    )
    findings = [Finding("twins", message)]
    last = np.empty(len(distinct), int)
    last[codes] = np.arange(len(data))
    torn = np.unique(codes[(data.targets != data.targets[last[codes]]).any(axis=1)])
    if len(torn):
        count = int(np.isin(codes, torn).sum())
        example = ", ".join(map(str, data.features.iloc[last[torn[0]]].tolist()))
        message = f"{rows(count)} have a twin with a conflicting label, such as {example[:60]!r}."
        # In a table, equal rows may well be different people.
        doubt = bool(data.schema.names("text")) and count > 0.05 * len(data)
        findings.append(Finding("conflicts", message, doubt))
    return findings


def _texts(data: Dataset) -> list[Finding]:
    columns = [data.features[name] for name in data.schema.names("text")]
    if not columns:
        return []
    findings = []
    if empty := int(np.all([values == "" for values in columns], axis=0).sum()):
        findings.append(Finding("empty_texts", f"There is no text in {rows(empty)}."))
    texts = max(columns, key=lambda values: values.str.len().sum())
    label = "|".join(re.escape(name) for name in data.schema.classes[:50] if name.isascii())
    broken = texts[texts.str.contains("\n")]  # Arrow finds a pattern sooner than a plain string.
    glued = broken[broken.str.contains(rf"\S[,;\t](?:{label})\n|\n(?:{label})[,;\t][^\s\d]")]
    if label and (joined := glued.str.count("\n").sum()):
        message = (
            f"In {rows(len(glued))}, a stray quotation mark seems to have joined several rows into "
            f"one text, such as {glued.iloc[0][:60]!r}. Remove that mark from the file."
        )
        findings.append(Finding("joined_rows", message, doubt=bool(joined > 0.01 * len(data))))
    return findings


def _classes(data: Dataset) -> list[Finding]:
    findings, counts = [], data.counts
    if small := [name for name, count in counts.items() if count < _SMALL_CLASS]:
        shown = ", ".join(f"{name!r} ({rows(counts[name])})" for name in small[:8])
        more = f" and {len(small) - 8} more" if small[8:] else ""
        message = (
            f"Too small to be in every fold, so scored unreliably: {shown}{more}. Label more rows, "
            "or join classes with --merge."
        )
        large = [name for name in counts if counts[name] >= _SMALL_CLASS]
        for name in small[:8]:
            if near := _misspelt(name, large, data.schema):
                message += f" Is {name!r} a misspelling of {near!r}?"
        findings.append(Finding("small_classes", message, doubt=True))
    for label, codes in enumerate(data.targets.T):
        sizes = np.bincount(codes)
        if is_measurement(data.schema.classes_of(label)) and sizes.max() > 2 * sizes.min():
            message = (
                f"The label {data.schema.labels[label]!r} holds {len(sizes)} different numbers. If "
                "it is a measurement, sort it into a few classes first: a near miss counts as a "
                "mistake."
            )
            findings.append(Finding("measurement", message, doubt=True))
    return findings


def _misspelt(name: str, others: Sequence[str], schema: Schema) -> str | None:
    """The one of the others that an outcome's name may be meant for, within the same label."""
    label = schema.labels[schema.outcome_codes[0][schema.outcomes.index(name)]]
    prefix = f"{label}=" if schema.multioutput else ""
    classes = [other.removeprefix(prefix) for other in others if other.startswith(prefix)]
    near = get_close_matches(name.removeprefix(prefix), classes, n=1, cutoff=0.8)
    return prefix + near[0] if near else None
