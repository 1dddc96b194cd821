"""`compare --on-holdout`: which trials are scored there, and which of them are tested."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pilah.datasets.audit.twins import fingerprint, shared_hashes
from pilah.evaluation.splitters.groups import origins_of
from pilah.records import Look, Setting
from pilah.reports.progress.status import StatusLine
from pilah.reports.tables.differences import TrialComparer
from pilah.reports.tables.holdout import HoldoutComparer, HoldoutScore, held_out
from pilah.reports.tables.holdout_sheets import HoldoutPivot
from pilah.reports.tables.pivot import Layout, Pivot, pivot
from pilah.reports.tables.settings import STUDY, StudyTrial, algorithm_of
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.workflows.looks import check_judgeable, look_at_holdout
from pilah.workflows.registry.looked_rows import chosen_after_look

_ALGORITHM = "algorithm"


@dataclass(frozen=True)
class HoldoutParts:
    """The fields of a `Comparison` that `on_holdout` adds or replaces."""

    table: Pivot | None
    holdout: tuple[HoldoutScore, ...]
    looks: dict[str, tuple[Look, ...]]
    warnings: tuple[str, ...]


def by_algorithm(
    comparer: TrialComparer, ranked: Sequence[StudyTrial], metrics: tuple[str, ...], ranked_by: str
) -> Pivot:
    """A row for each algorithm and a column for each study, with no scores in the cells yet."""

    def described(one: StudyTrial) -> dict[str, Setting]:
        return {_ALGORITHM: algorithm_of(one.trial, comparer.studies[one.study].trials)}

    layout = Layout((_ALGORITHM,), (STUDY,), metrics, ranked_by)
    return pivot(ranked, list(comparer.studies), layout, lambda _: {}, described)


def on_holdouts(
    comparer: TrialComparer,
    ranked: Sequence[StudyTrial],
    leading: Sequence[StudyTrial],
    table: Pivot | None,
    metrics: Sequence[str],
    storage: Storage,
) -> HoldoutParts:
    """Score the `leading` trials, those of the table's cells and the winners on their holdouts.

    If all the studies hold out the same rows, each trial is tested against the first of `ranked`.
    """
    studies = comparer.studies
    for study in studies.values():  # No look is spent on a comparison that cannot be finished.
        check_judgeable(study)
    needs = [comparer.metric(s, name).needs_probabilities for s in studies for name in metrics]
    listed = _listed(comparer, ranked, leading, table)
    looked = {
        name: look_at_holdout(
            study, [one.trial.number for one in listed if one.study == name], storage, any(needs)
        )
        for name, study in studies.items()
    }
    scorer = HoldoutComparer(comparer, {name: one.judged for name, one in looked.items()})
    listed = [one for one in listed if one.trial.number in looked[one.study].judged]
    names = list(studies)
    same_rows = all(_hold_out_the_same(studies[names[0]], studies[name]) for name in names[1:])
    if not same_rows:
        listed.sort(key=lambda one: names.index(one.study))
    scores = scorer.scores(listed, ranked, metrics, studies[names[0]].definition.metric)
    if same_rows:
        with StatusLine(", ".join(names)) as status:
            scores = scorer.tested(scores, metrics, status.status_changed)
    warnings = [
        f"Trial {number} of {name} is left out, because it cannot be scored. {reason}"
        for name, one in looked.items()
        for number, reason in one.failures.items()
    ]
    warnings += [warning for one in looked.values() for warning in one.warnings]
    warnings += filter(None, map(chosen_after_look, studies.values()))
    return HoldoutParts(
        HoldoutPivot.of(table, scores) if table else None,
        tuple(scores),
        {name: one.looks for name, one in looked.items()},
        tuple(warnings),
    )


def _hold_out_the_same(one: Study, other: Study) -> bool:
    """Whether both are judged on the same rows and classes, whichever columns each of them uses."""
    ours, theirs = held_out(one), held_out(other)
    if fingerprint(ours) == fingerprint(theirs):
        return True
    questions = [(rows.schema.labels, rows.schema.outcomes) for rows in (ours, theirs)]
    if questions[0] != questions[1] or not np.array_equal(ours.targets, theirs.targets):
        return False
    if one.test is None or other.test is None:
        return np.array_equal(origins_of(ours), origins_of(theirs))
    return (shared := shared_hashes(ours, theirs)) is not None and np.array_equal(*shared)


def _listed(
    comparer: TrialComparer,
    ranked: Sequence[StudyTrial],
    leading: Sequence[StudyTrial],
    table: Pivot | None,
) -> list[StudyTrial]:
    """The trials to score, in their rank's order. `leading` ones bring each algorithm's best."""
    studies = comparer.studies
    chosen = [ranked[0], *leading]
    if leading:
        best = {algorithm_of(t.trial, studies[t.study].trials): t for t in reversed(ranked)}
        chosen += best.values()
    wanted = {(one.study, one.trial.number) for one in chosen}
    wanted |= {(name, study.complete()[0].number) for name, study in studies.items()}
    wanted |= {(cell.study, cell.trial) for cell in (table.cells if table else ())}
    return [one for one in ranked if (one.study, one.trial.number) in wanted]
