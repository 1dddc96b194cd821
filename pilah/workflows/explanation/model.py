"""Describing a registered or exported model as a whole."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pilah.displayed import Displayed
from pilah.evaluation.metrics import second_is_yes
from pilah.inspection.descriptions.members import describe_members
from pilah.inspection.descriptions.naming import Names, counted
from pilah.inspection.descriptions.records import Influence, MemberDescription
from pilah.models.model import Model
from pilah.reports.descriptions.files import check_description_path, write_description
from pilah.reports.descriptions.text import as_text
from pilah.reports.importances import trial_importances
from pilah.reports.summaries.dataset import brief
from pilah.search.held_out import can_refit
from pilah.text.stems.stemming import saving_stems
from pilah.tracking.registry import versions
from pilah.tracking.stores.address import opened_store
from pilah.tracking.stores.entities import ModelVersion
from pilah.workflows.explanation.origin import Origin, origin_of
from pilah.workflows.outputs import check_output
from pilah.workflows.use.checking import thresholds_of
from pilah.workflows.use.references import ModelReference, OpenedModel, open_model

_MEMBERS_OWN = (
    "The model combines its members' calibrated log-probabilities, and a weight is a member's "
    "share of the coefficients that do so. Each member's rules, ratios and words are its own: the "
    "other members move the model's answer too."
)
_FOR_ROWS = "`pilah explain MODEL DATA` gives the reasons for each row's answer."


@dataclass(frozen=True, repr=False)
class ModelDescription(Displayed):
    """The result of `explain` without rows: a model in the words of its file.

    `print` gives it as text, a notebook as a page, and `to_frame` as one table.
    """

    model: str
    version: int
    summary: str
    notes: tuple[str, ...]
    """What holds for the whole model, such as its thresholds."""
    members: tuple[MemberDescription, ...]
    """For each label, its one pipeline, or an ensemble's from the heaviest down."""
    influences: tuple[Influence, ...] = ()
    """What the whole model leans on, if it cannot be printed as one tree or one linear model."""
    missing: str | None = None
    """What is left out because the model's study is not at hand."""
    files: tuple[Path, ...] = ()
    """Those that `output` asked for. Several drawings each get a file."""

    def __str__(self) -> str:
        return as_text(self)


def describe_model(
    model: ModelReference,
    *,
    output: str | os.PathLike[str] | None = None,
    trust: str | Sequence[str] = (),
) -> ModelDescription:
    """Describe a model from what was saved, and from its study too if that is at hand."""
    path = None if output is None else Path(output).expanduser()
    if path is not None:
        check_description_path(path)
        check_output(path)
    with saving_stems(False):
        described = _describe(open_model(model, trust))
    return (
        described if path is None else replace(described, files=write_description(described, path))
    )


def _describe(opened: OpenedModel) -> ModelDescription:
    model, found = opened.model, origin_of(opened)
    origin = found if isinstance(found, Origin) else None
    names = Names(model, origin.spellings() if origin else {})
    training = origin.training_rows(model) if origin else None
    members = tuple(describe_members(names, _references(opened), training))
    notes = [*thresholds_of(model), *[_MEMBERS_OWN] * (len(model.members) > 1)]
    if origin and training and len(training.dataset) < len(origin.study.dataset):
        notes.append(f"The members are checked against {len(training.dataset):,} of the rows.")
    influences: tuple[Influence, ...] = ()
    if not (printed := _is_printed_whole(model, members)):
        influences, remarks = _influences(model, origin)
        notes += [*remarks, _FOR_ROWS]
    missing = None if origin else _missing(str(found), members, printed)
    about = opened.name, opened.number, _summary(model)
    return ModelDescription(*about, tuple(notes), members, influences, missing)


def _summary(model: Model) -> str:
    schema, members = model.schema, model.members
    kind = members[0].name if len(members) == 1 else f"an ensemble of {len(members)} pipelines"
    classes = "" if schema.labels[1:] else f" ({brief(schema.classes)})"
    trained = f", trained on {counted(model.profile.rows, 'row')}" if model.profile else ""
    return f"Predicts {brief(schema.labels)}{classes} with {kind}{trained}."


def _references(opened: OpenedModel) -> list[int]:
    """For each label, the class that odds are taken against: its "no", or else its commonest."""
    model, source = opened.model, opened.source
    if isinstance(source, ModelVersion):
        with opened_store() as store:
            evidence = versions.training_summary(store, source)
        largest = evidence.largest.tolist() if evidence else None
    else:
        largest = source.largest
    if largest is None and model.profile:
        largest = [int(np.argmax(counts)) for counts in model.profile.predicted]
    if largest is None or model.schema.multilabel:
        return [0] * len(model.heads)
    return [0 if second_is_yes(model.schema.only(i)) else code for i, code in enumerate(largest)]


def _is_printed_whole(model: Model, members: Sequence[MemberDescription]) -> bool:
    alone = len(model.members) == 1 and all(head.weights.ndim == 1 for head in model.heads)
    return alone and all(member.printed for member in members)


def _influences(model: Model, origin: Origin | None) -> tuple[tuple[Influence, ...], list[str]]:
    """What the model leans on, and remarks on how that was measured, or why it was not."""
    if origin is None:
        return (), [*_relied_on(model)]
    study, trial = origin.study, origin.trial
    found = trial_importances(study, trial) if study.test or can_refit(study, trial) else None
    if found is None or found.trial is not trial or not found.rows:
        cause = "A fine-tuned encoder has seen every row, and takes too long to train again."
        cause = found.failure if found and found.failure else cause
        return (), [f"What it leans on could not be measured. {cause}", *_relied_on(model)]
    influences = tuple(
        Influence(kind, one.class_name, " + ".join(e.names), e.value, e.low, e.high)  # type: ignore[arg-type]
        for kind, lists in (("column", found.columns), ("word", found.words))
        for one in lists or ()
        for e in one.effects
    )
    if not found.shown:
        return (), []
    remark = f"What it leans on is measured on {found.rows:,} rows, by fits that had not seen them."
    return influences, [remark + " Nothing stands out from chance." * (not influences)]


def _relied_on(model: Model) -> Iterator[str]:
    """What the profile knows without any rows: the columns whose erasure changed many answers."""
    columns = model.profile.columns if model.profile and model.schema.columns[1:] else ()
    relied = sorted((c for c in columns if c.reliance >= 1), key=lambda c: -c.reliance)
    if relied:
        listed = brief([column.name for column in relied])
        yield f"In a sample of its training rows, erasing these changed its answers most: {listed}."


def _missing(cause: str, members: Sequence[MemberDescription], printed: bool) -> str:
    lacking = {
        "the rows that meet each rule": any(member.rules for member in members),
        "the odds ratios' intervals": any(member.odds_ratios for member in members),
        "the words' spellings": any(member.words for member in members),
        "the tests that tell real effects from chance": any(
            m.odds_ratios or m.words for m in members
        ),
        "what the whole model leans on in held-out rows": not printed,
    }
    listed = "; ".join(part for part, lacked in lacking.items() if lacked)
    cure = "Explain the registered version where its study is, to get them."
    return f"{cause}, so these are left out: {listed}. {cure}"
