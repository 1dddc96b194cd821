"""The displays of a model, of its versions, of its evaluation and of its promotion."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pilah.records import Interval
from pilah.reports import wording
from pilah.reports.displays.flat import flat
from pilah.reports.displays.view import Mark, Table, View, sheet_of
from pilah.reports.summaries import Note, baseline_note, promotion, spelled_interval
from pilah.reports.summaries.dataset import brief
from pilah.reports.summaries.labels import LABEL_HEADERS, label_rows

if TYPE_CHECKING:
    from pilah.models.model import Model
    from pilah.workflows.explanation.model import ModelDescription
    from pilah.workflows.registry.promotion import Promotion
    from pilah.workflows.registry.versions import Rollback, VersionSummary
    from pilah.workflows.use.scoring import Evaluation


def model_view(model: Model) -> View:
    schema, members = model.schema, model.members
    kind = members[0].name if len(members) == 1 else f"an ensemble of {len(members)} pipelines"
    facts = [("Labels" if schema.multilabel else "Classes", brief(schema.outcomes))]
    if schema.multioutput:
        pairs = zip(schema.labels, schema.label_classes, strict=True)
        facts = [(f"Classes of {label}", brief(classes)) for label, classes in pairs]
    for role in ("text", "number", "category"):
        if names := schema.names(role):
            facts.append((f"{role.capitalize()} columns", brief(names)))
    if len(members) > 1:
        uses = Counter(member.name for member in members).items()
        facts.append(("Pipelines", brief([name + f" ({n})" * (n > 1) for name, n in uses])))
    if model.profile is not None:
        facts.append(("Trained on", f"{model.profile.rows:,} rows"))
    title = f"Predicts {brief([*map(repr, schema.labels)])} with {kind}"
    return View(title, tables=[Table(sheet_of(("", ""), facts))])


def model_rows(model: Model) -> list[dict[str, Any]]:
    """A row for each column that the model reads."""
    return [{"column": c.name, "role": c.role, "unit": c.unit} for c in model.schema.columns]


def description_view(described: ModelDescription) -> View:
    from pilah.reports.descriptions.files import as_page

    title = f"{described.model}/{described.version}. {described.summary}"
    return View(title, page=as_page(described))


def description_rows(described: ModelDescription) -> Any:
    from pilah.reports.descriptions.files import as_frame

    return as_frame(described)


def version_row(version: VersionSummary) -> dict[str, Any]:
    latest = version.history[-1]["decision"] if version.history else None
    return flat(version, "history") | {"last_decision": latest}


def versions_view(versions: Sequence[VersionSummary]) -> View:
    headers = ("model", "aliases", "metric", "validation", "holdout", "study", "trial")
    rows = [
        (
            *(f"{v.name}/{v.version}", ", ".join(v.aliases), v.metric, v.validation),
            *(v.holdout, v.study, v.trial, wording.megabytes(v.megabytes), v.candidate),
        )
        for v in versions
    ]
    tables = [Table(sheet_of((*headers, "MB", "pipeline"), rows))]
    decisions = sorted((d for v in versions for d in v.history), key=lambda d: d["when"])
    if decided := [promotion.decision_row(decision) for decision in reversed(decisions)]:
        tables.append(Table(sheet_of(promotion.DECISION_HEADERS, decided, "Latest first.")))
    return View("", tables=tables)


def rollback_view(result: Rollback) -> View:
    replaced = f", in place of {result.model}/{result.champion}" if result.champion else ""
    return View(f"{result.model}/{result.version} is the champion again{replaced}")


def promotion_view(result: Promotion) -> View:
    ours, theirs = promotion.sides(result)
    notes = [*promotion.decision_notes(result), *(Note(text, "doubt") for text in result.notes)]
    for check in result.floors:
        text = f"The floor {check.floor} is {'met' if check.met else 'missed'}: {check.spelled}."
        notes.append(Note(text, "plain" if check.met else "doubt"))
    tables = []
    if gain := result.gain:
        figures = [(result.score, result.against, spelled_interval(gain, "+.4f"))]
        caption = f"{promotion.judged_on(result)}. The line is at a gain of {result.min_gain:g}."
        marks = [Mark(gain.score, gain.low, gain.high)]
        right = [(name, n.rows, n.challenger, n.against) for name, n in result.classes.items()]
        tables = [
            Table(sheet_of((ours, theirs, "Gain"), figures, caption), marks, 2, result.min_gain),
            Table(sheet_of(("Class", "Rows", f"Right: {ours}", f"Right: {theirs}"), right)),
        ]
    return View(f"{ours} against {theirs}", notes, tables)


def promotion_row(result: Promotion) -> dict[str, Any]:
    ends = vars(result.gain) if result.gain else {}
    gain = {"gain": ends.get("score"), "gain_low": ends.get("low"), "gain_high": ends.get("high")}
    missed = ", ".join(check.floor for check in result.floors if not check.met)
    about = {"model": result.model, "version": result.version}
    return about | flat(result, "gain", "classes", "floors") | gain | {"missed_floors": missed}


def evaluation_view(found: Evaluation) -> View:
    score = spelled_interval(Interval(found.score, found.low, found.high))
    notes = [
        Note(f"{found.metric} {score} on {found.rows:,} rows", "strong"),
        baseline_note(found.baseline, len(found.labels)),
        *(Note(doubt, "doubt") for doubt in _doubts(found)),
    ]
    kinds = ("precision", "recall", "f1")
    rows = [(c, n, *(found.metrics[f"{k}:{c}"] for k in kinds)) for c, n in found.classes.items()]
    overall = ", ".join(f"{name} {x:.4f}" for name, x in found.metrics.items() if ":" not in name)
    sheet = sheet_of(("Class", "Rows", "Precision", "Recall", "F1"), rows, f"{overall}.")
    marks = [Mark(found.metrics[f"f1:{name}"]) for name in found.classes]
    asides = [*found.thresholds]
    if found.marked:
        reasons = brief([f"{reason} ({count:,})" for reason, count in found.reasons.items()])
        asides.append(f"Marked {found.marked:,} of the rows for review: {reasons}.")
    name = found.model if found.version is None else f"{found.model}/{found.version}"
    tables = [Table(sheet, marks, 4, line=1.0)]
    if by_label := label_rows(found.labels, found.metrics):
        tables.insert(0, Table(sheet_of(("Label", *LABEL_HEADERS[1:]), by_label)))
    return View(name, notes, tables, asides=[*map(Note, asides)])


def evaluation_row(found: Evaluation) -> dict[str, Any]:
    about = {"model": found.model, "version": found.version}
    scores = {name: getattr(found, name) for name in ("metric", "score", "low", "high")}
    return about | scores | flat(found, "metrics", "classes", "reasons") | found.metrics


def _doubts(found: Evaluation) -> list[str]:
    from pilah.models.checks.review import NO_PROFILE

    doubts = [finding.message for finding in found.findings] + [NO_PROFILE] * (not found.checked)
    if found.trained_on is None:
        doubts.append(wording.NO_TRAINING_RECORD)
    elif found.trained_on:
        rest = f" On the others it scores {spelled_interval(found.unseen)}." if found.unseen else ""
        doubts.append(
            f"The model was trained on {found.trained_on:,} of these rows, which flatters it.{rest}"
        )
    if found.unanswered:
        doubts.append(f"{found.unanswered:,} of the rows could not be judged, and count as wrong.")
    return doubts + [drift.message for drift in found.drift]
