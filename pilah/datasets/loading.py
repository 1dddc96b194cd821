"""From labelled files to a `Dataset`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from pilah import cells
from pilah.cells.given import cleaned
from pilah.datasets.audit import findings as audit
from pilah.datasets.audit import origins, synthetic, twins
from pilah.datasets.audit.origins import traces
from pilah.datasets.audit.shifts import shifts
from pilah.datasets.columns import classes, features, labels
from pilah.datasets.columns.dates import moments
from pilah.datasets.files.reading import read_contents
from pilah.datasets.files.sources import Sources
from pilah.datasets.given import as_given, given_schema, keeping
from pilah.datasets.labelled import Labelled, label_columns, labelled
from pilah.errors import InputError
from pilah.options import Data, Reading
from pilah.records import Array, AskedColumns, Dataset, Finding, Language, Role, Schema
from pilah.text.language import language_of

_LANGUAGE_SAMPLE = 1000

_Linked = tuple[Dataset, origins.Links]


def load(
    sources: Sources,
    options: Data,
    group: str | None = None,
    order: str | None = None,
    own: AskedColumns | None = None,
) -> Dataset:
    """Read labelled rows, decide what each column is, and audit the result.

    With `own`, the cells are kept as they were given, for the user's own estimators. It names
    the columns that those ask for, which are used as if `--keep` named them.
    """
    contents = read_contents(sources, options, options.label)
    raw = contents.joined()
    names = label_columns(raw, options.label or contents.first.labels, options)
    group, order = (features.resolve([n], raw.columns)[0] if n else None for n in (group, order))
    for name, flag in ((group, "--group"), (order, "--order")):
        if name in names:
            raise InputError(f"{name!r} is the label, so it cannot be the {flag}. Choose another.")
    question = replace(labels.asked(raw[names], options.merge), group=group, order=order)
    rows = labelled(contents, raw, names, question)
    question = rows.coded.applied_to(question)
    labels.check(question, rows.coded)
    if own is None:
        return _real_rows(rows, lambda some: _audited(some, question, options))[1]
    options = keeping(rows, own, options, filter(None, (*names, group, order)))
    rows, data = _real_rows(rows, lambda some: _audited(some, question, options))
    return as_given(rows, data, given_schema(rows, data.schema, own, options.ignore, sources))


def load_like(sources: Sources, schema: Schema, sheet: str | Reading | None = None) -> Dataset:
    """Read labelled rows as an existing schema's were read. `sheet` may be a whole `Reading`.

    A class that the schema does not know is appended to the returned dataset's classes.
    """
    contents = read_contents(sources, sheet, schema.labels)
    raw = contents.joined()
    names = label_columns(raw, schema.labels, sheet if isinstance(sheet, Reading) else Reading())
    rows = labelled(contents, raw, names, schema)
    rows = replace(rows, unescape=any(column.unescape for column in schema.columns))

    def read(some: Labelled) -> _Linked:
        plain = replace(schema, columns=cleaned(schema.columns), layout=())
        data = _dataset(some, some.coded.applied_to(plain))
        if schema.order:
            with suppress(InputError):  # New rows need not have the column that ordered the old.
                [name] = features.resolve([schema.order], some.raw.columns)
                data = replace(data, order=moments(some.cells, name))
        return _linked(some, data, data.twins, traces.of_schema(schema))

    outcomes = set(schema.outcomes)
    new = [name for name in rows.coded.applied_to(schema).outcomes if name not in outcomes]
    rows, data = _real_rows(rows, read)
    data = as_given(rows, data, schema) if schema.layout else data
    if not new:
        return data
    known = [len(schema.classes_of(label)) for label in range(len(names))]
    count = int((data.targets >= known).any(axis=1).sum())
    message = (
        f"The model never saw {', '.join(repr(name[:40]) for name in new[:8])}, so "
        f"{audit.rows(count)} of {data.name} can only be its mistakes."
    )
    return replace(data, findings=(*data.findings, Finding("unknown_classes", message, True)))


def _real_rows(rows: Labelled, read: Callable[[Labelled], _Linked]) -> tuple[Labelled, Dataset]:
    """Read the rows, and if some were synthesised from others, read them again without those."""
    data, links = read(rows)
    if data.schema.labels[1:] or data.schema.by_row:
        return rows, data
    codes = data.targets[:, 0]
    made = synthetic.interpolated(data.features[list(data.schema.names("number"))], codes)
    made = made or synthetic.copied(
        origins.graphs.joined(data.twins, links.copies, len(data)), codes
    )
    if made is None:
        return rows, data
    if len(made.rows):
        data = read(rows := rows.without(made.rows))[0]
    return rows, replace(data, findings=(audit.synthesised(data, made), *data.findings))


def _audited(rows: Labelled, question: Schema, options: Data) -> _Linked:
    """The dataset as the flags ask, with findings. Its origins are found as if without flags."""
    data = plain = _chosen(rows, question, options)
    flags = (options.text, options.category, options.ignore, options.keep, options.only)
    merged = question.merges or question.label_merges
    if any(flags) or merged:
        try:
            coded = rows.coded
            if merged:
                coded = labels.coded(
                    rows.raw[list(question.labels)], Schema((), question.labels, ())
                )
            unmerged = replace(coded.applied_to(question), merges=(), label_merges=())
            plain = _chosen(rows, unmerged, Data(language="id"), coded)
        except InputError:
            pass  # The flags are what makes this file readable.
    used = traces.of_schema(plain.schema)
    if not plain.schema.names("text"):
        used += [trace for trace in traces.of_schema(data.schema) if trace.kind == "text"]
    data, links = _linked(rows, data, plain.twins, used)
    findings = (*audit.relatives(data, links, used), *audit.lexicon(rows.raw, data))
    findings = (*data.findings, *audit.examine(data), *findings)
    if question.order is None:
        return replace(data, findings=(*findings, *shifts(rows.cells, data))), links
    order = moments(rows.cells, question.order)
    if gaps := int(np.isnan(order).sum()):
        raise InputError(
            f"{question.order!r} holds no date or number in {audit.rows(gaps)}, so --order cannot "
            "place them. Fill those cells in, or take the rows out."
        )
    first, last = map(
        cells.spelled, rows.raw[question.order].iloc[[order.argmin(), order.argmax()]]
    )
    read = Finding("order", f"In the order of {question.order!r}, rows run from {first} to {last}.")
    return replace(data, findings=(*findings, read), order=order), links


def _chosen(
    rows: Labelled, question: Schema, options: Data, coded: classes.Coded | None = None
) -> Dataset:
    """The rows with the columns that flags and rules choose. `coded` replaces their labels."""
    coded = coded or rows.coded
    reserved = [*question.labels, *filter(None, [question.group])]
    # A date is no feature anyway, but may still end a span of time.
    if question.order and rows.cells.guess(question.order).holds != "dates":
        reserved.append(question.order)
    target = features.Target(question, coded.targets)
    chosen = features.choose(rows.cells, target, options, reserved, question.order)
    traced = traces.chosen(rows.cells, chosen.columns, reserved)
    schema = replace(
        question,
        columns=rows.as_read(chosen.columns),
        language=options.language or _language(chosen),
        traces=tuple((t.name, t.kind, t.unit) for t in traced),
    )
    data = _dataset(rows, schema, coded)
    if twins.too_few_distinct(data.features, schema, data.twins):
        data = _dataset(rows, replace(schema, by_row=True), coded)
    return replace(data, findings=(*data.findings, *chosen.findings))


def _dataset(rows: Labelled, schema: Schema, coded: classes.Coded | None = None) -> Dataset:
    frame, targets = rows.cells.typed(schema.columns), (coded or rows.coded).targets
    hashes = twins.twin_hashes(frame, schema, targets)
    headers = {cells.key(name): name for name in rows.raw.columns}
    headers |= {cells.key(column.name): column.name for column in schema.columns if column.between}
    group = headers.get(cells.key(schema.group)) if schema.group else None
    used: dict[str, Role] = {cells.key(column.name): column.role for column in schema.columns}
    used |= {cells.key(label): "label" for label in schema.labels}
    tables = rows.contents.row_tables()
    data = Dataset(
        rows.contents.name,
        schema,
        frame,
        targets,
        hashes,
        groups=twins.group_hashes(rows.raw[group], hashes) if group else None,
        roles={name: used.get(key, "ignored") for key, name in headers.items()},
        findings=(*rows.findings, *audit.unreadable(rows.raw, frame[list(schema.names("number"))])),
        positions=np.flatnonzero(rows.kept),
        row_numbers=rows.contents.row_numbers()[rows.kept],
        row_tables=None if tables is None else tables[rows.kept],
    )
    return replace(data, fingerprint=twins.fingerprint(data))


def _linked(rows: Labelled, data: Dataset, hashes: Array, used: Sequence[traces.Trace]) -> _Linked:
    """The dataset with `origins`: rows share one if their `hashes` or `used` traces link them.

    Only the schema's own traces are kept in it, so it holds no value of an ignored column.
    """
    kept = traces.of_schema(data.schema)
    wanted = tuple(dict.fromkeys([*used, *kept]))
    every = traces.traces_of(rows.cells, wanted, data.schema, data.targets)

    def only(some: Sequence[traces.Trace]) -> list[str]:
        return [traces.LABEL, *(name for name in map(traces.name_of, some) if name in every)]

    links = origins.links_among(every[only(used)])
    found = origins.origin_hashes(hashes, links)
    return replace(data, traces=every[only(kept)], origins=found), links


def _language(chosen: features.Features) -> Language:
    names = [column.name for column in chosen.columns if column.role == "text"]
    if not names:
        return "id"
    sample = chosen.frame[names].iloc[:: -(-len(chosen.frame) // _LANGUAGE_SAMPLE)]
    return language_of([" ".join(row) for row in sample.to_numpy().tolist()])
