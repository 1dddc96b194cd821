"""What a look at the holdout leaves as it was, and what it costs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from pilah.records import Look
from pilah.reports.summaries import Note

if TYPE_CHECKING:
    from pilah.reports.tables.holdout import HoldoutScore
    from pilah.workflows.studies import StudySummary


def look_notes(scores: Sequence[HoldoutScore], looks: Mapping[str, Sequence[Look]]) -> list[Note]:
    """Each study's winner, and then what promoting another trial now needs."""
    notes = [
        Note(
            f"The winner of {one.study} stays trial {one.trial}, {one.name}, "
            "which validation chose.",
            "strong",
        )
        for one in scores
        if one.winner
    ]
    if any(looks.values()):
        cost = "Promoting another trial now needs new rows, given with `promote --on FILE`."
        notes.append(Note(f"This look at the holdout is recorded. {cost}"))
    return notes


def looked_notes(summaries: Sequence[StudySummary]) -> list[Note]:
    """A sentence for each of these studies whose holdout has been looked at."""
    return [
        Note(
            f"{one.study.name}: other trials than the winner, trial {first.winner}, were scored on "
            f"the holdout on {first.when[:10]}."
        )
        for one in summaries
        for first in one.looks[:1]
    ]
