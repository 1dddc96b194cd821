"""The rows on which two versions can fairly be compared, and what each predicts for them.

A row counts only if both predictions were made without having seen its origin or its group, and
if no look at other trials' scores on it can have chosen the challenger.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NoReturn

import numpy as np

from pilah import cells
from pilah.datasets.audit.findings import withheld_because
from pilah.datasets.audit.origins import seen
from pilah.datasets.audit.twins import twin_hashes
from pilah.datasets.columns.labels import distinct
from pilah.datasets.files.sources import Sources
from pilah.datasets.loading import load_like
from pilah.evaluation.gate import FEWEST_ROWS, Pairing
from pilah.evaluation.intervals import always
from pilah.evaluation.splitters.groups import group_ids_of
from pilah.models.model import Model
from pilah.options import Reading
from pilah.records import Array, Dataset, Evidence, Predictions, Schema
from pilah.workflows.registry.looked_rows import LookedRows
from pilah.workflows.use.checking import as_mistakes


class IncomparableError(Exception):
    """The versions cannot be compared. The message says why, and what to supply."""


@dataclass(frozen=True, eq=False)
class LoadedVersion:
    """A registered model, with what it keeps of the rows that it was fitted and judged on."""

    model: Model
    evidence: Evidence
    looks: Sequence[LookedRows] = ()
    """Those that may have chosen it, if it is the challenger."""


@dataclass(frozen=True, eq=False)
class _Answers:
    """One version's predictions for some rows, of which it had not seen the `fair` ones."""

    schema: Schema
    predictions: Predictions
    declined: Array
    """The rows that the version would leave unanswered, which count as its mistakes."""
    fair: Array


def unseen(evidence: Evidence, rows: Dataset) -> Array:
    """Which rows of a file, read by a version's own schema, it was not fitted on."""
    return ~seen(rows, evidence.seen_twins, evidence.seen_groups, evidence.seen_traces)


def on_file(
    challenger: LoadedVersion,
    champion: LoadedVersion | None,
    sources: Sources,
    reading: Reading | None,
) -> Pairing:
    """Pair the versions on the rows of a labelled file that neither was fitted on."""
    tables, answers = [], []
    for side in filter(None, (challenger, champion)):
        schema = side.model.schema
        if not schema.labels[1:]:
            schema = replace(schema, labels=challenger.model.schema.labels)
        rows = load_like(sources, schema, reading)
        if schema.group and rows.groups is None:
            raise IncomparableError(
                f"The rows have no column {schema.group!r}, so there is no telling which groups "
                "were seen in training. Add it to the file."
            )
        if reason := withheld_because(rows):
            raise IncomparableError(reason)
        tables.append(rows)
        reviewed = side.model.review(rows.features, answer_all=True)
        fair = unseen(side.evidence, rows)
        answers.append(_Answers(schema, reviewed.predictions, reviewed.review.declined, fair))
    if len(tables[0]) != len(tables[-1]):
        raise IncomparableError(
            "The versions read different rows from the file. Take out its notes and totals."
        )
    # Rows that only the champion's study grouped still belong together.
    groups = next((rows.groups for rows in tables if rows.groups is not None), None)
    return _paired(replace(tables[0], groups=groups), challenger, answers, from_file=True)


def on_holdout(challenger: LoadedVersion, champion: LoadedVersion | None) -> Pairing:
    """Pair the versions on the challenger's holdout.

    If that lacks a column which the champion reads, the champion's holdout serves instead.
    """
    sides = list(filter(None, (challenger, champion)))
    if challenger.evidence.withheld:
        raise IncomparableError(challenger.evidence.withheld)
    if challenger.evidence.holdout is None:
        raise IncomparableError(
            "Its study kept no holdout. Give --on FILE, with labelled rows that it was not "
            "trained on."
        )
    for side in sides:
        rows = side.evidence.holdout
        if rows is not None and all(_can_read(each.model.schema, rows) for each in sides):
            return _paired(rows, challenger, [_answers(each, rows) for each in sides])
    raise IncomparableError(
        "No holdout has the columns of both versions. Give --on FILE, with labelled rows that "
        "neither was trained on."
    )


def check_same_question(challenger: Schema, champion: Schema) -> None:
    """Raise IncomparableError unless the champion's answers can be read as the challenger's."""
    several = challenger.labels[1:] or champion.labels[1:]
    labels = [sorted(map(cells.label_key, schema.labels)) for schema in (challenger, champion)]
    if several and (labels[0] != labels[1] or challenger.multilabel != champion.multilabel):
        _refuse(_question(challenger), _question(champion))
    if challenger.multilabel:
        return
    for label, theirs in enumerate(_positions(champion, challenger)):
        pair = challenger.only(label), champion.only(theirs)
        if not _same_classes(*pair):
            where = f" in {challenger.labels[label]!r}" if several else ""
            _refuse(_question(pair[0]) + where, _question(pair[1]))


def _same_classes(challenger: Schema, champion: Schema) -> bool:
    """Whether the champion's classes of one label can be read as the challenger's."""

    def keys(*classes: str) -> set[str]:
        return {cells.label_key(name) for name in _merged(classes, challenger)}

    ours = {cells.label_key(name) for name in challenger.classes}
    # A class that the champion merged must not be one that the challenger tells apart.
    split = any((keys(*joined) & ours) - keys(new) for new, joined in champion.merges)
    return len(keys(*champion.classes) & ours) > 1 and not split


def _question(schema: Schema) -> str:
    if schema.multioutput:
        return f"{', '.join(schema.labels)}, each with a class"
    return ", ".join(schema.outcomes)


def _refuse(ours: str, theirs: str) -> NoReturn:
    raise IncomparableError(
        f"It answers {ours}, but the champion answers {theirs}. Register it under another --model "
        "name, or replace the champion with --force."
    )


def _positions(source: Schema, target: Schema) -> list[int]:
    """Where each of the target's labels is among the source's. A lone label may have any name."""
    keys = [cells.label_key(name) for name in source.labels]
    return [keys.index(cells.label_key(name)) for name in target.labels] if keys[1:] else [0]


def _can_read(schema: Schema, rows: Dataset) -> bool:
    held = {cells.key(name) for name in rows.features}
    return all(
        cells.key(column.name) in held
        or (column.between and held >= {*map(cells.key, column.between)})
        for column in schema.columns
    )


def _answers(side: LoadedVersion, rows: Dataset) -> _Answers:
    """A version's predictions for a holdout: stored ones if it has them, or else fresh ones."""
    schema, evidence = side.model.schema, side.evidence
    twins, given = rows.twins, cells.converted(rows.features, rows.schema.columns, schema.columns)
    reviewed = side.model.review(given, answer_all=True)
    predictions, declined = reviewed.predictions, reviewed.review.declined
    if rows is evidence.holdout and evidence.predictions:
        return _Answers(schema, evidence.predictions, declined, np.ones(len(rows), dtype=bool))
    if (schema.columns, schema.by_row) != (rows.schema.columns, rows.schema.by_row):
        features = cells.typed(given, schema.columns)
        reading = replace(rows.schema, columns=schema.columns, by_row=schema.by_row)
        twins = twin_hashes(features, reading, rows.targets)
    groups = rows.groups if schema.group == rows.schema.group else None
    # Equal rows of one file are told apart by their hashes, even in a table of few distinct rows.
    known = replace(rows, schema=replace(rows.schema, by_row=False), twins=twins, groups=groups)
    fair = unseen(evidence, known)
    if schema.group and groups is None:
        fair[:] = False
    # A fit that saw the rows' own period cannot be set against one that had only earlier rows.
    if evidence.holdout is not None and evidence.predictions and schema.order == rows.schema.order:
        stored, position = np.unique(evidence.holdout.twins, return_index=True)
        held = np.isin(twins, stored)
        kept = evidence.predictions[position[np.searchsorted(stored, twins[held])]]
        predictions.predicted[held] = kept.predicted
        if predictions.probabilities is not None and kept.probabilities is not None:
            predictions.probabilities[held] = kept.probabilities[..., : schema.n_classes]
        fair |= held
    if rows.groups is not None and schema.group != rows.schema.group:
        # It kept no record of these groups, but has seen any of which it saw a row.
        fair &= ~np.isin(rows.groups, rows.groups[~fair])
    return _Answers(schema, predictions, declined, fair)


def _paired(
    rows: Dataset, challenger: LoadedVersion, answers: Sequence[_Answers], from_file: bool = False
) -> Pairing:
    schema = _with_classes_of(challenger.model.schema, rows.schema, answers[-1].schema)
    fair = np.logical_and.reduce([side.fair for side in answers])
    looked = _looked_at(rows, fair, challenger.looks, from_file)
    left_out, fair = int((~fair).sum()), fair & ~looked
    truth = _recoded(Predictions(rows.targets[fair]), rows.schema, schema).predicted
    sides = [
        as_mistakes(
            _recoded(side.predictions[fair], side.schema, schema), truth, side.declined[fair]
        )
        for side in answers
    ]
    sides.append(always(challenger.evidence.largest, int(fair.sum()), schema.n_classes))
    groups, n_looked = group_ids_of(rows)[fair], int(looked.sum())
    return Pairing(schema, truth, groups, sides[0], sides[1], left_out, rows.features, n_looked)


def _looked_at(rows: Dataset, fair: Array, looks: Sequence[LookedRows], from_file: bool) -> Array:
    """Which `fair` rows these looks have used up. Raises IncomparableError if too few are left."""
    looked = np.zeros(len(rows), dtype=bool)
    for look in looks:
        looked |= (own := fair & look.among(rows, from_file))
        if own.any() and len(np.unique(group_ids_of(rows)[fair & ~looked])) < FEWEST_ROWS:
            raise IncomparableError(
                f"{look}, and this version is not a winner that validation had chosen by then, "
                "so those rows cannot judge it. Give --on FILE, with new labelled rows."
            )
    return looked


def _with_classes_of(schema: Schema, *others: Schema) -> Schema:
    """The schema, in which each label also has the classes that the others know for it."""
    if schema.multilabel:
        return schema
    each = []
    for label in range(len(schema.labels)):
        known = [o.classes_of(_positions(o, schema)[label]) for o in (schema, *others)]
        each.append(distinct(_merged(chain(*known), schema.only(label))))
    own = tuple(each) if schema.multioutput else ()
    return replace(schema, classes=distinct(chain(*each)), label_classes=own)


def _merged(classes: Iterable[str], schema: Schema) -> list[str]:
    """These classes after the merges of `schema`."""
    into = {cells.label_key(old): new for new, joined in schema.merges for old in joined}
    return [into.get(cells.label_key(name), name) for name in classes]


def _recoded(predictions: Predictions, source: Schema, target: Schema) -> Predictions:
    """The same answers in another schema's order of labels and of classes."""
    positions = _positions(source, target)
    predictions = predictions[:, positions]
    if target.multilabel:
        return predictions
    predicted, chances = np.empty_like(predictions.predicted, int), predictions.probabilities
    moved = []
    for label, position in enumerate(positions):
        keys = [cells.label_key(name) for name in target.classes_of(label)]
        names = _merged(source.classes_of(position), target.only(label))
        codes = np.array([keys.index(cells.label_key(name)) for name in names])
        predicted[:, label] = codes[predictions.predicted[:, label]]
        if chances is not None:
            moved.append(chances[:, label, : len(codes)] @ np.eye(target.n_classes)[codes])
    return Predictions(predicted, np.stack(moved, axis=1) if moved else None)
